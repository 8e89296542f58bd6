"""Has an episode judged, keeping each verdict as it arrives so that none is paid for twice."""

import logging
from datetime import UTC, datetime

import anyio
from platformdirs import user_cache_path

from askfirst.batch.episode import EpisodeListener
from askfirst.batch.execution.runtime import Runtime
from askfirst.batch.planning import resolve
from askfirst.batch.planning.agents import SPEC
from askfirst.core.errors import AskfirstError, FatalModelError, ModelError
from askfirst.core.models.model import Model
from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.call import Call
from askfirst.core.types.episode import Episode
from askfirst.core.types.score import Diagnosis, Finding, Judging, Verdict
from askfirst.core.types.task import Kind, Task
from askfirst.judges.atomic.units import UnitCache
from askfirst.judges.diagnosis import RevealHistory, diagnose, judged_history, recorded_history
from askfirst.judges.registry import EXACT, Case

log = logging.getLogger(__name__)


def unit_cache(folder: RunFolder, rehearse: bool) -> UnitCache:
    shared = [] if rehearse else [user_cache_path("askfirst") / "units"]
    return UnitCache([folder.path / "units", *shared])


async def judge(
    episode: Episode,
    task: Task,
    judges: tuple[str, ...],
    runtime: Runtime,
    cache: UnitCache,
    listener: EpisodeListener,
    afresh: bool = False,
) -> Episode:
    """A score that one of these judges has already given is reused, unless `afresh`."""
    earlier, judging = _taken_up(episode, judges, task.brief.kind, afresh)
    case = Case(task, episode.spec, episode.events, cache)

    def keep(**changes: object) -> None:
        nonlocal episode, judging
        judging = judging.model_copy(update=changes)
        if found := _free_diagnosis(episode, task, judging, runtime.execution.diagnose):
            judging = judging.model_copy(update={"diagnosis": found})
        if (judgings := (*earlier, judging)) != episode.judgings:
            episode = episode.model_copy(update={"judgings": judgings})
            listener.keep(episode)

    async def hear(name: str) -> None:
        verdict = await _verdict(name, case, runtime, listener)
        keep(verdicts=(*judging.verdicts, verdict))

    if judging.complete:
        keep()
    async with anyio.create_task_group() as panel:
        for name in judges:
            if name not in judging.scores:
                panel.start_soon(hear, name)
    if runtime.execution.diagnose and (undiagnosed := _undiagnosed(episode, judging)):
        outcome = await _paid_diagnosis(*undiagnosed, case, runtime, listener)
        if isinstance(outcome, Diagnosis):
            keep(diagnosis=outcome)
        else:
            keep(failed_diagnoses=(*judging.failed_diagnoses, outcome))
    return episode


def _taken_up(
    episode: Episode, judges: tuple[str, ...], kind: Kind, afresh: bool
) -> tuple[tuple[Judging, ...], Judging]:
    """The judgings that stay as they are, and the one to work on."""
    earlier = episode.judgings
    templates, versions = (
        resolve.judge_templates(judges, kind),
        resolve.scorer_versions(judges, kind),
    )
    if earlier and (last := earlier[-1]).judges == judges:
        if last.complete and not afresh:
            return earlier[:-1], last
        # A verdict of an older version has been paid for. It stays, under that version.
        mixed = versions | {name: last.scorer_versions[name] for name in last.scores}
        if not last.complete and last.templates == templates and (mixed == versions or not afresh):
            return earlier[:-1], last.model_copy(update={"versions": mixed})
    valid = [past for past in earlier if not afresh and past.templates.items() <= templates.items()]
    scores = {
        name: score
        for past in valid
        for name, score in past.scores.items()
        if past.scorer_versions.get(name) == versions.get(name)
    }
    reused = tuple(Verdict(judge=name, score=scores[name]) for name in judges if name in scores)
    return earlier, Judging(
        at=datetime.now(UTC), judges=judges, templates=templates, versions=versions, verdicts=reused
    )


async def _verdict(name: str, case: Case, runtime: Runtime, listener: EpisodeListener) -> Verdict:
    kind = case.task.brief.kind
    calls: list[Call] = []
    try:
        if name == "exact":
            return Verdict(judge=name, score=EXACT[kind].score(case))
        score = await resolve.method(name, kind)[0].score(
            case, _model(name, runtime, listener, calls)
        )
    except AskfirstError as error:
        return _failure(name, error, calls, listener)
    return Verdict(judge=name, score=score, calls=tuple(calls))


def _undiagnosed(episode: Episode, judging: Judging) -> tuple[str, list[Finding]] | None:
    """The first judge who went item by item, and those items, if a diagnosis is still owed."""
    if judging.diagnosis or not judging.complete or episode.arm.agent == SPEC:
        return None
    for name in judging.judges:
        if hidden := [f for f in judging.scores[name].findings if f.status != "invented"]:
            return name, hidden
    return None


def _free_diagnosis(
    episode: Episode, task: Task, judging: Judging, wanted: bool
) -> Diagnosis | None:
    if not (undiagnosed := _undiagnosed(episode, judging)):
        return None
    (name, hidden), kind = undiagnosed, task.brief.kind
    if episode.arm.full_information:
        return diagnose(kind, hidden, RevealHistory(given={item.id for item in hidden}))
    exact = kind == "preferences" or episode.arm.user_model == "scripted"
    # With no model to ask, a model persona's own account of what it told has to do.
    if exact or (wanted and name == "exact"):
        return diagnose(kind, hidden, recorded_history(task, episode.events))
    return None


async def _paid_diagnosis(
    name: str, hidden: list[Finding], case: Case, runtime: Runtime, listener: EpisodeListener
) -> Diagnosis | Verdict:
    brief = case.task.brief
    calls: list[Call] = []
    try:
        trail = await judged_history(
            _model(name, runtime, listener, calls), brief, hidden, case.events
        )
    except ModelError as error:
        log.warning(
            "%s is scored, but has no diagnosis. %s To try again: askfirst judge DIR "
            "--diagnose --unjudged",
            case.task.id,
            error,
        )
        return _failure(name, error, calls, listener)
    return diagnose(brief.kind, hidden, trail).model_copy(update={"calls": tuple(calls)})


def _model(judge: str, runtime: Runtime, listener: EpisodeListener, calls: list[Call]) -> Model:
    def record(call: Call) -> None:
        calls.append(call)
        listener.on_call(call)

    return runtime.model(resolve.judge_parts(judge)[1], 0).recording("judge", record)


def _failure(
    judge: str, error: AskfirstError, calls: list[Call], listener: EpisodeListener
) -> Verdict:
    if isinstance(error, FatalModelError):
        listener.halt(str(error))
    return Verdict(judge=judge, error=str(error), calls=tuple(calls))
