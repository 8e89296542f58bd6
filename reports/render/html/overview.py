"""Gathers what the page shows for each suite: its leaderboard, comparisons, charts and tables."""

from dataclasses import dataclass

from askfirst.reports.records import Comparison, Report
from askfirst.reports.render.html import charts
from askfirst.reports.render.html.charts import Axis, Chart, ChartArm
from askfirst.reports.render.tables import changes, explained_once, section_tables
from askfirst.reports.render.tables.answer import difference_in_words
from askfirst.reports.render.tables.table import Section, Table, bound, sections
from askfirst.reports.render.tables.verdicts import (
    advantages,
    here_and_elsewhere,
    leads_only_here,
    like_with_like,
    why_surprising,
)
from askfirst.reports.stats.comparisons import MIN_TASKS_FOR_WINNER

_OPENING = ("answer", "headline")
"""The tables that stand together, so that a term is explained under the first only."""


@dataclass(frozen=True)
class Overview:
    section: Section
    arms: list[ChartArm]
    axis: Axis
    """The axis of the leaderboard's intervals."""
    comparisons: list[tuple[Comparison, str, str]]
    """The main comparisons, each with its verdict and the sentences that give its numbers."""
    charts: list[Chart]
    tables: list[Table]
    changes: list[Table]
    """What changed between two runs of an arm."""


def overviews(report: Report) -> list[Overview]:
    return [_overview(section) for section in sections(report)]


def _overview(section: Section) -> Overview:
    arms = charts.chart_arms(section)
    metrics = dict.fromkeys([section.metric, *section.built_in(section.kind.also_compared)])
    comparisons = (each for metric in metrics for each in like_with_like(section, metric))
    drawn = (chart(section, arms) for chart in (charts.by_turns, charts.by_cost, charts.known))
    found = section_tables(section)
    return Overview(
        section=section,
        arms=arms,
        axis=charts.score_axis(section),
        comparisons=[
            (each, _verdict(section, each), _sentence(section, each)) for each in comparisons
        ],
        charts=[chart for chart in drawn if chart],
        tables=[
            *explained_once(table for table in found if table.topic in _OPENING),
            *(table for table in found if table.topic not in _OPENING),
        ],
        changes=changes(section),
    )


def _verdict(section: Section, each: Comparison) -> str:
    if leads_only_here(each):
        first, second = section.short(each.first), section.short(each.second)
        return f"{first} beats {second} on {each.metric}, but perhaps only on these tasks."
    return section.short(each.verdict)


def _sentence(section: Section, each: Comparison) -> str:
    lead, decimals = each.difference, section.decimals(each.metric)
    sentences = [difference_in_words(each, decimals)]
    if (bounds := lead.these_tasks) and bounds.low is not None:
        low, high = bound(bounds.low, decimals), bound(bounds.high, decimals)
        sentences.append(f"For these very tasks, the interval is {low} to {high}.")
    if reach := here_and_elsewhere(section, each):
        sentences.append(reach)
    if lead.tasks < MIN_TASKS_FOR_WINNER:
        sentences.append(f"No winner is named on fewer than {MIN_TASKS_FOR_WINNER} tasks.")
    if reason := why_surprising(section, each):
        sentences.append(reason)
    if had := advantages(section, each):
        sentences.append(f"Only {section.short(each.first)} had {had}.")
    if each.caveats:
        sentences.append(f"They had different {' and '.join(each.caveats)}.")
    return " ".join(sentences)
