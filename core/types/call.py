"""The prompt that is sent to a model, and the record of each model call."""

from collections.abc import Iterable
from typing import Literal

from pydantic import Field, JsonValue

from askfirst.core.types.record import Record

Role = Literal["agent", "persona", "judge"]
NoReplyReason = Literal["timeout", "unreadable", "cancelled"]
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
"""How much a model reasons before it answers. No model takes every level."""


class Message(Record):
    role: Literal["system", "user", "assistant"]
    content: str


class Prompt(Record):
    """Messages for one call. All but the last are stable, so providers may cache them."""

    messages: tuple[Message, ...]
    templates: dict[str, str] = Field(default_factory=dict)
    """The hash of each template file that went into the messages."""

    @property
    def text(self) -> str:
        return "\n\n".join(message.content for message in self.messages)


class Usage(Record):
    """Token counts. `input` includes cached tokens, and `output` includes reasoning tokens."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0


class Call(Record):
    """One request that a provider may have billed, whether or not the reply was usable."""

    role: Role
    model: str
    prompt: Prompt
    sent: dict[str, JsonValue] = Field(default_factory=dict)
    """The settings that were really sent, such as temperature and the form of output."""
    reply: str = ""
    reasoning: str | None = None
    problem: str | None = None
    """Why the reply was not used."""
    lost: NoReplyReason | None = None
    """Why no reply could be read at all."""
    usage: Usage | None = None
    cost_usd: float | None = None
    seconds: float = 0


def total_cost(costs: Iterable[float | None]) -> float | None:
    """The sum, or None if any part is unknown: an unknown price is not $0."""
    total = 0.0
    for cost in costs:
        if cost is None:
            return None
        total += cost
    return total
