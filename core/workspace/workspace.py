"""A fresh copy of a task's repository, which knows what has been changed in it."""

import os
import re
import shlex
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import anyio

from askfirst.core.errors import AskfirstError
from askfirst.core.sandbox.commands import CommandResult, run_command
from askfirst.core.sandbox.programs import (
    interpreter_in,
    paths_of_program,
    script_folders,
    toolchain_links,
)
from askfirst.core.sandbox.sandbox import Access, Sandbox
from askfirst.core.secrets import without_keys
from askfirst.core.types.task import BuildKey
from askfirst.core.workspace.archive import entries_of
from askfirst.core.workspace.entries import DELETED, Entries, Entry, read_entry, write_entries
from askfirst.core.workspace.git import with_history
from askfirst.core.workspace.listing import Listing, list_files
from askfirst.core.workspace.secret_paths import secrets_in

SETUP_TIME_LIMIT_S = 1800
MAX_CHANGED_BYTES = 512 * 2**20
"""Beyond this, the largest changed files are left out of the work."""
_CODE = frozenset(
    """
    .py .pyi .js .jsx .mjs .cjs .ts .tsx .go .rs .java .kt .scala .c .h .cc .cpp .hpp .cs .rb .php
    .swift .m .sh .bash .sql .html .css .scss .vue .svelte .lua .pl .r .jl .hs .ml .ex .exs .erl
    .clj .dart .zig .toml .yaml .yml .ini .cfg .tf .proto
    """.split()  # noqa: SIM905
)
_BUILD_FILES = ("Makefile", "Dockerfile", "CMakeLists.txt", "package.json", "Gemfile", "go.mod")
_NOTES_AND_OUTPUT = frozenset((".md", ".txt", ".rst", ".log", ".db", ".sqlite", ".sqlite3"))


class Workspace:
    def __init__(self, root: Path, key: BuildKey, sandbox: Sandbox) -> None:
        self.path = root / "repo"
        self.sandbox = sandbox
        self.programs = _program_paths(key)
        """The programs of the task's own commands, which the agent may run too."""
        self.masked = tuple(it for each in script_folders(self.programs) for it in secrets_in(each))
        """The secrets that lie beside those programs."""
        self.not_work: set[str] = set()
        """Files that an agent file put here, which are no part of the agent's work."""
        self.original: Entries = {}
        self._home = root / "home"
        self._start: Listing = {}
        self._has_changed_code = False

    async def run(self, argv: Sequence[str], time_limit: float, *, network: bool) -> CommandResult:
        """Runs a command here, in the sandbox, with none of the user's keys."""
        # Their parent is not writable, so the workspace cannot be replaced by a link.
        access = Access(self.path, (self.path, self._home), self.programs, network, self.masked)
        return await run_command(argv, self.sandbox, access, self._home, time_limit)

    def has_changed_code(self) -> bool:
        """Whether code has been written so far, even if that was undone later."""
        if not self._has_changed_code:
            self._has_changed_code = any(map(self._is_code_change, self._touched().items()))
        return self._has_changed_code

    def changes(self) -> dict[str, Entry]:
        """Each file that differs from the start. The user's keys are masked in it."""
        touched = self._touched()
        changes = {name: DELETED for name, status in touched.items() if status is None}
        changes |= {
            name: entry._replace(data=without_keys(entry.data, self._was_in_the_repository))
            for name, entry in self._read({n: it for n, it in touched.items() if it})
            if entry != self.original.get(name)
        }
        return dict(sorted(changes.items()))

    def _was_in_the_repository(self, text: bytes) -> bool:
        return any(text in entry.data for entry in self.original.values())

    def _touched(self) -> dict[str, os.stat_result | None]:
        """The files that were added, written to or deleted. A deleted file maps to None."""
        now = list_files(self.path, self._start)
        return {
            name: now.get(name)
            for name in now.keys() | self._start.keys()
            if _identity(now.get(name)) != _identity(self._start.get(name))
            and name not in self.not_work
        }

    def _read(self, files: Listing) -> Iterator[tuple[str, Entry]]:
        room = MAX_CHANGED_BYTES
        for name, status in sorted(files.items(), key=lambda file: file[1].st_size):
            if (room := room - status.st_size) >= 0:
                with suppress(OSError):
                    yield name, read_entry(self.path / name, status)

    def _is_code_change(self, touched: tuple[str, os.stat_result | None]) -> bool:
        name, status = touched
        path, start = PurePosixPath(name), self._start.get(name)
        suffix = path.suffix.lower()
        if not start or name not in self.original:
            is_code = suffix in _CODE or path.name in _BUILD_FILES or path.parent.name == "bin"
            # Agents keep their plans and settings in hidden folders.
            return is_code and (not name.startswith(".") or name.startswith(".github/"))
        if suffix in _NOTES_AND_OUTPUT and path.name not in _BUILD_FILES:
            return False
        if not status or (suffix in _CODE and status.st_mtime_ns != start.st_mtime_ns):
            return True
        return dict(self._read({name: status})).get(name) != self.original.get(name)

    async def _prepare(self, key: BuildKey, changes: Entries) -> None:
        self.original = await anyio.to_thread.run_sync(with_history, key.repo)
        self.path.mkdir()
        for link, target in toolchain_links(self._home).items():
            if target in self.programs:
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(target)
        await anyio.to_thread.run_sync(write_entries, self.original, self.path)
        await anyio.to_thread.run_sync(write_entries, changes, self.path)
        if key.setup:
            done = await self.run(key.setup, SETUP_TIME_LIMIT_S, network=True)
            if done.exit_code != 0:
                raise AskfirstError(
                    f"The task's setup, `{shlex.join(key.setup)}`, {done.ending}. "
                    f"{' '.join(done.output.split())[-600:]}"
                )
        self._start = await anyio.to_thread.run_sync(list_files, self.path, self.original)


@asynccontextmanager
async def open_workspace(
    key: BuildKey, sandbox: Sandbox, changes: Entries | None = None
) -> AsyncIterator[Workspace]:
    """`changes` are made before the task's setup runs. Raises AskfirstError if that fails."""
    # The agent sees this path, so it does not say "askfirst".
    root = TemporaryDirectory(prefix="work-", ignore_cleanup_errors=True)
    try:
        workspace = Workspace(Path(root.name).resolve(), key, sandbox)
        await workspace._prepare(key, changes or {})
        yield workspace
    finally:
        with anyio.CancelScope(shield=True):
            await anyio.to_thread.run_sync(root.cleanup)


def _program_paths(key: BuildKey) -> tuple[Path, ...]:
    """The files of each program that the task's commands name, or a hidden script's `#!` line."""
    words = (word for argv in key.commands for word in re.findall(r"[\w.+-]+", " ".join(argv[1:])))
    hidden = entries_of(key.tests).values() if key.tests else ()
    interpreters = (name for entry in hidden for name in interpreter_in(entry.data[:500]))
    names = dict.fromkeys(
        [*(argv[0] for argv in key.commands), *key.programs, *words, *interpreters]
    )
    return tuple(dict.fromkeys(path for name in names for path in paths_of_program(name)))


def _identity(status: os.stat_result | None) -> tuple[int, ...] | None:
    """Changes with any write to a file, since no program can set `st_ctime`."""
    return status and (status.st_ino, status.st_size, status.st_mode, status.st_ctime_ns)
