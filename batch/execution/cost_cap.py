"""Keeps a run within `--max-cost`, without ever cutting off an episode that is partly paid for."""

import logging
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio

from askfirst.core.storage.spend_log import PendingCosts, SpendLog
from askfirst.core.types.call import Call

log = logging.getLogger(__name__)

COST_JUMP = 20
"""A safety factor.

Even if every running episode costs this many times as much as expected, the run stays within twice
the cap.
"""


class CostHistory(dict[str, float]):
    """The highest cost of an episode, per arm."""

    def __init__(self) -> None:
        super().__init__()
        self.finished: Counter[str] = Counter()
        """How many of each arm's episodes have finished at a known cost."""

    def record(self, arm: str, cost: float) -> None:
        """Records the cost of a finished episode."""
        self.finished[arm] += 1
        self.raise_to(arm, cost)

    def raise_to(self, arm: str, cost: float) -> None:
        self[arm] = max(cost, self.get(arm, 0))


class CostCap:
    """Lets an episode start only if its arm's highest cost so far fits under the cap.

    The first episodes may be unusually cheap. So an arm never has more episodes running than it has
    finished, and part of the cap is reserved for a sudden rise in cost.
    """

    def __init__(
        self,
        limit: float | None,
        spend_log: SpendLog,
        costs: CostHistory,
        pending_costs: PendingCosts | None = None,
    ) -> None:
        self._limit = limit
        self._spend_log = spend_log
        self._pending_costs = pending_costs
        self._costs = costs
        self._under_way: Counter[str] = Counter()
        self._changed = anyio.Event()
        if limit is not None:
            spend_log.total()
            if spend_log.unpriced:
                log.warning(
                    "%d earlier calls have no known cost, so --max-cost may count too little.",
                    spend_log.unpriced.total(),
                )

    @asynccontextmanager
    async def admission(self, arm: str) -> AsyncIterator[bool]:
        """Waits until one more episode fits under the cap. Yields False if it never will."""
        while not (fits := self._fits(arm)) and self._under_way:
            await self._changed.wait()
        if not fits:
            yield False
            return
        self._under_way += {arm: 1}
        try:
            yield True
        finally:
            self._under_way -= {arm: 1}
            self._changed.set()
            self._changed = anyio.Event()

    def has_room(self, arm: str, running_elsewhere: int) -> bool:
        """Whether one more episode fits under the cap, counting those in other processes."""
        return self._fits(arm, reserved=running_elsewhere * self._costs.get(arm, 0))

    def reason_to_stop(self, arm: str, call: Call) -> str | None:
        """Returns a message if this call's cost is unknown and cannot be estimated."""
        if self._limit is None:
            return None
        self._spend_log.total()
        if call.cost_usd is not None:
            return None
        # A call is cancelled if its agent runs out of time. Its cost is estimated from others.
        if call.lost == "cancelled" and (arm, call.role) in self._spend_log.max_call_cost:
            return None
        why = call.problem if call.lost or not call.usage or call.role == "agent" else None
        why = why or "It has no price, or reported no usage."
        return f"The cost of a call to {call.model} is unknown, so --max-cost cannot be kept. {why}"

    def refusal(self, work: str) -> str:
        """The message for when the cap is reached. `work` is a noun, such as "episode"."""
        spent, estimate = self._spend_log.total(), self._estimate_of_unknown()
        unknown = f", and perhaps ${estimate:.2f} that was never reported" if estimate else ""
        return (
            f"${spent:.2f} is spent{unknown}, and another {work} could pass "
            f"--max-cost {self._limit:g}. Raise it to go on."
        )

    def _estimate_of_unknown(self) -> float:
        """Estimates each unreported cost as the highest cost of a similar episode or call."""
        episodes = self._pending_costs.left_open() if self._pending_costs else Counter()
        return sum(count * self._costs.get(arm, 0) for arm, count in episodes.items()) + sum(
            count * self._spend_log.max_call_cost.get((arm, role), 0)
            for (arm, role), count in self._spend_log.unpriced.items()
            if not (role == "agent" and arm in episodes)
        )

    def _fits(self, arm: str, reserved: float = 0) -> bool:
        if self._limit is None:
            return True
        arms = self._under_way + Counter([arm])
        if self._under_way and not arms <= self._costs.finished:
            return False
        spent = self._spend_log.total() + self._estimate_of_unknown() + reserved
        if arm not in self._costs:
            return spent < self._limit
        expected = sum(count * self._costs[each] for each, count in arms.items())
        if self._under_way and spent + COST_JUMP * expected > 2 * self._limit:
            return False
        return spent + expected <= self._limit + 1e-9
