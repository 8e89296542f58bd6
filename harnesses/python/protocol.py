"""The lines of JSON that pass between askfirst and a worker."""

from pydantic import Field

from askfirst.core.models.clients import ModelSpec
from askfirst.core.types.call import Call
from askfirst.core.types.episode import Note
from askfirst.core.types.plugin import Plugin
from askfirst.core.types.record import Record
from askfirst.harnesses.agent import EpisodeHandle, Outcome

LONGEST_LINE = 256 * 2**20


class Order(Record):
    """Start an agent or, with no ticket, stop the one that has this id."""

    id: int
    handle: EpisodeHandle | None = None
    agent: str | Plugin = ""
    """A module, or the path of a Python file."""
    model: ModelSpec | None = None
    prompts: dict[str, str] = Field(default_factory=dict)
    """The run's own prompts, where they differ from the packaged ones."""


class Report(Record):
    """One call, note or delay, or the outcome, which comes last."""

    id: int
    call: Call | None = None
    note: Note | None = None
    delay: float = 0
    outcome: Outcome | None = None
    unanswered: tuple[Call, ...] = ()
    """With the outcome: the requests that the agent was still waiting for, or had given up."""
    longest_wait: float = 0
    """With the outcome: the most seconds that the agent waited for a reply."""
