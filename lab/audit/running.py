"""Carries out an audit with the judge and the persona that a run would use."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from pydantic import TypeAdapter

from askfirst.batch.execution.event_loop import run_async
from askfirst.batch.execution.runtime import Runtime, open_runtime
from askfirst.batch.planning import preflight, resolve
from askfirst.core.errors import ModelError
from askfirst.core.matching.patterns import naming_slow_patterns
from askfirst.core.models.json_replies import read_json
from askfirst.core.models.model import Model
from askfirst.core.text import split_words
from askfirst.core.types.call import Call
from askfirst.core.types.event import Question
from askfirst.core.types.record import Record
from askfirst.core.types.score import Score, judge_note
from askfirst.core.types.summary import Spend, added, spend_of
from askfirst.core.types.task import Fact, RequirementsKey, Task
from askfirst.judges.atomic.requirements import score_atomic
from askfirst.judges.atomic.units import split
from askfirst.judges.exact import score_exact
from askfirst.lab.audit.agreement import Agreement, compare
from askfirst.lab.audit.calling import Lanes, together
from askfirst.lab.audit.checks import Check
from askfirst.lab.audit.judge_probes import SPECS, Scores, judge_checks, specs
from askfirst.lab.audit.labels import BUILT_IN, read_labels
from askfirst.lab.audit.persona_probes import Ask, Heard, persona_checks
from askfirst.lab.audit.plan import AuditPlan
from askfirst.servers.personas.registry import CASTS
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
    preflight.require(plan.lacking)
    return run_async(lambda: _audit(plan))


async def _audit(plan: AuditPlan) -> Audit:
    options, parts = plan.options, {}
    async with open_runtime(options.execution, rehearse=options.rehearse) as runtime:
        if options.judge:
            parts["judge"] = await JudgeAudit(options.judge, plan, runtime).run()
        if options.user_model:
            parts["persona"] = await _audit_persona(options.user_model, plan, runtime)
    return Audit(rehearsal=options.rehearse, **parts)


class JudgeAudit:
    def __init__(self, name: str, plan: AuditPlan, runtime: Runtime) -> None:
        self._name = name
        self._plan = plan
        self._runtime = runtime
        self._lanes = Lanes(plan.options.parallel)
        self._calls: list[Call] = []

    async def run(self) -> Audited:
        labelled, tasks = self._plan.labelled, self._plan.probed
        agreement, checks = None, []
        if labelled:
            scores = await together(lambda s: self._score(s[0].gold, s[1].text), labelled.specs)
            agreement, check = compare(labelled, scores)
            checks.append(check)
        if tasks:
            references = await together(self._units, tasks)
            probed = await together(partial(self._probe, references), range(len(tasks)))
            checks += judge_checks({t.id: s for t, s in zip(tasks, probed, strict=True)})
        return Audited(
            name=self._name,
            tasks=tuple(task.id for task in tasks),
            checks=tuple(checks),
            note=judge_note([self._name], ["recall"]),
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
        if self._name == "exact":
            with naming_slow_patterns(task):
                return {name: score_exact(key, spec) for name, spec in made.items()}
        scores = await together(partial(self._score, units), list(made.values()))
        return dict(zip(made, scores, strict=True))

    async def _units(self, task: Task) -> Sequence[Fact] | ModelError:
        key = task.key_as(RequirementsKey)
        return key.units or await self._lanes.attempt(lambda: split(self._model(), key.requirement))

    async def _score(self, units: Sequence[Fact], spec: str) -> Score | ModelError:
        return await self._lanes.attempt(lambda: score_atomic(self._model(), units, spec))

    def _model(self) -> Model:
        model = self._runtime.model(resolve.judge_parts(self._name)[1], 0)
        return model.recording("judge", self._calls.append)


async def _audit_persona(name: str, plan: AuditPlan, runtime: Runtime) -> Audited:
    cast, style = CASTS["requirements"], plan.options.style
    lanes = Lanes(plan.options.parallel)
    spent: list[Call] = []

    async def hear(ask: Ask) -> Heard:
        calls: list[Call] = []
        if name == "scripted" and cast.scripted:
            persona = cast.scripted(ask.task, style)
        else:
            model = runtime.model(resolve.user_model_for(ask.task, name), None)
            persona = cast.simulated(ask.task, style, model.recording("persona", calls.append))
        try:
            reply = (await persona.reply(Question(text=ask.question), ())).text
        finally:
            spent.extend(calls)
        return Heard(ask, reply, len(split_words(_first_try(calls) or reply)))

    heard = await together(lambda ask: lanes.attempt(lambda: hear(ask)), plan.asks)
    return Audited(
        name=name,
        tasks=tuple(dict.fromkeys(ask.task.id for ask in plan.asks)),
        checks=tuple(persona_checks(list(zip(plan.asks, heard, strict=True)), style)),
        spend=added(map(spend_of, spent)),
    )


def _first_try(calls: Sequence[Call]) -> str | None:
    """What the persona first meant to say."""
    for call in calls:
        with suppress(ValueError):
            if said := spoken(read_json(call.reply, _ANSWER).reply):
                return said
    return None
