"""The requests and messages that askfirst and a worker process exchange, as lines of JSON."""

from pydantic import Field

from askfirst.core.models.clients import ModelSpec
from askfirst.core.models.notices import Notice
from askfirst.core.types.call import Call
from askfirst.core.types.episode import Note
from askfirst.core.types.plugin import Plugin
from askfirst.core.types.record import Record
from askfirst.harnesses.agent import AgentOutcome, EpisodeHandle

MAX_LINE_BYTES = 256 * 2**20


class Lookup(Record):
    """A reply that episodes share. If it is absent and not busy, this agent must request it."""

    key: str
    reply: str | None = None
    busy: bool = False
    """Whether another episode is getting it now."""


class AgentRequest(Record):
    """Starts an agent (`handle`), answers it (`found`) or, with neither, stops it."""

    id: int
    handle: EpisodeHandle | None = None
    agent: str | Plugin = ""
    """A built-in agent as `module:function`, or a plug-in."""
    model: ModelSpec | None = None
    prompts: dict[str, str] = Field(default_factory=dict)
    """The run's own prompts, where they differ from the packaged ones."""
    found: Lookup | None = None
    """The answer to the agent's `wanted`."""


class AgentMessage(Record):
    """A worker's message about one agent: a model call, a note and so on or, last, the outcome."""

    id: int | None = None
    """None for a notice, which is about a model and belongs to no agent."""
    notice: Notice | None = None
    call: Call | None = None
    note: Note | None = None
    delay: float = 0
    wanted: str | None = None
    """The key of a shared reply that the agent needs."""
    made: Lookup | None = None
    """A shared reply that the agent was told to get. It has no text if that failed."""
    outcome: AgentOutcome | None = None
    unanswered: tuple[Call, ...] | None = None
    """On a stop and with the outcome: all requests that the agent waits for, or has given up."""
    longest_wait: float = 0
    """With `unanswered`: the most seconds that the agent waited for a reply."""
