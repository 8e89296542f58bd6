"""Prints to the terminal and reads standard input, without blocking the event loop."""

import asyncio
import os
import signal
import sys
import threading
from concurrent.futures import Future
from functools import cache
from typing import BinaryIO

from askfirst.core.text import printable


def say(text: str) -> None:
    print(printable(text), file=sys.stderr)


def at_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


async def prompt_line(prompt: str) -> str | None:
    """The next line, or None at the end of input. At a terminal, a paste counts as one line."""
    if at_terminal():
        return await _prompt_at_terminal(prompt)
    print(prompt, end="", file=sys.stderr, flush=True)
    line = await read_line() if sys.stdin else ""
    return line.rstrip() if line else None


async def _prompt_at_terminal(prompt: str) -> str | None:
    from prompt_toolkit import PromptSession
    from prompt_toolkit.output import create_output

    session = PromptSession[str](output=create_output(sys.stderr))
    try:
        return (await session.prompt_async(prompt, handle_sigint=False)).rstrip()
    except EOFError:
        return None
    except KeyboardInterrupt:
        # In raw mode, Ctrl-C arrives as a key press. Send SIGINT, so that it stops the command as
        # usual.
        os.kill(os.getpid(), signal.SIGINT)
        await asyncio.Event().wait()
        raise


async def read_line() -> str:
    """Read a line from stdin. The call can be cancelled.

    It uses a daemon thread, since a pool's thread would block exit until the next line arrived.
    """
    line: Future[bytes] = Future()
    line.set_running_or_notify_cancel()
    threading.Thread(target=lambda: line.set_result(_stdin().readline()), daemon=True).start()
    return (await asyncio.wrap_future(line)).decode(errors="replace")


@cache
def _stdin() -> BinaryIO:
    """A separate handle on stdin. A thread blocked on sys.stdin would hold its lock at shutdown."""
    return open(0, "rb", closefd=False)
