"""What a run tells of itself, as it goes and at its end."""

from dataclasses import dataclass

from askfirst.core.storage.spend_log import SpendLog
from askfirst.core.types.episode import Episode
from askfirst.core.types.event import Event


class ProgressListener:
    """Hears how a run goes. This one says nothing."""

    def begin(self, planned: int, to_do: int) -> None: ...
    def tell(self, news: str) -> None: ...
    def event(self, event: Event) -> None: ...
    def done(self, episode: Episode, spend_log: SpendLog) -> None: ...
    def end(self) -> None: ...


@dataclass(frozen=True)
class RunOutcome:
    unfinished: int
    """Planned episodes that are missing, failed, void or still without the score asked for."""
    halt: str | None = None
    """Why the run stopped early."""
