"""Reading users' files, and writing ours so that a reader sees all of one or none of it."""

import os
import re
from pathlib import Path
from uuid import uuid4

from askfirst.core.errors import UsageError
from askfirst.core.records import digest

LARGEST_FILE = 64 * 2**20


def limited(path: Path) -> Path:
    """The path, unless the file is too large to be a task, a spec or a setting."""
    if (size := path.stat().st_size) > LARGEST_FILE:
        raise UsageError(
            f"{path} has {size >> 20} MB, and the limit is {LARGEST_FILE >> 20} MB. "
            "Check that it is the right file, or keep only a sample of it."
        )
    return path


def read_text(path: Path) -> str:
    """A user's text file, in whichever encoding it was saved."""
    from charset_normalizer import from_path

    try:
        text = from_path(
            limited(path), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1
        ).best()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    if text is None:
        raise UsageError(f"{path} is not text. Save it as plain text in UTF-8.")
    return str(text).replace("\r\n", "\n")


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
