"""The callbacks through which a running episode is saved, and a run reports its progress."""

from collections.abc import Callable
from dataclasses import dataclass, field

from askfirst.core.storage.spend_log import SpendLog
from askfirst.core.types.call import Call
from askfirst.core.types.episode import Episode
from askfirst.core.types.event import Event


@dataclass
class EpisodeListener:
    """Receives what happens in one episode, as it happens."""

    on_save: Callable[[Episode], None] = lambda _: None
    """Stores the episode as it stands."""
    on_event: Callable[[Event], None] = lambda _: None
    on_call: Callable[[Call], None] = lambda _: None
    """Given each model call, so that its cost is recorded at once."""
    halt: Callable[[str], None] = lambda _: None
    """Stops the whole run, for a reason that would fail every other episode too."""
    _saved: Episode | None = field(default=None, init=False)

    def save(self, episode: Episode) -> None:
        """Does nothing if the episode is unchanged since the last save."""
        if episode != self._saved:
            self.on_save(episode)
            self._saved = episode

    @property
    def has_saved(self) -> bool:
        return self._saved is not None


class ProgressListener:
    """Receives a run's progress. This base class ignores it, and the command line prints it."""

    def begin(self, planned: int, to_do: int) -> None: ...
    def announce(self, message: str) -> None: ...
    def event(self, event: Event) -> None: ...
    def done(self, episode: Episode, spend_log: SpendLog) -> None: ...
    def end(self) -> None: ...
