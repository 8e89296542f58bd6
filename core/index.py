"""A cache of the episodes' summaries, so that a large run need not be read in full to resume.

The episode files are the truth. An entry counts only while its file's size and time are unchanged,
and the index may be deleted at any moment.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from askfirst.core.episodes import Episode
from askfirst.core.files import append_line
from askfirst.core.records import digest
from askfirst.core.summaries import Summary, summarise

_SHAPE = digest(" ".join(Summary.model_fields))[:8]


class Index:
    def __init__(self, run: Path) -> None:
        self._episodes = run / "episodes"
        self._file = run / f".index-{_SHAPE}"

    def add(self, file: Path, summary: Summary) -> None:
        with suppress(OSError):
            self._append(_stamp(file.name, file.stat()), summary)

    def summaries(self, read: Callable[[Path], Episode | None]) -> Iterator[Summary]:
        wanted = set()
        with suppress(FileNotFoundError), os.scandir(self._episodes) as files:
            wanted = {_stamp(f.name, f.stat()) for f in files if _is_episode(f.name)}
        with suppress(FileNotFoundError), self._file.open("rb") as lines:
            for line in lines:
                stamp, _, content = line.partition(b"\t")
                if stamp in wanted:
                    with suppress(ValidationError):
                        summary = Summary.model_validate_json(content)
                        wanted.remove(stamp)
                        yield summary
        for stamp in sorted(wanted):
            if episode := read(self._episodes / os.fsdecode(stamp.rsplit(b" ", 2)[0])):
                summary = summarise(episode)
                with suppress(OSError):
                    self._append(stamp, summary)
                yield summary

    def _append(self, stamp: bytes, summary: Summary) -> None:
        append_line(self._file, stamp + b"\t" + summary.model_dump_json().encode())


def _is_episode(name: str) -> bool:
    return name.endswith(".json") and not name.startswith(".")


def _stamp(name: str, stat: os.stat_result) -> bytes:
    return os.fsencode(f"{name} {stat.st_size} {stat.st_mtime_ns}")
