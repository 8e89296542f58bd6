"""The prompt that is sent to a model, and the record of each model call."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Literal

from pydantic import Field, JsonValue

from askfirst.core.types.record import Record

Role = Literal["agent", "persona", "judge"]
NoReplyReason = Literal["timeout", "unreadable", "cancelled"]
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
"""How much a model reasons before it answers. No model takes every level."""

_AT_LEAST_ONE_TOKEN = re.compile(
    r"[A-Za-z\u00c0-\u036f\u1e00-\u1eff]+"  # a word in Latin letters
    r"|\d{1,3}"
    r"|[\u3040-\u9fff]{1,3}"  # Chinese and Japanese, which have no spaces
    r"|[^\x00-\x7f\s\u3040-\u9fff]{1,16}"  # a word in any other script
    r"|[!-/:-@\[-`{-~]{2,}|[,.:;?!](?=\s)"  # punctuation that does not join the next word
)
_SMALLEST_CONTEXT = 256
"""No server cuts a prompt to fewer tokens. A lower count is a placeholder, or omits a cache."""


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

    @property
    def fewest_tokens(self) -> int:
        """A low estimate of its tokens, for any tokenizer and script."""
        return len(_AT_LEAST_ONE_TOKEN.findall(self.text))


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
    answered_by: str | None = None
    """The model that wrote the reply, as the provider or CLI names it."""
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

    @cached_property
    def prompt_seems_cut(self) -> bool:
        """Whether the server counted far fewer input tokens than the prompt has."""
        if not self.usage:
            return False
        cached = self.usage.cache_read + self.usage.cache_write
        # Some servers leave cached tokens out of the input count.
        counted = self.usage.input + (cached if cached > self.usage.input else 0)
        # Most prompts pass the quick test by bytes, and need no estimate.
        return (
            _SMALLEST_CONTEXT <= counted < len(self.prompt.text.encode(errors="replace")) / 5
            and counted < 0.9 * self.prompt.fewest_tokens
        )


def total_cost(costs: Iterable[float | None]) -> float | None:
    """The sum, or None if any part is unknown: an unknown price is not $0."""
    total = 0.0
    for cost in costs:
        if cost is None:
            return None
        total += cost
    return total
