"""A small commented suite of each kind, to copy and edit."""

from pathlib import Path

from askfirst.core.types.task import Kind
from askfirst.lab.make.folder import require_empty

EXAMPLES = Path(__file__).parent / "examples"

HOW_TO_RUN: dict[Kind, str] = {
    "requirements": "--agent questionnaire",
    "preferences": "--agent majority --priors",
    "drafting": "--agent native --rehearse",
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
