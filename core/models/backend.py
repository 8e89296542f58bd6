"""The interface that each provider implements: a `Request` in, a `Completion` or an error out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from pydantic import JsonValue

from askfirst.core.types.call import Effort, Message, Usage

Schema = dict[str, Any]
Feature = Literal["temperature", "schema", "limit_name", "cache_marks"]
StopReason = Literal["finished", "cut short", "blocked", "interrupted"]
"""`cut short` means that the output limit was reached. An unknown reason is `interrupted`."""


@dataclass(frozen=True)
class Request:
    model: str
    messages: tuple[Message, ...]
    """No message is empty, and at least one is the user's. All but the last may be cached."""
    max_tokens: int
    temperature: float | None = None
    schema: Schema | None = None
    """The JSON Schema to enforce, if the backend can. The messages also state it."""
    refused: frozenset[Feature] = frozenset()
    """The features that this model has rejected. A rejected temperature or schema is None here."""
    effort: Effort | None = None
    """Always sent if it is set, even if the provider then refuses the request."""


@dataclass(frozen=True)
class Completion:
    text: str
    ending: StopReason = "finished"
    cause: str | None = None
    """The provider's own name for the stop reason."""
    reasoning: str | None = None
    usage: Usage | None = None
    cost_usd: float | None = None
    """Set only if the provider or CLI reports the cost itself."""
    sent: dict[str, JsonValue] = field(default_factory=dict)
    answered_by: str | None = None
    """The model that the reply names."""


class ProviderError(Exception):
    """A request got no completion. `status` is the HTTP status, or None if none arrived.

    `billed` is set if the provider may charge for the request, and holds any reported usage or
    cost.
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
    """The error for a request that the provider accepted, but whose reply cannot be parsed."""
    billed = Completion("", usage=usage)
    return ProviderError(None, f"the reply cannot be read ({detail})", headers, billed)


def disconnected(error: BaseException) -> ProviderError:
    """The error for a lost connection. It counts as billed only if part of a reply arrived."""
    from aiohttp import ClientPayloadError

    cause: BaseException | None = error
    while cause:
        if isinstance(cause, ClientPayloadError):
            return unreadable(f"it broke off: {cause}")
        cause = cause.__cause__ or cause.__context__
    return ProviderError(None, f"the connection failed ({error.__cause__ or error})")


class Backend(Protocol):
    async def complete(self, request: Request) -> Completion:
        """Send once, or raise ProviderError. The caller handles retries and timeouts."""
        ...


def model_named(value: object) -> str | None:
    """The model's name in a reply. The SDKs do not check that it is text."""
    return value if isinstance(value, str) and value else None


def settings_sent(request: Request, limit_name: str) -> dict[str, JsonValue]:
    """The value of `Completion.sent` for a backend that sends every setting of the request."""
    sent: dict[str, JsonValue] = {
        limit_name: request.max_tokens,
        "output": "json_schema" if request.schema else "text",
    }
    if request.temperature is not None:
        sent["temperature"] = request.temperature
    if request.effort:
        sent["effort"] = request.effort
    return sent
