"""Results go to stdout and everything else to stderr. Other people's text stays text."""

import logging
import sys
from collections.abc import Callable

from rich.console import Console
from rich.text import Text

from askfirst.core.text import printable

out = Console(highlight=False, markup=False, emoji=False)
err = Console(highlight=False, markup=False, emoji=False, stderr=True)


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def show(text: str = "", style: str = "") -> None:
    out.print(plain(text, style), soft_wrap=True)


def say(text: str = "", style: str = "") -> None:
    err.print(plain(text, style), soft_wrap=True)


def consent_prompt() -> Callable[[str], bool] | None:
    """How to ask the user whether to go on, or None in a script."""

    def ask(text: str) -> bool:
        say(text, "yellow")
        err.print("Go on? [y/N] ", end="")
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    return ask if sys.stdin and sys.stdin.isatty() and sys.stderr.isatty() else None


class WarningHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(f"Warning: {record.getMessage()}", "yellow")
