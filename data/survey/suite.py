"""Builds a suite from a survey: each person is a task, and each question a checklist item."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from askfirst.core.errors import UsageError, unknown
from askfirst.core.types.task import Brief, Item, Person, PreferencesKey, Suite, Task
from askfirst.data.folds import Answers, priors
from askfirst.data.selection import Selection, select
from askfirst.data.survey.cells import match_key, tidy
from askfirst.data.survey.files import sheet_rows, text_rows
from askfirst.data.survey.metadata import metadata_columns
from askfirst.data.survey.questions import (
    OTHER,
    AnswerColumn,
    count_answers,
    merge_write_ins,
    options,
    why_impossible,
    why_unlikely,
)
from askfirst.data.survey.table import MAX_PEOPLE, MAX_QUESTIONS, SurveyTable, read_table, too_many

REQUEST = "I filled in a survey. Work out what I answered."
_PERHAPS_BLANK = ("na", "n/a", "null", "-")


class Respondent(NamedTuple):
    id: str

    @property
    def tags(self) -> dict[str, str]:
        return {"persona": self.id}


def read_survey(path: Path, selection: Selection, *, workbook: bool) -> Suite:
    warnings: list[str] = []
    try:
        rows = sheet_rows(path, selection) if workbook else text_rows(path, selection, warnings)
        table = read_table(path, rows, selection, warnings)
    except OSError as error:
        raise UsageError(f"Cannot read the survey {path}: {error.strerror or error}.") from None
    checklist, letters = _checklist(_questions(path, table, selection, warnings))
    answers = _people(table, checklist, letters, warnings)
    if len(answers) > MAX_PEOPLE:
        raise too_many(path, MAX_PEOPLE, "people")
    others = priors(answers)
    # Validation would give each task a copy of the checklist.
    brief = Brief(kind="preferences", request=REQUEST).model_copy(update={"checklist": checklist})
    positions = {id: index for index, id in enumerate(answers)}
    tasks = tuple(
        Task(
            id=person.id,
            brief=brief,
            key=PreferencesKey(person=Person(id=person.id), answers=answers[person.id]),
            priors=others[person.id],
            tags=person.tags,
            seat=positions[person.id],
        )
        for person in select([Respondent(id) for id in answers], selection)
    )
    return Suite(name=path.stem, tasks=tasks, warnings=tuple(warnings))


def _questions(
    path: Path, table: SurveyTable, selection: Selection, warnings: list[str]
) -> dict[int, AnswerColumn]:
    """The columns that are questions, by their index."""
    if not table.rows:
        raise UsageError(f"{path} has no people below its header. Add some, or give --header-row.")
    keep, drop = _named(selection.keep_column, table), _named(selection.drop_column, table)
    blanks = {match_key(tidy(blank)) for blank in selection.blank}
    metadata = metadata_columns(table)
    kept, left_out, merged = {}, [], []
    for n, cells in enumerate(zip(*table.rows.values(), strict=True)):
        column = count_answers(table.headings[n], cells, blanks)
        name = f"Column {n + 1} ({column.heading[:60]})" if column.heading else f"Column {n + 1}"
        unlikely = None if n in keep else why_unlikely(column) or metadata.get(n)
        if not (n in keep or unlikely):
            column = merge_write_ins(column)
        impossible = why_impossible(column)
        if impossible and n in keep:
            raise UsageError(
                f"{name} of {path} cannot be kept: {impossible}. Leave out --keep-column."
            )
        if n in drop:
            left_out.append(f"{name} is left out, as --drop-column asks.")
        elif not (impossible or unlikely):
            kept[n] = column
            if column.write_ins:
                merged.append(
                    f"{name}: long answers that only one person gave count as {OTHER!r} "
                    f"({len(column.write_ins)} in all). --keep-column {n + 1} keeps them as typed."
                )
        elif column.heading or column.counts:
            hint = "" if impossible else f" --keep-column {n + 1} makes it a question."
            left_out.append(f"{name} is left out: {unlikely or impossible}.{hint}")
    if len(kept) > MAX_QUESTIONS:
        raise too_many(path, MAX_QUESTIONS, "questions")
    if not kept:
        cause = f"{path} has no single-choice question. Check --header-row and --separator."
        raise UsageError("\n  ".join([cause, *left_out[:20]]))
    warnings += left_out + merged
    warnings += [
        f"{word.upper()!r} counts as an answer. If it means no opinion, give --blank={word}."
        for word in _PERHAPS_BLANK
        if any(word in column.counts for column in kept.values())
    ]
    return kept


def _named(names: Sequence[str], table: SurveyTable) -> set[int]:
    indexes: set[int] = set()
    for name in names:
        wanted = match_key(tidy(name))
        found = {n for n, text in enumerate(table.headings) if match_key(text) == wanted} or {
            n for n, texts in enumerate(table.names) if wanted in map(match_key, texts)
        }
        if name.isdecimal() and 0 < int(name) <= len(table.headings):
            found = {int(name) - 1}
        if not found:
            raise unknown("column", name, table.headings, "A column's number will do too.")
        indexes |= found
    return indexes


def _checklist(
    columns: dict[int, AnswerColumn],
) -> tuple[tuple[Item, ...], dict[int, dict[str, str]]]:
    items, letters = [], {}
    for number, (index, column) in enumerate(columns.items(), 1):
        shown, letters[index] = options(column)
        items.append(Item(id=f"Q{number}", question=column.heading, options=shown))
    return tuple(items), letters


def _people(
    table: SurveyTable,
    checklist: Sequence[Item],
    letters: dict[int, dict[str, str]],
    warnings: list[str],
) -> dict[str, Answers]:
    """Each person's answers, by id. People with none get no id, as they look like empty rows."""
    questions = [(item.id, n, letters[n]) for item, n in zip(checklist, letters, strict=True)]
    sheets = {
        number: {id: letter[row[n]] for id, n, letter in questions if row[n] in letter}
        for number, row in table.rows.items()
    }
    if silent := [str(number) for number, sheet in sheets.items() if not sheet]:
        listed = ", ".join(silent[:10]) + (f" and {len(silent) - 10} more" if silent[10:] else "")
        warnings.append(f"People who answered no question are left out: row {listed}.")
    return {f"person-{n}": sheet for n, sheet in enumerate(filter(None, sheets.values()), 1)}
