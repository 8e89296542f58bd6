"""The table that shows a paper's published results beside this run's, on that paper's suite."""

import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from askfirst.core.types.record import Record
from askfirst.reports.records import ArmResult, Estimate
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
    left_out: tuple[str, ...] = ()
    """Notes that say which figures cannot be compared, and why."""
    told_more: str | None = None
    """What agents are told without `--conditions paper`, and the paper's agents were not."""
    agent: str | None = None
    """Set if the figures are of one strategy. Only this agent's arms are then shown."""
    pooled: bool = False
    """Whether the figures may be means over several budgets of questions."""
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
    arms = [arm for arm in section.arms if arm.source in paper.sources and arm.metrics]
    if not arms:
        return []
    ours = [
        [name, "this run", *paper.cells(means.get(metric) for metric in paper.metrics)]
        for name, means in _comparable_means(section, paper, arms)
    ]
    theirs = [[name, "theirs", *paper.cells(figures)] for name, figures in paper.rows.items()]
    return section.table(
        "published",
        "beside the published figures",
        ["arm", "whose", *paper.metrics],
        ours + theirs,
        paper.credit,
        *paper.left_out,
        _conditions_note(paper, arms),
        None if ours else f"For a row of your own, add --agent {paper.agent} to the run.",
        DISCLAIMER,
        labels=2,
    )


def _conditions_note(paper: Paper, arms: Sequence[ArmResult]) -> str | None:
    if not paper.told_more or all(arm.conditions == "paper" for arm in arms):
        return None
    return f"Without --conditions paper, agents are told {paper.told_more}. Theirs were not."


def _comparable_means(
    section: Section, paper: Paper, arms: Sequence[ArmResult]
) -> Iterator[tuple[str, dict[str, float]]]:
    """The name and the built-in metrics' means of each row that may stand beside the paper's."""
    by_name = {arm.name: arm for arm in arms}

    def means(metrics: Mapping[str, Estimate], arm: ArmResult) -> dict[str, float]:
        return {name: found.mean for name, found in metrics.items() if name not in arm.scales}

    for pool in section.own(section.report.pooled) if paper.pooled else ():
        if arm := by_name.get(pool.arms[0]):
            turns = " and ".join(map(str, pool.turns))
            yield f"{pool.name}, pooled over turns {turns}", means(pool.metrics, arm)
    for arm in arms:
        if not paper.agent or (arm.agent == paper.agent and not arm.full_information):
            yield arm.name, means(arm.metrics, arm)
