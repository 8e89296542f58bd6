"""The one reader of CSV and JSON Lines files. It streams, so a file may be of any size."""

import csv
import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from askfirst.core.files import FileError, read_lines
from askfirst.core.formats import MAX_DEPTH, parse_json
from askfirst.core.tasks import Row

SEPARATORS = ",;\t|"
HEAD_ROWS = 200
"""How many lines or rows are used to find the separator and the header."""
LONGEST_CELL = 1 << 24
"""Without a limit, one stray quote would read in the whole file."""
MAX_ROW_DEPTH = MAX_DEPTH - 5
"""Leaves room for the files in which rows are stored."""

_SEP_LINE = re.compile(r'\s*"?sep=([^"\r\n ])"?[,;\s]*', re.IGNORECASE)
_PROSE = re.compile(r'^[^"]*[,;|] |^[^",;\t|]+:[,;\t|]')
"""A line such as `Loans, March` or `Exported:,today`."""


class CsvRecord(NamedTuple):
    line: int
    """The line of the file on which it ends."""
    cells: list[str]


def json_rows(path: Path, *, keep_nan: bool = False) -> Iterator[Row]:
    for number, line in enumerate(read_lines(path), 1):
        if line.strip():
            yield json_row(line, path, number, keep_nan=keep_nan)


def json_row(text: str, path: Path, line: int | None = None, *, keep_nan: bool = False) -> Row:
    """NaN and infinity become null, unless `keep_nan` is set."""
    number = None if keep_nan else _finite
    cure = "Write JSON Lines: one whole object on each line, with no list around them."
    try:
        row = parse_json(text, path, line, MAX_ROW_DEPTH, parse_constant=number, parse_float=number)
    except ValueError as error:
        cause = error.msg if isinstance(error, json.JSONDecodeError) else error
        raise FileError(path, f"{cause}. {cure}", line) from None
    if not isinstance(row, dict):
        raise FileError(path, f"This is no object. {cure}", line)
    return row


def csv_rows(path: Path) -> Iterator[Row]:
    """Rows by column name. Cells stay text. Empty rows and titles above the header are skipped."""
    lines = read_lines(path)
    first_lines = list(islice(lines, HEAD_ROWS))
    records = (
        CsvRecord(line, [cell.strip() for cell in cells])
        for line, cells in csv_records(chain(first_lines, lines), path)
    )
    head = list(islice(records, HEAD_ROWS))
    prose = {number for number, line in enumerate(first_lines, 1) if _PROSE.search(line)}
    below_titles = chain(head[_title_rows(head, prose) :], records)
    filled = (record for record in below_titles if any(record.cells))
    if (header := next(filled, None)) is None:
        return
    if twice := [name for name, n in Counter(header.cells).items() if name and n > 1]:
        problem = f"two columns are named {twice[0]!r}. Give each column a different name."
        raise FileError(path, problem, header.line)
    for record in filled:
        yield _row(header.cells, record, path)


def csv_records(
    lines: Iterable[str], path: Path, separator: str | None = None
) -> Iterator[CsvRecord]:
    """Every record, empty ones too. Excel's `sep=` line counts as an empty one."""
    csv.field_size_limit(LONGEST_CELL)
    lines = iter(lines)
    head = list(islice(lines, HEAD_ROWS))
    if head and (declared := _SEP_LINE.fullmatch(head[0])):
        head[0] = "\n"
        if not separator and any(declared[1] in line for line in head):
            separator = declared[1]
    separator = separator or _detect_separator(head, path)
    reader = csv.reader(chain(head, lines), delimiter=separator, skipinitialspace=True, strict=True)
    start = 1
    try:
        for cells in reader:
            yield CsvRecord(reader.line_num, cells)
            start = reader.line_num + 1
    except csv.Error as error:
        raise FileError(
            path,
            f"{error}. Check the quotes in the row that starts here: a quotation mark is out of "
            f"place or never closed, or the separator is not {separator!r}.",
            start,
        ) from None


class _Fit(NamedTuple):
    """How well a separator splits the first lines. A greater value is a better fit."""

    lines: int = 0
    """Those in records of the commonest width."""
    quotes_removed: int = 0
    width: int = 0


def _detect_separator(head: Sequence[str], path: Path) -> str:
    filled = [line for line in head if line.strip()]
    if _is_one_column(filled):
        return ","
    fits = {separator: _fit(head, separator) for separator in SEPARATORS}
    best, second, *_ = sorted(SEPARATORS, key=fits.__getitem__, reverse=True)
    if fits[best] == _Fit():
        return max(SEPARATORS, key="".join(filled[:1]).count)
    if fits[best] == fits[second]:
        raise FileError(
            path,
            f"The separator may be {best!r} or {second!r}. Name it in a first line such as "
            f"sep={second}",
        )
    return best


def _fit(head: Sequence[str], separator: str) -> _Fit:
    reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
    lines_by_width: Counter[int] = Counter()
    quotes_removed, done = sum(line.count('"') for line in head), 0
    try:
        for cells in reader:
            if text := "".join(cells).strip():
                lines_by_width[len(cells)] += reader.line_num - done
                quotes_removed -= text.count('"')
            done = reader.line_num
    except csv.Error:
        return _Fit()
    lines, width = max(((n, width) for width, n in lines_by_width.items()), default=(0, 0))
    return _Fit(lines, quotes_removed, width) if width > 1 else _Fit()


def _is_one_column(lines: Sequence[str]) -> bool:
    """One word above a line of prose or of figures is a column's name, and not a title."""
    if len(lines) < 2 or not re.fullmatch(r"\w+", lines[0].strip()):
        return False
    is_prose = re.search(r"[,;|] ", lines[1]) and re.search(r"\w \w", lines[1])
    return bool(is_prose) or lines[1][0].isdigit()


def _title_rows(head: Sequence[CsvRecord], prose: set[int]) -> int:
    """How many rows stand above the header. `prose` has the numbers of the lines that are prose.

    A title has one cell. Rows of several count as titles only if they are narrower than the
    table, and the last of them is empty or is prose.
    """
    rows = [record.cells for record in head]
    filled = [sum(map(bool, row)) for row in rows]
    if max(filled, default=0) < 2:
        return 0
    [(usual, _)] = Counter(n for n in reversed(filled) if n).most_common(1)
    for n in range(1, min(len(rows) - 1, 10)):
        is_header = filled[n] >= usual and not any(cell[:1].isdigit() for cell in rows[n])
        is_apart = not filled[n - 1] or (head[n - 1].line in prose and head[n].line not in prose)
        if is_apart and is_header and 1 < max(filled[:n]) < filled[n]:
            return n
    # `,name` is the header that pandas writes for an index and one column.
    return next(n for n, row in enumerate(rows) if filled[n] > 1 or (len(row) == 2 and row[1]))


def _row(header: list[str], record: CsvRecord, path: Path) -> Row:
    cells = record.cells
    # pandas writes its index first, with no name.
    names = ["Unnamed: 0", *header[1:]] if cells[0] and not header[0] else header
    row: Row = {name: cell for name, cell in zip(names, cells, strict=False) if name or cell}
    if any(cells[len(header) :]) or any(header[len(cells) :]):
        problem = f"{len(cells)} cells under a header of {len(header)}"
    elif "" in row:
        problem = "A cell's column has no name"
    else:
        return row
    raise FileError(
        path,
        f"{problem}. Start the file with one name for each column, remove any notes around the "
        "table, and put quotes around a cell that holds the separator.",
        record.line,
    )


def _finite(text: str) -> float | None:
    return number if math.isfinite(number := float(text)) else None
