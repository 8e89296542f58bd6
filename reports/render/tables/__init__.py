"""Turns a report into a list of tables, for the terminal, Markdown and HTML to render."""

from askfirst.reports.records import Report
from askfirst.reports.render.tables import comparisons, diagnostics, ranking, scores, tickets
from askfirst.reports.render.tables.baseline import verdicts, worse_tasks
from askfirst.reports.render.tables.changed_facts import changed_facts
from askfirst.reports.render.tables.published import published
from askfirst.reports.render.tables.table import Section, Table, sections

__all__ = ["Table", "changes", "section_tables", "tables"]


def tables(report: Report, *, brief: bool = False) -> list[Table]:
    """The verdicts against the baseline, each suite's tables, and what changed between runs."""
    suites = sections(report)
    results = [table for suite in suites for table in section_tables(suite, brief=brief)]
    return [*verdicts(report), *results, *(table for suite in suites for table in changes(suite))]


def changes(section: Section) -> list[Table]:
    return changed_facts(section) + worse_tasks(section)


def section_tables(section: Section, *, brief: bool = False) -> list[Table]:
    """`brief` stops after the head-to-head table, and keeps only the leader's rows in it."""
    first = [
        *tickets.sentences(section),
        *ranking.leaderboard(section),
        *comparisons.gains_over_zero_shot(section),
        *scores.other_metrics(section),
        *comparisons.head_to_head(section, brief=brief),
    ]
    if brief:
        return first
    return [
        *first,
        *scores.details(section),
        *scores.by_setting(section, "turns"),
        *comparisons.gains_from_turns(section),
        *scores.pooled(section),
        *comparisons.pooled_head_to_head(section),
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
