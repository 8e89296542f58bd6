"""A file of JSON lines that any number of processes add to, and that a kill cannot spoil."""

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
    def __init__(self, file: Path, form: TypeAdapter[Line]) -> None:
        self._file = file
        self._form = form
        self._read_to = 0

    def add(self, entry: Line) -> None:
        append_line(self._file, self._form.dump_json(entry))

    def entries(self) -> Iterator[Line]:
        return (entry for _, entry in self._from(0))

    def news(self) -> Iterator[Line]:
        """The entries that no earlier call has given."""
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
    def __init__(self, file: Path) -> None:
        self.file = file
        self._journal = JsonLines(file, _ENTRY)
        self._total = 0.0
        # These three are brought up to date by `total`.
        self.calls = 0
        self.unpriced: Counter[tuple[str, Role]] = Counter()
        """The calls of unknown cost, by arm and role."""
        self.max_call_cost: dict[tuple[str, Role], float] = {}

    def add(self, arm: str, call: Call) -> None:
        self._journal.add(entry_of(arm, call))

    def restore(self, entries: Iterable[Entry]) -> int:
        """Add those of the entries that the file lacks, and return how many there were."""
        missing = Counter(entries) - Counter(self._journal.entries())
        for entry in missing.elements():
            self._journal.add(entry)
        return missing.total()

    def total(self) -> float:
        """All that is known to have been spent on this run, by any process."""
        for arm, role, *_, cost in self._journal.news():
            self.calls += 1
            if cost is None:
                self.unpriced[arm, role] += 1
            else:
                self._total += cost
                self.max_call_cost[arm, role] = max(cost, self.max_call_cost.get((arm, role), 0))
        return self._total

    def known(self, arm: str) -> float:
        """The part of an arm's cost that is known."""
        return sum(cost or 0 for whose, *_, cost in self._journal.entries() if whose == arm)

    def by_arm(self) -> dict[str, dict[Role, Spend]]:
        spends: dict[str, dict[Role, Spend]] = defaultdict(dict)
        entries = self._journal.entries()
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
"""The arm, and 1 to open a tab or -1 to close one."""


class PendingCosts:
    def __init__(self, file: Path) -> None:
        self._journal = JsonLines(file, TypeAdapter[_Entry](_Entry))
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
