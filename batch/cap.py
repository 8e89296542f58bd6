"""Keeps a run within `--max-cost`, without ever cutting off an episode that is partly paid for."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio

from askfirst.core.ledger import Ledger
from askfirst.core.tabs import Tabs

log = logging.getLogger(__name__)


class Dearest(dict[str, float]):
    """The most that one piece of work has cost, by arm, where any cost is known."""

    def learn(self, arm: str, cost: float) -> None:
        self[arm] = max(cost, self.get(arm, 0))


class CostCap:
    """Work starts only if it should fit, going by the dearest of its arm so far.

    Until one of an arm's episodes has finished, nothing is known, so one runs on its own.
    An episode that has left a tab open counts as its arm's dearest.
    """

    def __init__(
        self, limit: float | None, ledger: Ledger, dearest: Dearest, tabs: Tabs | None = None
    ) -> None:
        self._limit = limit
        self._ledger = ledger
        self._tabs = tabs
        self._dearest = dearest
        self._under_way: list[str] = []
        self._changed = anyio.Event()
        if limit is not None:
            ledger.total()
            if ledger.unpriced:
                log.warning(
                    "%d earlier calls have no known cost, so --max-cost may count too little.",
                    ledger.unpriced,
                )

    @asynccontextmanager
    async def admission(self, arm: str) -> AsyncIterator[bool]:
        """Wait until there is room for one more, and yield False if there never will be."""
        while not (fits := self._fits(arm)) and self._under_way:
            await self._changed.wait()
        if not fits:
            yield False
            return
        self._under_way.append(arm)
        try:
            yield True
        finally:
            self._under_way.remove(arm)
            self._changed.set()
            self._changed = anyio.Event()

    @property
    def refusal(self) -> str:
        guess = self._guess()
        untold = f", and perhaps ${guess:.2f} by agents that have not said so" if guess else ""
        return (
            f"${self._ledger.total():.2f} is spent{untold}, and another episode could pass "
            f"--max-cost {self._limit:g}. Raise it to go on."
        )

    def _guess(self) -> float:
        untold = self._tabs.left_open().items() if self._tabs else ()
        return sum(count * self._dearest.get(arm, 0) for arm, count in untold)

    def _fits(self, arm: str) -> bool:
        if self._limit is None:
            return True
        arms = [*self._under_way, arm]
        if self._under_way and not self._dearest.keys() >= set(arms):
            return False
        spent = self._ledger.total() + self._guess()
        if arm not in self._dearest:
            return spent < self._limit
        return spent + sum(self._dearest[each] for each in arms) <= self._limit + 1e-9
