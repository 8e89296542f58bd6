"""What every file that a person writes for a suite needs: reading, and a list of its mistakes."""

import csv
import io
import json
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from askfirst.core.errors import UsageError, unknown
from askfirst.core.files import limited
from askfirst.core.tasks import Row


class Form(BaseModel):
    """The keys of one TOML table. A field's description completes "Add it: ..."."""

    model_config = ConfigDict(frozen=True, str_strip_whitespace=True)


F = TypeVar("F", bound=Form)


@dataclass(frozen=True)
class Place:
    """A file, or a table in it. All places of a suite add to one list of mistakes."""

    name: str = ""
    mistakes: list[str] = field(default_factory=list)

    def at(self, name: str) -> "Place":
        return Place(f"{self.name}: {name}" if self.name else name, self.mistakes)

    def report(self, problem: str) -> None:
        self.mistakes.append(f"{self.name}: {problem}")

    def refuse_mistakes(self, suite: Path) -> None:
        if mistakes := list(dict.fromkeys(self.mistakes)):
            count = f"{len(mistakes)} mistake{'s' if len(mistakes) > 1 else ''}"
            raise UsageError("\n  ".join([f"The suite in {suite} has {count}:", *mistakes]))


def toml_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*.[tT][oO][mM][lL]"))


def read_toml(path: Path, place: Place) -> dict[str, Any] | None:
    if (text := _read_text(path, place)) is None:
        return None
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        place.report(
            f"This is not valid TOML: {error}. Put text in straight quotes, and a pattern that "
            "has a backslash in single ones."
        )
        return None


def fill(form: type[F], table: dict[str, Any], place: Place) -> F | None:
    for key in table:
        if key not in form.model_fields:
            place.at(key).report(str(unknown("key", key, form.model_fields)))
    try:
        return form.model_validate(table)
    except ValidationError as error:
        for problem in error.errors():
            key = str(problem["loc"][0])
            cure = "Add it" if problem["type"] == "missing" else "Write"
            place.at(key).report(f"{problem['msg']}. {cure}: {form.model_fields[key].description}.")
        return None


def read_rows(path: Path, place: Place) -> list[Row] | None:
    """The rows of a CSV or JSON Lines file, or None if it has mistakes."""
    parse = {".csv": _csv_rows, ".jsonl": _json_rows}.get(path.suffix.lower())
    if parse is None:
        place.report("Rows must be CSV or JSON Lines. Save them as a .csv or .jsonl file.")
        return None
    if (text := _read_text(path, place)) is None:
        return None
    before = len(place.mistakes)
    rows = list(parse(text, place))
    if not rows and len(place.mistakes) == before:
        place.report("The file has no rows. Add some, or remove `rows` from the task.")
    return rows if len(place.mistakes) == before else None


def _read_text(path: Path, place: Place) -> str | None:
    try:
        return limited(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        place.report("The file is not UTF-8 text. Save it again with the encoding UTF-8.")
    except OSError as error:
        place.report(f"{error.strerror}. Put a readable file at {path}.")
    return None


def _json_rows(text: str, place: Place) -> Iterator[Row]:
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except json.JSONDecodeError as error:
            place.at(f"line {number}").report(f"{error.msg}. Write one JSON object on each line.")
            return
        if isinstance(row, dict):
            yield row
        else:
            place.at(f"line {number}").report('This is no object. Write {"column": "value"}.')


def _csv_rows(text: str, place: Place) -> Iterator[Row]:
    separator = max(",;\t|", key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        lines = [(reader.line_num, cells) for cells in reader if "".join(cells).strip()]
    except csv.Error as error:
        place.at(f"line {reader.line_num}").report(f"{error}. Check the quotes up to here.")
        return
    header = [name.strip() for name in lines[0][1]] if lines else []
    for number, cells in lines[1:]:
        named = [(name, cell.strip()) for name, cell in zip(header, cells, strict=False)]
        row: Row = {name: cell for name, cell in named if name or cell}
        if len(cells) != len(header):
            problem = f"{len(cells)} cells under a header of {len(header)}"
        elif "" in row or len(row) != sum(map(bool, header)):
            problem = "A cell's column has no name, or shares its name"
        else:
            yield row
            continue
        place.at(f"line {number}").report(
            f"{problem}. Start the file with one name for each column, with no title above, and "
            f"put quotes around a cell that holds {separator!r}."
        )
        return
