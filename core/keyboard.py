"""Talking with a person at the terminal, while an episode goes on."""

import io
import sys

import anyio

from askfirst.core.text import printable


def say(text: str) -> None:
    print(printable(text), file=sys.stderr)


async def hear(prompt: str) -> str | None:
    """The next line, or None at the end of the input."""
    print(prompt, end="", file=sys.stderr, flush=True)
    # Unbuffered, since a thread that is left waiting would hold the buffer's lock at exit.
    keyboard = io.FileIO(0, closefd=False)
    line = await anyio.to_thread.run_sync(keyboard.readline, abandon_on_cancel=True)
    return line.decode(errors="replace").rstrip() if line else None
