"""Finds what must stay masked inside a folder that the sandbox shows."""

import os
from collections.abc import Iterator
from pathlib import Path

from askfirst.core.workspace.listing import is_env_file

_MAX_SEARCH_DEPTH = 4
_NOT_SEARCHED = ("node_modules", "site-packages", "__pycache__")


def secrets_in(folder: Path, _depth: int = 0) -> Iterator[Path]:
    """.env files, which hold API keys, and .git, suites and runs, which may hold the answers."""
    if _depth > _MAX_SEARCH_DEPTH or not os.path.isdir(folder):  # noqa: PTH112
        return
    try:
        entries = list(os.scandir(folder))
    except OSError:
        return
    names = {entry.name for entry in entries}
    if "suite.toml" in names or {"run.json", "tasks"} <= names:
        yield folder
        return
    for entry in entries:
        is_folder = entry.is_dir(follow_symlinks=False)
        if entry.name == ".git" or (is_env_file(entry.name) and not is_folder):
            yield Path(entry.path)
        elif is_folder and entry.name not in _NOT_SEARCHED:
            yield from secrets_in(Path(entry.path), _depth + 1)
