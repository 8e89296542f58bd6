"""Reading users' files, and writing ours so that a reader sees all of one or none of it."""

import io
import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from uuid import uuid4

from askfirst.core.errors import UsageError
from askfirst.core.records import digest

log = logging.getLogger(__name__)

LARGEST_FILE = 64 * 2**20
LONGEST_LINE = 16 * 2**20
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp932", "cp949", "gb18030", "big5hkscs"),
)
"""With further single-byte encodings listed, chardet would misread some Windows-1252 files."""
_BLOCK = 2**20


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


def limited(path: Path) -> Path:
    """The path, unless the file is too large to be a task, a spec or a setting."""
    if (size := path.stat().st_size) > LARGEST_FILE:
        raise UsageError(
            f"{path} has {size >> 20} MB, and the limit is {LARGEST_FILE >> 20} MB. "
            "Check that it is the right file, or keep only a sample of it."
        )
    return path


def read_text(path: Path) -> str:
    """A user's text file, in whichever encoding it was saved, with `\\n` for each line break."""
    with _reading(path):
        content = limited(path).read_bytes()
        encoding = _detect_encoding(content, ENCODINGS)
        text = io.TextIOWrapper(io.BytesIO(content), encoding).read()
    _warn_of_guess(path.absolute(), encoding)
    return text.removeprefix("\ufeff")


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    """The same text as `read_text`, one line at a time, from a file of any size."""
    if encoding is None:
        encoding = file_encoding(path)
        _warn_of_guess(path.absolute(), encoding)
    with _reading(path), path.open(encoding=encoding) as file:
        line = file.readline(LONGEST_LINE).removeprefix("\ufeff")
        while line:
            if len(line) >= LONGEST_LINE - 1:
                raise FileError(path, "A line is longer than 16 MB. Put each row on its own line.")
            yield line
            line = file.readline(LONGEST_LINE)


def file_encoding(path: Path, candidates: Sequence[str] = ENCODINGS) -> str:
    """The encoding of the file's first block that is not plain ASCII."""
    with _reading(path), path.open("rb") as file:
        while block := file.read(_BLOCK) + file.readline(_BLOCK):
            if not block.isascii() or b"\0" in block:
                return _detect_encoding(block, candidates)
    return "utf-8"


def is_unicode(encoding: str) -> bool:
    return encoding.lower().startswith(("utf", "ascii"))


def _detect_encoding(content: bytes, candidates: Sequence[str]) -> str:
    import chardet

    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=candidates)
    # chardet names no encoding for text that starts like a binary format, as "BMI" does.
    return found["encoding"] or "utf-8"


@cache
def _warn_of_guess(path: Path, encoding: str) -> None:
    """Cached, so that a file that is read several times gets one warning."""
    if not is_unicode(encoding):
        log.warning("%s was read as %s. If letters look wrong, save it as UTF-8.", path, encoding)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnopenedFileError(path, f"{error.strerror}.") from None
    except UnicodeError as error:
        encoding = getattr(error, "encoding", "charmap").replace("charmap", "one encoding")
        raise FileError(path, f"This is not text in {encoding}. Save it as UTF-8.") from None


def write_atomically(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid4().hex}.part")
    try:
        partial.write_text(text, encoding="utf-8")
        partial.replace(path)
    except OSError as error:
        # A full disk's error names no file.
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)


def append_line(path: Path, line: bytes) -> None:
    """The line break comes first, so that a line that was cut off spoils no other."""
    # A link in someone else's folder could point at any file of this user's.
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW
    with os.fdopen(os.open(path, flags, 0o666), "ab") as file:
        file.write(b"\n" + line)


def file_name(text: str) -> str:
    """A name that is safe on any disk, readable, and different for different texts."""
    readable = re.sub(r"[^A-Za-z0-9_]+", "-", text).strip("-")[-70:]
    return f"{readable}-{digest(text)[:8]}"
