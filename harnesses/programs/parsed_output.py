"""The replies, usage, errors and tool calls parsed from a CLI's output, in a common form."""

import re
from dataclasses import dataclass, field

from askfirst.core.models import provider_errors
from askfirst.core.models.backend import ProviderError
from askfirst.core.types.call import Usage

_SIGNED_OUT = re.compile(
    r"not logged in|authentication (is )?required|run /login|(sign|log) ?in again"
    r"|(load|find) (the )?default credentials|not load (aws )?credentials"
    r"|no longer supported for Gemini Code Assist",
    re.IGNORECASE,
)
_PLAN_LIMIT = re.compile(r"usage limit|hit your .{0,20}limit", re.IGNORECASE)
_OUTGREW = "The agent outgrew its model's limits"
_STATUS = re.compile(r"(?:status|code|error|http)\D{0,10}\b([45]\d\d)\b", re.IGNORECASE)


@dataclass(frozen=True)
class AgentMessage:
    text: str
    to_user: bool = False
    """Whether it may ask something, though the agent does not wait for the answer."""


@dataclass
class ParsedOutput:
    """Filled in by an adapter, one event at a time."""

    text: str = ""
    """The model's last message."""
    messages: list[AgentMessage] = field(default_factory=list)
    """Each whole message so far."""
    session: str | None = None
    """The id by which the CLI can resume this conversation."""
    has_answered: bool = False
    """Whether the model has sent anything, in a conversation."""
    exited_early: bool = False
    """Whether the program exited in the middle of a conversation."""
    harmless_exit_code: int = 0
    """An exit code that, like 0, does not mean that the CLI crashed in this turn."""
    cut_short: bool = False
    blocked: bool = False
    """Whether the model declined to answer."""
    models: list[str] = field(default_factory=list)
    """The models that answered in the main conversation."""
    requested_model: str | None = None
    """The model that the CLI asked for, if it reports that."""
    usage: dict[str, Usage] = field(default_factory=dict)
    """Token usage by model name. The name is empty if the CLI does not report it."""
    cost_usd: float | None = None
    usage_complete: bool = False
    """Whether `usage` and `cost_usd` cover the whole run."""
    omits_usage: bool = False
    """Whether a sub-agent ran, whose tokens the CLI does not report."""
    error: ProviderError | None = None
    """The latest provider error, unless the CLI has since recovered from it."""
    infra_error: str | None = None
    setup_error: str | None = None
    """Why no run with these settings can succeed."""
    agent_error: str | None = None
    finished: bool = False
    """Whether the CLI has printed its final event or cannot go on, and so may be stopped."""
    foreign_calls: dict[str, str] = field(default_factory=dict)
    """Calls to foreign tools (any that our server does not offer): the tool's name by call id."""
    executed_ids: set[str] = field(default_factory=set)
    """The ids of the tool calls that the CLI executed."""
    _chunks: list[str] = field(default_factory=list)
    _chunks_id: object = None

    def begin_turn(self) -> None:
        self.finished = self.usage_complete = False
        self.harmless_exit_code = 0

    def add_message(self, text: str, *, to_user: bool = False) -> None:
        if text.strip():
            self.text = text
            self.messages.append(AgentMessage(text, to_user))

    def add_chunk(self, text: str, message_id: object = None) -> None:
        """Adds a part of a message that is streamed. Another id starts another message."""
        if message_id != self._chunks_id:
            self.end_message()
        self._chunks.append(text)
        self._chunks_id = message_id

    def end_message(self) -> None:
        self.add_message("".join(self._chunks))
        self.drop_chunks()

    def drop_chunks(self) -> None:
        self._chunks.clear()

    def add_model(self, model: str) -> None:
        if model not in self.models:
            self.models.append(model)

    def record_answer(self) -> None:
        """The model has sent something, so the CLI has recovered from any failed request."""
        self.error, self.has_answered = None, True
        if (self.agent_error or "").startswith(_OUTGREW):
            self.agent_error = None

    def record_error(self, text: str, status: int | None = None) -> None:
        """Record a failed model request. A context overflow counts as the agent's own error."""
        status_in_text = _STATUS.search(text)
        status = status or (int(status_in_text[1]) if status_in_text else None)
        if provider_errors.is_context_overflow(text) and status != 429 and (status or 0) < 500:
            self.agent_error = f"{_OUTGREW}: {text[:300]}"
            self.error = None
        else:
            self.error = ProviderError(status, text)

    @property
    def total_usage(self) -> Usage | None:
        return sum_usage(*self.usage.values()) if self.usage else None


def sum_usage(*parts: Usage) -> Usage:
    return Usage(**{name: sum(getattr(p, name) for p in parts) for name in Usage.model_fields})


def signed_out(text: str) -> bool:
    return bool(_SIGNED_OUT.search(text))


def fatal_hint(error: ProviderError, sign_in: str) -> str | None:
    """A hint for the user if every later episode would hit this error too, otherwise None."""
    if _PLAN_LIMIT.search(error.text):
        return "The plan's limit is reached. Run the same command again when it has reset."
    cause = provider_errors.fatal_cause(error)
    if cause is provider_errors.FatalCause.BAD_KEY or signed_out(error.text):
        return f"The key or login was refused. {sign_in}"
    return cause
