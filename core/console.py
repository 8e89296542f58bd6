"""Reading standard input, and talking with a person at the terminal, while an episode goes on."""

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


async def prompt_line(prompt: str) -> str | None:
    """The next line, or None at the end of the input. At a terminal, a paste is one answer."""
    if sys.stdin.isatty():
        return await _prompt_at_terminal(prompt)
    print(prompt, end="", file=sys.stderr, flush=True)
    line = await read_line()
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
        # The terminal is raw, so Ctrl-C came as a key. It stops the command as it does elsewhere.
        os.kill(os.getpid(), signal.SIGINT)
        await asyncio.Event().wait()
        raise


async def read_line() -> str:
    """Can be cancelled. A pool's thread would keep the process alive until the next line came."""
    line: Future[bytes] = Future()
    line.set_running_or_notify_cancel()
    threading.Thread(target=lambda: line.set_result(_stdin().readline()), daemon=True).start()
    return (await asyncio.wrap_future(line)).decode(errors="replace")


@cache
def _stdin() -> BinaryIO:
    """Not sys.stdin, whose lock a waiting thread would still hold when Python closes it."""
    return open(0, "rb", closefd=False)
