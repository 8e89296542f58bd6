"""Locks episodes, so that only one thread of one process works on each at a time.

A lock is released when its process ends. Each episode is one byte of a single lock file, so a large
run does not leave thousands of lock files. POSIX locks do not separate the threads of a process,
and closing any descriptor of the file releases them all. So a process opens the file once, and has
its own list of the bytes that it holds.
"""

import fcntl
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from askfirst.core.types.record import digest


@dataclass
class _LockFile:
    descriptor: int
    held: set[int] = field(default_factory=set)


_open_files: dict[tuple[int, int], _LockFile] = {}
"""The open lock files, by the device and inode of their folder, which may have several paths."""
_guard = threading.Lock()


@contextmanager
def claim(folder: Path, name: str) -> Iterator[bool]:
    """Tries to lock `name`, and yields whether that succeeded. `folder` holds the lock file."""
    folder.mkdir(exist_ok=True)
    stat, byte = folder.stat(), int(digest(name)[:14], 16)
    key = stat.st_dev, stat.st_ino
    with _guard:
        if key not in _open_files:
            flags = os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW
            _open_files[key] = _LockFile(os.open(folder / "episodes.lock", flags, 0o666))
        file = _open_files[key]
        claimed = byte not in file.held and _lock(file.descriptor, byte)
        if claimed:
            file.held.add(byte)
        _close_if_unused(key)
    try:
        yield claimed
    finally:
        if claimed:
            with _guard:
                fcntl.lockf(file.descriptor, fcntl.LOCK_UN, 1, byte)
                file.held.remove(byte)
                _close_if_unused(key)


def _lock(descriptor: int, byte: int) -> bool:
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, byte)
    except (BlockingIOError, PermissionError):
        return False
    return True


def _close_if_unused(key: tuple[int, int]) -> None:
    if not _open_files[key].held:
        os.close(_open_files.pop(key).descriptor)
