"""Finds the rows at the top or bottom of a survey that are totals or headers, and not people."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile

from askfirst.data.survey.cells import is_generic_answer, match_key, on_scale
from askfirst.data.survey.headers import has_import_ids

_TOTALS = {
    *("total", "totals", "grand total", "sum", "average", "avg", "mean", "median", "count"),
    *("summe", "gesamt", "mittelwert", "durchschnitt", "anzahl", "moyenne", "promedio"),
}
_NUMBER = re.compile(r"[-+]?\d[\d.,]* ?%?")
_WHOLE = re.compile(r"-?\d+")
# A person may well answer 3.5.
_FRACTION = re.compile(r"-?\d+[.,](?!50*$)\d+")


def find_extra_rows(rows: dict[int, list[str]]) -> list[int]:
    numbers = list(rows)
    marked = [n for n in numbers[:3] if has_import_ids(rows[n])]
    headers = [n for n in numbers[:3] if n <= max(marked, default=0)]
    rest = numbers[len(headers) :]

    def is_odd(number: int) -> bool:
        others = [rows[n] for n in rest if n != number]
        return _is_summary(rows[number], others) or _is_unlike_others(rows[number], others)

    return sorted({*headers, *takewhile(is_odd, rest[:2]), *takewhile(is_odd, rest[:-3:-1])})


def _is_summary(row: list[str], others: list[list[str]]) -> bool:
    """Whether the row is labelled as a total, or has fractions where people give whole numbers."""
    numeric = [n for n, cell in enumerate(row) if _NUMBER.fullmatch(cell)]
    words = [n for n, cell in enumerate(row) if cell and n not in numeric]
    if any(_is_ordinary(row, n, others) for n in words):
        return False
    if words and words[0] <= min(numeric, default=0) and _is_label(row[words[0]]):
        return True
    fractions = sum(
        _is_whole(n, others) and not _is_ordinary(row, n, others)
        for n in numeric
        if _FRACTION.fullmatch(row[n])
    )
    return fractions > 0 and 2 * fractions >= len(numeric)


def _is_unlike_others(row: list[str], others: list[list[str]]) -> bool:
    """Whether the row shares no answer with the others. Needs more than ten others."""
    cells = Counter(filter(None, map(match_key, row)))
    cell, times = max(cells.items(), key=lambda found: found[1], default=("", 0))
    # One answer to most questions is a person's way of saying "don't know", in any language.
    is_uniform = 2 * times > len(row) and cell != "response" and not _NUMBER.fullmatch(cell)
    return (
        len(others) > 10
        and not is_uniform
        and not any(_is_ordinary(row, n, others) for n, text in enumerate(row) if text)
    )


def _is_label(cell: str) -> bool:
    return match_key(cell).rstrip(":") in _TOTALS


def _is_ordinary(row: list[str], column: int, others: list[list[str]]) -> bool:
    """Whether others gave this answer too, or it belongs to the scale that they used."""
    cell = match_key(row[column])
    if is_generic_answer(cell) or cell in _column(column, others):
        return True
    return on_scale(cell) and any(
        on_scale(other) and other.isdigit() == cell.isdigit() for other in _column(column, others)
    )


def _is_whole(column: int, others: list[list[str]]) -> bool:
    """Whether the column holds whole numbers. One other value, perhaps a total, is allowed."""
    whole = [bool(_WHOLE.fullmatch(cell)) for cell in _column(column, others)]
    return whole.count(False) <= 1 < whole.count(True)


def _column(column: int, rows: list[list[str]]) -> Iterator[str]:
    return (match_key(row[column]) for row in rows if row[column])
