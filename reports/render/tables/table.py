"""A table in no particular format, and how figures are written in its cells."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from askfirst.core.types.record import Record
from askfirst.reports.arm_scores import ranking_metric
from askfirst.reports.records import ArmResult, Estimate, Report

ABSENT = "-"


class Table(Record):
    """Every string is plain text, some of it other people's: each format escapes it."""

    topic: str
    """A fixed word for the sort of table, such as `headline`, `comparisons` or `cost`."""
    suite: str = ""
    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    labels: int = 1
    """How many of the first columns name the row. The others hold figures."""
    warnings: tuple[str, ...] = ()
    """To be shown where they cannot be missed."""
    notes: tuple[str, ...] = ()


def figure(value: float | None, digits: int = 2, sign: str = "") -> str:
    return ABSENT if value is None else f"{value:{sign}z.{digits}f}"


def mean(value: Estimate | None, digits: int = 2) -> str:
    return figure(value.mean if value else None, digits)


def interval(value: Estimate | None, digits: int = 2, sign: str = "") -> str:
    if value is None or value.low is None:
        return figure(value.mean if value else None, digits, sign)
    middle, low, high = (figure(x, digits, sign) for x in (value.mean, value.low, value.high))
    return f"{middle} [{low}, {high}]"


def percent(share: float | None) -> str:
    return ABSENT if share is None else f"{share:z.0%}"


def dollars(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    return "<$0.01" if 0 < cost < 0.005 else f"${cost:,.2f}"


@dataclass(frozen=True)
class Section:
    report: Report
    arms: Sequence[ArmResult]
    """The best first."""

    @property
    def suite(self) -> str:
        return self.arms[0].suite

    @property
    def rehearsal(self) -> bool:
        return self.arms[0].rehearsal

    @property
    def metric(self) -> str:
        return ranking_metric(self.arms) or ""

    @property
    def digits(self) -> int:
        """Agents' accuracies differ in the third place."""
        return 3 if self.arms[0].kind == "preferences" else 2

    @property
    def judge_notes(self) -> list[str]:
        return list(dict.fromkeys(arm.judge_note for arm in self.arms if arm.judge_note))

    def having(self, metrics: Iterable[str]) -> list[str]:
        return [name for name in metrics if any(name in arm.metrics for arm in self.arms)]

    def table(
        self,
        topic: str,
        title: str,
        columns: Iterable[str],
        rows: Iterable[Iterable[str]],
        *notes: str,
        labels: int = 1,
        warnings: Iterable[str] = (),
    ) -> list[Table]:
        """One table without the rows and columns that hold no figure, or none if all are so."""
        filled = [row for row in map(tuple, rows) if set(row[labels:]) - {ABSENT}]
        kept = [
            column
            for place, column in enumerate(zip(columns, *filled, strict=True))
            if place < labels or set(column[1:]) - {ABSENT}
        ]
        heads, *cells = zip(*kept, strict=True)
        table = Table(
            topic=topic,
            suite=self.suite,
            title=f"{self.suite}{' (rehearsal)' * self.rehearsal}: {title}",
            columns=heads,
            rows=tuple(cells),
            labels=labels,
            warnings=tuple(warnings),
            notes=tuple(filter(None, notes)),
        )
        return [table] if filled else []
