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
}


def write_example(folder: Path, kind: Kind) -> list[Path]:
    require_empty(folder)
    written = []
    for source in sorted((EXAMPLES / kind).rglob("*.*")):
        file = folder / source.relative_to(EXAMPLES / kind)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(source.read_bytes())
        written.append(file)
    return written
