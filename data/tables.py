"""Reads CSV and JSON Lines files row by row, so a file may be of any size."""

import csv
import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, dropwhile, islice, pairwise
from pathlib import Path
from typing import NamedTuple

from askfirst.core.files import FileError, read_lines, warn_once
from askfirst.core.formats import MAX_DEPTH, parse_json
from askfirst.core.types.task import Row

SEPARATORS = ",;\t|"
HEAD_ROWS = 200
"""How many lines or rows are used to find the separator and the header."""
MAX_CELL_LENGTH = 1 << 24
"""Without a limit, one stray quote would read in the whole file."""
MAX_ROW_DEPTH = MAX_DEPTH - 5
"""Lower than MAX_DEPTH, since a run folder stores rows inside other objects."""

_SEP_LINE = re.compile(r'\s*"?sep=([^"\r\n ])"?[,;\s]*', re.IGNORECASE)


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
    hint = "Write JSON Lines: one whole object on each line, with no list around them."
    try:
        row = parse_json(text, path, line, MAX_ROW_DEPTH, parse_constant=number, parse_float=number)
    except ValueError as error:
        cause = error.msg if isinstance(error, json.JSONDecodeError) else error
        raise FileError(path, f"{cause}. {hint}", line) from None
    if not isinstance(row, dict):
        raise FileError(path, f"This is not an object. {hint}", line)
    return row


def csv_rows(path: Path) -> Iterator[Row]:
    """Rows by column name. Cells stay text. Empty rows and titles above the header are skipped."""
    lines = read_lines(path)
    first_lines = list(islice(lines, HEAD_ROWS))
    separator = _separator_below_one_cell(first_lines, path)
    records = (
        CsvRecord(line, [cell.strip() for cell in cells])
        for line, cells in csv_records(chain(first_lines, lines), path, separator)
    )
    head = list(islice(records, HEAD_ROWS))
    below_titles = chain(head[_header_index(head, first_lines, path) :], records)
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
    csv.field_size_limit(MAX_CELL_LENGTH)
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
    """How many lines are in records with the most common number of cells."""
    quotes_removed: int = 0
    width: int = 0


def _detect_separator(head: Sequence[str], path: Path) -> str:
    fits = {separator: _fit(head, separator) for separator in SEPARATORS}
    best, second, *_ = sorted(SEPARATORS, key=fits.__getitem__, reverse=True)
    if fits[best] == _Fit():
        return max(SEPARATORS, key=next(filter(str.strip, head), "").count)
    # A bar is far more often within a cell than between two.
    if fits[best] == fits[second] and second != "|":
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


def _separator_below_one_cell(lines: Sequence[str], path: Path) -> str | None:
    """A first line with no separator is a title, or else the name of the only column."""
    first = next(filter(str.strip, lines), "")
    if _SEP_LINE.fullmatch(first) or set(first) & set(SEPARATORS):
        return None
    try:
        split = {
            sign: [row for row in csv.reader(lines, delimiter=sign) if "".join(row).strip()]
            for sign in SEPARATORS
        }
    except csv.Error:
        return None
    # Spreadsheets save no tables with bars, but cells often hold lists with them.
    if fitting := [sign for sign in ",;\t" if _ends_in_table(split[sign])]:
        return None if fitting[1:] else fitting[0]
    several = {sign: sum(len(row) > 1 for row in rows) for sign, rows in split.items()}
    if (sign := max(several, key=several.__getitem__)) != "," and several[sign] > 1:
        warn_once(
            f"{path.absolute()} is read as one column. If {sign!r} separates columns, add a first "
            f"line sep={sign}"
        )
    return ","


def _ends_in_table(rows: Sequence[list[str]]) -> bool:
    """Whether the last half or more of the rows have one width.

    A separator before a space is punctuation.
    """
    table = list(dropwhile(lambda row: len(row) != len(rows[-1]), rows))
    return (
        len(table) >= max(2, len(rows) / 2)
        and all(len(row) == len(table[0]) > 1 for row in table)
        and not any(cell.startswith(" ") for cell in table[0])
    )


def _header_index(head: Sequence[CsvRecord], lines: Sequence[str], path: Path) -> int:
    """The index of the header, which is the first row that is not a title.

    A row with two or more signs of a title is skipped, unless it names every column and is not set
    apart from another row of names. A row that has a sign and is used gets a warning.
    """
    indexes = [n for n, record in enumerate(head) if any(record.cells)]
    rows = [head[n].cells for n in indexes]
    gaps = [after - before for before, after in pairwise(indexes)]
    # The first column goes uncounted, since pandas writes its index there with no name.
    columns = [{c for c, cell in enumerate(row) if c and cell} for row in rows]
    narrow = [any(other - own for other in columns[n:]) for n, own in enumerate(columns)]
    punctuated = [_is_punctuated(head[n], lines) for n in indexes]
    for n, row in enumerate(rows[:-1]):
        # Narrow rows that follow each other are one title.
        end = max(n, narrow.index(False, n) - 1)
        set_apart = gaps[end] > min(gaps[end : end + 2])
        signs = [
            narrow[n],
            sum(map(bool, row)) == 1 and narrow[n],
            set_apart,
            punctuated[n] and 2 * sum(punctuated[n + 1 :]) < len(rows) - n,
            _is_above_numbers(rows[n + 1], rows[n + 2 :]),
        ]
        above_a_header = set_apart and _are_names(rows[n + 1])
        if sum(signs) > 1 and (narrow[n] or above_a_header or not _are_names(row)):
            continue
        line = head[indexes[n]].line
        if n:
            warn_once(
                f"{path.absolute()}: The text above line {line} is skipped as a title. If it is "
                "the header, name each column, and put quotes around cells that hold the separator."
            )
        if any(signs):
            warn_once(
                f"{path.absolute()}: Line {line} is read as the header. Remove it if it is a title."
            )
        return indexes[n]
    return 0


def _are_names(row: Sequence[str]) -> bool:
    """Whether the row is three or more different words. Two may be a title with a comma."""
    return len(set(row)) == len(row) > 2 and all(cell[:1].isalpha() for cell in row)


def _is_punctuated(record: CsvRecord, lines: Sequence[str]) -> bool:
    """Whether the first cell ends as in a sentence: with a colon, or a separator and a space."""
    first, line = record.cells[0], "".join(lines[record.line - 1 : record.line])
    return first.endswith(":") or line.removeprefix(first)[1:2] == " "


def _is_above_numbers(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether the row has a word above each column of numbers, as a header has."""
    columns = zip(row, *below, strict=False)
    tops = [top for top, *rest in columns if rest[1:] and all(c[:1].isdigit() for c in rest)]
    return bool(tops) and all(top[:1].isalpha() for top in tops)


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
