"""Turns a report into a list of tables, for the terminal, Markdown and HTML to render."""

from collections.abc import Iterable, Iterator

from askfirst.reports.records import Report
from askfirst.reports.render.tables import comparisons, diagnostics, ranking, scores, tickets
from askfirst.reports.render.tables.answer import answer
from askfirst.reports.render.tables.baseline import verdicts, worse_tasks
from askfirst.reports.render.tables.changed_facts import changed_facts
from askfirst.reports.render.tables.published import published
from askfirst.reports.render.tables.table import Section, Table, sections

__all__ = ["Table", "changes", "explained_once", "section_tables", "tables"]


def tables(report: Report, *, brief: bool = False) -> list[Table]:
    """The verdicts against the baseline, each suite's tables, and what changed between runs."""
    suites = sections(report)
    results = [table for suite in suites for table in section_tables(suite, brief=brief)]
    return [*verdicts(report), *results, *(table for suite in suites for table in changes(suite))]


def changes(section: Section) -> list[Table]:
    return changed_facts(section) + worse_tasks(section)


def explained_once(found: Iterable[Table], *, notes_too: bool = False) -> Iterator[Table]:
    """Leaves out the terms, and if asked the notes, that an earlier table has."""
    seen: set[object] = set()
    for table in found:
        terms = dict(term for term in table.terms.items() if term not in seen)
        notes = tuple(note for note in table.notes if not notes_too or note not in seen)
        seen.update(table.terms.items(), table.notes)
        yield table.model_copy(update={"terms": terms, "notes": notes})


def section_tables(section: Section, *, brief: bool = False) -> list[Table]:
    """`brief` stops after the head-to-head table, and shortens the tables before it."""
    first = [
        *answer(section, brief=brief),
        *tickets.sentences(section),
        *ranking.leaderboard(section, brief=brief),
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
