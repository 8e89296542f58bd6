"""Runs an audit's model calls side by side, and keeps a failure in the place of its result."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

import anyio

from askfirst.core.errors import FatalModelError, ModelError

T = TypeVar("T")
R = TypeVar("R")


async def gather(work: Callable[[T], Awaitable[R]], items: Sequence[T]) -> list[R]:
    """The results, in the order of the items."""
    results: dict[int, R] = {}

    async def one(place: int) -> None:
        results[place] = await work(items[place])

    async with anyio.create_task_group() as group:
        for place in range(len(items)):
            group.start_soon(one, place)
    return [results[place] for place in range(len(items))]


class CallLimiter:
    """So many calls at a time, and no more at all once one has shown that none can succeed."""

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
