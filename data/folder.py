"""A suite that a person wrote: a folder with `suite.toml` and one TOML file for each task."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import Field

from askfirst.core.errors import UsageError, unknown
from askfirst.core.tasks import Brief, Group, RequirementsKey, Row, Rows, Suite, Task, Unit
from askfirst.data.facts import Fact, check_rows, check_wording, to_unit
from askfirst.data.handwritten import Form, Place, fill, read_rows, read_toml


class _SuiteFile(Form):
    kind: str = Field(description='kind = "requirements"')
    written_by: str = Field("", description="who or what wrote the tasks, in quotes")


class _RequirementsFile(Form):
    request: str = Field(min_length=1, description="the user's opening line, in quotes")
    persona: str = Field(min_length=1, description="who the user is, in quotes")
    requirement: str = Field("", description="all that the user wants, as prose in quotes")
    field: str = Field("", description='the line of work, such as "libraries"')
    difficulty: str = Field("", description='a label, such as "medium"')
    rows: str = Field("", description="the name of a .csv or .jsonl file, in quotes")
    defining: int | None = Field(None, ge=0, description="how many of the first rows are defining")
    fact: list[dict[str, Any]] = Field([], description="a [[fact]] table for each fact")


def read_folder(path: Path, name: str) -> Suite:
    """Raises one UsageError that lists every mistake in the folder."""
    if not (path / "suite.toml").is_file():
        raise UsageError(
            f"{path} is not a suite, since it holds no suite.toml. Name the suite's folder, or add "
            'that file with the line: kind = "requirements"'
        )
    suite = Place()
    read_task = _reader(path / "suite.toml", suite.at("suite.toml"))
    files = [
        file
        for file in sorted(path.iterdir())
        if file.suffix.lower() == ".toml" and file.name != "suite.toml" and file.name[0] != "."
    ]
    if not files:
        suite.at("suite.toml").report("No task is beside it. Add a NAME.toml for each task.")
    tasks = tuple(task for file in files if read_task and (task := read_task(file, suite)))
    if mistakes := list(dict.fromkeys(suite.mistakes)):
        count = f"{len(mistakes)} mistake{'s' if len(mistakes) > 1 else ''}"
        raise UsageError("\n  ".join([f"The suite in {path} has {count}:", *mistakes]))
    sizes = Counter(task.tags["dataset"] for task in tasks if "dataset" in task.tags)
    groups = tuple(Group(name=dataset, found=size, kept=size) for dataset, size in sizes.items())
    return Suite(name=name, tasks=tasks, groups=groups)


def _reader(file: Path, place: Place) -> Callable[[Path, Place], Task | None] | None:
    table = read_toml(file, place)
    if table is None or not (form := fill(_SuiteFile, table, place)):
        return None
    if form.kind not in _KINDS:
        place.at("kind").report(str(unknown("kind", form.kind, _KINDS)))
    return _KINDS.get(form.kind)


def _requirements_task(file: Path, suite: Place) -> Task | None:
    place = suite.at(file.name)
    if (table := read_toml(file, place)) is None:
        return None
    form = fill(_RequirementsFile, table, place)
    # Rows and facts are read from the table, so that they are checked even if the form failed.
    source = str(table.get("rows", "")).strip()
    rows = read_rows(file.parent / source, suite.at(source)) if source else []
    units = _units(table.get("fact"), str(table.get("request", "")), rows, place)
    if form is None or rows is None:
        return None
    if not form.fact and not form.requirement:
        place.at("fact").report("The task hides nothing. Add [[fact]] tables or a `requirement`.")
    defining = (len(rows) + 1) // 2 if form.defining is None else form.defining
    if defining > len(rows):
        place.at("defining").report(f"There are only {len(rows)} rows. Lower it, or add rows.")
    requirement = form.requirement or "\n".join([form.request, *(f"- {u.text}" for u in units)])
    tags = {"dataset": Path(source).stem, "field": form.field, "difficulty": form.difficulty}
    return Task(
        id=file.stem,
        brief=Brief(request=form.request),
        key=RequirementsKey(persona=form.persona, requirement=requirement, units=units),
        rows=Rows(defining=tuple(rows[:defining]), non_defining=tuple(rows[defining:])),
        tags={tag: value for tag, value in tags.items() if value},
    )


def _units(tables: object, request: str, rows: list[Row] | None, task: Place) -> tuple[Unit, ...]:
    placed: list[tuple[Unit, Place]] = []
    for number, table in enumerate(tables if isinstance(tables, list) else (), 1):
        if isinstance(table, dict):
            place = task.at(f"fact {table.get('id') or number!r}")
            if fact := fill(Fact, table, place):
                placed.append((to_unit(fact, place), place))
    units = tuple(unit for unit, _ in placed)
    for unit, place in placed:
        if sum(other.id == unit.id for other in units) > 1:
            place.at("id").report("Two facts have this id. Rename one.")
        check_wording(unit, units, request, place)
        if rows is not None:
            check_rows(unit, rows, place)
    return units


_KINDS = {"requirements": _requirements_task}
