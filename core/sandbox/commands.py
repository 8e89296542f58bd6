"""Runs one command in the sandbox, with a time limit and none of the user's keys."""

import os
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import anyio

from askfirst.core.errors import AskfirstError
from askfirst.core.sandbox.programs import search_path
from askfirst.core.sandbox.sandbox import Access, Sandbox

MAX_OUTPUT_BYTES = 20_000
_STARTED = b"started\n"
_SAYS_STARTED = ("/bin/sh", "-c", 'echo started; exec "$@"', "sh")
"""Prints a line before the command runs, to tell a failed sandbox from a failed command."""
_LOCALE = ("LANG", "LC_ALL", "LC_CTYPE", "TZ", "USER", "LOGNAME")
_NETWORK = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy")
CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS")


@dataclass(frozen=True)
class CommandResult:
    exit_code: int | None
    """None if it ran out of time."""
    output: str
    """The start and the end of its stdout and stderr together."""

    @property
    def ending(self) -> str:
        return "ran out of time" if self.exit_code is None else f"exited with code {self.exit_code}"


def certificate_files() -> tuple[Path, ...]:
    return tuple(Path(os.environ[name]).absolute() for name in CERTIFICATES if os.environ.get(name))


async def run_command(
    argv: Sequence[str], sandbox: Sandbox, access: Access, home: Path, time_limit: float
) -> CommandResult:
    """Raises AskfirstError if the sandbox does not start. `home` must be writable."""
    home.mkdir(exist_ok=True)
    names = (*_LOCALE, *((*_NETWORK, *CERTIFICATES) if access.network else ()))
    env = {name: os.environ[name] for name in names if name in os.environ}
    env |= {"PATH": search_path(), "HOME": str(home), "TMPDIR": str(home), "NO_COLOR": "1"}
    access = replace(access, readable=(*access.readable, *certificate_files()))
    command = sandbox.wrap([*_SAYS_STARTED, *argv], access)
    output = _Output()
    try:
        exit_code = await _run(command, access.cwd, env, output, time_limit)
    except OSError as error:
        raise AskfirstError(f"A command could not be started: {error}.") from None
    _, started, text = output.content().partition(_STARTED)
    if not started:
        said = " ".join(output.content().decode(errors="replace").split())
        raise AskfirstError(f"The sandbox did not start. {said}")
    return CommandResult(exit_code, text.decode(errors="replace"))


async def _run(
    command: Sequence[str], cwd: Path, env: dict[str, str], output: "_Output", time_limit: float
) -> int | None:
    # A pipe of our own, since the event loop would wait for every child that has inherited one.
    read_end, write_end = os.pipe()
    os.set_blocking(read_end, False)
    try:
        with anyio.CancelScope(shield=True):
            process = await anyio.open_process(
                command,
                stdin=subprocess.DEVNULL,
                stdout=write_end,
                stderr=write_end,
                cwd=cwd,
                env=env,
                start_new_session=True,
            )
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(output.follow, read_end)
                with anyio.move_on_after(time_limit):
                    await process.wait()
                tasks.cancel_scope.cancel()
            return process.returncode
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            with anyio.CancelScope(shield=True):
                await process.aclose()
            output.read(read_end)
    finally:
        os.close(read_end)
        os.close(write_end)


class _Output:
    """Keeps the start and the end of a stream."""

    def __init__(self) -> None:
        self._kept = bytearray()
        self._omitted = 0

    async def follow(self, pipe: int) -> None:
        while True:
            await anyio.wait_readable(pipe)
            self.read(pipe)

    def read(self, pipe: int) -> None:
        with suppress(BlockingIOError):
            self._kept += os.read(pipe, 2**20)
        if (excess := len(self._kept) - MAX_OUTPUT_BYTES) > 0:
            del self._kept[MAX_OUTPUT_BYTES // 2 : MAX_OUTPUT_BYTES // 2 + excess]
            self._omitted += excess

    def content(self) -> bytes:
        gap = f"\n[{self._omitted} bytes left out]\n".encode() if self._omitted else b""
        return bytes(
            self._kept[: MAX_OUTPUT_BYTES // 2] + gap + self._kept[MAX_OUTPUT_BYTES // 2 :]
        )
