"""Runs the event loop for a command, and turns what stops it into one plain exception."""

import asyncio
import signal
import threading
from collections.abc import Awaitable, Callable
from typing import TypeVar

import anyio
import uvloop

T = TypeVar("T")


def run_async(main: Callable[[], Awaitable[T]]) -> T:
    """Ctrl-C, SIGTERM and a hang-up all cancel `main`, so that it stops what it started."""

    async def interruptible() -> T:
        with anyio.CancelScope() as scope:
            if threading.current_thread() is threading.main_thread():
                for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                    if signal.getsignal(number) != signal.SIG_IGN:
                        asyncio.get_running_loop().add_signal_handler(number, scope.cancel)
            return await main()
        raise _Interrupted

    try:
        return uvloop.run(interruptible())
    except _Interrupted:
        raise KeyboardInterrupt from None
    except BaseExceptionGroup as group:
        error: BaseException = group
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        raise error from error.__cause__


class _Interrupted(Exception):
    """A KeyboardInterrupt raised inside the loop would skip its clean-up."""
