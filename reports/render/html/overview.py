"""What the page says of one suite."""

from collections.abc import Iterator
from dataclasses import dataclass

from askfirst.reports.arm_scores import arms_by_suite, ranked
from askfirst.reports.records import Comparison, Report
from askfirst.reports.render.html import charts
from askfirst.reports.render.html.charts import Axis, Chart, ChartArm
from askfirst.reports.render.tables import Table, tables
from askfirst.reports.render.tables.table import Section, figure, percent


@dataclass(frozen=True)
class Overview:
    section: Section
    field: list[ChartArm]
    axis: Axis
    """The leaderboard's."""
    findings: list[tuple[Comparison, str]]
    """The leader's comparisons, each with its figures in words."""
    charts: list[Chart]
    tables: list[Table]


def overviews(report: Report) -> list[Overview]:
    return [_overview(Section(report, ranked(arms))) for arms in arms_by_suite(report.arms)]


def _overview(section: Section) -> Overview:
    field = charts.chart_arms(section)
    names = {arm.name for arm in section.arms}
    checks = [c for c in section.report.checks if c.suite == section.suite and c.arm in names]
    arms = [arm for arm in section.report.arms if arm.suite == section.suite and arm.name in names]
    own = section.report.model_copy(update={"arms": tuple(arms), "checks": tuple(checks)})
    drawn = (chart(section, field) for chart in (charts.by_turns, charts.by_cost, charts.known))
    return Overview(
        section=section,
        field=field,
        axis=charts.score_axis(section),
        findings=sorted(_findings(section), key=lambda found: found[0].metric != section.metric),
        charts=[chart for chart in drawn if chart],
        tables=[_without_suite(table, section) for table in tables(own)],
    )


def _without_suite(table: Table, section: Section) -> Table:
    """Its heading names the suite already."""
    title = table.title.removeprefix(section.suite).partition(": ")[2] or table.title
    return table.model_copy(update={"title": title})


def _findings(section: Section) -> Iterator[tuple[Comparison, str]]:
    for each in section.report.comparisons:
        here = (each.suite, each.rehearsal) == (section.suite, section.rehearsal)
        if here and section.arms[0].name in (each.first, each.second):
            yield each, _in_words(each, section.digits)


def _in_words(each: Comparison, digits: int) -> str:
    lead = each.difference
    low, high = figure(lead.low, digits), figure(lead.high, digits)
    spread = "" if lead.low is None else f" (95% interval {low} to {high})"
    unlike = f" They had different {' and '.join(each.caveats)}." if each.caveats else ""
    return (
        f"The difference is {figure(lead.mean, digits)}{spread} over {lead.tasks:,} "
        f"task{'s' * (lead.tasks != 1)}: ahead on {percent(each.wins)}, level on "
        f"{percent(each.ties)}, behind on {percent(each.losses)}.{unlike}"
    )
