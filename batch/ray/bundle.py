"""The files of a user's agent, packed for a machine that shares no disk with this one."""

import os
from collections.abc import Iterator
from modulefinder import ModuleFinder
from pathlib import Path

from askfirst.core.formats import read_toml

Bundle = dict[str, tuple[bytes, int]]
"""Each file's content and mode, by its path from the agent's folder."""


def pack(agent: str) -> Bundle:
    """The agent's file, and what it imports or names in its own folder.

    Hidden files stay behind, since that is where keys are kept.
    """
    file = Path(agent)
    named = _imported(file) if file.suffix == ".py" else _named(file)
    beside = [path.relative_to(file.parent) for path in named if path.is_relative_to(file.parent)]
    shown = [path for path in beside if not any(part.startswith(".") for part in path.parts)]
    paths = {str(path): file.parent / path for path in [Path(file.name), *shown]}
    return {name: (p.read_bytes(), p.stat().st_mode) for name, p in paths.items() if p.is_file()}


def unpack(bundle: Bundle, folder: Path) -> None:
    for name, (content, mode) in bundle.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
        (folder / name).chmod(mode)


def _imported(script: Path) -> Iterator[Path]:
    finder = ModuleFinder([str(script.parent)])
    finder.run_script(str(script))
    files = (vars(module)["__file__"] for module in finder.modules.values())
    return map(Path, filter(None, files))


def _named(file: Path) -> Iterator[Path]:
    form = read_toml(file)

    def beside(word: str) -> Path:
        return file.parent / word.replace("{here}", str(file.parent))

    words = [word for key in ("command", "stop", "version", "args") for word in form.get(key, ())]
    for path in map(beside, [*words, form.get("system_prompt_file", "")]):
        if os.path.isfile(path):  # noqa: PTH113 (a word may be too long for a path)
            yield path
            if path.suffix == ".py":
                yield from _imported(path)
    for skill in form.get("skills", ()):
        yield from beside(skill.removesuffix("SKILL.md")).rglob("*")
