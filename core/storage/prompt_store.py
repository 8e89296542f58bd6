"""The prompts and presets that a run began with, so that any later version can finish it."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from askfirst.core.errors import UsageError
from askfirst.core.files import write_atomically
from askfirst.core.prompts import packaged
from askfirst.core.version import FIRST_VERSION

PRESET_PREFIX = "presets/"
_TEXTS = TypeAdapter(dict[str, str])


def first_version_texts() -> dict[str, str]:
    """That version stored only hashes, so the package keeps its texts. They are never edited."""
    return _TEXTS.validate_json(
        Path(__file__).with_name(f"texts-{FIRST_VERSION}.json").read_bytes()
    )


def without_presets(texts: Mapping[str, str]) -> dict[str, str]:
    return {id: text for id, text in texts.items() if not id.startswith(PRESET_PREFIX)}


def current_texts() -> dict[str, str]:
    """The packaged prompts that an episode or a judge may use."""
    return {id: text for id, text in packaged().items() if not id.startswith("lab/")}


class PromptStore:
    """`prompts.json` in a run folder: the text of each prompt and preset, by id."""

    def __init__(self, run: Path) -> None:
        self._file = run / "prompts.json"

    def read(self, begun_by: str | None) -> dict[str, str]:
        """`begun_by` is the version of askfirst that began the run, if it has been begun."""
        try:
            return _TEXTS.validate_json(self._file.read_bytes())
        except FileNotFoundError:
            return first_version_texts() if begun_by == FIRST_VERSION else {}
        except ValidationError:
            raise UsageError(
                f"{self._file} is damaged. Restore it, or delete it to go on with the packaged "
                "prompts, which is refused if the stored episodes used others."
            ) from None

    def write(self, texts: Mapping[str, str]) -> None:
        if not self._file.exists() or texts != self.read(None):
            write_atomically(self._file, _TEXTS.dump_json(dict(texts), indent=1).decode())
