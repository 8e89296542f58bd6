"""What every harness is handed, and what it reports back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from askfirst.core.models.prices import at_given_price
from askfirst.core.types.call import Call
from askfirst.core.types.episode import Note, Process
from askfirst.core.types.record import Record
from askfirst.core.types.task import Brief


class EpisodeHandle(Record):
    """The way into one episode."""

    brief: Brief
    url: str
    token: str


class AgentOutcome(Record):
    """How an agent's run ended, as far as its harness can tell."""

    agent_error: str | None = None
    """The agent's own trouble, such as a crash."""
    infra_error: str | None = None
    """Trouble that was not the agent's, such as its provider's."""
    fatal: bool = False
    """The outage would hit every other episode too."""
    violation: str | None = None
    """Evidence that the agent broke the rules."""
    traceback: str | None = None
    crashed: bool = False
    """It raised an error that is neither a timeout nor a refusal of ours."""


@dataclass
class Trace:
    """Filled in as the agent works, so that stopping it loses nothing."""

    on_call: Callable[[Call], None] = lambda _: None
    on_delay: Callable[[float], None] = lambda _: None
    """Told of seconds lost to the provider's trouble, which are not the agent's own."""
    calls: list[Call] = field(default_factory=list)
    unanswered: list[Call] = field(default_factory=list)
    """The agent's requests that had no reply when it stopped."""
    longest_wait: float = 0
    """The most seconds that the agent waited for one reply from its model."""
    notes: list[Note] = field(default_factory=list)
    processes: list[Process] = field(default_factory=list)
    outcome: AgentOutcome = field(default_factory=AgentOutcome)
    planning: bool = False
    """It is at work on its plan, before it gets the tools."""
    unsupervised: bool = False
    metered: bool = True
    price: tuple[float, float] | None = None
    """What the user says that the agent's model costs."""

    def record(self, call: Call) -> None:
        if self.price and call.role == "agent" and call.usage:
            call = call.model_copy(update={"cost_usd": at_given_price(self.price, call.usage)})
        self.calls.append(call)
        self.on_call(call)


class Agent(Protocol):
    async def run(self, handle: EpisodeHandle, trace: Trace) -> None:
        """Return when the agent has stopped. Cancelling this stops it."""
