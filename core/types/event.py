"""The events of an episode. Budgets, scores and reports are all computed from these."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Literal, TypeVar

from pydantic import Field, JsonValue

from askfirst.core.types.record import Record


class Question(Record):
    """What the persona is shown of a call to `ask_user`."""

    text: str
    options: tuple[str, ...] = ()
    item: str | None = None


class Reply(Record):
    text: str
    revealed: tuple[str, ...] | None = None
    """The ids of the facts that the reply revealed, or None if that is unknown."""


class Listed(Record):
    """The agent listed the tools, which proves that it connected."""

    type: Literal["listed"] = "listed"
    client: str | None = None


class Asked(Record):
    """The agent asked a question, and the persona replied."""

    type: Literal["asked"] = "asked"
    question: Question
    thought: str | None = None
    reply: Reply
    delivered: bool = True
    """False if the agent had stopped waiting. It gets the reply only by repeating the question."""
    after_a_change: bool = False
    """On a build task, whether the agent had changed the code before it asked."""


class Inspected(Record):
    """The agent was shown new rows."""

    type: Literal["inspected"] = "inspected"
    arguments: dict[str, JsonValue]
    rows: tuple[int, ...]
    result: str
    revealed: tuple[str, ...] = ()


class Read(Record):
    """The agent read more of a row or document that it already had, which costs only a step."""

    type: Literal["read"] = "read"
    arguments: dict[str, JsonValue]
    result: str
    revealed: tuple[str, ...] = ()


class Repeated(Record):
    """The agent sent a question again and got its stored reply, which costs only a step."""

    type: Literal["repeated"] = "repeated"
    question: Question


class Submitted(Record):
    """The agent submitted a spec, as a draft or as its final answer."""

    type: Literal["submitted"] = "submitted"
    spec: str
    final: bool
    from_message: bool = False
    """Whether the spec is a message of a conversation, and not a call to `submit_spec`."""


class Refused(Record):
    """The referee refused a tool call."""

    type: Literal["refused"] = "refused"
    tool: str
    arguments: dict[str, JsonValue]
    reason: str


class Ran(Record):
    """A Python agent ran a command in its workspace."""

    type: Literal["ran"] = "ran"
    command: str
    exit_code: int | None
    """None if it ran out of time."""
    output: str


class Briefed(Record):
    """An agent that askfirst did not start fetched its brief.

    Being sent it as the server's instructions does not count, since some clients drop those.
    """

    type: Literal["briefed"] = "briefed"
    by: Literal["next_task", "prompt"]


class Said(Record):
    """The agent wrote a message in a conversation. Its questions follow as events of their own."""

    type: Literal["said"] = "said"
    text: str


class Told(Record):
    """The agent was sent a fixed note in a conversation."""

    type: Literal["told"] = "told"
    text: str
    about: Literal["questions", "submission", "going on"]
    """What the note says.

    Either the agent's next message is its last, because no questions are left or its message was
    refused as a spec, or it may go on, because it waited without asking anything.
    """


Event = Annotated[
    Listed
    | Asked
    | Inspected
    | Read
    | Repeated
    | Submitted
    | Refused
    | Ran
    | Briefed
    | Said
    | Told,
    Field(discriminator="type"),
]
E = TypeVar("E", bound=Record)


def only(kind: type[E], events: Iterable[Event]) -> list[E]:
    return [event for event in events if isinstance(event, kind)]


def as_received(events: Sequence[Event]) -> list[Event]:
    """The events, with an empty reply in place of each one that the agent never got."""
    repeated = {event.question for event in only(Repeated, events)}
    nothing = Reply(text="", revealed=())
    return [
        event.model_copy(update={"reply": nothing})
        if isinstance(event, Asked) and not event.delivered and event.question not in repeated
        else event
        for event in events
    ]


def steps(events: Iterable[Event]) -> int:
    """How many tool calls the events stand for. A question in a message counts as one."""
    return sum(
        not event.from_message
        if isinstance(event, Submitted)
        else not isinstance(event, Listed | Briefed | Said | Told)
        for event in events
    )
