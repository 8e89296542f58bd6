"""Shows a run as it goes: the conversation of a single episode, or a line for each of many."""

from askfirst.batch.pool import Tally, Watcher
from askfirst.cli.terminal import say
from askfirst.cli.transcript import tell_event, tell_outcome
from askfirst.core.episodes import Episode
from askfirst.core.events import Event


class Progress(Watcher):
    def __init__(self) -> None:
        self._single = True
        self._done = self._planned = 0
        self._told: set[str] = set()

    def begin(self, planned: int, to_do: int) -> None:
        self._single, self._planned, self._done = planned == 1, planned, planned - to_do
        if self._done:
            say(f"Resuming: {self._done} of {planned} episodes need nothing more.")

    def event(self, event: Event) -> None:
        if self._single:
            tell_event(event, say)

    def done(self, episode: Episode) -> None:
        self._done += 1
        if self._single:
            tell_outcome(episode, say)
            return
        line = f"[{self._done}/{self._planned}] {episode.arm.agent} {episode.task}"
        say(f"{line}: {episode.status}. {episode.problem or ''}", "dim")
        if episode.traceback and episode.traceback not in self._told:
            self._told.add(episode.traceback)
            say(episode.traceback, "red")


def exit_code(tally: Tally, cure: str) -> int:
    if tally.halt:
        say(f"Stopped early. {tally.halt}", "red")
    if tally.unfinished:
        say(f"Episodes without a score: {tally.unfinished}. {cure}", "yellow")
    return 1 if tally.unfinished else 0
