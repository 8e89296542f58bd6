"""What `askfirst serve` stores between tool calls, since each may reach a new server process."""

from askfirst.core.types.episode import Episode
from askfirst.core.types.event import Question
from askfirst.core.types.record import Record


class OpenEpisode(Record):
    """An episode that `next_task` has opened, and that has not ended."""

    episode: Episode
    deadline: float
    """When its time runs out, in seconds since 1970. Waiting for the persona moves it."""
    overdue: tuple[Question, ...] = ()
    """The questions whose reply the agent has waited long for, and has not got."""


class Round(Record):
    """One client's pass through the tasks, which corresponds to one `askfirst run` command.

    It ends when `next_task` says that none is left. A server started after that begins the next.
    """

    began: float
    ended: float | None = None
    halt: str | None = None
    """Why no more episodes are opened in this round, though some are left."""
    failures_in_a_row: int = 0
