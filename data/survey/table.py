"""Splits a survey's rows into the header and the people who answered."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import islice, pairwise, takewhile, zip_longest
from pathlib import Path
from typing import NamedTuple

from askfirst.core.errors import UsageError
from askfirst.data.selection import Selection
from askfirst.data.survey.cells import count_filled, match_key, on_scale, tidy
from askfirst.data.survey.extra_rows import find_extra_rows
from askfirst.data.survey.headers import Header, find_header

MAX_PEOPLE = 100_000
MAX_QUESTIONS = 2_000
LIMIT_MARGIN = 100
"""Extra rows and columns that are read, since some may turn out to be headers or metadata."""


class SurveyTable(NamedTuple):
    headings: list[str]
    names: list[tuple[str, ...]]
    """For each column, its heading and its cells in the header rows, such as a question code."""
    rows: dict[int, list[str]]
    """By their number in the file, and as wide as the headings."""


def read_table(
    path: Path, raw: Iterable[list[str]], selection: Selection, warnings: list[str]
) -> SurveyTable:
    tidied = cache(tidy)
    rows = {number: list(map(tidied, row)) for number, row in _within_limits(path, raw).items()}
    if len(rows) < 2:
        raise UsageError(f"{path} holds no answers. It needs a header, then a row for each person.")
    header = find_header(rows, selection.header_row)
    if header is None:
        top = selection.header_row or _header_row(path, rows)
        if top not in rows:
            raise UsageError(
                f"Row {top} of {path} is empty. Give the header's row as --header-row."
            )
        header = Header((top,), rows[top])
    top, headings = header.rows[0], header.headings
    header_rows = [rows[number] for number in header.rows]
    if header.warning:
        warnings.append(header.warning)
    if top > min(rows) and not selection.header_row:
        warnings.append(f"The header seems to be row {top}. If it is not, give --header-row.")
    people = {n: row for n, row in rows.items() if n > header.rows[-1] and row not in header_rows}
    for number, row in people.items():
        if any(row[len(headings) :]):
            raise UsageError(
                f"{path}, row {number}: it has more cells than the header in row {top}. Put quotes "
                "around a cell that holds the separator, or give --separator or --header-row."
            )
        row[:] = (row + [""] * len(headings))[: len(headings)]
    is_guessed = not selection.header_row and len(header_rows) == 1
    if is_guessed and (found := _answers_among(headings, people)):
        raise UsageError(
            f"{path} seems to have no header: row {top} holds {found[0]!r}, which is also an "
            "answer below it. Add a row with the questions, or give its number as --header-row."
        )
    for number in find_extra_rows(people):
        del people[number]
        warnings.append(
            f"Row {number} is left out: it looks like totals or a further header, not a person. "
            "If it holds the questions, give --header-row."
        )
    names = list(zip_longest(headings, *header_rows, fillvalue=""))
    return SurveyTable(headings, names, people)


def too_many(path: Path, limit: int, things: str) -> UsageError:
    return UsageError(
        f"{path} has more than {limit:,} {things}, which is the most that a survey may have. "
        "Save a part of it as a file of its own."
    )


def _within_limits(path: Path, raw: Iterable[list[str]]) -> dict[int, list[str]]:
    rows: dict[int, list[str]] = {}
    for number, row in enumerate(raw, 1):
        if any(map(str.strip, row)):
            rows[number] = row
        if count_filled(row) > MAX_QUESTIONS + LIMIT_MARGIN:
            raise too_many(path, MAX_QUESTIONS, "questions")
        if len(rows) > MAX_PEOPLE + LIMIT_MARGIN:
            raise too_many(path, MAX_PEOPLE, "people")
    return rows


def _header_row(path: Path, rows: dict[int, list[str]]) -> int:
    """The number of the fullest row above the answers. Answers are the cells that recur."""
    first = dict(list(rows.items())[:200])
    widest = max(map(count_filled, first.values()))
    if widest < 2:
        raise UsageError(
            f"{path} has only one column. A survey needs two questions or more; if its cells are "
            "divided by an unusual sign, give --separator."
        )

    def is_narrow(row: list[str]) -> bool:
        return 2 * count_filled(row) <= widest

    # Where two exports were joined, the header recurs too.
    opening = next(row for row in first.values() if not is_narrow(row))
    once = [opening, *(row for row in first.values() if row != opening)]
    seen = Counter(cell for row in once for cell in _cells(row))

    def is_answers(row: list[str]) -> bool:
        recurring = sum(seen[cell] > 1 for cell in _cells(row))
        return not (is_narrow(row) or _is_numbered(row)) and 2 * recurring > count_filled(row)

    above = takewhile(lambda number: not is_answers(first[number]), first)
    # The first column goes uncounted, since a column of row numbers often has no heading.
    top = max(above, key=lambda number: len(set(first[number][1:]) - {""}), default=None)
    if top is None or is_narrow(first[top]):
        raise UsageError(
            f"{path} seems to have no header: its first full row looks like answers. Add a row "
            "with the questions, or give its number as --header-row."
        )
    return top


def _is_numbered(row: list[str]) -> bool:
    """Whether the row could be the headings 1, 2, 3 and so on, which look like answers."""
    numbers = [int(cell) for cell in row if cell.isdecimal() and len(cell) < 5]
    rising = all(left < right for left, right in pairwise(numbers))
    return len(row) > 3 and row[-1].isdigit() and len(set(row)) == len(row) and rising


def _answers_among(headings: list[str], people: dict[int, list[str]]) -> list[str]:
    """The headings that also occur as answers. Empty unless that is true of most questions."""
    first = list(islice(people.values(), 200))
    columns = [Counter(map(match_key, filter(None, cells))) for cells in zip(*first, strict=True)]
    given = Counter(cell for row in first for _, cell in _cells(row))
    asked = [h for h, c in zip(headings, columns, strict=False) if h and len(c) < c.total()]
    # Once is not enough, since a second header may repeat a heading.
    found = [h for h in asked if given[match_key(h)] > (0 if on_scale(match_key(h)) else 1)]
    return found if 2 * len(found) > len(asked) and not _is_numbered(headings) else []


def _cells(row: Sequence[str]) -> list[tuple[int, str]]:
    return [(column, match_key(cell)) for column, cell in enumerate(row) if cell]
