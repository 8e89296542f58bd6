"""Builds requirements tasks from task files, or from dicts with the same keys."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path

from pydantic import Field

from askfirst.core.files import FileError, check_size
from askfirst.core.types.task import Brief, Group, RequirementsKey, Row, Rows, Suite, Task
from askfirst.data.local.facts import read_facts
from askfirst.data.local.validation import (
    ErrorCollector,
    Schema,
    Table,
    task_tables,
    validate,
)
from askfirst.data.selection import Selection, select
from askfirst.data.tables import csv_rows, json_rows

RowReader = Callable[[str], list[Row] | None]
"""Takes the value of `rows`. Returns None if the rows have mistakes."""


class _TaskFile(Schema):
    request: str = Field(min_length=1, description="the user's opening line, in quotes")
    persona: str = Field(min_length=1, description="who the user is, in quotes")
    requirement: str = Field("", description="all that the user wants, as prose in quotes")
    field: str = Field("", description='the line of work, such as "libraries"')
    difficulty: str = Field("", description='a label, such as "medium"')
    rows: str = Field("", description="the name of a .csv or .jsonl file, in quotes")
    defining: int | None = Field(None, ge=0, description="how many of the first rows are defining")
    fact: list[Table] = Field([], description="a [[fact]] table for each fact")


def from_folder(folder: Path, errors: ErrorCollector) -> list[Task]:
    read_rows = cache(partial(_read_rows, folder, errors))
    tasks = (_task(id, table, read_rows, at) for id, table, at in task_tables(folder, errors))
    return [task for task in tasks if task]


def from_dicts(tables: Mapping[str, Table], folder: Path, errors: ErrorCollector) -> list[Task]:
    """`rows` is the name of a file in `folder`, or a list of the rows themselves."""
    read_file = cache(partial(_read_rows, folder, errors))
    tasks = []
    for id, table in tables.items():
        task_errors = errors.at(f"task {id!r}")
        if isinstance(rows := table.get("rows", ""), str):
            tasks.append(_task(id, table, read_file, task_errors))
        else:
            read_list = partial(_listed_rows, rows, task_errors)
            tasks.append(_task(id, table | {"rows": ""}, read_list, task_errors))
    return [task for task in tasks if task]


def select_suite(name: str, tasks: Sequence[Task], selection: Selection) -> Suite:
    sizes = Counter(task.tags["dataset"] for task in tasks if "dataset" in task.tags)
    groups = tuple(Group(name=dataset, found=size, kept=size) for dataset, size in sizes.items())
    return Suite(name=name, tasks=select(tasks, selection), groups=groups)


def _task(id: str, table: Table, read_rows: RowReader, errors: ErrorCollector) -> Task | None:
    parsed = validate(_TaskFile, table, errors)
    # Rows and facts are read from the raw table, so that they are checked even if `parsed` is None.
    rows_file = str(table.get("rows", "")).strip()
    rows = read_rows(rows_file)
    facts = read_facts(table.get("fact"), str(table.get("request", "")), rows, errors)
    if parsed is None or rows is None:
        return None
    if not parsed.fact and not parsed.requirement:
        errors.at("fact").report("The task hides nothing. Add [[fact]] tables or a `requirement`.")
    defining = (len(rows) + 1) // 2 if parsed.defining is None else parsed.defining
    if defining > len(rows):
        errors.at("defining").report(f"There are only {len(rows)} rows. Lower it, or add rows.")
    listed = "\n".join([parsed.request, *(f"- {fact.text}" for fact in facts)])
    key = RequirementsKey(
        persona=parsed.persona, requirement=parsed.requirement or listed, units=facts
    )
    tags = {"dataset": Path(rows_file).stem, "field": parsed.field, "difficulty": parsed.difficulty}
    return Task(
        id=id,
        brief=Brief(request=parsed.request),
        key=key,
        rows=Rows(defining=tuple(rows[:defining]), non_defining=tuple(rows[defining:])),
        tags={tag: value for tag, value in tags.items() if value},
    )


def _read_rows(folder: Path, suite_errors: ErrorCollector, name: str) -> list[Row] | None:
    if not name:
        return []
    path, errors = folder / name, suite_errors.at(name)
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".tsv", ".jsonl"):
        errors.report("Rows must be CSV or JSON Lines. Save them as a .csv or .jsonl file.")
        return None
    try:
        check_size(path)
        rows = list(json_rows(path, keep_nan=True) if suffix == ".jsonl" else csv_rows(path))
    except OSError as error:
        errors.report(f"{error.strerror}. Put a readable file at {path}.")
        return None
    except FileError as error:
        errors.report_unreadable(error)
        return None
    if not rows:
        errors.report("The file has no rows. Add some, or remove `rows` from the task.")
    return rows or None


def _listed_rows(rows: object, errors: ErrorCollector, _name: str) -> list[Row] | None:
    if isinstance(rows, list) and all(isinstance(row, dict) for row in rows):
        return rows
    errors.at("rows").report("Give the name of a .csv or .jsonl file, or a list of dicts.")
    return None
