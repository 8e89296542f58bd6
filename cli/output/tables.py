"""A report as tables in the terminal."""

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
"""Names are wrapped down to this before a table is cut in two."""
GUTTER = 2


def print_report(report: Report, *, brief: bool = True) -> None:
    for table in tables(report, brief=brief):
        print_table(table)


def print_table(table: Table) -> None:
    max_width = out.width if out.is_terminal else max(out.width, PIPED_WIDTH)
    show(f"\n{table.title}", "bold")
    for warning in table.warnings:
        _print(plain(f"Warning: {warning}", "yellow"), max_width)
    for number, places in enumerate(_parts(table, max_width)):
        if number:
            show()
        grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
        for place, width in _widths(table, places, max_width).items():
            grid.add_column(
                plain(table.columns[place]),
                justify="left" if place < table.labels else "right",
                width=width,
                overflow="fold",
            )
        for row in table.rows:
            grid.add_row(*(plain(row[place]) for place in places))
        _print(grid, max_width)
    for note in table.notes:
        _print(plain(note, "dim"), max_width)


def _print(what: RenderableType, max_width: int) -> None:
    out.print(Segments(out.render(what, out.options.update_width(max_width))), crop=False)


def _parts(table: Table, max_width: int) -> list[list[int]]:
    """The columns in the fewest even runs that fit, each after the columns that name the rows."""
    places = list(range(len(table.columns)))
    least = [_span(table, place)[0] + GUTTER for place in places]
    labels, figures = places[: table.labels], places[table.labels :]
    for count in range(1, len(figures) + 1):
        size = ceil(len(figures) / count)
        parts = [labels + figures[start : start + size] for start in range(0, len(figures), size)]
        if all(sum(least[place] for place in part) - GUTTER <= max_width for part in parts):
            break
    return parts


def _widths(table: Table, places: list[int], max_width: int) -> dict[int, int]:
    """Room to spare goes to the names first, and then to the headings."""
    spans = {place: _span(table, place) for place in places}
    widths = {place: least for place, (least, _) in spans.items()}
    for _ in range(max_width - sum(widths.values()) - GUTTER * (len(places) - 1)):
        if short := [place for place in places if widths[place] < spans[place][1]]:
            widths[min(short, key=lambda place: (place >= table.labels, widths[place]))] += 1
    return widths


def _span(table: Table, place: int) -> tuple[int, int]:
    """The least width at which a column reads well, and that at which nothing wraps."""
    heading = printable(table.columns[place])
    cells = [printable(row[place]) for row in table.rows]
    whole = max(map(cell_len, cells))
    words = [word for cell in cells for word in ([cell] if "[" in cell else cell.split(", "))]
    least = max(map(cell_len, [*heading.split(), *([] if place < table.labels else words)]))
    floor = min(whole, LABEL_WIDTH) if place < table.labels else 0
    return max(floor, min(least, 2 * LABEL_WIDTH)), max(whole, cell_len(heading))
