"""Packs the files of a user's agent or persona, for a Ray node that shares no disk with us."""

import os
from collections.abc import Iterator
from pathlib import Path

from askfirst.core.formats import read_toml
from askfirst.core.plugins import imported_files, visible_beside

Bundle = dict[str, tuple[bytes, int]]
"""Each file's content and mode, by its path from the packed file's folder."""


def pack(path: str) -> Bundle:
    """The file, and the visible files in its own folder that it imports or names."""
    file = Path(path)
    files = visible_beside(file, imported_files(file) if file.suffix == ".py" else _named(file))
    return {name: (each.read_bytes(), each.stat().st_mode) for name, each in files.items()}


def unpack(bundle: Bundle, folder: Path) -> None:
    for name, (content, mode) in bundle.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
        (folder / name).chmod(mode)


def _named(file: Path) -> Iterator[Path]:
    form = read_toml(file)

    def beside(word: str) -> Path:
        return file.parent / word.replace("{here}", str(file.parent))

    words = [word for key in ("command", "stop", "version", "args") for word in form.get(key, ())]
    for path in map(beside, [*words, form.get("system_prompt_file", "")]):
        if os.path.isfile(path):  # noqa: PTH113 (a word may be too long for a path)
            yield path
            if path.suffix == ".py":
                yield from imported_files(path)
    for skill in form.get("skills", ()):
        yield from beside(skill.removesuffix("SKILL.md")).rglob("*")
