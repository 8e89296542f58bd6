"""A cache of the episodes' summaries, so that a large run need not be read in full to resume.

An entry is used only while its episode file's size and modification time are unchanged,
and the index may be deleted at any moment.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from askfirst.core.files import append_line
from askfirst.core.secrets import redact
from askfirst.core.types.episode import Episode
from askfirst.core.types.record import digest
from askfirst.core.types.summary import Summary, summarise

_FIELDS_HASH = digest(" ".join(Summary.model_fields))[:8]
"""Names the file, so that an index that lacks a field is rebuilt and not read as if it were 0."""


class SummaryIndex:
    def __init__(self, run: Path) -> None:
        self._episodes = run / "episodes"
        self._file = run / f".index-{_FIELDS_HASH}"

    def add(self, file: Path, summary: Summary) -> None:
        with suppress(OSError):
            self._append(_stamp(file.name, file.stat()), summary)

    def summaries(self, read: Callable[[Path], Episode | None]) -> Iterator[tuple[str, Summary]]:
        """Each episode file's name and summary."""
        wanted: dict[bytes, str] = {}
        with suppress(FileNotFoundError), os.scandir(self._episodes) as files:
            for file in filter(_is_episode, files):
                with suppress(FileNotFoundError):
                    wanted[_stamp(file.name, file.stat())] = file.name
        with suppress(FileNotFoundError), self._file.open("rb") as lines:
            for line in lines:
                stamp, _, content = line.partition(b"\t")
                if stamp in wanted:
                    with suppress(ValidationError):
                        summary = Summary.model_validate_json(content)
                        yield wanted.pop(stamp), summary
        for stamp, name in sorted(wanted.items()):
            if episode := read(self._episodes / name):
                summary = summarise(episode)
                with suppress(OSError):
                    self._append(stamp, summary)
                yield name, summary

    def _append(self, stamp: bytes, summary: Summary) -> None:
        append_line(self._file, stamp + b"\t" + redact(summary.model_dump_json()).encode())


def _is_episode(file: os.DirEntry[str]) -> bool:
    return file.name.endswith(".json") and not file.name.startswith(".") and file.is_file()


def _stamp(name: str, stat: os.stat_result) -> bytes:
    return os.fsencode(f"{name} {stat.st_size} {stat.st_mtime_ns}")
