"""A suite that a person wrote: a folder of TOML files, whose kind `suite.toml` gives."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any, get_args

from pydantic import BeforeValidator, Field

from askfirst.core.errors import UsageError, unknown
from askfirst.core.types.task import (
    Brief,
    Fact,
    Group,
    Kind,
    RequirementsKey,
    Row,
    Rows,
    Suite,
    Task,
)
from askfirst.data.local.facts import FactTable, build_fact, check_rows, check_wording
from askfirst.data.local.projects.reader import read_projects
from askfirst.data.local.validation import (
    ErrorCollector,
    Schema,
    read_rows,
    read_toml,
    toml_files,
    validate,
)
from askfirst.data.selection import Selection, select


class _SuiteFile(Schema):
    kind: Annotated[
        tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
    ] = Field(min_length=1, description='kind = "requirements", "preferences" or "drafting"')
    written_by: str = Field("", description="who or what wrote the tasks, in quotes")


class _RequirementsFile(Schema):
    request: str = Field(min_length=1, description="the user's opening line, in quotes")
    persona: str = Field(min_length=1, description="who the user is, in quotes")
    requirement: str = Field("", description="all that the user wants, as prose in quotes")
    field: str = Field("", description='the line of work, such as "libraries"')
    difficulty: str = Field("", description='a label, such as "medium"')
    rows: str = Field("", description="the name of a .csv or .jsonl file, in quotes")
    defining: int | None = Field(None, ge=0, description="how many of the first rows are defining")
    fact: list[dict[str, Any]] = Field([], description="a [[fact]] table for each fact")


def read_folder(path: Path, name: str, selection: Selection | None = None) -> Suite:
    """The selected tasks. Raises one UsageError that lists every mistake in the folder.

    Where the folder offers several kinds, the suite's name ends with the one that was read.
    """
    if not (path / "suite.toml").is_file():
        raise UsageError(
            f"{path} is not a suite, since it holds no suite.toml. Name the suite's folder, or add "
            'that file with the line: kind = "requirements" (or "preferences", or "drafting")'
        )
    selection, suite = selection or Selection(), ErrorCollector()
    if not (kinds := _kinds(path / "suite.toml", suite.at("suite.toml"))):
        suite.raise_if_any(path)
    kind = selection.kind or kinds[0]
    if kind not in kinds:
        raise UsageError(
            f"The suite in {path} offers {' and '.join(kinds)}, not {kind}. Leave out --kind, or "
            "add it to `kind` in suite.toml."
        )
    name = f"{name}-{kind}" if kinds[1:] else name
    if kind == "requirements":
        return _read_requirements(path, name, selection, suite)
    return read_projects(path, name, kind, selection, suite)


def _kinds(file: Path, errors: ErrorCollector) -> list[Kind]:
    table = read_toml(file, errors)
    if table is None or not (parsed := validate(_SuiteFile, table, errors)):
        return []
    known: dict[str, Kind] = {kind: kind for kind in get_args(Kind)}
    for kind in parsed.kind:
        if kind not in known:
            errors.at("kind").report(str(unknown("kind", kind, known)))
    return [known[kind] for kind in dict.fromkeys(parsed.kind) if kind in known]


def _read_requirements(path: Path, name: str, selection: Selection, suite: ErrorCollector) -> Suite:
    files = [file for file in toml_files(path) if file.name != "suite.toml"]
    if not files:
        suite.at("suite.toml").report("No task is beside it. Add a NAME.toml for each task.")
    tasks = [task for file in files if (task := _requirements_task(file, suite))]
    suite.raise_if_any(path)
    sizes = Counter(task.tags["dataset"] for task in tasks if "dataset" in task.tags)
    groups = tuple(Group(name=dataset, found=size, kept=size) for dataset, size in sizes.items())
    return Suite(name=name, tasks=select(tasks, selection), groups=groups)


def _requirements_task(file: Path, suite: ErrorCollector) -> Task | None:
    errors = suite.at(file.name)
    if (table := read_toml(file, errors)) is None:
        return None
    parsed = validate(_RequirementsFile, table, errors)
    # Rows and facts are read from the table, so that they are checked even if the form failed.
    source = str(table.get("rows", "")).strip()
    rows = read_rows(file.parent / source, suite.at(source)) if source else []
    units = _units(table.get("fact"), str(table.get("request", "")), rows, errors)
    if parsed is None or rows is None:
        return None
    if not parsed.fact and not parsed.requirement:
        errors.at("fact").report("The task hides nothing. Add [[fact]] tables or a `requirement`.")
    defining = (len(rows) + 1) // 2 if parsed.defining is None else parsed.defining
    if defining > len(rows):
        errors.at("defining").report(f"There are only {len(rows)} rows. Lower it, or add rows.")
    requirement = parsed.requirement or "\n".join([parsed.request, *(f"- {u.text}" for u in units)])
    tags = {"dataset": Path(source).stem, "field": parsed.field, "difficulty": parsed.difficulty}
    return Task(
        id=file.stem,
        brief=Brief(request=parsed.request),
        key=RequirementsKey(persona=parsed.persona, requirement=requirement, units=units),
        rows=Rows(defining=tuple(rows[:defining]), non_defining=tuple(rows[defining:])),
        tags={tag: value for tag, value in tags.items() if value},
    )


def _units(
    tables: object, request: str, rows: list[Row] | None, task: ErrorCollector
) -> tuple[Fact, ...]:
    placed: list[tuple[Fact, ErrorCollector]] = []
    for number, table in enumerate(tables if isinstance(tables, list) else (), 1):
        if isinstance(table, dict):
            errors = task.at(f"fact {table.get('id') or number!r}")
            if fact := validate(FactTable, table, errors):
                placed.append((build_fact(fact, errors), errors))
    units = tuple(unit for unit, _ in placed)
    for unit, errors in placed:
        if sum(other.id == unit.id for other in units) > 1:
            errors.at("id").report("Two facts have this id. Rename one.")
        check_wording(unit, units, request, errors)
        if rows is not None:
            check_rows(unit, rows, errors)
    return units
