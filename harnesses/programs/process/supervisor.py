"""Runs a program in temporary folders, captures its output, and stops it when cancelled."""

import json
import shutil
import sys
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

import anyio
import psutil
from anyio.abc import ByteReceiveStream, Process

from askfirst.core.workspace.entries import Entry, write_entries
from askfirst.harnesses.programs.process.launch import Launch, TempFolders, temp_folders
from askfirst.harnesses.programs.process.stdin_pipe import StdinPipe

MAX_STDOUT_CHARS = 2**20
MAX_STDERR_CHARS = 2**15
MAX_LINE_BYTES = 16 * 2**20
EXIT_GRACE_S = 3
CLEANUP_TIMEOUT_S = 45
DRAIN_TIMEOUT_S = 2
_REAPER = (sys.executable, "-P", "-m", "askfirst.harnesses.programs.process.reaper")


class OutputCapture:
    """Stores the start and end of a stream, up to `size` characters. `on_line` gets every line."""

    def __init__(self, size: int, on_line: Callable[[str], None]) -> None:
        self._half = size // 2
        self._on_line = on_line
        self._partial_line = bytearray()
        self._head: list[str] = []
        self._tail: deque[str] = deque()
        self._head_size = self._tail_size = self._omitted = 0
        self.last_output_at = float("-inf")
        """When the last output arrived, on the monotonic clock."""

    @property
    def text(self) -> str:
        gap = [f"[{self._omitted} characters left out]\n"] if self._omitted else []
        return "".join([*self._head, *gap, *self._tail])

    def feed(self, chunk: bytes) -> None:
        self.last_output_at = time.monotonic()
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            self._partial_line += end + b"\n"
            self.flush()
        self._partial_line += rest
        if len(self._partial_line) > MAX_LINE_BYTES:
            self.flush()

    def flush(self) -> None:
        if line := self._partial_line.decode(errors="replace"):
            self._partial_line.clear()
            self._on_line(line)
            self._store(line)

    def _store(self, line: str) -> None:
        if (excess := len(line) - self._half // 2) > 0:
            line = f"{line[:-excess]}[{excess} characters left out]\n"
        if not self._tail and self._head_size + len(line) <= self._half:
            self._head.append(line)
            self._head_size += len(line)
            return
        self._tail.append(line)
        self._tail_size += len(line)
        while self._tail_size > self._half:
            dropped = len(self._tail.popleft())
            self._tail_size -= dropped
            self._omitted += dropped


class Supervisor:
    """Runs a program through the reaper. Output adds up over runs, and cancelling loses none."""

    def __init__(
        self,
        on_stdout: Callable[[str], None] = lambda _: None,
        on_stderr: Callable[[str], None] = lambda _: None,
    ) -> None:
        self.stdout = OutputCapture(MAX_STDOUT_CHARS, on_stdout)
        self.stderr = OutputCapture(MAX_STDERR_CHARS, on_stderr)
        self.argv: tuple[str, ...] = ()
        self.exit_code: int | None = None
        """None if askfirst stopped the program."""
        self.silence = 0.0
        """The seconds between the program's last output and its exit, or our request to stop."""
        self._waiting: anyio.CancelScope | None = None

    def stop_soon(self) -> None:
        """Stop the program unless it exits within the grace period."""
        if self._waiting:
            soon = anyio.current_time() + EXIT_GRACE_S
            self._waiting.deadline = min(self._waiting.deadline, soon)

    async def run(self, make_launch: Callable[[TempFolders], Launch], prompt: str) -> None:
        with temp_folders() as folders:
            await self.run_in(folders, make_launch(folders), prompt)

    async def run_in(self, folders: TempFolders, launch: Launch, stdin: str | StdinPipe) -> None:
        """`stdin` is the whole of the program's input, or a pipe to write that to."""
        # Only for the first turn, since the program may have put links in place of our files.
        if not self.argv:
            _prepare_folders(folders, launch)
        self.argv, self.exit_code = self.argv or launch.argv, None
        self._waiting = waiting = anyio.CancelScope()
        pipes = [] if isinstance(stdin, str) else [stdin.read_end]
        instructions = _instructions(folders, launch, stdin)
        # A separate session lets the reaper survive a signal to our process group.
        with anyio.CancelScope(shield=True):
            reaper = await anyio.open_process(_REAPER, start_new_session=True, pass_fds=pipes)
            assert reaper.stdin
            with suppress(anyio.BrokenResourceError):
                await reaper.stdin.send(instructions)
        if isinstance(stdin, StdinPipe):
            stdin.close_read_end()
        await self._watch(reaper, waiting)
        if self.reaper_killed:
            _kill_by_temp_folder(folders)

    @property
    def reaper_killed(self) -> bool:
        """Whether a signal killed the reaper, which reports the program's signals as 128 + N."""
        return (self.exit_code or 0) < 0

    async def _watch(self, reaper: Process, waiting: anyio.CancelScope) -> None:
        assert reaper.stdin and reaper.stdout and reaper.stderr
        started = time.monotonic()
        read_scopes = [anyio.CancelScope(shield=True), anyio.CancelScope(shield=True)]
        async with anyio.create_task_group() as readers:
            readers.start_soon(_read, reaper.stdout, self.stdout, read_scopes[0])
            readers.start_soon(_read, reaper.stderr, self.stderr, read_scopes[1])
            try:
                with waiting:
                    self.exit_code = await reaper.wait()
            finally:
                self.silence = time.monotonic() - max(started, self.stdout.last_output_at)
                with anyio.move_on_after(CLEANUP_TIMEOUT_S, shield=True):
                    with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
                        await reaper.stdin.send(b"stop")
                    await reaper.stdin.aclose()
                    await reaper.wait()
                for scope in read_scopes:
                    scope.deadline = anyio.current_time() + DRAIN_TIMEOUT_S


def _kill_by_temp_folder(folders: TempFolders) -> None:
    """Kill this run's processes, identified by the TMPDIR in their environment."""
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("TMPDIR") == str(folders.tmp):
                process.kill()


async def _read(
    stream: ByteReceiveStream, capture: OutputCapture, scope: anyio.CancelScope
) -> None:
    with scope:
        async with stream:
            async for chunk in stream:
                capture.feed(chunk)
    capture.flush()


def _prepare_folders(folders: TempFolders, launch: Launch) -> None:
    for folder in (folders.work, folders.home, folders.tmp):
        folder.mkdir(exist_ok=True)
    for path, text in launch.files.items():
        if folders.workspace and path.is_relative_to(folders.workspace):
            # The repository may have a link in its place, or on the way to it.
            entry = Entry("executable" if text.startswith("#!") else "file", text.encode())
            write_entries({path.relative_to(folders.work).as_posix(): entry}, folders.work)
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", errors="replace")
        path.chmod(0o700 if text.startswith("#!") else 0o600)
    for path, source in launch.copies.items():
        shutil.copytree(source, path, ignore=shutil.ignore_patterns(".*"))
    for path, target in launch.links.items():
        if target.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(target)


def _instructions(folders: TempFolders, launch: Launch, stdin: str | StdinPipe) -> bytes:
    instructions = {
        "argv": launch.argv,
        "env": dict(launch.env),
        "cwd": str(launch.cwd or folders.work),
        "root": str(folders.root),
        "stop": launch.stop,
        "stop_signal": launch.stop_signal,
        "tty": launch.tty,
        "sandboxed": launch.sandboxed,
        "stdin": stdin if isinstance(stdin, str) else stdin.read_end,
    }
    return json.dumps(instructions).encode() + b"\n"
