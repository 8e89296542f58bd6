"""The table that shows a paper's published results beside this run's, on that paper's suite."""

import tomllib
from collections.abc import Iterable
from pathlib import Path

from askfirst.core.types.record import Record
from askfirst.reports.render.tables.table import Section, Table, number

DISCLAIMER = (
    "This run is a reimplementation with its own prompts, and may differ in models and tasks. "
    "The figures are for orientation, not a like-for-like ranking."
)


class Paper(Record):
    """One entry of published.toml."""

    sources: tuple[str, ...]
    """The values of `--suite` that load it. A user's folder of the same name matches none."""
    credit: str
    metrics: tuple[str, ...]
    digits: int
    rows: dict[str, tuple[float, ...]]

    def cells(self, figures: Iterable[float | None]) -> list[str]:
        pairs = zip(self.metrics, figures, strict=True)
        return [number(value, 1 if name == "questions" else self.digits) for name, value in pairs]


def published(section: Section) -> list[Table]:
    papers = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    if section.suite not in papers:
        return []
    paper = Paper.model_validate(papers[section.suite])
    run_rows = [
        [arm.name, "this run", *paper.cells(means.get(name) for name in paper.metrics)]
        for arm in section.arms
        if arm.source in paper.sources
        and (
            means := {name: found.mean for name, found in arm.metrics.items() if arm.built_in(name)}
        )
    ]
    paper_rows = [[name, "theirs", *paper.cells(figures)] for name, figures in paper.rows.items()]
    title, columns = "beside the published figures", ["arm", "whose", *paper.metrics]
    rows = run_rows + paper_rows if run_rows else []
    return section.table("published", title, columns, rows, paper.credit, DISCLAIMER, labels=2)
