"""Proves that a build task can be solved, and is not solved already."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import anyio

from askfirst.batch.planning import preflight
from askfirst.batch.planning.builds import missing_for_builds, sandbox_for
from askfirst.core.errors import AskfirstError, UsageError
from askfirst.core.sandbox.sandbox import Sandbox
from askfirst.core.types.build import CheckResult, Tree
from askfirst.core.types.task import BuildKey, Suite
from askfirst.core.workspace.archive import entries_of
from askfirst.core.workspace.checks import run_checks
from askfirst.core.workspace.entries import Entries, write_entries
from askfirst.core.workspace.workspace import open_workspace

Status = Literal["verified", "unproved", "fault"]


@dataclass(frozen=True)
class Verification:
    task: str
    untouched: tuple[CheckResult, ...] = ()
    solution: tuple[CheckResult, ...] | None = None
    """None if the task has no solution."""
    ignored: tuple[str, ...] = ()
    """The solution's files that would be no part of an agent's work."""
    error: str | None = None
    """Why the checks could not be run."""

    @property
    def status(self) -> Status:
        if self.faults:
            return "fault"
        return "unproved" if self.solution is None else "verified"

    @property
    def faults(self) -> list[str]:
        if self.error:
            return [self.error]
        faults = []
        if not failed(self.untouched):
            faults.append(
                "The untouched repository passes every check, so doing nothing solves it."
            )
        if wrong := failed(self.solution or ()):
            faults.append(f"The solution fails: {names(wrong)}.")
        return faults

    @property
    def warnings(self) -> list[str]:
        free = [check for check in self.untouched if check.fact and check.passed]
        return [
            *(
                f"The check of {check.fact} passes untouched, so doing nothing earns that fact."
                for check in (free if failed(self.untouched) else ())
            ),
            *(
                f"The repository ignores {name}, so it was left out of the solution."
                for name in self.ignored
            ),
        ]


def failed(checks: Sequence[CheckResult]) -> list[CheckResult]:
    return [check for check in checks if not check.passed]


def names(checks: Sequence[CheckResult]) -> str:
    return ", ".join(check.fact or "the task's own check" for check in checks)


async def verify_suite(
    suite: Suite,
    masked: Sequence[Path],
    on_done: Callable[[Verification], None],
    *,
    no_sandbox: bool,
) -> list[Verification]:
    """Verifies several tasks at once. `on_done` gets them in the suite's order."""
    if not all(isinstance(task.key, BuildKey) for task in suite.tasks):
        raise UsageError(
            f"--verify runs the checks of build tasks, and {suite.name} has {suite.kind} tasks. "
            "Leave it out: listing them finds their mistakes."
        )
    preflight.require(missing_for_builds(suite.tasks, no_sandbox=no_sandbox))
    # With no sandbox, checks share the machine's ports and /tmp.
    limit = anyio.Semaphore(1 if no_sandbox else min(os.cpu_count() or 1, 4))
    finished: dict[int, Verification] = {}
    in_order: list[Verification] = []

    async def verify_one(number: int) -> None:
        task = suite.tasks[number]
        async with limit:
            sandbox = sandbox_for(task, masked, no_sandbox=no_sandbox)
            finished[number] = await _verify(task.id, task.key_as(BuildKey), sandbox)
        while len(in_order) in finished:
            in_order.append(finished[len(in_order)])
            on_done(in_order[-1])

    async with anyio.create_task_group() as tasks:
        for number in range(len(suite.tasks)):
            tasks.start_soon(verify_one, number)
    return in_order


async def _verify(id: str, key: BuildKey, sandbox: Sandbox) -> Verification:
    try:
        untouched = await run_checks(key, {}, sandbox)
        if not key.solution:
            return Verification(id, untouched)
        changes, ignored = await _as_work(key, key.solution, sandbox)
        return Verification(id, untouched, await run_checks(key, changes, sandbox), ignored)
    except (AskfirstError, OSError) as error:
        return Verification(id, error=str(error))


async def _as_work(
    key: BuildKey, solution: Tree, sandbox: Sandbox
) -> tuple[Entries, tuple[str, ...]]:
    """The changes that the solution makes, and the names of its files that are no part of them."""
    files = entries_of(solution)
    async with open_workspace(key, sandbox) as workspace:
        await anyio.to_thread.run_sync(write_entries, files, workspace.path)
        changes = await anyio.to_thread.run_sync(workspace.changes)
    return changes, tuple(
        name for name in files if name not in changes and name not in workspace.original
    )
