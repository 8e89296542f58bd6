"""Runs an audit's model calls in parallel. A failed call returns its error as its result."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

import anyio

from askfirst.core.errors import FatalModelError, ModelError

T = TypeVar("T")
R = TypeVar("R")


async def gather(work: Callable[[T], Awaitable[R]], items: Sequence[T]) -> list[R]:
    """The results, in the order of the items."""
    results: dict[int, R] = {}

    async def one(index: int) -> None:
        results[index] = await work(items[index])

    async with anyio.create_task_group() as group:
        for index in range(len(items)):
            group.start_soon(one, index)
    return [results[index] for index in range(len(items))]


class CallLimiter:
    """Limits how many calls run at once. After a fatal error, it makes no more calls."""

    def __init__(self, parallel: int) -> None:
        self._free = anyio.Semaphore(parallel)
        self._fatal: FatalModelError | None = None

    async def attempt(self, work: Callable[[], Awaitable[R]]) -> R | ModelError:
        async with self._free:
            try:
                return self._fatal or await work()
            except ModelError as error:
                if isinstance(error, FatalModelError):
                    self._fatal = error
                return error
