"""Lists a folder's files, without secrets, caches and what its .gitignore files name."""

import os
import stat
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from pathspec import GitIgnoreSpec
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from askfirst.core.workspace.entries import read_entry

Listing = dict[str, os.stat_result]
"""The result of `lstat` for each file and link, by relative path."""

_CACHES = frozenset(
    """
    __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox .venv node_modules
    .cache .coverage .DS_Store Thumbs.db
    """.split()  # noqa: SIM905
)
_MAX_IGNORE_FILE_BYTES = 2**20
_Rules = tuple[tuple[str, GitIgnoreSpec], ...]
"""Each .gitignore that applies, with the path of its folder. The innermost is first."""


def is_env_file(name: str) -> bool:
    """Whether a file name is that of a file of secrets. An example of one is not."""
    is_example = name.endswith((".example", ".sample", ".template", ".dist"))
    return name == ".env" or (name.startswith(".env.") and not is_example)


def list_files(folder: Path, tracked: Collection[str] = (), *, gitignore: bool = True) -> Listing:
    """As in git, a `tracked` file is listed even if it is ignored. No link is followed.

    Without `gitignore`, only caches are left out, and .env files are kept.
    """
    tracked_folders = {name[:end] for name in tracked for end in _slashes(name)}
    found: Listing = {}
    pending: list[tuple[str, _Rules, bool]] = [("", (), False)]
    while pending:
        prefix, rules, within_ignored = pending.pop()
        children = _children(folder / prefix)
        within_ignored |= bool(prefix) and "pyvenv.cfg" in children
        if gitignore and (own := _ignore_file(folder / prefix, children)):
            rules = ((prefix, own), *rules)
        for name, status in children.items():
            path, is_folder = prefix + name, stat.S_ISDIR(status.st_mode)
            if name == ".git" or (gitignore and is_env_file(name) and not is_folder):
                continue
            if not is_folder and path in tracked:
                ignored = False
            else:
                ignored = within_ignored or _is_ignored(
                    f"{path}/" if is_folder else path, name, rules
                )
            if is_folder and (not ignored or path in tracked_folders):
                pending.append((f"{path}/", rules, ignored))
            elif not ignored and (stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)):
                found[path] = status
    return dict(sorted(found.items()))


def _slashes(name: str) -> list[int]:
    return [index for index, character in enumerate(name) if character == "/"]


def _children(folder: Path) -> dict[str, os.stat_result]:
    """Leaves out what cannot be read, or is deleted meanwhile."""
    children = {}
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(OSError):
                children[entry.name] = entry.stat(follow_symlinks=False)
    return children


def _ignore_file(folder: Path, children: dict[str, os.stat_result]) -> GitIgnoreSpec | None:
    status = children.get(".gitignore")
    if not status or not stat.S_ISREG(status.st_mode) or status.st_size > _MAX_IGNORE_FILE_BYTES:
        return None
    patterns: list[GitIgnoreSpecPattern] = []
    with suppress(OSError):
        text = read_entry(folder / ".gitignore", status).data.decode("utf-8-sig", "replace")
        for line in text.splitlines():
            # As in git, a malformed pattern matches nothing.
            with suppress(ValueError):
                patterns.append(GitIgnoreSpecPattern(line))
    return GitIgnoreSpec(patterns)


def _is_ignored(path: str, name: str, rules: _Rules) -> bool:
    if name in _CACHES or name.endswith(".pyc"):
        return True
    for prefix, spec in rules:
        if (ignored := spec.check_file(path.removeprefix(prefix)).include) is not None:
            return ignored
    return False
