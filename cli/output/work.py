"""Prints the parts of a build episode: commands, the diff and the checks."""

from collections.abc import Callable, Mapping
from textwrap import indent

from askfirst.core.types.build import Work
from askfirst.core.types.event import Ran
from askfirst.core.types.score import Bin, Score
from askfirst.reports.render.work import (
    changed_files,
    clipped,
    diff_passages,
    ending_of,
    shown_checks,
)

Print = Callable[[str, str], None]
"""Prints a text in a style."""
_STYLES = {"header": "bold", "hunk": "dim", "added": "green", "removed": "red", "context": ""}


def print_command(ran: Ran, write: Print, *, raw: bool) -> None:
    write(f"Agent runs ({ending_of(ran.exit_code)}):", "cyan")
    write(indent(f"$ {clipped(ran.command, raw=raw)}", "  "), "cyan")
    write(indent(f"{clipped(ran.output, raw=raw)}\n", "  ") if ran.output.strip() else "", "dim")


def print_work(work: Work, write: Print, *, raw: bool = False) -> None:
    write(changed_files(work), "cyan")
    for sort, lines in diff_passages(work.diff, raw=raw):
        write(lines, _STYLES[sort])
    write("", "")


def print_checks(score: Score, bins: Mapping[str, Bin], write: Print, *, raw: bool) -> None:
    for check in shown_checks(score, bins, raw=raw):
        result, colour = ("passed", "green") if check.passed else ("FAILED", "red")
        fact = f" ({check.about}): {check.text}" if check.about else ""
        write(f"  {result}  {check.name}{fact}", colour)
        lines = [f"$ {check.command}  ({check.ending})", check.output]
        write(indent("\n".join(filter(None, lines)), " " * 10), "dim")
