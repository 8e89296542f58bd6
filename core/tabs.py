"""An agent CLI tells its cost only as it ends. Until then, its episode has an open tab.

A tab that is never closed shows that money was spent which the ledger does not hold.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import TypeAdapter

from askfirst.core.journal import Journal

_Entry = tuple[str, int]
"""The arm, and 1 to open a tab or -1 to close one."""


class Tabs:
    def __init__(self, file: Path) -> None:
        self._journal = Journal(file, TypeAdapter[_Entry](_Entry))
        self._open: Counter[str] = Counter()
        self._held: Counter[str] = Counter()

    @contextmanager
    def held(self, arm: str, owing: Callable[[], bool]) -> Iterator[None]:
        """The tab stays open if the process is killed, or if something is `owing` at the end."""
        self._journal.add((arm, 1))
        self._held[arm] += 1
        try:
            yield
        finally:
            self._held[arm] -= 1
            if not owing():
                self._journal.add((arm, -1))

    def left_open(self) -> Counter[str]:
        """By arm. Those that another process holds count too."""
        for arm, change in self._journal.news():
            self._open[arm] += change
        return self._open - self._held
