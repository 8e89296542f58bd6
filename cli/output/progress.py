"""Prints a run's progress: the conversation of a single episode, or a progress line for many."""

import time
from datetime import timedelta

from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

from askfirst.batch.execution.listeners import ProgressListener
from askfirst.batch.execution.pending import RunOutcome
from askfirst.cli.output.terminal import err, say
from askfirst.cli.output.transcript import print_event, print_outcome, print_unheard
from askfirst.cli.output.work import print_work
from askfirst.core.storage.spend_log import SpendLog
from askfirst.core.types.episode import Episode
from askfirst.core.types.event import Event

SECONDS_BETWEEN_LINES = 5
MAX_PROBLEMS_SHOWN = 50


class Progress(ProgressListener):
    def __init__(self, *, echo: bool = True) -> None:
        """`echo=False` hides the conversation and the bar, for when a person plays the agent."""
        self._echo = echo
        self._single = True
        self._live: Live | None = None
        self._events: list[Event] = []
        self._shown_problems: set[str] = set()
        self._done = self._failed = self._before = self._planned = 0
        self._began = self._last_line = time.monotonic()

    def begin(self, planned: int, to_do: int) -> None:
        self._single, self._planned, self._before = planned == 1, planned, planned - to_do
        if self._before:
            say(f"Resuming: {self._before} of {planned} episodes need nothing more.")
        if to_do and not self._single and self._echo and err.is_terminal:
            self._live = Live(f"0/{planned}", console=err, transient=True)
            self._live.start()

    def announce(self, message: str) -> None:
        say(message)

    def event(self, event: Event) -> None:
        if self._single and self._echo:
            print_event(event, self._events, say)
            self._events.append(event)

    def done(self, episode: Episode, spend_log: SpendLog) -> None:
        if self._single and self._echo:
            self._events.clear()
            print_unheard(episode, episode.arm.conversation, say)
            if episode.work:
                print_work(episode.work, say)
        if self._single or not self._echo:
            print_outcome(episode, say)
            return
        self._done += 1
        self._failed += episode.status in ("failed", "void")
        self._show_problem(episode)
        done, now = self._before + self._done, time.monotonic()
        left = timedelta(seconds=round((now - self._began) / self._done * (self._planned - done)))
        line = (
            f"{done}/{self._planned} done, {self._failed} failed, {_spent(spend_log)}, {left} left"
        )
        if self._live:
            row = Table.grid(padding=(0, 1))
            row.add_row(ProgressBar(self._planned, done, width=24), line)
            self._live.update(row)
        elif now - self._last_line >= SECONDS_BETWEEN_LINES or done == self._planned:
            self._last_line = now
            say(line)

    def end(self) -> None:
        if self._live:
            self._live.stop()

    def _show_problem(self, episode: Episode) -> None:
        """Prints an episode's problem, unless the same one was printed before."""
        problem = "\n".join(filter(None, [episode.problem, episode.traceback]))
        if (
            problem
            and problem not in self._shown_problems
            and len(self._shown_problems) < MAX_PROBLEMS_SHOWN
        ):
            self._shown_problems.add(problem)
            say(f"{episode.arm.agent} on {episode.task} ({episode.status}): {problem}", "yellow")


def _spent(spend_log: SpendLog) -> str:
    known = spend_log.total()
    if not spend_log.unpriced:
        return f"${known:.2f} spent"
    return f"at least ${known:.2f} spent" if known else "cost unknown"


def exit_code(outcome: RunOutcome, hint: str) -> int:
    if outcome.halt:
        say(f"Stopped early. {outcome.halt}", "red")
    if outcome.unfinished:
        say(f"Episodes without a score: {outcome.unfinished}. {hint}", "yellow")
    return 1 if outcome.unfinished or outcome.halt else 0
