"""Gives a program in the sandbox a copy of a login, and passes each refreshed token on.

This is for a login that cannot be linked to: one that is stored among other things, or in a file
that is replaced when it is written. A refresh may end the old token, so the user's own login and
the other episodes must get the new one at once.
"""

import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from askfirst.core.errors import SetupError

CHECK_EVERY_S = 0.25
_UNREADABLE = (OSError, ValueError, LookupError, TypeError, AttributeError, sqlite3.Error)


@dataclass(frozen=True)
class LoginCopy:
    original: Path
    create: Callable[[Path, Path], None]
    """Copies the login alone from the first file to the second, which is new."""
    update: Callable[[Path, Path], None]
    """Replaces the second file's tokens with the first one's, if those are newer."""


@contextmanager
def login_copies(copies: Mapping[Path, LoginCopy]) -> Iterator[None]:
    """Creates each copy, and keeps it and its original up to date during the block."""
    copies = {path: login for path, login in copies.items() if login.original.is_file()}
    for path, login in copies.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            login.create(login.original, path)
        except _UNREADABLE as error:
            raise SetupError(
                f"Cannot read the login in {login.original}: {error}. Log in again."
            ) from None
    is_over = threading.Event()

    def follow() -> None:
        while not is_over.wait(CHECK_EVERY_S):
            _exchange(copies)

    follower = threading.Thread(target=follow, daemon=True)
    follower.start()
    try:
        yield
    finally:
        is_over.set()
        follower.join()
        _exchange(copies)


def _exchange(copies: Mapping[Path, LoginCopy]) -> None:
    for path, login in copies.items():
        # Either file may be half written, and the program may have put a link in the copy's place.
        with suppress(*_UNREADABLE, RuntimeError):
            if path.resolve() == path and path.is_file() and login.original.is_file():
                login.update(path, login.original.resolve())
                login.update(login.original, path)
