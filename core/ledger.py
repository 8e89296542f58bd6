"""Every paid call, written down as it happens, so that a killed run still knows what it spent."""

from collections import defaultdict
from itertools import islice
from pathlib import Path

from pydantic import TypeAdapter

from askfirst.core.calls import Call, Role
from askfirst.core.journal import Journal
from askfirst.core.summaries import Spend, added, spend_of

Entry = tuple[str, Role, int | None, int | None, int | None, float | None]
"""The arm, the role, the input, cached and output tokens, and the cost."""
_ENTRY = TypeAdapter[Entry](Entry)
_BATCH = 10_000


class Ledger:
    def __init__(self, file: Path) -> None:
        self._journal = Journal(file, _ENTRY)
        self._total = 0.0
        self.unpriced = 0
        """The calls that `total` has had to leave out."""

    def add(self, arm: str, call: Call) -> None:
        spend = spend_of(call)
        tokens = spend.input_tokens, spend.cached_tokens, spend.output_tokens
        self._journal.add((arm, call.role, *tokens, call.cost_usd))

    def total(self) -> float:
        """All that is known to have been spent on this run, by any process."""
        for *_, cost in self._journal.news():
            self._total += cost or 0
            self.unpriced += cost is None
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
