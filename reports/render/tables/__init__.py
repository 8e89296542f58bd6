"""A report as a list of tables, which the terminal, Markdown and the page each lay out."""

from askfirst.reports.arm_scores import arms_by_suite, ranked
from askfirst.reports.records import Report
from askfirst.reports.render.tables import diagnostics, ranking, scores
from askfirst.reports.render.tables.published import published
from askfirst.reports.render.tables.table import Section, Table

__all__ = ["Table", "tables"]


def tables(report: Report, *, brief: bool = False) -> list[Table]:
    """Suite by suite. `brief` keeps to the headline table and the leader's comparisons."""
    suites = [Section(report, ranked(arms)) for arms in arms_by_suite(report.arms)]
    results = [table for suite in suites for table in (_brief if brief else _full)(suite)]
    return results + [table for suite in suites for table in ranking.against_baseline(suite)]


def _brief(section: Section) -> list[Table]:
    return ranking.leaderboard(section) + ranking.head_to_head(section, brief=True)


def _full(section: Section) -> list[Table]:
    return [
        *ranking.leaderboard(section),
        *ranking.head_to_head(section),
        *scores.details(section),
        *scores.by_setting(section, "turns"),
        *scores.by_setting(section, "style"),
        *diagnostics.questions(section),
        *diagnostics.bins(section),
        *diagnostics.known(section),
        *diagnostics.gaps(section),
        *scores.judges(section),
        *scores.by_tag(section),
        *published(section),
        *diagnostics.costs(section),
    ]
