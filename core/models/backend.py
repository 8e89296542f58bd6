"""What a provider has to offer: one request in, one completion out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from pydantic import JsonValue

from askfirst.core.types.call import Message, Usage

Schema = dict[str, Any]
Feature = Literal["temperature", "schema", "limit_name", "cache_marks"]
StopReason = Literal["finished", "cut short", "blocked", "interrupted"]
"""`cut short` is the output limit. Any unknown reason for stopping is `interrupted`."""


@dataclass(frozen=True)
class Request:
    model: str
    messages: tuple[Message, ...]
    """None is empty, one at least is the user's, and all but the last may be cached."""
    max_tokens: int
    temperature: float | None = None
    schema: Schema | None = None
    """To enforce, for a backend that can. The messages state it too."""
    refused: frozenset[Feature] = frozenset()
    """What this model has turned down. A refused temperature or schema is already None."""


@dataclass(frozen=True)
class Completion:
    text: str
    ending: StopReason = "finished"
    cause: str | None = None
    """The provider's own word for why it stopped."""
    reasoning: str | None = None
    usage: Usage | None = None
    cost_usd: float | None = None
    """Only where the backend itself is told the cost."""
    sent: dict[str, JsonValue] = field(default_factory=dict)


class ProviderError(Exception):
    """A request got no completion. `status` is the HTTP status, or None if none arrived.

    `billed` is set if the provider may charge for it, and holds the usage or cost that it told.
    """

    def __init__(
        self,
        status: int | None,
        text: str,
        headers: Mapping[str, str] | None = None,
        billed: Completion | None = None,
    ) -> None:
        super().__init__(text)
        self.billed = billed
        self.status = status
        self.text = text
        self.headers = {name.lower(): value for name, value in (headers or {}).items()}


def unreadable(
    detail: object, usage: Usage | None = None, headers: Mapping[str, str] | None = None
) -> ProviderError:
    """The error for a request that the provider took, and whose reply makes no sense."""
    billed = Completion("", usage=usage)
    return ProviderError(None, f"the reply cannot be read ({detail})", headers, billed)


def disconnected(error: BaseException) -> ProviderError:
    """A reply that broke off had been generated. Without any reply, we assume that none was."""
    from aiohttp import ClientPayloadError

    cause: BaseException | None = error
    while cause:
        if isinstance(cause, ClientPayloadError):
            return unreadable(f"it broke off: {cause}")
        cause = cause.__cause__ or cause.__context__
    return ProviderError(None, f"the connection failed ({error.__cause__ or error})")


class Backend(Protocol):
    async def complete(self, request: Request) -> Completion:
        """Send once, and raise ProviderError on failure. Retries and timeouts are the caller's."""
        ...


def settings_sent(request: Request, limit_name: str) -> dict[str, JsonValue]:
    """`Completion.sent`, for a backend that passes on the whole request."""
    sent: dict[str, JsonValue] = {
        limit_name: request.max_tokens,
        "output": "json_schema" if request.schema else "text",
    }
    if request.temperature is not None:
        sent["temperature"] = request.temperature
    return sent
