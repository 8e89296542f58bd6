"""Reads and writes a set of files without ever following a symbolic link."""

import os
import shutil
import stat
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple


class Entry(NamedTuple):
    kind: Literal["file", "executable", "link", "deleted"]
    data: bytes = b""
    """A file's content, or a link's target."""


Entries = Mapping[str, Entry]
"""By relative path, with `/` between its parts."""
DELETED = Entry("deleted")
GIT_MODES = {"file": "100644", "executable": "100755", "link": "120000"}


def read_entry(path: Path, status: os.stat_result) -> Entry:
    """`status` is from `lstat`, and is that of a file or a link."""
    if stat.S_ISLNK(status.st_mode):
        return Entry("link", os.fsencode(path.readlink()))
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:  # noqa: PTH123
        return Entry("executable" if status.st_mode & stat.S_IXUSR else "file", file.read())


def write_entries(entries: Entries, folder: Path) -> None:
    """Lays the entries over the folder. Whatever is in an entry's way is replaced, links too."""
    for name in (name for name, entry in entries.items() if entry == DELETED):
        _delete(folder, _parts(name))
    real_folders: set[tuple[str, ...]] = {()}
    for name, entry in entries.items():
        if entry != DELETED:
            *parents, _ = parts = _parts(name)
            _make_folders(folder, tuple(parents), real_folders)
            if _write(os.path.join(folder, *parts), entry):  # noqa: PTH118 (a Path is much slower)
                real_folders = {()}


def _parts(name: str) -> tuple[str, ...]:
    parts = tuple(name.split("/"))
    if not {"", ".", ".."}.isdisjoint(parts):
        raise ValueError(f"the path {name!r} leads out of its folder")
    return parts


def _make_folders(folder: Path, parts: tuple[str, ...], real: set[tuple[str, ...]]) -> None:
    for end in () if parts in real else range(1, len(parts) + 1):
        path = folder.joinpath(*parts[:end])
        if parts[:end] not in real and (path.is_symlink() or not path.is_dir()):
            path.unlink(missing_ok=True)
            path.mkdir()
        real.add(parts[:end])


def _write(path: str, entry: Entry) -> bool:
    """Returns whether something had to be removed first."""
    try:
        _create(path, entry)
    except FileExistsError:
        _remove(Path(path))
        _create(path, entry)
        return True
    return False


def _create(path: str, entry: Entry) -> None:
    if entry.kind == "link":
        Path(path).symlink_to(os.fsdecode(entry.data))
        return
    mode = 0o755 if entry.kind == "executable" else 0o644
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:  # noqa: PTH123
        file.write(entry.data)


def _delete(folder: Path, parts: tuple[str, ...]) -> None:
    """Deletes a file, and the folders that this leaves empty."""
    parents = [folder.joinpath(*parts[:end]) for end in range(1, len(parts))]
    if all(parent.is_dir() and not parent.is_symlink() for parent in parents):
        _remove(folder.joinpath(*parts))
        with suppress(OSError):
            for parent in reversed(parents):
                parent.rmdir()


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
