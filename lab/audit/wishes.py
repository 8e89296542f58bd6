"""Finds the wanted and the rejected part of each section in a drafting task's requirements."""

import re
from typing import NamedTuple

from askfirst.core.errors import UsageError
from askfirst.core.text import bare_words
from askfirst.core.types.task import DraftingKey, Task

_LABEL = re.compile(
    r"[\W_]*(?:what\s+)?(?:I\s+)?(?P<rejected>do[ -]not[ -]|don\W?t[ -])?wants?[*_ ]*(?::[*_ ]*|$)",
    re.IGNORECASE,
)


class Section(NamedTuple):
    title: str
    wanted: str
    rejected: str


def sections_of(task: Task) -> list[Section]:
    """The sections that have both parts. Raises UsageError if there are too few to probe with."""
    parts: dict[str, dict[bool, list[str]]] = {}
    title, part = "", None
    for line in task.key_as(DraftingKey).requirement.splitlines():
        if label := _LABEL.match(line):
            part = parts.setdefault(title, {False: [], True: []})[bool(label["rejected"])]
            part.append(line[label.end() :])
        elif line.startswith("#"):
            title, part = line.strip("#* "), None
        elif part is not None:
            part.append(line.lstrip("-* "))
    found = [
        Section(title, *(" ".join(" ".join(lines).split()) for lines in both.values()))
        for title, both in parts.items()
    ]
    if len(whole := [section for section in found if all(section)]) < 2:
        raise UsageError(
            f"The probes need requirements whose sections each have a heading, a 'Want:' part and "
            f"a 'Do not want:' part, and {task.id} has fewer than two. Use --suite "
            "starter-drafting."
        )
    return whole


def sentences(text: str) -> list[str]:
    return [part for part in re.split(r"(?<=[.!?])\s+", text) if bare_words(part)] or [text]
