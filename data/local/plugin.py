"""Reads a suite from a Python plug-in, whose function `tasks()` yields a dict for each task."""

import json
import os
import sys
from collections.abc import Coroutine, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

from askfirst.core import plugins
from askfirst.core.errors import UsageError, unknown
from askfirst.core.formats import nesting
from askfirst.core.types.plugin import Plugin
from askfirst.core.types.record import digest
from askfirst.core.types.task import Kind, Suite, Task
from askfirst.data.local.readers import READERS
from askfirst.data.local.validation import ErrorCollector, Table
from askfirst.data.selection import Selection
from askfirst.data.tables import MAX_ROW_DEPTH

MAX_TASKS = 100_000
"""Stops a generator that never ends."""


def read_plugin(plugin: Plugin, name: str, selection: Selection) -> Suite:
    """The selected tasks. Raises one UsageError that lists every mistake in the plug-in's tasks."""
    errors = ErrorCollector()
    with _stdout_to_stderr():
        with _errors_as_usage_errors(plugin):
            loaded = plugins.load(plugins.SUITE, plugin)
        kind = _kind(plugin, getattr(loaded.module, "KIND", "requirements"))
        tables = _tables_by_id(_yielded(plugin, loaded), errors)
    folder = Path(loaded.module.__file__ or "").parent
    tasks = READERS[kind].from_dicts(tables, folder, errors)
    errors.raise_if_any(plugin.path or plugin.name)
    if not tasks:
        raise UsageError(f"The suite {plugin.name} has no tasks. Make `tasks()` yield some dicts.")
    suite = READERS[kind].select_suite(name, tasks, selection)
    return suite.model_copy(update={"revision": _revision(kind, tables, tasks)})


def _kind(plugin: Plugin, given: object) -> Kind:
    for kind in READERS:
        if given == kind:
            return kind
    raise UsageError(f"{plugin.name}: {unknown('KIND', str(given), READERS)}")


def _yielded(plugin: Plugin, loaded: plugins.LoadedPlugin) -> Iterator[object]:
    with _errors_as_usage_errors(plugin):
        result = loaded.function()
    if isinstance(result, Coroutine):
        result.close()  # Or Python would warn that it was never awaited.
    if isinstance(result, str | bytes | Mapping) or not isinstance(result, Iterable):
        raise UsageError(
            f"{plugin.name}: `tasks()` returned a value of type {type(result).__name__}. "
            f"Write `{plugins.SUITE.signature}`, and yield a dict for each task."
        )
    with _errors_as_usage_errors(plugin):
        yield from result


def _tables_by_id(yielded: Iterable[object], suite_errors: ErrorCollector) -> dict[str, Table]:
    """A copy of each dict, without its `id`. Those with a mistake are reported and left out."""
    tables: dict[str, Table] = {}
    first_use: dict[str, int] = {}
    for number, task in enumerate(yielded, 1):
        errors = suite_errors.at(f"task {number}")
        if number > MAX_TASKS:
            raise UsageError(f"`tasks()` yields more than {MAX_TASKS:,} tasks. Yield fewer.")
        if not isinstance(task, Mapping):
            errors.report(f"It is of type {type(task).__name__}. Yield a dict for each task.")
        elif not isinstance(id := task.get("id"), str) or not id.strip():
            errors.at("id").report('It is missing or is not text. Give a name, such as "late-fee".')
        elif (first := first_use.setdefault(id.strip(), number)) != number:
            errors.at("id").report(f"Task {first} has the id {id!r} too. Rename one.")
        elif table := _json_copy(task, suite_errors.at(f"task {id!r}")):
            tables[table.pop("id").strip()] = table
    return tables


def _json_copy(task: Mapping[object, object], errors: ErrorCollector) -> Table | None:
    """None if a value cannot be stored as JSON. A key whose value is None counts as absent."""
    given = {str(key): value for key, value in task.items() if value is not None}
    table = {}
    for key, value in given.items():
        try:
            copy = json.loads(json.dumps(value, allow_nan=False, ensure_ascii=False).encode())
            if nesting(copy) > MAX_ROW_DEPTH:
                raise ValueError(f"it has more than {MAX_ROW_DEPTH} levels of nesting")
            table[key] = copy
        except (TypeError, ValueError, RecursionError) as error:
            errors.at(key).report(
                f"This cannot be stored as JSON: {error}. Use only text, finite numbers, True, "
                "False, None, lists and dicts."
            )
    return table if len(table) == len(given) else None


def _revision(kind: Kind, tables: Mapping[str, Table], tasks: Sequence[Task]) -> str:
    """A hash of all the tasks, selected or not, and of the rows in the files that they name."""
    rows = {task.id: digest(task.rows.model_dump_json()) for task in tasks}
    return digest(json.dumps([kind, tables, rows], sort_keys=True))


@contextmanager
def _errors_as_usage_errors(plugin: Plugin) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        raise UsageError(f"The suite {plugins.describe_error(plugin, error)}") from error


@contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """Stdout carries JSON or MCP messages. This also covers child processes and C libraries."""
    original = sys.__stdout__ or sys.stdout
    original.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        original.flush()
        os.dup2(saved, 1)
        os.close(saved)
