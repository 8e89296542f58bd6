"""Logs the cost of each call as it happens, so that a killed run still knows what it spent."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import TypeAdapter, ValidationError

from askfirst.core.files import append_line
from askfirst.core.types.call import Call, Role
from askfirst.core.types.summary import Spend, added, spend_of

Line = TypeVar("Line")


class JsonLines(Generic[Line]):
    """A file that several processes append to. A line that a kill cut off is skipped."""

    def __init__(self, file: Path, form: TypeAdapter[Line]) -> None:
        self._file = file
        self._form = form
        self._read_to = 0

    def add(self, entry: Line) -> None:
        append_line(self._file, self._form.dump_json(entry))

    def entries(self) -> Iterator[Line]:
        return (entry for _, entry in self._from(0))

    def new_entries(self) -> Iterator[Line]:
        """The entries that were added since the last call."""
        if not self._file.exists() or self._file.stat().st_size < self._read_to:
            self._read_to = 0
        for end, entry in self._from(self._read_to):
            self._read_to = end
            yield entry

    def _from(self, start: int) -> Iterator[tuple[int, Line]]:
        if not self._file.exists():
            return
        with self._file.open("rb") as file:
            file.seek(start)
            for line in file:
                start += len(line)
                try:
                    yield start, self._form.validate_json(line)
                except ValidationError:
                    continue


Entry = tuple[str, Role, int | None, int | None, int | None, float | None]
"""The arm, the role, the input, cached and output tokens, and the cost."""
_ENTRY = TypeAdapter[Entry](Entry)
_BATCH = 10_000


def entry_of(arm: str, call: Call) -> Entry:
    spend = spend_of(call)
    tokens = spend.input_tokens, spend.cached_tokens, spend.output_tokens
    return arm, call.role, *tokens, call.cost_usd


class SpendLog:
    """`spend.jsonl`: one line for each model call."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self._lines = JsonLines(file, _ENTRY)
        self._total = 0.0
        # These three are brought up to date by `total`.
        self.calls = 0
        self.unpriced: Counter[tuple[str, Role]] = Counter()
        """The calls of unknown cost, by arm and role."""
        self.max_call_cost: dict[tuple[str, Role], float] = {}

    def add(self, arm: str, call: Call) -> None:
        self._lines.add(entry_of(arm, call))

    def restore(self, entries: Iterable[Entry]) -> int:
        """Add those of the entries that the file lacks, and return how many there were."""
        missing = Counter(entries) - Counter(self._lines.entries())
        for entry in missing.elements():
            self._lines.add(entry)
        return missing.total()

    def total(self) -> float:
        """All that is known to have been spent on this run, by any process."""
        for arm, role, *_, cost in self._lines.new_entries():
            self.calls += 1
            if cost is None:
                self.unpriced[arm, role] += 1
            else:
                self._total += cost
                self.max_call_cost[arm, role] = max(cost, self.max_call_cost.get((arm, role), 0))
        return self._total

    def known(self, arm: str) -> float:
        """The part of an arm's cost that is known."""
        return sum(cost or 0 for whose, *_, cost in self._lines.entries() if whose == arm)

    def by_arm(self) -> dict[str, dict[Role, Spend]]:
        spends: dict[str, dict[Role, Spend]] = defaultdict(dict)
        entries = self._lines.entries()
        while batch := list(islice(entries, _BATCH)):
            groups = defaultdict(list)
            for entry in batch:
                groups[entry[:2]].append(entry)
            for (arm, role), group in groups.items():
                spends[arm][role] = added([spends[arm].get(role, Spend()), _sum(group)])
        return spends


def _sum(entries: list[Entry]) -> Spend:
    _, _, *columns = zip(*entries, strict=True)
    totals = (len(entries), *(None if None in column else sum(column) for column in columns))
    return Spend.model_validate(dict(zip(Spend.model_fields, totals, strict=True)))


_Entry = tuple[str, int]
"""The arm, and 1 to set a mark or -1 to clear one."""


class PendingCosts:
    """`tabs.jsonl`: marks the episodes whose agent CLI has not reported its cost yet.

    A CLI reports its cost only as it ends. A mark that is never cleared shows that money was
    spent which the spend log does not hold.
    """

    def __init__(self, file: Path) -> None:
        self._lines = JsonLines(file, TypeAdapter[_Entry](_Entry))
        self._open: Counter[str] = Counter()
        self._watched: Counter[str] = Counter()

    @contextmanager
    def pending(self, arm: str, still_unreported: Callable[[], bool]) -> Iterator[None]:
        """Marks one episode. The mark stays after a kill, or if `still_unreported()`."""
        self._lines.add((arm, 1))
        self._watched[arm] += 1
        try:
            yield
        finally:
            self._watched[arm] -= 1
            if not still_unreported():
                self._lines.add((arm, -1))

    def left_open(self) -> Counter[str]:
        """The marks by arm, except those of the episodes that this object is watching."""
        for arm, change in self._lines.new_entries():
            self._open[arm] += change
        return self._open - self._watched
