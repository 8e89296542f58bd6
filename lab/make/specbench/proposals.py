"""Reads the user's project proposals, one text file for each project."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from askfirst.core.errors import UsageError
from askfirst.core.files import read_text

MAX_CHARACTERS = 20_000


def read_proposals(files: Sequence[Path]) -> dict[str, str]:
    """By the project's id, which is the file's name, or its folder's if that is `proposal`."""
    if not files:
        raise UsageError("There is no proposal. Name a text file for each project.")
    proposals: dict[str, str] = {}
    for file in files:
        name = file.absolute().parent.name if file.stem.lower() == "proposal" else file.stem
        id = re.sub(r"\W+", "-", unicodedata.normalize("NFC", name).lower()).strip("-") or "project"
        if id in proposals:
            raise UsageError(f"Two proposals would be the project {id!r}. Rename {file}.")
        proposals[id] = _text(file.expanduser())
    return dict(sorted(proposals.items()))


def _text(file: Path) -> str:
    lines = unicodedata.normalize("NFC", read_text(file)).replace("\xa0", " ").splitlines()
    text = "\n".join(line.rstrip() for line in lines).strip()
    if not text or len(text) > MAX_CHARACTERS:
        raise UsageError(
            f"{file} is {'too long' if text else 'empty'}. Write a paragraph or a page on what is "
            f"to be built, in at most {MAX_CHARACTERS:,} characters."
        )
    return text
