"""Runs an audit, through the same judge and persona code that a run uses."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from pydantic import TypeAdapter

from askfirst.batch.execution.event_loop import run_async
from askfirst.batch.execution.runtime import Runtime, open_runtime
from askfirst.batch.planning import preflight
from askfirst.batch.planning.judges import ResolvedJudge
from askfirst.batch.planning.personas import ResolvedPersona
from askfirst.core.errors import ModelError
from askfirst.core.models.model import Model
from askfirst.core.models.replies import read_json
from askfirst.core.text import split_words
from askfirst.core.types.call import Call
from askfirst.core.types.event import Question
from askfirst.core.types.record import Record
from askfirst.core.types.score import Score, judge_note
from askfirst.core.types.summary import Spend, added, spend_of
from askfirst.core.types.task import Fact, RequirementsKey, Task
from askfirst.judges.atomic.units import split
from askfirst.judges.judge import Transcript
from askfirst.lab.audit.agreement import Agreement, compare
from askfirst.lab.audit.calling import CallLimiter, gather
from askfirst.lab.audit.checks import Check
from askfirst.lab.audit.judge_probes import SPECS, Scores, judge_checks, specs
from askfirst.lab.audit.labels import BUILT_IN, read_labels
from askfirst.lab.audit.persona_probes import Ask, Heard, persona_checks
from askfirst.lab.audit.plan import AuditPlan
from askfirst.servers.personas.simulated import Answer, spoken

_ANSWER = TypeAdapter(Answer)


class Audited(Record):
    """A judge or a persona."""

    name: str
    tasks: tuple[str, ...]
    checks: tuple[Check, ...]
    note: str | None = None
    """What must be said beside this judge's figures."""
    labels: Agreement | None = None
    spend: Spend


class Audit(Record):
    rehearsal: bool
    judge: Audited | None = None
    persona: Audited | None = None

    @property
    def passed(self) -> bool:
        """A rehearsal's replies are nobody's, so only a failed call counts against it."""
        bad = ("failed",) if self.rehearsal else ("failed", "flag")
        parts = filter(None, (self.judge, self.persona))
        return not any(check.outcome in bad for part in parts for check in part.checks)


def audit(plan: AuditPlan) -> Audit:
    preflight.require(plan.missing_setup)
    preflight.import_plugins(plan.needs)
    return run_async(lambda: _audit(plan))


async def _audit(plan: AuditPlan) -> Audit:
    options, parts = plan.options, {}
    async with open_runtime(options.execution, rehearse=options.rehearse) as runtime:
        if plan.judge:
            parts["judge"] = await JudgeAudit(plan.judge, plan, runtime).run()
        if plan.persona:
            parts["persona"] = await _audit_persona(plan.persona, plan, runtime)
    return Audit(rehearsal=options.rehearse, **parts)


class JudgeAudit:
    def __init__(self, judge: ResolvedJudge, plan: AuditPlan, runtime: Runtime) -> None:
        self._judge = judge
        self._plan = plan
        self._runtime = runtime
        self._limiter = CallLimiter(plan.options.parallel)
        self._calls: list[Call] = []

    async def run(self) -> Audited:
        labelled, tasks = self._plan.labelled, self._plan.probed
        agreement, checks = None, []
        if labelled:
            scores = await gather(lambda s: self._score(s[0].as_task(), s[1].text), labelled.specs)
            agreement, check = compare(labelled, scores)
            checks.append(check)
        if tasks:
            references = await gather(self._units, tasks)
            probed = await gather(partial(self._probe, references), range(len(tasks)))
            checks += judge_checks({t.id: s for t, s in zip(tasks, probed, strict=True)})
        return Audited(
            name=self._judge.name,
            tasks=tuple(task.id for task in tasks),
            checks=tuple(checks),
            note=judge_note([self._judge.name], self._judge.judge.metrics),
            labels=agreement,
            spend=added(map(spend_of, self._calls)),
        )

    async def _probe(self, references: Sequence[Sequence[Fact] | ModelError], place: int) -> Scores:
        task, units = self._plan.probed[place], references[place]
        if isinstance(units, ModelError):
            return dict.fromkeys(SPECS, units)
        # Tasks on one dataset share requirements, so they cannot stand for something unrelated.
        strangers = [
            theirs
            for other, theirs in zip(self._plan.probed, references, strict=True)
            if other.tags.get("dataset") != task.tags.get("dataset")
            and not isinstance(theirs, ModelError)
        ] or [read_labels(BUILT_IN).tasks[0].gold]
        key = task.key_as(RequirementsKey)
        made = specs(key.requirement, units, strangers[place % len(strangers)])
        with_facts = task.model_copy(update={"key": key.model_copy(update={"units": tuple(units)})})
        scores = await gather(partial(self._score, with_facts), list(made.values()))
        return dict(zip(made, scores, strict=True))

    async def _units(self, task: Task) -> Sequence[Fact] | ModelError:
        if task.facts or not (model := self._model()):
            return task.facts
        reference = task.key_as(RequirementsKey).requirement
        return await self._limiter.attempt(lambda: split(model, reference))

    async def _score(self, task: Task, spec: str) -> Score | ModelError:
        score = self._judge.judge.score
        return await self._limiter.attempt(lambda: score(task, Transcript(spec), self._model()))

    def _model(self) -> Model | None:
        if not self._judge.model:
            return None
        return self._runtime.model(self._judge.model, 0).recording("judge", self._calls.append)


async def _audit_persona(resolved: ResolvedPersona, plan: AuditPlan, runtime: Runtime) -> Audited:
    name, style = resolved.name, plan.options.style
    limiter = CallLimiter(plan.options.parallel)
    spent: list[Call] = []

    async def hear(ask: Ask) -> Heard:
        calls: list[Call] = []
        model = runtime.persona_model(resolved, ask.task, None)
        recording = model and model.recording("persona", calls.append)
        persona = resolved.factory.create(ask.task, style, recording)
        try:
            reply = (await persona.reply(Question(text=ask.question), ())).text
        finally:
            spent.extend(calls)
        return Heard(ask, reply, len(split_words(_first_try(calls) or reply)))

    heard = await gather(lambda ask: limiter.attempt(lambda: hear(ask)), plan.asks)
    return Audited(
        name=name,
        tasks=tuple(dict.fromkeys(ask.task.id for ask in plan.asks)),
        checks=tuple(persona_checks(list(zip(plan.asks, heard, strict=True)), style)),
        spend=added(map(spend_of, spent)),
    )


def _first_try(calls: Sequence[Call]) -> str | None:
    """The persona's first reply, before it was asked to shorten it or was cut."""
    for call in calls:
        with suppress(ValueError):
            if said := spoken(read_json(call.reply, _ANSWER).reply):
                return said
    return None
