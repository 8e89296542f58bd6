"""Has an episode judged, keeping each verdict as it arrives so that none is paid for twice."""

from datetime import UTC, datetime

import anyio
from platformdirs import user_cache_path

from askfirst.batch import names
from askfirst.batch.episode import Hooks
from askfirst.batch.stage import Stage
from askfirst.core.calls import Call
from askfirst.core.episodes import Episode
from askfirst.core.errors import FatalModelError, ModelError
from askfirst.core.prompts import hashes
from askfirst.core.scores import Judging, Verdict
from askfirst.core.store import RunFolder
from askfirst.core.tasks import Kind, Task
from askfirst.judges.catalog import EXACT, Case
from askfirst.judges.units import UnitCache


def unit_cache(folder: RunFolder, rehearse: bool) -> UnitCache:
    shared = [] if rehearse else [user_cache_path("askfirst") / "units"]
    return UnitCache([folder.path / "units", *shared])


def judge_templates(judges: tuple[str, ...], kind: Kind) -> dict[str, str]:
    methods = [names.method(judge, kind)[0] for judge in judges if judge != "exact"]
    files = [hashes(template) for method in methods for template in method.templates]
    return {name: hash for file in files for name, hash in file.items()}


async def judge(
    episode: Episode,
    task: Task,
    judges: tuple[str, ...],
    stage: Stage,
    cache: UnitCache,
    hooks: Hooks,
    afresh: bool = False,
) -> Episode:
    """A score that one of these judges has already given is reused, unless `afresh`."""
    templates = judge_templates(judges, task.brief.kind)
    earlier = episode.judgings
    judging = Judging(at=datetime.now(UTC), judges=judges, templates=templates)
    last = earlier[-1] if earlier else None
    if last and last.metrics is None and (last.judges, last.templates) == (judges, templates):
        earlier, judging = earlier[:-1], last
    elif not afresh:
        valid = [past for past in earlier if past.templates.items() <= templates.items()]
        scores = {name: score for past in valid for name, score in past.scores.items()}
        reused = tuple(Verdict(judge=name, score=scores[name]) for name in judges if name in scores)
        judging = judging.model_copy(update={"verdicts": reused})
    if judging.metrics is not None:
        episode = episode.model_copy(update={"judgings": (*earlier, judging)})
        hooks.keep(episode)
    case = Case(task, episode.spec, episode.events, cache)

    async def hear(name: str) -> None:
        nonlocal episode, judging
        verdict = await _verdict(name, case, stage, hooks)
        judging = judging.model_copy(update={"verdicts": (*judging.verdicts, verdict)})
        episode = episode.model_copy(update={"judgings": (*earlier, judging)})
        hooks.keep(episode)

    async with anyio.create_task_group() as panel:
        for name in judges:
            if name not in judging.scores:
                panel.start_soon(hear, name)
    return episode


async def _verdict(name: str, case: Case, stage: Stage, hooks: Hooks) -> Verdict:
    kind = case.task.brief.kind
    if name == "exact":
        return Verdict(judge=name, score=EXACT[kind](case))
    calls: list[Call] = []

    def record(call: Call) -> None:
        calls.append(call)
        hooks.on_call(call)

    method, model = names.method(name, kind)
    try:
        score = await method.score(case, stage.model(model, 0).recording("judge", record))
    except ModelError as error:
        if isinstance(error, FatalModelError):
            hooks.halt(str(error))
        return Verdict(judge=name, error=str(error), calls=tuple(calls))
    return Verdict(judge=name, score=score, calls=tuple(calls))
