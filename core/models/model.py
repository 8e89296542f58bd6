"""The `Model` class: sends a prompt, checks the reply, and asks again if the reply is unusable."""

import json
from collections.abc import Callable, Hashable
from copy import copy
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, TypeVar, cast

from askfirst.core.errors import ModelError, TokenLimitError, UnreadableReply
from askfirst.core.models import notices, stand_ins
from askfirst.core.models.backend import Backend, Completion, Request, Schema
from askfirst.core.models.json_replies import read_json
from askfirst.core.models.json_schema import output_schema
from askfirst.core.models.reasoning import split_reasoning
from askfirst.core.models.request_log import RequestLog
from askfirst.core.models.retries import RateLimitGate, RetryingClient, SendResult
from askfirst.core.prompts import render
from askfirst.core.types.call import Call, Effort, Message, NoReplyReason, Prompt, Role, Usage

T = TypeVar("T")

TRIES = 3
MAX_TOKENS = 12288
TIMEOUT_S = 600
_LOSSES: dict[NoReplyReason, str] = {
    "timeout": "No reply came within --model-timeout.",
    "unreadable": "The reply could not be read.",
    "cancelled": "The request was given up before a reply came.",
}


@dataclass(frozen=True)
class ModelSettings:
    model: str = ""
    """The model's name at its provider."""
    temperature: float | None = None
    effort: Effort | None = None
    max_tokens: int = MAX_TOKENS
    timeout: float = TIMEOUT_S
    cost: Callable[[Usage | None], float | None] = lambda _: None
    rehearsal: bool = False
    """Whether the backend is the rehearsal API. If so, stand-ins are sent and calls cost nothing.
    """
    gate: RateLimitGate = field(default_factory=RateLimitGate)


class Model:
    """A language model that returns text or a validated object, in at most three tries.

    `check` raises ValueError with a complaint, which the model is shown before it tries again.
    `stand_in` is the reply in a rehearsal. `text` and `parse` raise ModelError when they give up.
    """

    def __init__(self, name: str, backend: Backend, settings: ModelSettings) -> None:
        self.name = name
        self._settings = settings
        self._client = RetryingClient(name, backend, settings.gate, settings.timeout)
        self._log = RequestLog()

    @property
    def max_tokens(self) -> int:
        """The output limit of a request, reasoning included."""
        return self._settings.max_tokens

    def recording(self, role: Role, sink: Callable[[Call], None]) -> "Model":
        """A copy of this model that passes the record of each billed request to `sink`."""
        return self.logging_to(RequestLog(role, sink))

    def logging_to(self, log: RequestLog) -> "Model":
        logged = copy(self)
        logged._log = log
        return logged

    async def text(
        self,
        prompt: Prompt | str,
        *,
        stand_in: str | None = None,
        check: Callable[[str], None] | None = None,
    ) -> str:
        """The reply, without the model's reasoning."""
        return await self._ask(_as_prompt(prompt), None, stand_in or stand_ins.PLAIN, str, check)

    async def parse(
        self,
        prompt: Prompt | str,
        shape: type[T],
        *,
        stand_in: T | None = None,
        check: Callable[[T], None] | None = None,
    ) -> T:
        """The reply as an instance of `shape`, which is any type that pydantic can validate."""
        expected = output_schema(cast(Hashable, shape))
        if not self._settings.rehearsal:
            rehearsed = ""
        elif stand_in is None:
            rehearsed = json.dumps(
                stand_ins.example(expected.schema, expected.schema.get("$defs", {}))
            )
        else:
            rehearsed = expected.adapter.dump_json(
                stand_in, by_alias=True, round_trip=True
            ).decode()
        # Some servers enforce a schema without showing it to the model, and others ignore it.
        statement = render("core/models/prompts/shape.md", schema=expected.statement)
        stated = _with_suffix(_as_prompt(prompt), statement.text, statement.templates)

        def read(reply: str) -> T:
            value: T = read_json(reply, expected.adapter)
            return value

        return await self._ask(stated, expected.enforceable, rehearsed, read, check)

    async def _ask(
        self,
        prompt: Prompt,
        schema: Schema | None,
        stand_in: str,
        read: Callable[[str], T],
        check: Callable[[T], None] | None,
    ) -> T:
        failures: list[type[ModelError]] = []
        for tries in range(1, TRIES + 1):
            call, defect = await self._call(prompt, schema, stand_in)
            problem = call.problem
            try:
                if defect is None:
                    value = read(call.reply)
                    if check:
                        check(value)
                    return value
                failures.append(defect.failure)
                if defect.unfinished:
                    note = render("core/models/prompts/unfinished.md", tries=tries)
                    prompt = _with_suffix(prompt, note.text, note.templates)
            except ValueError as complaint:
                problem = str(complaint) or "It failed a check."
                failures.append(UnreadableReply)
                prompt = with_complaint(prompt, call.reply, problem)
            finally:
                self._log.on_call(call.model_copy(update={"problem": problem}))
        hint = " In a rehearsal, pass a stand_in that fits." if self._settings.rehearsal else ""
        message = f"{self.name} gave no usable reply in {TRIES} tries. {problem}{hint}"
        # If the provider spoiled any try, the failure is not counted against the model.
        if ModelError in failures:
            raise self._log.failed(ModelError(message))
        raise failures[-1](message)

    async def _call(
        self, prompt: Prompt, schema: Schema | None, stand_in: str
    ) -> tuple[Call, "_Defect | None"]:
        settings = self._settings
        sent = _with_suffix(prompt, stand_ins.pack(stand_in), {}) if settings.rehearsal else prompt
        request = Request(
            settings.model,
            sent.messages,
            settings.max_tokens,
            settings.temperature,
            schema,
            effort=settings.effort,
        )
        earlier_failures = len(self._log.failures)
        try:
            result = await self._client.send(request, self._log, partial(self._record, prompt))
        except ModelError as error:
            if not isinstance(error, TokenLimitError):
                self._log.failed(error)
            raise
        if len(self._log.failures) == earlier_failures:
            self._log.failing = False
        call = self._record(prompt, result.completion, result.seconds)
        notices.show_doubts(call)
        defect = _defect(result, call.reply, settings.max_tokens, self._log.role)
        return call.model_copy(update={"problem": defect.problem}) if defect else call, defect

    def _record(
        self,
        prompt: Prompt,
        completion: Completion,
        seconds: float,
        lost: NoReplyReason | None = None,
    ) -> Call:
        reply, written = split_reasoning(_encodable(completion.text))
        reasoning = "\n\n".join(filter(None, [_encodable(completion.reasoning or ""), written]))
        cost = completion.cost_usd
        if cost is None:
            cost = self._settings.cost(completion.usage)
        return Call(
            role=self._log.role,
            model=self.name,
            answered_by=completion.answered_by and _encodable(completion.answered_by),
            prompt=prompt,
            sent=completion.sent,
            reply=reply,
            reasoning=reasoning or None,
            problem=lost and _LOSSES[lost],
            lost=lost,
            usage=completion.usage,
            cost_usd=0.0 if self._settings.rehearsal else cost,
            seconds=seconds,
        )


class _Defect(NamedTuple):
    """A reason to reject a reply before reading its content, such as being blocked or cut short."""

    problem: str
    failure: type[ModelError] = ModelError
    """The error to raise: `TokenLimitError` if the model itself is known to be at fault."""
    unfinished: bool = False
    """Whether the answer is incomplete. If so, the model is asked for a shorter one."""


def _defect(result: SendResult, reply: str, max_tokens: int, role: Role) -> _Defect | None:
    completion = result.completion
    cause = f" ({completion.cause})" if completion.cause else ""
    if completion.ending == "blocked":
        return _Defect(f"The provider blocked the reply{cause}.")
    if completion.ending == "interrupted":
        return _Defect(f"The provider ended the reply early{cause}.")
    if completion.ending == "finished":
        return None if reply else _Defect("The reply was empty.", unfinished=True)
    what = "The reply was cut short" if reply else "Reasoning used up the output limit"
    flag = "--agent-max-tokens" if role == "agent" else "--max-tokens"
    if result.max_tokens < max_tokens:
        return _Defect(
            f"{what}, and the server allowed only {result.max_tokens} of {max_tokens} tokens. "
            f"Raise its limit or context size, or accept that limit with {flag}.",
            unfinished=True,
        )
    hint = f"Raise {flag} (now {max_tokens}), or the server's context size."
    return _Defect(f"{what}. {hint}", TokenLimitError, unfinished=True)


def _as_prompt(prompt: Prompt | str) -> Prompt:
    """Drop empty messages and never end with a system message, as providers require."""
    if isinstance(prompt, str):
        prompt = Prompt(messages=(Message(role="user", content=prompt),))
    messages = [
        Message(role=message.role, content=_encodable(message.content))
        for message in prompt.messages
        if message.content.strip()
    ]
    if not messages:
        raise ValueError("The prompt is empty.")
    if messages[-1].role == "system":
        messages[-1] = Message(role="user", content=messages[-1].content)
    return Prompt(messages=tuple(messages), templates=prompt.templates)


def _with_suffix(prompt: Prompt, text: str, templates: dict[str, str]) -> Prompt:
    *stable, last = prompt.messages
    longer = Message(role=last.role, content=f"{last.content}\n\n{text}")
    return Prompt(messages=(*stable, longer), templates=prompt.templates | templates)


def with_complaint(prompt: Prompt, reply: str, complaint: str) -> Prompt:
    """The prompt, followed by a reply that could not be used and the reason."""
    again = render("core/models/prompts/again.md", complaint=complaint)
    return Prompt(
        messages=(*prompt.messages, Message(role="assistant", content=reply), *again.messages),
        templates=prompt.templates | again.templates,
    )


def _encodable(text: str) -> str:
    """Replace lone surrogates, which are legal in JSON but cannot be encoded as UTF-8."""
    return text.encode(errors="replace").decode()
