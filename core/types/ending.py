"""How an episode can end. This table decides it, and nothing else does.

An agent must never gain by failing: once it has connected, its own troubles are scored.
"""

from collections.abc import Sequence
from typing import Literal

from askfirst.core.types.event import Event, Submitted, only

Ending = Literal["submitted", "stopped", "failed", "void"]
Status = Literal["scored", "unscored", "failed", "void"]

NO_SUBMISSION = "The agent stopped without a final submission."
COUNTED: frozenset[Ending] = frozenset({"submitted", "stopped"})
"""Endings that are judged and enter the mean. Only `failed` is run again on resume."""


def decide(
    events: Sequence[Event],
    *,
    violation: str | None,
    infra_error: str | None,
    agent_error: str | None,
    planning: bool = False,
) -> tuple[Ending, str | None]:
    """The ending and its cause.

    `breach` is evidence that the agent broke the rules, `outage` a failure that was not the
    agent's (provider, MCP or persona), and `stop` how the agent itself came to stop.
    An agent that was still `planning` had not been offered the tools, but was already at work.
    """
    table: list[tuple[object, Ending, str | None]] = [
        (violation, "void", violation),
        (any(event.final for event in only(Submitted, events)), "submitted", None),
        (infra_error, "failed", infra_error),
        (
            not events and not planning,
            "failed",
            f"The agent never connected to the MCP server. {agent_error or ''}",
        ),
        (True, "stopped", agent_error or NO_SUBMISSION),
    ]
    return next((ending, cause and cause.strip()) for holds, ending, cause in table if holds)
