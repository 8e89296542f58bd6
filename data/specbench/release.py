"""Lists, fetches and parses the files of the SpecBench release, on the Hub or in a local copy."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from askfirst.core.errors import SetupError
from askfirst.core.files import FileError, read_text
from askfirst.core.formats import parse_json
from askfirst.data.hub import Hub, LocalCopy
from askfirst.data.local.projects.pairs import Pair
from askfirst.data.specbench.layout import Ids, Source, fill_template
from askfirst.data.specbench.values import LayoutMismatch, Value, short_list

REPO = "haowang94/specbench"


class Release:
    def __init__(self, store: Hub | LocalCopy) -> None:
        self._store = store
        self._entries = cache(
            lambda folder: sorted(e for e in store.entries(folder) if e[0] != ".")
        )
        self._fetched: dict[str, Path] = {}
        self._parsed: dict[str, Any] = {}

    def pairs(self, ids: Ids) -> list[Pair]:
        """Every persona has every project, so only the first project's personas are listed."""
        projects = self._names(ids.projects, "{project}")
        personas = self._names(ids.personas.replace("{project}", projects[0]), "{persona}")
        return [Pair(project, persona) for project in projects for persona in personas]

    def has(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return name in self._entries(folder)

    def fetch(self, wanted: Sequence[tuple[str, str]]) -> None:
        """Takes pairs of layout table and path. If any file is absent, none is fetched."""
        for table, path in wanted:
            if not self.has(path):
                raise LayoutMismatch(path, "a file", self.describe_parent(path), table)
        self._fetched |= self._store.fetch(path for _, path in wanted)

    def read(self, table: str, source: Source, pair: Pair) -> Value:
        path = source.path(pair)
        if path not in self._parsed:
            self._parsed[path] = _parse(self._fetched[path], path, table)
        return Value(self._parsed[path], path, table).at(fill_template(source.key, pair))

    def describe_parent(self, path: str) -> str:
        """Lists the nearest folder above this path that is not empty, for an error message."""
        folder = path.rstrip("/").rpartition("/")[0]
        if entries := self._entries(folder):
            where = f"{folder}/" if folder else "the top folder"
            return f"{where} holds {short_list(sorted(entries, key=lambda e: not e.endswith('/')))}"
        return self.describe_parent(folder) if folder else "an empty folder"

    def _names(self, template: str, slot: str) -> list[str]:
        above, _, after = template.partition(slot)
        folder, _, before = above.rpartition("/")
        shape = re.compile(f"{re.escape(before)}([^/]+){re.escape(after)}")
        if names := [found[1] for e in self._entries(folder) if (found := shape.fullmatch(e))]:
            return names
        raise LayoutMismatch(
            template, f"one for each {slot[1:-1]}", self.describe_parent(template), "ids"
        )


def _parse(file: Path, path: str, table: str) -> object:
    try:
        text = read_text(file)
    except FileError as error:
        raise LayoutMismatch(path, "a readable text file", error.problem, table) from None
    if text.startswith("version https://git-lfs"):
        raise SetupError(f"{file} is a Git LFS pointer. Run `git lfs pull` in the clone.")
    try:
        return parse_json(text, file, object_pairs_hook=_object) if path.endswith(".json") else text
    except ValueError as error:
        raise LayoutMismatch(path, "JSON", f"{error}, in {text[:40]!r}...", table) from None


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """Refuses a repeated key. `json` would silently keep the last of two answers to a question."""
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise ValueError(f"the key {key!r} twice")
    return dict(pairs)
