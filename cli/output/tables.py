"""Prints a report's tables in the terminal, fitted to its width."""

from collections.abc import Iterable, Iterator, Sequence

from rich.text import Text

from askfirst.cli.output.grid import grid_lines, without_spare_columns, wrapped
from askfirst.cli.output.terminal import out, plain
from askfirst.reports.records import Report
from askfirst.reports.render.tables import Table, explained_once, tables

PIPED_WIDTH = 100
SUMMARY_LINES = 36
"""With the progress line and the next steps, a summary fills a screen of 40 lines."""
_ALWAYS_SHOWN = ("answer", "tickets", "headline")


def print_report(report: Report, *, brief: bool = False) -> None:
    for _, lines in _laid_out(tables(report, brief=brief), brief=brief):
        _print(lines)


def print_summary(report: Report) -> None:
    """Prints each suite's answer and leaderboard, and the other brief tables that fit."""
    every = tables(report, brief=True)
    if _room(found := _laid_out(every, brief=True)) < 0:
        found = _laid_out(map(_with_fewer_sentences, every), brief=True)
    room = _room(found)
    for table, lines in found:
        if table.topic in _ALWAYS_SHOWN:
            _print(lines)
        elif len(lines) <= room:
            room -= len(lines)
            _print(lines)


def _room(found: Iterable[tuple[Table, list[Text]]]) -> int:
    return SUMMARY_LINES - sum(len(lines) for table, lines in found if table.topic in _ALWAYS_SHOWN)


def _with_fewer_sentences(table: Table) -> Table:
    """Cuts the table of sentences about build tickets to the best two arms."""
    return table.model_copy(update={"rows": table.rows[:2]}) if table.topic == "tickets" else table


def _laid_out(found: Iterable[Table], *, brief: bool) -> list[tuple[Table, list[Text]]]:
    width = out.width if out.is_terminal else max(out.width, PIPED_WIDTH)
    fitted = (without_spare_columns(table, width) for table in found)
    return [
        (table, list(_lines(table, width))) for table in explained_once(fitted, notes_too=brief)
    ]


def _lines(table: Table, width: int) -> Iterator[Text]:
    def paragraph(text: str, style: str = "", indent: str = "") -> Iterator[Text]:
        return (plain(line, style) for line in wrapped(text, width, indent))

    yield Text()
    yield from paragraph(table.full_title, "bold")
    for warning in table.warnings:
        yield from paragraph(f"Warning: {warning}", "yellow")
    if table.is_prose:
        for name, sentence in table.rows:
            yield from paragraph(f"{name}: {sentence}", indent="  ")
    else:
        yield from grid_lines(table, width)
    for note in filter(None, [*table.notes, table.glossary]):
        yield from paragraph(note, "dim")


def _print(lines: Sequence[Text]) -> None:
    out.print(Text("\n").join(lines), soft_wrap=True)
