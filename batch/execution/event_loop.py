"""Runs a command's async code, cancels it on a signal, and unwraps exception groups."""

import asyncio
import signal
import threading
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import copy_context
from functools import partial
from typing import TypeVar

import anyio

from askfirst.core.errors import first_of

T = TypeVar("T")


def run_async(main: Callable[[], Awaitable[T]]) -> T:
    """Ctrl-C, SIGTERM and a hang-up all cancel `main`, so that it stops what it started.

    The loop has a thread of its own, since a notebook's thread already runs one.
    """
    cancel: Future[Callable[[], object]] = Future()

    async def cancellable() -> list[T]:
        with anyio.CancelScope() as scope:
            cancel.set_result(
                partial(asyncio.get_running_loop().call_soon_threadsafe, scope.cancel)
            )
            return [await main()]
        return []

    # Two uvloop loops cannot start processes at the same moment, so only one thread gets one.
    options = {"use_uvloop": threading.current_thread() is threading.main_thread()}
    with ThreadPoolExecutor(1) as thread, _signals_interrupt():
        running = thread.submit(
            copy_context().run, lambda: anyio.run(cancellable, backend_options=options)
        )
        try:
            wait([running])
        except KeyboardInterrupt:
            if not running.done():
                cancel.result()()
            raise
    try:
        return running.result()[0]
    except BaseExceptionGroup as group:
        raise first_of(group) from first_of(group).__cause__


@contextmanager
def _signals_interrupt() -> Iterator[None]:
    in_main_thread = threading.current_thread() is threading.main_thread()
    numbers = [signal.SIGTERM, signal.SIGHUP] if in_main_thread else []
    fatal = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
