"""Runs the judges on an episode. Each verdict is saved at once, so none is paid for twice."""

import logging
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from datetime import UTC, datetime
from typing import Literal

import anyio
from platformdirs import user_cache_path

from askfirst.batch.execution.listeners import EpisodeListener
from askfirst.batch.execution.runtime import Runtime
from askfirst.batch.planning.agents import SPEC
from askfirst.batch.planning.judges import Judges, ResolvedJudge, prompt_hashes, versions
from askfirst.batch.planning.personas import persona_of
from askfirst.core.errors import AskfirstError, FatalModelError, ModelError, UsageError
from askfirst.core.key_signs import signs_of_the_key
from askfirst.core.kinds import KINDS
from askfirst.core.models.model import Model
from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.build import CheckResult
from askfirst.core.types.call import Call
from askfirst.core.types.episode import Episode
from askfirst.core.types.score import Diagnosis, Finding, Judging, Verdict
from askfirst.core.types.task import BuildKey, Task
from askfirst.core.workspace.checks import check_work
from askfirst.judges.atomic import units
from askfirst.judges.diagnosis import RevealHistory, diagnose, judged_history, recorded_history
from askfirst.judges.judge import Transcript

Rejudge = Literal["nothing", "outdated", "all"]
"""Which of the scores that an episode already has are to be given again."""
log = logging.getLogger(__name__)


async def judge_episode(
    episode: Episode,
    task: Task,
    judges: Judges,
    runtime: Runtime,
    listener: EpisodeListener,
    rejudge: Rejudge = "nothing",
) -> Episode:
    """A score that one of these judges has already given is reused, unless `rejudge` names it."""
    scoring = _Scoring(episode, task, judges, runtime, listener, rejudge)
    async with anyio.create_task_group() as tasks:
        for judge in judges:
            if judge.name not in scoring.judging.scores:
                tasks.start_soon(scoring.add_verdict, judge)
    await scoring.add_diagnosis()
    return scoring.episode


def unit_cache(folder: RunFolder, rehearse: bool) -> AbstractContextManager[None]:
    """Caches the units of references in the run folder. A real run also uses the user's cache."""
    shared = [] if rehearse else [user_cache_path("askfirst") / "units"]
    return units.cached_in([folder.path / "units", *shared])


class _Scoring:
    """Collects the verdicts and the diagnosis of one episode as they arrive."""

    def __init__(
        self,
        episode: Episode,
        task: Task,
        judges: Judges,
        runtime: Runtime,
        listener: EpisodeListener,
        rejudge: Rejudge,
    ) -> None:
        self._played, self._task, self._judges = episode, task, judges
        self._runtime, self._listener = runtime, listener
        self._earlier, self.judging = _judging_to_continue(episode, judges, rejudge)
        # A built-in agent cannot reach the key, so skip the slow search for signs of it.
        if episode.unsupervised or episode.processes or episode.work:
            # A damaged file that only this search reads must not keep the episode from its score.
            with suppress(UsageError):
                self._update(key_signs=any(signs_of_the_key(episode, task)))
        self._checked: tuple[CheckResult, ...] | None = None
        self._checking = anyio.Lock()

    @property
    def episode(self) -> Episode:
        return self._played.model_copy(update={"judgings": (*self._earlier, self.judging)})

    async def add_verdict(self, judge: ResolvedJudge) -> None:
        calls: list[Call] = []
        try:
            needs_checks = judge.judge.runs_checks or (judge.plugin and self._played.work)
            checks = await self._checks() if needs_checks else ()
            transcript = Transcript(self._played.spec, self._played.events, checks)
            score = await judge.judge.score(self._task, transcript, self._model(judge, calls))
            arm = self._played.arm
            if not judge.plugin and (arm.full_information or arm.agent == SPEC):
                # The agent had nothing to ask, or its questions are unknown.
                score = score.without("tkqr").without("asked_first")
            verdict = Verdict(judge=judge.name, score=score, calls=tuple(calls))
        except AskfirstError as error:
            verdict = self._failure(judge, error, calls)
        self._update(verdicts=(*self.judging.verdicts, verdict))
        self._add_free_diagnosis()
        self._listener.save(self.episode)

    async def add_diagnosis(self) -> None:
        """Diagnoses from the recorded events if it can, or else with a model under --diagnose."""
        self._add_free_diagnosis()
        if not (self._runtime.execution.diagnose and (undiagnosed := self._undiagnosed())):
            return
        judge, findings = undiagnosed
        brief, calls = self._task.brief, list[Call]()
        if not (model := self._model(judge, calls)):
            return
        try:
            history = await judged_history(model, brief, findings, self._played.events)
        except ModelError as error:
            log.warning(
                "%s is scored, but has no diagnosis. %s To try again: askfirst judge DIR "
                "--diagnose --unjudged",
                self._task.id,
                error,
            )
            failure = self._failure(judge, error, calls)
            self._update(failed_diagnoses=(*self.judging.failed_diagnoses, failure))
        else:
            diagnosis = diagnose(brief.kind, findings, history)
            self._update(diagnosis=diagnosis.model_copy(update={"calls": tuple(calls)}))

    async def _checks(self) -> tuple[CheckResult, ...]:
        """The results of a build task's checks, which run once for all judges."""
        if not self._played.work:
            raise AskfirstError("The episode holds no work to check.")
        async with self._checking:
            if self._checked is None:
                key, sandbox = self._task.key_as(BuildKey), self._runtime.sandbox(self._task)
                self._checked = await check_work(key, self._played.work, sandbox)
            return self._checked

    def _add_free_diagnosis(self) -> None:
        if undiagnosed := self._undiagnosed():
            self._update(diagnosis=self._free_diagnosis(*undiagnosed))

    def _free_diagnosis(self, judge: ResolvedJudge, findings: list[Finding]) -> Diagnosis | None:
        arm, kind = self._played.arm, self._task.brief.kind
        if arm.full_information:
            return diagnose(kind, findings, RevealHistory(given={each.id for each in findings}))
        reveals = persona_of(arm, kind).factory.reveals
        # If no model can read the conversation, use what the persona says that it revealed.
        last_resort = self._runtime.execution.diagnose and not judge.model and reveals != "unknown"
        last_resort |= KINDS[kind].builds and reveals != "unknown"
        if KINDS[kind].is_checklist or reveals == "exactly" or last_resort:
            return diagnose(kind, findings, recorded_history(self._task, self._played.events))
        return None

    def _undiagnosed(self) -> tuple[ResolvedJudge, list[Finding]] | None:
        """The first judge that gave findings on facts, and those findings.

        None if no diagnosis is due.
        """
        if self.judging.diagnosis or not self.judging.complete or self._played.arm.agent == SPEC:
            return None
        for judge in self._judges:
            findings = self.judging.scores[judge.name].findings
            if on_facts := [finding for finding in findings if finding.status != "invented"]:
                return judge, on_facts
        return None

    def _update(self, **changes: object) -> None:
        self.judging = self.judging.model_copy(update=changes)

    def _model(self, judge: ResolvedJudge, calls: list[Call]) -> Model | None:
        """The judge's model, if it has one. Its calls are added to `calls`."""

        def record(call: Call) -> None:
            calls.append(call)
            self._listener.on_call(call)

        if not judge.model:
            return None
        model = self._runtime.model(judge.model, temperature=0, effort=judge.effort)
        return model.recording("judge", record)

    def _failure(self, judge: ResolvedJudge, error: AskfirstError, calls: list[Call]) -> Verdict:
        if isinstance(error, FatalModelError):
            self._listener.halt(str(error))
        return Verdict(judge=judge.name, error=str(error), calls=tuple(calls))


def _judging_to_continue(
    episode: Episode, judges: Judges, rejudge: Rejudge
) -> tuple[tuple[Judging, ...], Judging]:
    """Returns the earlier judgings to leave unchanged, and the judging to continue or start."""
    earlier, names = episode.judgings, tuple(judge.name for judge in judges)
    hashes, current = prompt_hashes(judges), versions(judges)
    if earlier and (last := earlier[-1]).judges == names:
        if last.complete and rejudge == "nothing":
            return earlier[:-1], last
        # Verdicts that were already given keep the version of the judge that gave them.
        mixed = current | {name: last.scorer_versions[name] for name in last.scores}
        may_keep_them = rejudge == "nothing" or mixed == current
        if not last.complete and last.templates == hashes and may_keep_them:
            return earlier[:-1], last.model_copy(update={"versions": mixed})
    reused = () if rejudge == "all" else tuple(_up_to_date_verdicts(earlier, judges))
    return earlier, Judging(
        at=datetime.now(UTC), judges=names, templates=hashes, versions=current, verdicts=reused
    )


def _up_to_date_verdicts(earlier: tuple[Judging, ...], judges: Judges) -> Iterator[Verdict]:
    """For each judge, its newest score that was given with today's version and prompts."""
    for each in judges:
        for past in reversed(earlier):
            same_version = past.scorer_versions.get(each.name) == each.judge.version
            same_prompts = prompt_hashes([each]).items() <= past.templates.items()
            if each.name in past.scores and same_version and same_prompts:
                yield Verdict(judge=each.name, score=past.scores[each.name])
                break
