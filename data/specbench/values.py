"""Looks up keys in a parsed SpecBench file, and reports where it differs from the layout."""

import json
from dataclasses import dataclass, replace
from typing import Any

MAX_LISTED = 12


class LayoutMismatch(Exception):
    """A file of the release differs from what the layout says."""

    def __init__(self, where: str, expected: str, found: str, setting: str) -> None:
        super().__init__(f"{where}\n  expected: {expected}\n  found: {found}")
        self.setting = setting


@dataclass(frozen=True)
class Value:
    """Part of a parsed file, with the keys that lead to it, for error messages."""

    content: Any
    file: str
    table: str
    """The table of the layout that names this file."""
    steps: tuple[str, ...] = ()

    def at(self, key: str) -> "Value":
        value = self
        for step in filter(None, key.split(".")):
            if step not in (children := value.children()):
                raise value.mismatch(f"the key {step!r}")
            value = children[step]
        return value

    def has(self, key: str) -> bool:
        try:
            return bool(key) and self.at(key).content is not None
        except LayoutMismatch:
            return False

    def children(self) -> dict[str, "Value"]:
        inner = dict(enumerate(self.content)) if isinstance(self.content, list) else self.content
        return {
            str(step): replace(self, content=content, steps=(*self.steps, str(step)))
            for step, content in (inner.items() if isinstance(inner, dict) else ())
        }

    def text(self) -> str:
        if not isinstance(self.content, str) or not self.content.strip():
            raise self.mismatch("some text")
        return self.content.strip()

    def texts(self) -> tuple[str, ...]:
        if not isinstance(self.content, list):
            raise self.mismatch("a list of texts")
        return tuple(child.text() for child in self.children().values())

    def by_id(self, key: str) -> dict[str, "Value"]:
        """The entries of an object, or of a list whose objects hold their ids under `key`."""
        if not (children := self.children()):
            raise self.mismatch("a list of objects, or an object by question id")
        if isinstance(self.content, dict):
            return children
        entries = {}
        for entry in children.values():
            named = entry.at(key)
            if not key or type(named.content) not in (str, int):
                raise named.mismatch("a question id, at the key that `id` gives")
            if (id := str(named.content).strip()) in entries:
                raise named.mismatch("an id that no earlier entry has")
            entries[id] = entry
        return entries

    def mismatch(self, expected: str, found: str = "") -> LayoutMismatch:
        where = f"{self.file}, at {'.'.join(self.steps)}" if self.steps else self.file
        return LayoutMismatch(where, expected, found or _described(self.content), self.table)


def short_list(names: list[str]) -> str:
    more = f" and {len(names) - MAX_LISTED} more" if names[MAX_LISTED:] else ""
    return ", ".join(names[:MAX_LISTED]) + more


def _described(content: object) -> str:
    if content and isinstance(content, dict):
        return f"an object with the keys {short_list(list(content))}"
    if content and isinstance(content, list):
        return f"a list of {len(content)}, whose first is {_described(content[0])}"
    shown = json.dumps(content, ensure_ascii=False)
    return shown if len(shown) <= 80 else shown[:80] + "..."
