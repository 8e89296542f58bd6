"""Selects tasks from a suite by --task, --persona, --project and --limit."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal, Protocol, TypeVar

from pydantic import Field

from askfirst.core.errors import UsageError, unknown
from askfirst.core.files import read_text
from askfirst.core.types.record import Record, digest
from askfirst.core.types.task import Kind
from askfirst.data.tables import csv_records


class Selectable(Protocol):
    """Has a task's id and tags, so that it can be selected before the task's files are read."""

    @property
    def id(self) -> str: ...

    @property
    def tags(self) -> Mapping[str, str]: ...


T = TypeVar("T", bound=Selectable)


class Selection(Record):
    data_dir: Path | None = None
    """Read the dataset from this local copy, and download nothing."""
    task: tuple[str, ...] = ()
    """Only these tasks: an id, a glob, or @FILE with one id a line."""
    persona: tuple[str, ...] = ()
    """Only the tasks of these personas."""
    project: tuple[str, ...] = ()
    """Only the tasks of these projects or datasets."""
    limit: int | None = Field(default=None, ge=1)
    """At most this many tasks: a stable sample, spread over the suite."""
    kind: Kind | None = None
    """Which kind of task to read from a folder that offers several. The default is its first."""
    priors: bool = False
    """Give agents other people's answers."""
    layout: Path | None = None
    """SpecBench: a TOML file that says where each value is in the release. Replaces the default."""
    opening: Literal["pitch", "deep-dive"] = "pitch"
    """AREAs-Lab: which summary the user opens with."""
    min_score: float = Field(default=4, ge=0, le=5)
    """AREAs-Lab: drop tasks whose mean validation score is lower. 0 switches this off."""
    min_critical: float = Field(default=3, ge=0, le=5)
    """AREAs-Lab: drop tasks that score lower on a critical dimension. 0 switches this off."""
    critical: tuple[str, ...] = ("role_schema_alignment", "task_feasibility", "empirical_grounding")
    """AREAs-Lab: the validation dimensions that are critical."""
    encoding: str | None = None
    """Surveys: the file's encoding, such as cp1252, where it is guessed wrongly."""
    separator: str | None = None
    """Surveys: the sign between cells, or tab."""
    sheet: str | None = None
    """Surveys: which sheet of a workbook to read."""
    header_row: int | None = Field(default=None, ge=1)
    """Surveys: the number of the row that holds the questions."""
    keep_column: tuple[str, ...] = ()
    """Surveys: a column, by number or heading, to treat as a question in any case."""
    drop_column: tuple[str, ...] = ()
    """Surveys: a column, by number or heading, to leave out."""
    blank: tuple[str, ...] = ()
    """Surveys: an answer that means no opinion, such as NA."""


def select(
    tasks: Sequence[T], selection: Selection, dropped: Mapping[str, str] | None = None
) -> tuple[T, ...]:
    """The chosen tasks, in the suite's order.

    `dropped` says, by id, why the validation filter rules some of `tasks` out.
    """
    dropped = dropped or {}
    chosen = {task.id for task in tasks} - dropped.keys()
    for thing, patterns, names in (
        ("task", task_patterns(selection), {task.id: task.id for task in tasks}),
        ("persona", selection.persona, {task.id: task.tags.get("persona", "") for task in tasks}),
        ("project", selection.project, {task.id: _project(task) for task in tasks}),
    ):
        if patterns:
            chosen &= {
                id for pattern in patterns for id in _matching_ids(thing, pattern, names, dropped)
            }
    if tasks and not chosen:
        raise UsageError(
            f"The validation filter dropped every task. {_FILTER_HINT}"
            if len(dropped) == len(tasks)
            else "No task fits --task, --persona and --project together. Leave one of them out."
        )
    return _sample([task for task in tasks if task.id in chosen], selection.limit)


def task_patterns(selection: Selection) -> tuple[str, ...]:
    """The values of `--task`, with each @FILE replaced by what it lists."""
    return tuple(
        pattern
        for value in selection.task
        for pattern in (
            _read_id_list(Path(value[1:]).expanduser()) if value[:1] == "@" else [value]
        )
    )


def matching(thing: str, pattern: str, names: Iterable[str]) -> list[str]:
    """The names that match the pattern. If none does, those with a part that matches."""
    known = [name for name in dict.fromkeys(names) if name]
    if not known:
        hint = " To choose who plays the user, give --user-model." if thing == "persona" else ""
        raise UsageError(f"This suite names no {thing}s. Leave out --{thing}.{hint}")
    if pattern in known:
        return [pattern]
    found = [name for name in known if fnmatchcase(name, pattern)] or [
        name
        for name in known
        if f"/{pattern.strip('/')}/" in f"/{name}/"
        or any(fnmatchcase(part, pattern) for part in name.split("/"))
    ]
    if not found:
        parts = [] if "/" in pattern else [part for name in known for part in name.split("/")]
        raise unknown(thing, pattern, dict.fromkeys(known + parts))
    return found


_ID_HEADING = re.compile(r"ids?|tasks?([ _]ids?)?", re.IGNORECASE)
_FILTER_HINT = "Lower --min-score or --min-critical; 0 switches each off."


def _matching_ids(
    thing: str, pattern: str, names: Mapping[str, str], dropped: Mapping[str, str]
) -> list[str]:
    found = set(matching(thing, pattern, names.values()))
    ids = [id for id, name in names.items() if name in found]
    if all(id in dropped for id in ids):
        raise UsageError(
            f"The validation filter dropped {ids[0]}: {dropped[ids[0]]}. {_FILTER_HINT}"
        )
    return ids


def _project(task: Selectable) -> str:
    return task.tags.get("project") or task.tags.get("dataset", "")


def _sample(tasks: Sequence[T], limit: int | None) -> tuple[T, ...]:
    """Takes one task from each project in turn, in an order that depends only on their names."""
    seen_by_project: Counter[str] = Counter()
    rank = {}
    for task in sorted(tasks, key=lambda task: digest(task.id)):
        seen_by_project[_project(task)] += 1
        rank[task.id] = (seen_by_project[_project(task)], digest(_project(task)))
    first = set(sorted(rank, key=rank.__getitem__)[:limit])
    return tuple(task for task in tasks if task.id in first)


def _read_id_list(path: Path) -> list[str]:
    text = "\n".join(read_text(path).splitlines())
    # Drops comments and the spaces after a quoted cell. A # within quotes starts no comment.
    lines = re.sub(r'("[^"]*") *(?:#.*)?|(?<!\S)#.*', r"\1", text).splitlines()
    # This is a list more often than a table, so separators may be mixed.
    records = csv_records((re.sub(r"[;\t]", ",", line).strip() for line in lines), path, ",")
    rows = [[cell.strip().strip("'") for cell in cells] for _, cells in records]
    rows = [row for row in rows if any(row)]
    for number, row in enumerate(rows):
        if columns := [n for n, cell in enumerate(row) if _ID_HEADING.fullmatch(cell)]:
            rows = [below[columns[0] : columns[0] + 1] for below in rows[number + 1 :]]
            break
        if " " not in row[0]:  # Only titles may stand above the heading.
            break
    ids = [id for row in rows for id in row if id]
    if not ids:
        raise UsageError(f"{path} lists no task. Save it as plain text, with one id a line.")
    return ids
