"""Stores the episodes that are still being played, apart from those that reports and judges read.

`open/` has a file for each open episode, and `rounds/` one for each client of `askfirst serve`.
"""

from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from pydantic import ValidationError

from askfirst.core.files import file_name, warn_once, write_atomically
from askfirst.core.secrets import redact
from askfirst.core.types.open_episode import OpenEpisode, Round
from askfirst.core.types.plan import Slot


class OpenEpisodes:
    """Whoever changes an open episode must hold the claim on its slot."""

    def __init__(self, run: Path) -> None:
        self._folder = run / "open"

    def all(self) -> list[OpenEpisode]:
        """A file that was copied or renamed is left out, since it would never be closed."""
        found = ((file, _read(file)) for file in sorted(self._folder.glob("*.json")))
        return [each for file, each in found if each and file == self._file(each.episode.slot)]

    def get(self, slot: Slot) -> OpenEpisode | None:
        return _read(self._file(slot))

    def save(self, opened: OpenEpisode) -> None:
        write_atomically(self._file(opened.episode.slot), redact(opened.model_dump_json(indent=1)))

    def remove(self, slot: Slot) -> None:
        self._file(slot).unlink(missing_ok=True)

    def _file(self, slot: Slot) -> Path:
        return self._folder / slot.file_name


class RoundFile:
    """One client's latest round. Several of its processes may change it at once."""

    def __init__(self, run: Path, name: str) -> None:
        self._file = run / "rounds" / f"{file_name(name)}.json"
        self._lock = run / "locks" / "rounds.lock"

    def read(self) -> Round | None:
        """None if the client has never called `next_task`."""
        try:
            return Round.model_validate_json(self._file.read_bytes())
        except FileNotFoundError:
            return None
        except ValidationError:
            # A round that has ended, so that the next call begins a new one.
            return Round(began=0, ended=0)

    def update(self, change: Callable[[Round | None], Round]) -> Round:
        with FileLock(self._lock):
            before = self.read()
            if (after := change(before)) != before:
                write_atomically(self._file, redact(after.model_dump_json(indent=1)))
            return after


def _read(file: Path) -> OpenEpisode | None:
    try:
        return OpenEpisode.model_validate_json(file.read_bytes())
    except FileNotFoundError:
        return None
    except ValidationError:
        warn_once(f"{file} is damaged, so it is left out. Its task is handed out again.")
        return None
