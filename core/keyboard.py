"""Reading standard input, and talking with a person at the terminal, while an episode goes on."""

import asyncio
import sys
import threading
from concurrent.futures import Future
from functools import cache
from typing import BinaryIO

from askfirst.core.text import printable


def say(text: str) -> None:
    print(printable(text), file=sys.stderr)


async def hear(prompt: str) -> str | None:
    """The next line, or None at the end of the input."""
    print(prompt, end="", file=sys.stderr, flush=True)
    line = await read_line()
    return line.rstrip() if line else None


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
