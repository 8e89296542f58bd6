"""The ways in which an episode can end, and the one function that decides between them.

An agent must never gain by failing: once it has connected, its own errors are scored.
"""

from collections.abc import Sequence
from typing import Literal

from askfirst.core.types.event import Event, Submitted, only

Ending = Literal["submitted", "stopped", "failed", "void"]
Status = Literal["scored", "unscored", "failed", "void"]

NO_SUBMISSION = "The agent stopped without a final submission."
NEVER_CONNECTED = "The agent never connected to the MCP server."
MAX_REPLAYS = 3
"""The most replays of an episode whose agent reports that its provider failed."""
COUNTED: frozenset[Ending] = frozenset({"submitted", "stopped"})
"""Endings that are judged and enter the mean. Only `failed` is run again on resume."""


def decide(
    events: Sequence[Event],
    *,
    violation: str | None,
    infra_error: str | None,
    agent_error: str | None,
    has_begun: bool = False,
    builds: bool = False,
) -> tuple[Ending, str | None]:
    """The ending and its cause.

    `violation` is evidence that the agent broke the rules. `infra_error` is a failure of the
    provider, the MCP server or the persona. `agent_error` is why the agent itself stopped. An agent
    that `has_begun` had started work, even if no event shows that. One that `builds` submits by
    ending without an error.
    """
    never_began = "The agent never started work." if builds else NEVER_CONNECTED
    table: list[tuple[object, Ending, str | None]] = [
        (violation, "void", violation),
        (any(event.final for event in only(Submitted, events)), "submitted", None),
        (infra_error, "failed", infra_error),
        (not events and not has_begun, "failed", f"{never_began} {agent_error or ''}"),
        (builds and not agent_error, "submitted", None),
        (True, "stopped", agent_error or NO_SUBMISSION),
    ]
    return next((ending, cause and cause.strip()) for holds, ending, cause in table if holds)
