"""Reads users' text files in any encoding, and writes askfirst's own files atomically."""

import io
import logging
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import TextIO
from uuid import uuid4

from askfirst.core.errors import UsageError
from askfirst.core.types.record import digest

log = logging.getLogger(__name__)

MAX_FILE_BYTES = 64 * 2**20
MAX_LINE_LENGTH = 16 * 2**20
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
"""With further code pages listed, chardet would misread some Windows-1252 files."""


class FileError(UsageError):
    """A user's file cannot be read. `problem` is the message without the file and the line."""

    def __init__(self, path: Path, problem: str, line: int | None = None) -> None:
        super().__init__(path, problem, line)
        self.path, self.problem, self.line = path, problem, line

    def __str__(self) -> str:
        return f"{self.path}{f', line {self.line}' if self.line else ''}: {self.problem}"


class UnopenedFileError(FileError):
    """The file is missing, is a folder, or may not be read."""

    def __str__(self) -> str:
        return f"Cannot read {self.path}: {self.problem}"


def check_size(path: Path) -> None:
    """Raises UsageError if the file is too large to be a task, a spec or a settings file."""
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise UsageError(
            f"{path} has {size >> 20} MB, and the limit is {MAX_FILE_BYTES >> 20} MB. "
            "Check that it is the right file, or keep only a sample of it."
        )


@cache
def warn_once(warning: str) -> None:
    """Cached, so that a file that is read several times gets one warning."""
    log.warning("%s", warning)


def read_text(path: Path, errors: str = "strict") -> str:
    """A user's text file, in whichever encoding it was saved, with `\\n` for each line break."""
    with suppress(OSError):  # Opening the file reports it.
        check_size(path)
    with _open_text(path, errors=errors) as file:
        return file.read()


def read_lines(
    path: Path,
    encoding: str | None = None,
    candidates: Sequence[str] = ENCODINGS,
    warn: Callable[[str], None] = warn_once,
) -> Iterator[str]:
    """The same text as `read_text`, one line at a time, from a file of any size."""
    with _open_text(path, encoding, candidates, warn) as file:
        while line := file.readline(MAX_LINE_LENGTH):
            if len(line) == MAX_LINE_LENGTH:
                raise FileError(path, "A line is longer than 16 MB. Put each row on its own line.")
            yield line.removeprefix("\ufeff")


_KNOWN_ENCODING: ContextVar[str | None] = ContextVar("encoding", default=None)


@contextmanager
def known_encoding(encoding: str) -> Iterator[None]:
    """For reading askfirst's own data files, so that chardet's 25 MB of models are not loaded."""
    token = _KNOWN_ENCODING.set(encoding)
    try:
        yield
    finally:
        _KNOWN_ENCODING.reset(token)


@contextmanager
def _open_text(
    path: Path,
    given: str | None = None,
    candidates: Sequence[str] = ENCODINGS,
    warn: Callable[[str], None] = warn_once,
    errors: str = "strict",
) -> Iterator[TextIO]:
    """Opens the file in the `given` encoding, or else in the one that chardet detects."""
    import chardet

    given = given or _KNOWN_ENCODING.get()
    try:
        with path.open("rb") as file:
            raw = file if file.seekable() else io.BytesIO(file.read())
            # chardet would take capitals such as BM or ID3 for the start of a binary format.
            start = raw.read(2).lower() + raw.read(MAX_FILE_BYTES)
            encoding = (
                given
                or chardet.detect(
                    # Empty input gives UTF-8, which is right if only the start is ASCII.
                    b"" if start.isascii() and b"\0" not in start else start,
                    max_bytes=MAX_FILE_BYTES,
                    include_encodings=candidates,
                    compat_names=False,
                )["encoding"]
            )
            if not encoding:
                raise FileError(path, "This is not text. Save it as text in UTF-8.")
            raw.seek(0)
            with io.TextIOWrapper(raw, encoding, errors) as text:
                yield text
    except OSError as error:
        raise UnopenedFileError(path, f"{error.strerror}.") from None
    except UnicodeError:
        raise FileError(path, f"This is not text in {encoding}. Save it as UTF-8.") from None
    if not given and not encoding.startswith(("utf", "ascii")):
        hint = "If letters look wrong, save it as UTF-8 or, for a survey, give --encoding."
        warn(f"{path.absolute()} was read as {encoding}. {hint}")


def write_atomically(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid4().hex}.part")
    try:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
        partial.replace(path)
    except OSError as error:
        # A full disk's error names no file.
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)


def append_line(path: Path, line: bytes) -> None:
    """Writes the line break first, so that a half-written line cannot corrupt the next one."""
    # Follow no symlink: in a folder from someone else, it could point at any of the user's files.
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW
    with os.fdopen(os.open(path, flags, 0o666), "ab") as file:
        file.write(b"\n" + line)


def file_name(text: str) -> str:
    """A readable file name that is valid on any file system, and differs for different texts."""
    readable = re.sub(r"[^A-Za-z0-9_]+", "-", text).strip("-")[-70:]
    return f"{readable}-{digest(text)[:8]}"
