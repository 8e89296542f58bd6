"""Stands between askfirst and one program, and leaves nothing of that program running.

Its orders are the first line of its stdin. The end of that pipe is the signal to stop, so the
program is cleared away even when askfirst was killed. It imports little, since it starts often.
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
from typing import Any

import psutil

SECONDS_TO_EXIT = 2
SECONDS_FOR_STOP_COMMAND = 30
CANNOT_START = 127
_PR_SET_CHILD_SUBREAPER = 36

Orders = dict[str, Any]


def main() -> int:
    orders = json.loads(sys.stdin.buffer.readline())
    if sys.platform == "linux":
        # Orphans become our children, so not even a daemon slips away.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        return _watch(orders)
    except OSError as error:
        print(f"Cannot start {orders['argv'][0]}: {error.strerror or error}.", file=sys.stderr)
        return CANNOT_START
    finally:
        shutil.rmtree(orders["root"], ignore_errors=True)


def _watch(orders: Orders) -> int:
    endings: SimpleQueue[int] = SimpleQueue()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda received, _: endings.put(-received))
    pid, wait, drain = _start(orders)
    threading.Thread(target=lambda: endings.put(wait()), daemon=True).start()
    threading.Thread(target=lambda: endings.put(_dismissal()), daemon=True).start()
    code = endings.get()
    _clear_away(pid, orders["stop_signal"])
    drain()
    if orders["stop"]:
        _run_stop_command(orders)
    return code if code >= 0 else 128 - code


def _start(orders: Orders) -> tuple[int, Callable[[], int], Callable[[], None]]:
    """The program's id, how to wait for its exit code, and how to wait for its last output."""
    prompt = orders["prompt"].encode(errors="replace")
    if orders["tty"]:
        from askfirst.harnesses.programs.process.pseudo_terminal import Terminal

        terminal = Terminal(orders["argv"], orders["env"], orders["cwd"], prompt)
        return terminal.pid, terminal.wait, terminal.drain
    # From a file, a prompt of any size is there at once, and blocks nobody if it is never read.
    with tempfile.TemporaryFile(dir=orders["root"]) as stdin:
        stdin.write(prompt)
        stdin.seek(0)
        program = subprocess.Popen(
            orders["argv"],
            stdin=stdin,
            env=orders["env"],
            cwd=orders["cwd"],
            start_new_session=True,
        )
    return program.pid, program.wait, lambda: None


def _dismissal() -> int:
    os.read(0, 1)
    return -signal.SIGTERM


def _clear_away(group: int, stop_signal: int) -> None:
    family = _signal_family(stop_signal)
    psutil.wait_procs(family, timeout=SECONDS_TO_EXIT)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
    for process in family:
        with suppress(psutil.Error):
            process.kill()
    # Again and again, since one of them may have forked in the meantime.
    while family := _signal_family(signal.SIGKILL):
        gone, _ = psutil.wait_procs(family, timeout=SECONDS_TO_EXIT)
        if not gone:
            return


def _signal_family(number: int) -> list[psutil.Process]:
    family = psutil.Process().children(recursive=True)
    for process in family:
        with suppress(psutil.Error):
            process.send_signal(number)
    return family


def _run_stop_command(orders: Orders) -> None:
    try:
        subprocess.run(
            orders["stop"],
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
            env=orders["env"],
            cwd=orders["cwd"],
            timeout=SECONDS_FOR_STOP_COMMAND,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        with suppress(BrokenPipeError):
            print(f"The stop command failed: {error}", file=sys.stderr)
    _signal_family(signal.SIGKILL)


if __name__ == "__main__":
    sys.exit(main())
