"""Copies a small commented example suite into a folder, for the user to edit."""

from pathlib import Path
from typing import NamedTuple

from askfirst.core.types.task import Kind
from askfirst.lab.make.folder import require_empty

EXAMPLES = Path(__file__).parent / "examples"


class HowToRun(NamedTuple):
    flags: str
    note: str = ""


HOW_TO_RUN: dict[Kind, HowToRun] = {
    "requirements": HowToRun("--agent questionnaire"),
    "preferences": HowToRun("--agent majority --priors"),
    "drafting": HowToRun(
        "--agent native --rehearse",
        "Drafting needs models to play the user and to judge. --rehearse stands in for them.",
    ),
    "build": HowToRun(
        "--agent native --rehearse",
        "Add --verify to `askfirst tasks` to prove its checks. --rehearse stands in for a model.",
    ),
}


def write_example(folder: Path, kind: Kind) -> list[Path]:
    require_empty(folder)
    written = []
    # pip compiles the example's Python files when it installs them.
    sources = (it for it in (EXAMPLES / kind).rglob("*.*") if it.suffix != ".pyc")
    for source in sorted(sources):
        file = folder / source.relative_to(EXAMPLES / kind)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(source.read_bytes())
        written.append(file)
    return written
