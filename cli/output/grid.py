"""Lays out a table's cells as lines of text. No word is ever broken, so a name can be copied."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from math import ceil

from rich.cells import cell_len
from rich.text import Text

from askfirst.core.text import printable
from askfirst.reports.render.tables.table import CEILINGS, Table

LABEL_WIDTH = 20
"""Row names are wrapped down to this width before a table is split."""
GUTTER = 2


def wrapped(text: str, width: int, indent: str = "") -> list[str]:
    """Breaks only at spaces. `indent` starts each line after the first."""
    return _filled(printable(text).split(), width, indent)


def without_spare_columns(table: Table, width: int) -> Table:
    """Leaves out optional columns, and their terms, until the names need not be wrapped."""
    for name in table.optional:
        columns = range(len(table.columns))
        needed = (_width_range(table, c)[1 if c < table.labels else 0] + GUTTER for c in columns)
        if sum(needed) - GUTTER <= width:
            break
        if name in table.columns:
            gone = table.columns.index(name)
            headings, *rows = (row[:gone] + row[gone + 1 :] for row in (table.columns, *table.rows))
            terms = {word: meaning for word, meaning in table.terms.items() if word != name}
            table = table.model_copy(update={"columns": headings, "rows": rows, "terms": terms})
    return table


def grid_lines(table: Table, width: int) -> Iterator[Text]:
    """A table that is too wide is split by columns, and each part repeats the row names.

    Names that leave too little room get a line of their own, above the figures.
    """
    least = [_width_range(table, column)[0] + GUTTER for column in range(len(table.columns))]
    names, widest = sum(least[: table.labels]), max(least[table.labels :])
    stacked = sum(least) - GUTTER > width and names > min(width * 2 / 3, width - widest)
    labels = [] if stacked else list(range(table.labels))
    figures = list(range(table.labels, len(table.columns)))
    for count in range(1, len(figures) + 1):
        size = ceil(len(figures) / count)
        parts = [labels + figures[start : start + size] for start in range(0, len(figures), size)]
        if all(sum(least[column] for column in part) - GUTTER <= width for part in parts):
            break
    for number, columns in enumerate(parts):
        if number:
            yield Text()
        yield from _part(table, _widths(table, columns, width), width, stacked=stacked)


def _part(table: Table, widths: dict[int, int], width: int, *, stacked: bool) -> Iterator[Text]:
    def lines(row: Sequence[str], *, is_heading: bool = False) -> Iterator[Text]:
        style = "bold" if is_heading else ""
        if stacked:
            yield from (Text(x, style) for x in wrapped(" | ".join(row[: table.labels]), width))
        cells = [
            _filled(_pieces(row[column], is_heading or column < table.labels), size)
            for column, size in widths.items()
        ]
        for parts in zip_longest(*cells, fillvalue=""):
            padded = (
                _padded(part, size, left=column < table.labels)
                for part, (column, size) in zip(parts, widths.items(), strict=True)
            )
            yield Text((" " * GUTTER).join(padded).rstrip(), style)

    yield from lines(table.columns, is_heading=True)
    yield Text("─" * min(width, sum(widths.values()) + GUTTER * (len(widths) - 1)))
    for number, row in enumerate(table.rows):
        if number == len(table.rows) - table.ceilings:
            yield Text(f"{CEILINGS}:", "italic")
        yield from lines(row)


def _widths(table: Table, columns: list[int], width: int) -> dict[int, int]:
    """Each column's width. Spare width goes to the row names first, then to the headings."""
    ranges = {column: _width_range(table, column) for column in columns}
    widths = {column: least for column, (least, _) in ranges.items()}
    for _ in range(width - sum(widths.values()) - GUTTER * (len(columns) - 1)):
        if short := [column for column in columns if widths[column] < ranges[column][1]]:
            widths[min(short, key=lambda column: (column >= table.labels, widths[column]))] += 1
    return widths


def _width_range(table: Table, column: int) -> tuple[int, int]:
    """A column's smallest readable width, and the width at which nothing in it wraps."""
    is_label = column < table.labels
    cells = [_pieces(row[column], is_label) for row in table.rows]
    cells.append(_pieces(table.columns[column], is_text=True))
    whole = max(cell_len(" ".join(pieces)) for pieces in cells)
    least = max(cell_len(piece) for pieces in cells for piece in pieces or [""])
    return max(least, min(whole, LABEL_WIDTH) if is_label else 0), whole


def _pieces(cell: str, is_text: bool) -> list[str]:
    """The parts between which a cell may be broken: a text's words, or a list's entries."""
    words = printable(cell).split()
    if is_text:
        return words
    return [" ".join(words)] if "[" in cell else " ".join(words).replace(", ", ",\n").split("\n")


def _filled(pieces: Sequence[str], width: int, indent: str = "") -> list[str]:
    lines = list(pieces[:1])
    for piece in pieces[1:]:
        if cell_len(f"{lines[-1]} {piece}") <= width:
            lines[-1] += f" {piece}"
        else:
            lines.append(indent + piece)
    return lines


def _padded(text: str, width: int, *, left: bool) -> str:
    space = " " * (width - cell_len(text))
    return text + space if left else space + text
