"""Has a judge score an audit's labelled specs and probe specs."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from askfirst.batch.execution.runtime import Runtime
from askfirst.core.errors import ModelError
from askfirst.core.models.model import Model
from askfirst.core.types.call import Call
from askfirst.core.types.score import Score, judge_note
from askfirst.core.types.summary import spend_of, sum_spend
from askfirst.core.types.task import Fact, RequirementsKey, Task
from askfirst.judges.atomic.units import cached_in, split
from askfirst.judges.judge import Transcript
from askfirst.lab.audit.agreement import compare
from askfirst.lab.audit.judge_probes import Scores, judge_checks, specs
from askfirst.lab.audit.labels import BUILT_IN, read_labels
from askfirst.lab.audit.options import AuditOptions
from askfirst.lab.audit.parallel_calls import CallLimiter, gather
from askfirst.lab.audit.plan import JudgePlan
from askfirst.lab.audit.results import AuditResult


class JudgeAudit:
    def __init__(self, plan: JudgePlan, options: AuditOptions, runtime: Runtime) -> None:
        self._judge = plan.resolved
        self._plan = plan
        self._effort = options.judge_effort
        self._runtime = runtime
        self._limiter = CallLimiter(options.parallel)
        self._calls: list[Call] = []

    async def run(self) -> AuditResult:
        labelled, tasks, method = self._plan.labelled, self._plan.tasks, self._plan.method
        agreement, checks = None, []
        if labelled:
            scores = await gather(lambda s: self._score(s[0].as_task(), s[1].text), labelled.specs)
            agreement, check = compare(labelled, scores)
            checks.append(check)
        if tasks:
            probed = zip(tasks, await self._probe_all(), strict=True)
            checks += judge_checks(method.probes, {task.id: scores for task, scores in probed})
        return AuditResult(
            name=self._judge.name,
            tasks=tuple(task.id for task in tasks),
            checks=tuple(checks),
            note=method.note or judge_note([self._judge.name], self._judge.judge.metrics),
            labels=agreement,
            spend=sum_spend(map(spend_of, self._calls)),
        )

    async def _probe_all(self) -> list[Scores]:
        tasks = self._plan.tasks
        if build := self._plan.method.build:
            with TemporaryDirectory() as cache, cached_in([Path(cache)]):
                return await gather(lambda task: self._score_all(task, build(task)), tasks)
        references = await gather(self._units, tasks)
        return await gather(partial(self._probe_facts, references), range(len(tasks)))

    async def _probe_facts(
        self, references: Sequence[Sequence[Fact] | ModelError], index: int
    ) -> Scores:
        task, units = self._plan.tasks[index], references[index]
        if isinstance(units, ModelError):
            return dict.fromkeys(self._plan.method.specs, units)
        # Tasks on one dataset share requirements, so unrelated facts must come from another.
        unrelated = [
            other_facts
            for other, other_facts in zip(self._plan.tasks, references, strict=True)
            if other.tags.get("dataset") != task.tags.get("dataset")
            and not isinstance(other_facts, ModelError)
        ] or [read_labels(BUILT_IN).tasks[0].facts]
        key = task.key_as(RequirementsKey)
        made = specs(key.requirement, units, unrelated[index % len(unrelated)])
        with_facts = task.model_copy(update={"key": key.model_copy(update={"units": tuple(units)})})
        return await self._score_all(with_facts, made)

    async def _units(self, task: Task) -> Sequence[Fact] | ModelError:
        if task.facts or not (model := self._model()):
            return task.facts
        reference = task.key_as(RequirementsKey).requirement
        return await self._limiter.attempt(lambda: split(model, reference))

    async def _score_all(self, task: Task, made: Mapping[str, str]) -> Scores:
        names = self._plan.method.specs
        scores = await gather(lambda name: self._score(task, made[name]), names)
        return dict(zip(names, scores, strict=True))

    async def _score(self, task: Task, spec: str) -> Score | ModelError:
        score = self._judge.judge.score
        return await self._limiter.attempt(lambda: score(task, Transcript(spec), self._model()))

    def _model(self) -> Model | None:
        if not self._judge.model:
            return None
        model = self._runtime.model(self._judge.model, 0, self._effort)
        return model.recording("judge", self._calls.append)
