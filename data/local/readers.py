"""The table of how each kind of task is read from a user's folder or plug-in."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from askfirst.core.types.task import Kind, Suite, Task
from askfirst.data.local import build, requirements
from askfirst.data.local.projects import reader as projects
from askfirst.data.local.validation import ErrorCollector, Table
from askfirst.data.selection import Selection


class Reader(NamedTuple):
    """The two `from_` functions report mistakes to the collector, and raise none."""

    from_folder: Callable[[Path, ErrorCollector], list[Task]]
    from_dicts: Callable[[Mapping[str, Table], Path, ErrorCollector], list[Task]]
    """Takes a plug-in's dicts by id, and the folder that file names start from."""
    select_suite: Callable[[str, Sequence[Task], Selection], Suite]
    """Takes the suite's name and all of its tasks."""


def _projects_reader(kind: projects.ProjectKind) -> Reader:
    return Reader(
        partial(projects.from_folder, kind),
        partial(projects.from_dicts, kind),
        projects.select_suite,
    )


READERS: dict[Kind, Reader] = {
    "requirements": Reader(
        requirements.from_folder, requirements.from_dicts, requirements.select_suite
    ),
    "preferences": _projects_reader(projects.PREFERENCES),
    "drafting": _projects_reader(projects.DRAFTING),
    "build": Reader(build.from_folder, build.from_dicts, build.select_suite),
}
