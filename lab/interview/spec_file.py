"""The file that an interview writes, and the draft that holds the answers until then."""

from itertools import chain, count
from pathlib import Path

from askfirst.core.files import write_atomically


class SpecFile:
    """No file that exists already is overwritten."""

    def __init__(self, wanted: Path) -> None:
        self._wanted = wanted
        self.draft: Path | None = None

    def save_draft(self, text: str) -> None:
        self.draft = self.draft or _new_file(self._wanted.with_stem(f"{self._wanted.stem}.draft"))
        write_atomically(self.draft, text)

    def discard_draft(self) -> None:
        if self.draft:
            self.draft.unlink(missing_ok=True)
            self.draft = None

    def finish(self) -> Path | None:
        """Turns the draft, if there is one, into the spec."""
        return self.draft.replace(_new_file(self._wanted)) if self.draft else None


def _new_file(wanted: Path) -> Path:
    for file in chain([wanted], (wanted.with_stem(f"{wanted.stem}-{n}") for n in count(2))):
        try:
            file.touch(exist_ok=False)
        except FileExistsError:
            continue
        break
    return file
