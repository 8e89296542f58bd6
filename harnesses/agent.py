"""The interface of every agent: the episode handle that it gets, and the trace that it fills in."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from askfirst.core.models import prices
from askfirst.core.types.call import Call, Usage
from askfirst.core.types.episode import Note, Process
from askfirst.core.types.record import Record
from askfirst.core.types.task import Brief


class EpisodeHandle(Record):
    """What an agent needs to join one episode: the brief, the MCP server's URL and a token."""

    brief: Brief
    url: str
    token: str


class AgentOutcome(Record):
    """How an agent's run ended, as far as its harness can tell."""

    agent_error: str | None = None
    """An error of the agent's own, such as a crash."""
    infra_error: str | None = None
    """An error that was not the agent's fault, such as a provider failure."""
    fatal: bool = False
    """Whether `infra_error` would also fail every other episode."""
    blames_provider: bool = False
    """Whether `infra_error` is only what the agent reported, which askfirst cannot check."""
    lacked_a_file: bool = False
    """Whether `agent_error` may come from a file that the sandbox hides."""
    violation: str | None = None
    """Evidence that the agent broke the rules."""
    traceback: str | None = None
    crashed: bool = False
    """Whether the agent raised an error other than a timeout or a refused tool call."""


@dataclass
class Trace:
    """The record of an agent's model calls, notes, processes and outcome in one episode.

    The harness fills it in as the agent works, so nothing is lost if the agent is stopped.
    """

    on_call: Callable[[Call], None] = lambda _: None
    on_delay: Callable[[float], None] = lambda _: None
    """Called with the seconds lost to provider errors, which do not count as the agent's time."""
    calls: list[Call] = field(default_factory=list)
    unanswered: list[Call] = field(default_factory=list)
    """The agent's requests that had no reply when it stopped."""
    longest_wait: float = 0
    """The most seconds that the agent waited for one reply from its model."""
    notes: list[Note] = field(default_factory=list)
    processes: list[Process] = field(default_factory=list)
    outcome: AgentOutcome = field(default_factory=AgentOutcome)
    has_begun: bool = False
    """Whether the agent has started work, though there may be no event yet to show it."""
    unsupervised: bool = False
    metered: bool = True
    price: tuple[float, float] | None = None
    """The input and output price of the agent's model, as given by --price."""
    pricing: Callable[[str, Usage], float | None] = lambda _model, _usage: None
    """The cost of any model's usage, for an agent that reports its own tokens."""

    def at_given_price(self, usage: Usage | None) -> float | None:
        return prices.at_given_price(self.price, usage) if self.price and usage else None

    def record(self, call: Call, *, is_priced: bool = False) -> None:
        """Applies --price to the agent's call, unless it `is_priced` already."""
        cost = self.at_given_price(call.usage) if call.role == "agent" and not is_priced else None
        if cost is not None:
            call = call.model_copy(update={"cost_usd": cost})
        self.calls.append(call)
        self.on_call(call)


class Agent(Protocol):
    async def run(self, handle: EpisodeHandle, trace: Trace) -> None:
        """Return when the agent has stopped. Cancelling this stops it."""
