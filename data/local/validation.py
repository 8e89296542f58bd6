"""Validates the tables in a user's suite, and collects all their mistakes into one error."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from askfirst.core import formats
from askfirst.core.errors import UsageError, unknown
from askfirst.core.files import FileError

Table = dict[str, Any]
"""A TOML table or a plug-in's dict, not yet validated."""


class Schema(BaseModel):
    """The keys of one TOML table. A field's description completes "Add it: ..."."""

    model_config = ConfigDict(frozen=True, str_strip_whitespace=True)


S = TypeVar("S", bound=Schema)


@dataclass(frozen=True)
class ErrorCollector:
    """Collects mistakes, each prefixed with `name`, the file or table where it was found.

    `at` gives a collector for a part of that file or table, which adds to the same list.
    """

    name: str = ""
    mistakes: list[str] = field(default_factory=list)

    def at(self, name: str) -> "ErrorCollector":
        return ErrorCollector(f"{self.name}: {name}" if self.name else name, self.mistakes)

    def report(self, problem: str) -> None:
        self.mistakes.append(f"{self.name}: {problem}")

    def report_unreadable(self, error: FileError) -> None:
        (self.at(f"line {error.line}") if error.line else self).report(error.problem)

    def raise_if_any(self, suite: Path | str) -> None:
        if mistakes := list(dict.fromkeys(self.mistakes)):
            count = f"{len(mistakes)} mistake{'s' if len(mistakes) > 1 else ''}"
            raise UsageError("\n  ".join([f"The suite in {suite} has {count}:", *mistakes]))


def toml_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*.[tT][oO][mM][lL]"))


def task_tables(
    folder: Path, errors: ErrorCollector
) -> Iterator[tuple[str, Table, ErrorCollector]]:
    """The id and the table of each task file in a suite's folder, and a collector for that file."""
    files = [file for file in toml_files(folder) if file.name != "suite.toml"]
    if not files:
        errors.at("suite.toml").report("No task is beside it. Add a NAME.toml for each task.")
    for file in files:
        table = read_toml(file, errors.at(file.name))
        is_agent_file = table and "request" not in table and table.keys() & {"command", "extends"}
        if table is not None and not is_agent_file:
            yield file.stem, table, errors.at(file.name)


def read_toml(path: Path, errors: ErrorCollector) -> Table | None:
    try:
        return formats.read_toml(path)
    except FileError as error:
        errors.report_unreadable(error)
        return None


def validate(schema: type[S], table: Table, errors: ErrorCollector) -> S | None:
    """Reports unknown keys and wrong values. Returns None if a value is wrong or missing."""
    for key in table:
        if key not in schema.model_fields:
            errors.at(key).report(str(unknown("key", key, schema.model_fields)))
    try:
        return schema.model_validate(table)
    except ValidationError as error:
        for problem in error.errors():
            key = str(problem["loc"][0])
            hint = "Add it" if problem["type"] == "missing" else "Write"
            errors.at(key).report(
                f"{problem['msg']}. {hint}: {schema.model_fields[key].description}."
            )
        return None
