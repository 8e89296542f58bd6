"""An agent CLI tells its cost only as it ends. Until then, its episode has an open tab.

A tab that is never closed shows that money was spent which the ledger does not hold.
"""

from collections import Counter
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from askfirst.core.files import append_line

_ENTRY = TypeAdapter[tuple[str, int]](tuple[str, int])


class Tabs:
    def __init__(self, file: Path) -> None:
        self._file = file

    def open(self, arm: str) -> None:
        self._add(arm, 1)

    def close(self, arm: str) -> None:
        self._add(arm, -1)

    def left_open(self) -> Counter[str]:
        """By arm. Those of a process that is still at work count too."""
        counts: Counter[str] = Counter()
        for line in self._file.read_bytes().splitlines() if self._file.exists() else ():
            with suppress(ValidationError):
                arm, change = _ENTRY.validate_json(line)
                counts[arm] += change
        return +counts

    def _add(self, arm: str, change: int) -> None:
        append_line(self._file, _ENTRY.dump_json((arm, change)))
