"""Results go to stdout and everything else to stderr. Other people's text stays text."""

import logging
import re

from rich.console import Console
from rich.text import Text

from askfirst.core.secrets import redact

out = Console(highlight=False, markup=False, emoji=False)
err = Console(highlight=False, markup=False, emoji=False, stderr=True)

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: str, style: str = "") -> Text:
    """Text that cannot move the cursor, set colours or show a key."""
    visible = _CONTROLS.sub(lambda found: repr(found[0])[1:-1], text.replace("\r\n", "\n"))
    return Text(redact(visible), style)


def show(text: str = "", style: str = "") -> None:
    out.print(plain(text, style), soft_wrap=True)


def say(text: str = "", style: str = "") -> None:
    err.print(plain(text, style), soft_wrap=True)


class Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(f"Warning: {record.getMessage()}", "yellow")
