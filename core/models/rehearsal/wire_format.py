"""The `WireFormat` protocol that each mock API implements, and shared request checks."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from askfirst.core.models.rehearsal.scripts import ScriptedCall

Json = dict[str, Any]


@dataclass(frozen=True)
class ReceivedRequest:
    body: Json
    headers: Mapping[str, str]
    path: Mapping[str, str]
    """The variable parts of the route, such as `model` and `project`."""
    size: int

    @property
    def bearer(self) -> str:
        scheme, _, token = self.headers.get("authorization", "").partition(" ")
        return token if scheme == "Bearer" else ""


class RejectedRequest(Exception):
    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


class WireFormat(Protocol):
    ROUTES: tuple[str, ...]

    def check(self, request: ReceivedRequest) -> None: ...

    def tools(self, request: ReceivedRequest) -> tuple[list[str], int]:
        """The names of the tools on offer, and how many calls have been answered."""

    def reply(
        self, request: ReceivedRequest, text: str, call: ScriptedCall | None = None
    ) -> Json: ...

    def stream(self, reply: Json) -> list[Json]:
        """The same reply, as the events of a stream."""

    def error(self, rejection: RejectedRequest) -> Json: ...


def require(condition: object, message: str, status: int = 400) -> None:
    if not condition:
        raise RejectedRequest(message, status)


def allow_only(known: str, given: Json, where: str) -> None:
    """`known` is a list of names, separated by white space."""
    extra = sorted(given.keys() - set(known.split()))
    require(not extra, f"Unknown or unsupported in {where}: {', '.join(extra)}")


def subschemas(schema: Json) -> Iterator[Json]:
    """The schema and every schema inside it."""
    yield schema
    inner = [schema.get("items"), schema.get("additionalProperties")]
    for keyword in ("properties", "$defs", "definitions"):
        inner += schema.get(keyword, {}).values()
    for keyword in ("anyOf", "oneOf", "allOf", "prefixItems"):
        inner += schema.get(keyword, [])
    for child in inner:
        if isinstance(child, dict):
            yield from subschemas(child)


def is_recursive(schema: Json) -> bool:
    definitions = schema.get("$defs", {}) | schema.get("definitions", {})

    def loops(node: Json, seen: frozenset[str]) -> bool:
        names = {sub["$ref"].rpartition("/")[2] for sub in subschemas(node) if "$ref" in sub}
        return any(n in seen or loops(definitions.get(n, {}), seen | {n}) for n in names)

    return loops(schema, frozenset("#"))


def tokens(characters: int) -> int:
    return characters // 4 + 1
