"""A helper process that runs one program, then kills every process that the program started.

It reads its instructions as one line of JSON on stdin. Anything more on stdin stops the program. If
stdin just closes, askfirst was killed: it then removes the temporary folders too. It starts for
each episode, so it imports little.
"""

import ctypes
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any

import psutil

SIGNAL_GRACE_S = 2
STOP_COMMAND_TIMEOUT_S = 30
CANNOT_START = 127
_PR_SET_CHILD_SUBREAPER = 36

Instructions = dict[str, Any]
Started = tuple[int, Callable[[], int], Callable[[], None]]
"""A program's pid, and functions that wait for its exit and for its last output."""
_askfirst_is_gone = threading.Event()


def main() -> int:
    instructions = json.loads(sys.stdin.buffer.readline())
    if sys.platform == "linux":
        # Adopt orphaned descendants, so that daemons can be found and killed too.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        return _watch(instructions)
    except OSError as error:
        print(
            f"Cannot start {instructions['argv'][0]}: {error.strerror or error}.", file=sys.stderr
        )
        return CANNOT_START
    finally:
        if _askfirst_is_gone.is_set():
            shutil.rmtree(instructions["root"], ignore_errors=True)


def _watch(instructions: Instructions) -> int:
    exit_codes: SimpleQueue[int] = SimpleQueue()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda received, _: exit_codes.put(-received))
    pid, wait, drain = _start(instructions)
    threading.Thread(target=lambda: exit_codes.put(wait()), daemon=True).start()
    threading.Thread(target=lambda: exit_codes.put(_wait_for_stop_request()), daemon=True).start()
    code = exit_codes.get()
    _kill_descendants(pid, instructions["stop_signal"])
    drain()
    if instructions["stop"]:
        _run_stop_command(instructions)
    return code if code >= 0 else 128 - code


def _start(instructions: Instructions) -> Started:
    if isinstance(instructions["stdin"], int):
        with os.fdopen(instructions["stdin"], "rb") as pipe:
            return _start_reading(instructions, pipe)
    prompt = instructions["stdin"].encode(errors="replace")
    if instructions["tty"]:
        from askfirst.harnesses.programs.process.pseudo_terminal import PseudoTerminal

        terminal = PseudoTerminal(
            instructions["argv"], instructions["env"], instructions["cwd"], prompt
        )
        return terminal.pid, terminal.wait, terminal.drain
    # Pass the prompt in a file: a pipe would block if the prompt is large and is never read.
    with tempfile.TemporaryFile(dir=instructions["root"]) as stdin:
        stdin.write(prompt)
        stdin.seek(0)
        return _start_reading(instructions, stdin)


def _start_reading(instructions: Instructions, stdin: IO[bytes]) -> Started:
    program = subprocess.Popen(
        instructions["argv"],
        stdin=stdin,
        env=instructions["env"],
        cwd=instructions["cwd"],
        start_new_session=True,
    )
    return program.pid, program.wait, lambda: None


def _wait_for_stop_request() -> int:
    """Block until askfirst writes to stdin or exits."""
    if not os.read(0, 1):
        _askfirst_is_gone.set()
    return -signal.SIGTERM


def _kill_descendants(group: int, stop_signal: int) -> None:
    descendants = _signal_descendants(stop_signal)
    psutil.wait_procs(descendants, timeout=SIGNAL_GRACE_S)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
    for process in descendants:
        with suppress(psutil.Error):
            process.kill()
    # Repeat, since a process may have forked in the meantime.
    while descendants := _signal_descendants(signal.SIGKILL):
        gone, _ = psutil.wait_procs(descendants, timeout=SIGNAL_GRACE_S)
        if not gone:
            return


def _signal_descendants(number: int) -> list[psutil.Process]:
    descendants = psutil.Process().children(recursive=True)
    for process in descendants:
        with suppress(psutil.Error):
            process.send_signal(number)
    return descendants


def _run_stop_command(instructions: Instructions) -> None:
    try:
        subprocess.run(
            instructions["stop"],
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
            env=instructions["env"],
            cwd=instructions["cwd"],
            timeout=STOP_COMMAND_TIMEOUT_S,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        with suppress(BrokenPipeError):
            print(f"The stop command failed: {error}", file=sys.stderr)
    _signal_descendants(signal.SIGKILL)


if __name__ == "__main__":
    sys.exit(main())
