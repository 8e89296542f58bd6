"""Tells what a line that a real person typed is: an answer, a question back or a command."""

import difflib
import os
import re
from typing import NamedTuple

COMMANDS = ("answer", "ask", "back", "done", "edit", "help")
_COMMAND = re.compile(r"/([a-z]*|\?)(?:\s+(.*))?", re.IGNORECASE | re.DOTALL)
_QUESTION = re.compile(
    r"""(?:(?:sorry|wait|but|and|so|ok|hm+)\W+)*
    (?: (?!(?:what|how)\ about|what\ if|why\ not)
        (?:what|why|how|which|who|where|when|do|does|did|is|are|can|could|would|should)\b
        (?:(?![.!]\s).)* \?
      | what\ do\ you\ mean\b (?:(?![.!?]\s).)*
      | \?+
    )""",
    re.IGNORECASE | re.VERBOSE,
)


class TypedLine(NamedTuple):
    command: str
    """One of COMMANDS, `unknown`, or `unclear` for what may be an answer or a question."""
    text: str


def read_typed(line: str) -> TypedLine:
    line = line.strip()
    if found := _COMMAND.fullmatch(line):
        word, rest = found[1].lower().replace("?", "help"), found[2] or ""
        if word in COMMANDS:
            return TypedLine(word, rest)
        is_typo = difflib.get_close_matches(word, COMMANDS, cutoff=0.75)
        is_path = word and os.path.lexists(f"/{found[1]}")
        if not is_path and (is_typo or not rest):
            return TypedLine("unknown", line)
    if _QUESTION.fullmatch(line):
        return TypedLine("ask", line)
    ends_as_question = line.endswith(
        ("?", "\N{FULLWIDTH QUESTION MARK}", "\N{ARABIC QUESTION MARK}")
    )
    return TypedLine("unclear" if ends_as_question else "answer", line)
