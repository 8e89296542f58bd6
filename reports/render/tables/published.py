"""The papers' figures beside ours, on the papers' own suites only."""

import tomllib
from collections.abc import Iterable
from pathlib import Path

from askfirst.core.types.record import Record
from askfirst.reports.render.tables.table import Section, Table, figure

OURS = (
    "This run is a reimplementation with its own prompts, and may differ in models and tasks. "
    "The figures are for orientation, not a like-for-like ranking."
)


class Paper(Record):
    sources: tuple[str, ...]
    """What `--suite` takes for it. A user's own folder may have the same name, but not these."""
    credit: str
    metrics: tuple[str, ...]
    digits: int
    rows: dict[str, tuple[float, ...]]

    def cells(self, figures: Iterable[float | None]) -> list[str]:
        pairs = zip(self.metrics, figures, strict=True)
        return [figure(value, 1 if name == "questions" else self.digits) for name, value in pairs]


def published(section: Section) -> list[Table]:
    papers = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    if section.suite not in papers:
        return []
    paper = Paper.model_validate(papers[section.suite])
    ours = [
        [arm.name, "this run", *paper.cells(means.get(name) for name in paper.metrics)]
        for arm in section.arms
        if arm.source in paper.sources
        and (means := {name: found.mean for name, found in arm.metrics.items()})
    ]
    theirs = [[name, "theirs", *paper.cells(figures)] for name, figures in paper.rows.items()]
    title, columns = "beside the published figures", ["arm", "whose", *paper.metrics]
    rows = ours + theirs if ours else []
    return section.table("published", title, columns, rows, paper.credit, OURS, labels=2)
