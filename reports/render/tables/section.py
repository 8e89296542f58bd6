"""The part of a report that concerns one suite."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from askfirst.reports.records import ArmResult, Report
from askfirst.reports.render.tables.table import ABSENT, Table
from askfirst.reports.standings import ranked_by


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
        return ranked_by(self.arms) or ""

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
