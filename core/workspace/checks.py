"""Runs a task's checks on an agent's work, and turns a workspace into the work that is stored."""

import base64
from contextlib import AsyncExitStack

import anyio

from askfirst.core.errors import AskfirstError
from askfirst.core.sandbox.programs import find_program
from askfirst.core.sandbox.sandbox import Sandbox
from askfirst.core.types.build import CheckResult, Work
from askfirst.core.types.task import BuildKey
from askfirst.core.workspace.archive import entries_of, pack, unpack
from askfirst.core.workspace.diff import diff_of
from askfirst.core.workspace.entries import Entries, write_entries
from askfirst.core.workspace.workspace import Workspace, open_workspace

MAX_STORED_BYTES = 8 * 2**20
"""The most that the changed files of one episode may hold, to be stored."""
MAX_LISTED_FILES = 5_000


async def run_checks(key: BuildKey, changes: Entries, sandbox: Sandbox) -> tuple[CheckResult, ...]:
    """Runs the checks in order, on one new copy with the changes and the hidden files over them.

    Raises AskfirstError if the checks cannot be run, through no fault of the changes.
    """
    if missing := missing_programs(key):
        raise AskfirstError(missing[0])
    async with AsyncExitStack() as stack:
        try:
            copy = await stack.enter_async_context(open_workspace(key, sandbox, changes))
        except AskfirstError:
            if not changes:
                raise
            # If the changes broke the setup, they are checked on what it makes without them.
            copy = await stack.enter_async_context(open_workspace(key, sandbox))
        # The changes are made again, in case the setup has overwritten one.
        for entries in (changes, entries_of(key.tests) if key.tests else {}):
            await anyio.to_thread.run_sync(write_entries, entries, copy.path)
        results = []
        for fact, command in key.checks:
            done = await copy.run(command, key.check_time_limit, network=False)
            output = done.output.replace(f"{copy.path}/", "")
            results.append(
                CheckResult(fact=fact, command=command, exit_code=done.exit_code, output=output)
            )
    return tuple(results)


def missing_programs(key: BuildKey) -> list[str]:
    """A message for each program that the task runs from PATH, and that is not there."""
    names = dict.fromkeys([*(argv[0] for argv in key.commands), *key.programs])
    return [
        f"The task's checks or setup run {name}, which is not on PATH. Install it."
        for name in names
        if ("/" not in name or name.startswith("/")) and not find_program(name)
    ]


async def check_work(key: BuildKey, work: Work, sandbox: Sandbox) -> tuple[CheckResult, ...]:
    """Checks stored work again, or gives the first results if it was too large to store."""
    if work.archive is None:
        return work.checks or ()
    try:
        return await run_checks(key, unpack(base64.b64decode(work.archive)), sandbox)
    except (ValueError, OSError) as error:
        raise AskfirstError(f"The stored work cannot be checked: {error}.") from None


async def work_in(workspace: Workspace, key: BuildKey) -> Work:
    """What the agent has changed. Work that is too large to store is checked at once."""
    changes = await anyio.to_thread.run_sync(workspace.changes)
    names = (name.encode(errors="replace").decode() for name in list(changes)[:MAX_LISTED_FILES])
    diff = await anyio.to_thread.run_sync(diff_of, workspace.original, changes)
    work = Work(files=tuple(names), diff=diff)
    size = sum(len(name) + len(entry.data) for name, entry in changes.items())
    if size <= MAX_STORED_BYTES and len(changes) <= MAX_LISTED_FILES:
        return work.model_copy(update={"archive": base64.b64encode(pack(changes)).decode()})
    return work.model_copy(update={"checks": await run_checks(key, changes, workspace.sandbox)})
