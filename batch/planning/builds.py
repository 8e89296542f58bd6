"""Checks what a run of build tasks needs: a sandbox, and the programs that its tasks use."""

import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from askfirst.core.errors import SetupError
from askfirst.core.sandbox.choice import find_sandbox
from askfirst.core.sandbox.sandbox import NoSandbox, Sandbox
from askfirst.core.types.plan import Plan
from askfirst.core.types.task import BuildKey, Task
from askfirst.core.workspace.checks import missing_programs
from askfirst.data.suites import STARTER, is_suite_name


def sandbox_for(task: Task, masked: Iterable[Path], *, no_sandbox: bool) -> Sandbox:
    """Raises SetupError if this machine has no sandbox."""
    if no_sandbox:
        return NoSandbox()
    return find_sandbox([STARTER, *masked, *map(Path, task.sources)])


def masked_paths(plan: Plan, folder: Path) -> tuple[Path, ...]:
    sources = (suite.source for suite in plan.suites.values())
    return (folder.absolute(), *(Path(it) for it in sources if not is_suite_name(it)))


def missing_for_builds(tasks: Iterable[Task], *, no_sandbox: bool) -> list[str]:
    """A message for the sandbox and for each program that these tasks need, and that is missing."""
    keys = [task.key for task in tasks if isinstance(task.key, BuildKey)]
    missing = [problem for key in keys for problem in missing_programs(key)]
    if keys and not no_sandbox:
        try:
            find_sandbox()
        except SetupError as error:
            missing.append(str(error))
    return list(dict.fromkeys(missing))


def build_actions(tasks: Iterable[Task], *, no_sandbox: bool) -> Iterator[str]:
    """Describes the tasks' commands that could do harm. Sandboxed checks are left out."""
    where = "with no sandbox" if no_sandbox else "in the sandbox, with the network"
    for key in (task.key for task in tasks if isinstance(task.key, BuildKey)):
        if key.setup:
            yield f"Run the setup `{shlex.join(key.setup)}`, {where}."
        if no_sandbox:
            yield "Run the tasks' checks and the agents' code, with no sandbox."
