"""Prints text safely to the terminal: results on stdout, everything else on stderr."""

import logging
import sys
from collections.abc import Callable

from rich.console import Console
from rich.text import Text

from askfirst.core.text import printable

out = Console(highlight=False, markup=False, emoji=False)
err = Console(highlight=False, markup=False, emoji=False, stderr=True)


def plain(text: str, style: str = "") -> Text:
    """Text in which markup and control characters have no effect."""
    return Text(printable(text), style)


def show(text: str = "", style: str = "") -> None:
    """Print a result on stdout."""
    out.print(plain(text, style), soft_wrap=True)


def say(text: str = "", style: str = "") -> None:
    """Print a message or progress on stderr."""
    err.print(plain(text, style), soft_wrap=True)


def consent_prompt() -> Callable[[str], bool] | None:
    """A function that asks the user whether to continue, or None without a terminal."""

    def ask(text: str) -> bool:
        say(text, "yellow")
        err.print("Go on? [y/N] ", end="")
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    return ask if sys.stdin and sys.stdin.isatty() and sys.stderr.isatty() else None


class WarningHandler(logging.Handler):
    """Prints log records as warnings on stderr."""

    def emit(self, record: logging.LogRecord) -> None:
        say(f"Warning: {record.getMessage()}", "yellow")
