"""A file of JSON lines that any number of processes add to, and that a kill cannot spoil."""

from collections.abc import Iterator
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import TypeAdapter, ValidationError

from askfirst.core.files import append_line

Entry = TypeVar("Entry")


class Journal(Generic[Entry]):
    def __init__(self, file: Path, form: TypeAdapter[Entry]) -> None:
        self._file = file
        self._form = form
        self._read_to = 0

    def add(self, entry: Entry) -> None:
        append_line(self._file, self._form.dump_json(entry))

    def entries(self) -> Iterator[Entry]:
        return (entry for _, entry in self._from(0))

    def news(self) -> Iterator[Entry]:
        """The entries that no earlier call has given."""
        if not self._file.exists() or self._file.stat().st_size < self._read_to:
            self._read_to = 0
        for end, entry in self._from(self._read_to):
            self._read_to = end
            yield entry

    def _from(self, start: int) -> Iterator[tuple[int, Entry]]:
        if not self._file.exists():
            return
        with self._file.open("rb") as file:
            file.seek(start)
            for line in file:
                start += len(line)
                try:
                    yield start, self._form.validate_json(line)
                except ValidationError:
                    continue
