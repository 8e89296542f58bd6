"""Gathers what the page shows for each suite: its leaderboard, comparisons, charts and tables."""

from dataclasses import dataclass

from askfirst.reports.records import Comparison, Report
from askfirst.reports.render.html import charts
from askfirst.reports.render.html.charts import Axis, Chart, ChartArm
from askfirst.reports.render.tables import changes, section_tables
from askfirst.reports.render.tables.table import Section, Table, number, percent, sections
from askfirst.reports.stats.comparisons import MIN_TASKS_FOR_WINNER


@dataclass(frozen=True)
class Overview:
    section: Section
    arms: list[ChartArm]
    axis: Axis
    """The axis of the leaderboard's intervals."""
    comparisons: list[tuple[Comparison, str]]
    """The leader's comparisons, each with a sentence that gives its numbers."""
    charts: list[Chart]
    tables: list[Table]
    changes: list[Table]
    """What changed between two runs of an arm."""


def overviews(report: Report) -> list[Overview]:
    return [_overview(section) for section in sections(report)]


def _overview(section: Section) -> Overview:
    arms = charts.chart_arms(section)
    leader = section.arms[0].name
    comparisons = [each for each in section.comparisons if leader in (each.first, each.second)]
    comparisons.sort(key=lambda each: each.metric != section.metric)
    drawn = (chart(section, arms) for chart in (charts.by_turns, charts.by_cost, charts.known))
    return Overview(
        section=section,
        arms=arms,
        axis=charts.score_axis(section),
        comparisons=[
            (each, _sentence(each, section.decimals(each.metric))) for each in comparisons
        ],
        charts=[chart for chart in drawn if chart],
        tables=section_tables(section),
        changes=changes(section),
    )


def _sentence(each: Comparison, decimals: int) -> str:
    lead = each.difference
    sentences = [_difference(each, decimals)]
    if (bounds := lead.these_tasks) and bounds.low is not None:
        low, high = number(bounds.low, decimals), number(bounds.high, decimals)
        sentences.append(f"For these very tasks, the interval is {low} to {high}.")
    if lead.tasks < MIN_TASKS_FOR_WINNER:
        sentences.append(f"No winner is named on fewer than {MIN_TASKS_FOR_WINNER} tasks.")
    if each.on_common_items:
        sentences.append("Only the items that neither was told count.")
    if each.caveats:
        sentences.append(f"They had different {' and '.join(each.caveats)}.")
    return " ".join(sentences)


def _difference(each: Comparison, decimals: int) -> str:
    lead = each.difference
    if lead.identical:
        what = f"difference is {number(lead.mean, decimals)}" if lead.mean else "two are identical"
        return f"The {what} on all {lead.tasks:,} tasks."
    low, high = number(lead.low, decimals), number(lead.high, decimals)
    bounds = "" if lead.low is None else f" (95% interval {low} to {high})"
    return (
        f"The difference is {number(lead.mean, decimals)}{bounds} over {lead.tasks:,} "
        f"task{'' if lead.tasks == 1 else 's'}: ahead on {percent(each.wins)}, level on "
        f"{percent(each.ties)}, behind on {percent(each.losses)}."
    )
