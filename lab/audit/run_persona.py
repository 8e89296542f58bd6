"""Puts an audit's questions to a persona, and reads its replies."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from pydantic import AliasChoices, BaseModel, Field, TypeAdapter

from askfirst.batch.execution.runtime import Runtime
from askfirst.core.errors import ModelError
from askfirst.core.models.json_replies import read_json
from askfirst.core.types.call import Call
from askfirst.core.types.event import Question, Reply
from askfirst.core.types.summary import spend_of, sum_spend
from askfirst.core.types.task import Task
from askfirst.lab.audit.options import AuditOptions
from askfirst.lab.audit.parallel_calls import CallLimiter, gather
from askfirst.lab.audit.plan import PersonaPlan
from askfirst.lab.audit.reading import read_by_words, read_with_model
from askfirst.lab.audit.replies import ProbeQuestion, ProbeReply, Replies
from askfirst.lab.audit.results import AuditResult
from askfirst.servers.personas.choices import Choice
from askfirst.servers.personas.simulated import public_text
from askfirst.servers.tools import Refusal

BY_WORDS = (
    "Replies were read by the words that they share with the key. That misses paraphrases, and a "
    "wrong answer in the right words. To have a model read them, add --judge MODEL."
)


class _Said(BaseModel):
    """The part of a simulated persona's JSON that the agent gets."""

    text: str = Field(validation_alias=AliasChoices("reply", "remark"))


_SAID = TypeAdapter(_Said)
_CHOICE = TypeAdapter(Choice)


class PersonaAudit:
    def __init__(self, plan: PersonaPlan, options: AuditOptions, runtime: Runtime) -> None:
        self._plan = plan
        self._options = options
        self._runtime = runtime
        self._limiter = CallLimiter(options.parallel)
        self._calls: list[Call] = []

    async def run(self) -> AuditResult:
        plan = self._plan
        replies = [reply for part in await gather(self._probe, plan.tasks) for reply in part]
        read_by, note = "patterns", None
        if plan.reader:
            read_by, note = plan.reader, f"Replies were read by {plan.reader}."
        elif plan.method.facts:
            read_by, note = "words", BY_WORDS
        return AuditResult(
            name=plan.resolved.name,
            tasks=tuple(task.id for task in plan.tasks),
            checks=tuple(plan.method.checks(replies, self._options.style)),
            note=note,
            read_by=read_by,
            spend=sum_spend(map(spend_of, self._calls)),
        )

    async def _probe(self, task: Task) -> Replies:
        probes = [probe for probe in self._plan.questions if probe.task is task]
        answers = await gather(lambda p: self._limiter.attempt(lambda: self._ask(p)), probes)
        unread = {
            index: answer
            for index, answer in enumerate(answers)
            if isinstance(answer, ProbeReply) and self._plan.method.reads(answer.probe)
        }
        for index, read in zip(unread, await self._read(task, list(unread.values())), strict=True):
            answers[index] = read
        return list(zip(probes, answers, strict=True))

    async def _ask(self, probe: ProbeQuestion) -> ProbeReply:
        calls: list[Call] = []
        model = self._runtime.persona_model(
            self._plan.resolved, probe.task, None, self._options.user_effort
        )
        recording = model and model.recording("persona", calls.append)
        persona = self._plan.resolved.factory.create(probe.task, self._options.style, recording)
        try:
            reply = await persona.reply(Question(text=probe.question, options=probe.options), ())
        except Refusal:
            reply = Reply(text="")
        finally:
            self._calls.extend(calls)
        return ProbeReply(
            probe,
            reply.text,
            _first_try(calls) or reply.text,
            reply.revealed or (),
            own_letters=None if self._plan.resolved.plugin else _own_letters(calls),
        )

    async def _read(
        self, task: Task, answers: Sequence[ProbeReply]
    ) -> Sequence[ProbeReply | ModelError]:
        if not (answers and self._plan.method.facts):
            return answers
        facts = self._plan.method.facts(task)
        if not self._plan.reader:
            return [replace(answer, reading=read_by_words(facts, answer)) for answer in answers]
        model = self._runtime.model(self._plan.reader, 0, self._options.judge_effort)
        model = model.recording("judge", self._calls.append)
        readings = await self._limiter.attempt(lambda: read_with_model(model, facts, answers))
        if isinstance(readings, ModelError):
            return [readings] * len(answers)
        return [replace(a, reading=reading) for a, reading in zip(answers, readings, strict=True)]


def _first_try(calls: Sequence[Call]) -> str | None:
    """The persona's first reply, before it was asked to shorten it or was cut."""
    for call in calls:
        with suppress(ValueError):
            if said := public_text(read_json(call.reply, _SAID).text):
                return said
    return None


def _own_letters(calls: Sequence[Call]) -> tuple[str, ...] | None:
    """The letters in the model's accepted reply, if it chose among options."""
    with suppress(ValueError, IndexError):
        return tuple(read_json(calls[-1].reply, _CHOICE).options)
    return None
