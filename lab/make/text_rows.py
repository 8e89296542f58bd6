"""The rows of a CSV or JSON Lines file, one at a time."""

import csv
import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from charset_normalizer import from_bytes

from askfirst.core.errors import UsageError
from askfirst.core.tasks import Row

HEAD_BYTES = 1 << 18
HEAD_LINES = 200
LONGEST = 1 << 24
"""Characters in a line or cell. Without a limit, one stray quote would read in the whole file."""


def json_rows(path: Path) -> Iterator[Row]:
    for number, line in enumerate(_lines(path), 1):
        try:
            if line.strip():
                yield json_row(line)
        except ValueError as error:
            raise UsageError(
                f"{path}, line {number}: {getattr(error, 'msg', error)}. "
                "Write JSON Lines: one whole object on each line, with no list around them."
            ) from None


def json_row(text: str) -> Row:
    """With null for NaN and infinity, and `?` for half an emoji: JSON can store neither."""
    row = _JSON.decode(text)
    if not isinstance(row, dict):
        raise ValueError("This is no object")
    if "\\ud" in text or "\\uD" in text:
        row = json.loads(json.dumps(row, ensure_ascii=False).encode(errors="replace"))
    return dict(row)


def csv_rows(path: Path) -> Iterator[Row]:
    """Cells stay text. Empty rows, and titles above the header, are passed over."""
    csv.field_size_limit(LONGEST)
    lines = _lines(path)
    head = list(islice(lines, HEAD_LINES))
    separator = max(",\t;|", key=lambda separator: _fit(head, separator))
    one_column = not _fit(head, separator)[0]
    header: list[str] = []
    for number, cells in _records(chain(head, lines), separator, path):
        if header:
            yield _row(header, cells, f"{path}, line {number}", separator)
        elif one_column or sum(map(bool, cells)) > 1 or cells[0] == "":
            # pandas writes its index first, with no name.
            header = [cells[0] or "Unnamed: 0", *cells[1:]]
            if twice := [name for name, n in Counter(header).items() if name and n > 1]:
                raise UsageError(
                    f"{path}, line {number}: two columns are named {twice[0]!r}. "
                    "Start the file with a different name for each column."
                )


def _row(header: list[str], cells: list[str], place: str, separator: str) -> Row:
    row: Row = {name: cell for name, cell in zip(header, cells, strict=False) if name or cell}
    if any(cells[len(header) :]) or any(header[len(cells) :]):
        problem = f"{len(cells)} cells under a header of {len(header)}"
    elif "" in row:
        problem = "a cell's column has no name"
    else:
        return row
    raise UsageError(
        f"{place}: {problem}. Start the file with one name for each column, remove any notes "
        f"around the table, and put quotes around a cell that holds {separator!r}."
    )


def _records(lines: Iterable[str], separator: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for record in reader:
            if any(cells := [cell.strip() for cell in record]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise UsageError(
            f"{path}, line {reader.line_num}: {error}. Check the quotes up to here."
        ) from None


def _fit(head: list[str], separator: str) -> tuple[int, int]:
    """How many rows have the commonest width, and that width. Zeros if it is one column."""
    records = csv.reader(head, delimiter=separator, skipinitialspace=True)
    widths = Counter(len(cells) for cells in records if "".join(cells).strip())
    rows, width = max(((rows, width) for width, rows in widths.items()), default=(0, 0))
    return (rows, width) if width > 1 else (0, 0)


def _lines(path: Path) -> Iterator[str]:
    not_text = UsageError(f"{path} is not all text in one encoding. Save it again as UTF-8.")
    with path.open("rb") as raw:
        head = raw.read(HEAD_BYTES) + raw.readline(LONGEST)
    # In UTF-16, a line feed may be half of a character.
    head = head.removesuffix(b"\n") if len(head) % 2 else head
    guess = from_bytes(head, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if guess is None:
        raise not_text
    with path.open(encoding=guess.encoding.replace("utf_8", "utf_8_sig")) as file:
        try:
            while line := file.readline(LONGEST):
                if len(line) == LONGEST:
                    raise UsageError(f"{path} has a line over 16 MB. Put each row on its own line.")
                yield line
        except UnicodeError:
            raise not_text from None


def _finite(text: str) -> float | None:
    return number if math.isfinite(number := float(text)) else None


_JSON = json.JSONDecoder(parse_constant=_finite, parse_float=_finite)
