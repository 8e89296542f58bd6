"""Prints a report's tables in the terminal, fitted to its width."""

from math import ceil

from rich import box
from rich.cells import cell_len
from rich.console import RenderableType
from rich.segment import Segments
from rich.table import Table as Grid

from askfirst.cli.output.terminal import out, plain, show
from askfirst.core.text import printable
from askfirst.reports.records import Report
from askfirst.reports.render.tables import Table, tables

PIPED_WIDTH = 100
LABEL_WIDTH = 20
"""Row names are wrapped down to this width before a table is split."""
GUTTER = 2


def print_report(report: Report, *, brief: bool = True) -> None:
    for table in tables(report, brief=brief):
        print_table(table)


def print_table(table: Table) -> None:
    max_width = out.width if out.is_terminal else max(out.width, PIPED_WIDTH)
    show(f"\n{table.full_title}", "bold")
    for warning in table.warnings:
        _print(plain(f"Warning: {warning}", "yellow"), max_width)
    if table.is_prose:
        for name, sentence in table.rows:
            show(f"{name}: {sentence}")
    else:
        _print_grid(table, max_width)
    for note in table.notes:
        _print(plain(note, "dim"), max_width)


def _print_grid(table: Table, max_width: int) -> None:
    for number, columns in enumerate(_split_columns(table, max_width)):
        if number:
            show()
        grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
        for column, width in _widths(table, columns, max_width).items():
            grid.add_column(
                plain(table.columns[column]),
                justify="left" if column < table.labels else "right",
                width=width,
                overflow="fold",
            )
        for row in table.rows:
            grid.add_row(*(plain(row[column]) for column in columns))
        _print(grid, max_width)


def _print(what: RenderableType, max_width: int) -> None:
    out.print(Segments(out.render(what, out.options.update_width(max_width))), crop=False)


def _split_columns(table: Table, max_width: int) -> list[list[int]]:
    """Split the columns evenly into the fewest parts that fit. Each repeats the row names."""
    columns = list(range(len(table.columns)))
    least = [_width_range(table, column)[0] + GUTTER for column in columns]
    labels, figures = columns[: table.labels], columns[table.labels :]
    for count in range(1, len(figures) + 1):
        size = ceil(len(figures) / count)
        parts = [labels + figures[start : start + size] for start in range(0, len(figures), size)]
        if all(sum(least[column] for column in part) - GUTTER <= max_width for part in parts):
            break
    return parts


def _widths(table: Table, columns: list[int], max_width: int) -> dict[int, int]:
    """Each column's width. Spare width goes to the row names first, then to the headings."""
    ranges = {column: _width_range(table, column) for column in columns}
    widths = {column: least for column, (least, _) in ranges.items()}
    for _ in range(max_width - sum(widths.values()) - GUTTER * (len(columns) - 1)):
        if short := [column for column in columns if widths[column] < ranges[column][1]]:
            widths[min(short, key=lambda column: (column >= table.labels, widths[column]))] += 1
    return widths


def _width_range(table: Table, column: int) -> tuple[int, int]:
    """A column's smallest readable width, and the width at which nothing in it wraps."""
    heading = printable(table.columns[column])
    cells = [printable(row[column]) for row in table.rows]
    whole = max(map(cell_len, cells))
    words = [word for cell in cells for word in ([cell] if "[" in cell else cell.split(", "))]
    least = max(map(cell_len, [*heading.split(), *([] if column < table.labels else words)]))
    floor = min(whole, LABEL_WIDTH) if column < table.labels else 0
    return max(floor, min(least, 2 * LABEL_WIDTH)), max(whole, cell_len(heading))
