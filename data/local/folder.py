"""Reads a suite from a folder of TOML files. Its `suite.toml` gives the kind of task."""

from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from askfirst.core.errors import UsageError, unknown
from askfirst.core.types.task import REHEARSAL_NOTICE, Kind, Suite
from askfirst.data.local.readers import READERS
from askfirst.data.local.validation import ErrorCollector, Schema, read_toml, validate
from askfirst.data.selection import Selection


class _SuiteFile(Schema):
    kind: Annotated[
        tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
    ] = Field(
        min_length=1, description='kind = "requirements", "preferences", "drafting" or "build"'
    )
    written_by: str = Field("", description="who or what wrote the tasks, in quotes")


def read_folder(path: Path, name: str, selection: Selection | None = None) -> Suite:
    """The selected tasks. Raises one UsageError that lists every mistake in the folder.

    If the folder offers several kinds, the suite's name ends with the one that was read.
    """
    if not (path / "suite.toml").is_file():
        raise UsageError(
            f"{path} is not a suite, since it holds no suite.toml. Name the suite's folder, or add "
            'that file with the line: kind = "requirements" (or "preferences", "drafting" or '
            '"build")'
        )
    selection, errors = selection or Selection(), ErrorCollector()
    kinds, written_by = _read_suite_file(path / "suite.toml", errors.at("suite.toml"))
    if not kinds:
        errors.raise_if_any(path)
    kind = selection.kind or kinds[0]
    if kind not in kinds:
        raise UsageError(
            f"The suite in {path} offers {' and '.join(kinds)}, not {kind}. Leave out --kind, or "
            "add it to `kind` in suite.toml."
        )
    tasks = READERS[kind].from_folder(path, errors)
    errors.raise_if_any(path)
    suite = READERS[kind].select_suite(f"{name}-{kind}" if kinds[1:] else name, tasks, selection)
    return suite.model_copy(update={"placeholders": written_by == REHEARSAL_NOTICE})


def _read_suite_file(file: Path, errors: ErrorCollector) -> tuple[list[Kind], str]:
    """The kinds that the folder offers, and who wrote it."""
    table = read_toml(file, errors)
    if table is None or not (parsed := validate(_SuiteFile, table, errors)):
        return [], ""
    known: dict[str, Kind] = {kind: kind for kind in READERS}
    for kind in parsed.kind:
        if kind not in known:
            errors.at("kind").report(str(unknown("kind", kind, known)))
    return [known[kind] for kind in dict.fromkeys(parsed.kind) if kind in known], parsed.written_by
