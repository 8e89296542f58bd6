"""Starts, watches and stops a program. Every agent, CLI model and version command runs here."""

import json
import shutil
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import anyio
import psutil
from anyio.abc import ByteReceiveStream, Process

from askfirst.harnesses.programs.process.launch import Folders, Launch

STDOUT_KEPT = 2**20
STDERR_KEPT = 2**15
LONGEST_LINE = 16 * 2**20
SECONDS_TO_LINGER = 3
SECONDS_TO_CLEAR_AWAY = 45
SECONDS_TO_DRAIN = 2
_WARDEN = (sys.executable, "-P", "-m", "askfirst.harnesses.programs.process.reaper")


class Capture:
    """`on_line` hears every line, also those that are not kept."""

    def __init__(self, size: int, on_line: Callable[[str], None]) -> None:
        self._half = size // 2
        self._on_line = on_line
        self._open = bytearray()
        self._head: list[str] = []
        self._tail: deque[str] = deque()
        self._head_size = self._tail_size = self._left_out = 0
        self.last_fed = float("-inf")
        """When output last came, on the monotonic clock."""

    @property
    def text(self) -> str:
        gap = [f"[{self._left_out} characters left out]\n"] if self._left_out else []
        return "".join([*self._head, *gap, *self._tail])

    def feed(self, chunk: bytes) -> None:
        self.last_fed = time.monotonic()
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            self._open += end + b"\n"
            self.flush()
        self._open += rest
        if len(self._open) > LONGEST_LINE:
            self.flush()

    def flush(self) -> None:
        if line := self._open.decode(errors="replace"):
            self._open.clear()
            self._on_line(line)
            self._keep(line)

    def _keep(self, line: str) -> None:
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
            self._left_out += dropped


class Supervisor:
    """One run of one program. What it holds is complete even after `run` was cancelled."""

    def __init__(
        self,
        on_stdout: Callable[[str], None] = lambda _: None,
        on_stderr: Callable[[str], None] = lambda _: None,
    ) -> None:
        self.stdout = Capture(STDOUT_KEPT, on_stdout)
        self.stderr = Capture(STDERR_KEPT, on_stderr)
        self.argv: tuple[str, ...] = ()
        self.exit_code: int | None = None
        """None if we stopped it."""
        self.silence = 0.0
        """For how many seconds it had printed nothing when it ended, or we began to stop it."""

    @cached_property
    def _waiting(self) -> anyio.CancelScope:
        """Made on first use, since a supervisor may be built outside an event loop."""
        return anyio.CancelScope()

    def dismiss(self) -> None:
        """The program has nothing more to do. Stop it unless it exits soon."""
        soon = anyio.current_time() + SECONDS_TO_LINGER
        self._waiting.deadline = min(self._waiting.deadline, soon)

    async def run(self, plan: Callable[[Folders], Launch], prompt: str) -> None:
        with tempfile.TemporaryDirectory(prefix="askfirst-", ignore_cleanup_errors=True) as root:
            folders = Folders(Path(root).resolve())
            launch = plan(folders)
            self.argv = launch.argv
            _furnish(folders, launch)
            # In a session of its own, the warden outlives a signal to our process group.
            with anyio.CancelScope(shield=True):
                warden = await anyio.open_process(_WARDEN, start_new_session=True)
                assert warden.stdin
                with suppress(anyio.BrokenResourceError):
                    await warden.stdin.send(_orders(folders, launch, prompt))
            await self._watch(warden)
            if self.warden_killed:
                _kill_everything_from(folders)

    @property
    def warden_killed(self) -> bool:
        """The warden passes a program's signal on as a positive code, so this one hit itself."""
        return (self.exit_code or 0) < 0

    async def _watch(self, warden: Process) -> None:
        assert warden.stdin and warden.stdout and warden.stderr
        started = time.monotonic()
        reading = [anyio.CancelScope(shield=True), anyio.CancelScope(shield=True)]
        async with anyio.create_task_group() as readers:
            readers.start_soon(_read, warden.stdout, self.stdout, reading[0])
            readers.start_soon(_read, warden.stderr, self.stderr, reading[1])
            try:
                with self._waiting:
                    self.exit_code = await warden.wait()
            finally:
                self.silence = time.monotonic() - max(started, self.stdout.last_fed)
                with anyio.move_on_after(SECONDS_TO_CLEAR_AWAY, shield=True):
                    await warden.stdin.aclose()
                    await warden.wait()
                for scope in reading:
                    scope.deadline = anyio.current_time() + SECONDS_TO_DRAIN


def _kill_everything_from(folders: Folders) -> None:
    """What was started for this run, known by the temporary folder in its environment."""
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("TMPDIR") == str(folders.tmp):
                process.kill()


async def _read(stream: ByteReceiveStream, capture: Capture, scope: anyio.CancelScope) -> None:
    with scope:
        async with stream:
            async for chunk in stream:
                capture.feed(chunk)
    capture.flush()


def _furnish(folders: Folders, launch: Launch) -> None:
    for folder in (folders.work, folders.home, folders.tmp):
        folder.mkdir()
    for path, text in launch.files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", errors="replace")
        path.chmod(0o700 if text.startswith("#!") else 0o600)
    for path, source in launch.copies.items():
        shutil.copytree(source, path, ignore=shutil.ignore_patterns(".*"))
    for path, target in launch.links.items():
        if target.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(target)


def _orders(folders: Folders, launch: Launch, prompt: str) -> bytes:
    orders = {
        "argv": launch.argv,
        "env": dict(launch.env),
        "cwd": str(launch.cwd or folders.work),
        "root": str(folders.root),
        "stop": launch.stop,
        "stop_signal": launch.stop_signal,
        "tty": launch.tty,
        "prompt": prompt,
    }
    return json.dumps(orders).encode() + b"\n"
