"""Works through a plan: plays what is missing or failed, and judges what is unscored."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Literal

import anyio

from askfirst.batch import enrol, setup
from askfirst.batch.agents import HUMAN
from askfirst.batch.cap import CostCap
from askfirst.batch.episode import Hooks, play
from askfirst.batch.judging import judge, unit_cache
from askfirst.batch.options import Access
from askfirst.batch.stage import Stage, staged
from askfirst.core.arms import Arm
from askfirst.core.calls import Call
from askfirst.core.collector import imports_set_aside, seldom_collecting
from askfirst.core.endings import COUNTED
from askfirst.core.episodes import Episode
from askfirst.core.events import Event
from askfirst.core.plans import Plan, Slot
from askfirst.core.store import RunFolder
from askfirst.core.summaries import Summary, summarise
from askfirst.core.tasks import Task

Mode = Literal["play", "judge", "judge again"]
Player = Callable[[Task, Arm, int, Hooks], Awaitable[Episode]]
"""Plays one repeat of a task, here or on another machine."""
FAILURES_IN_A_ROW = 25
"""After this many, something is wrong with the set-up and not with the episodes."""


class Lost(Exception):
    """A player lost the machine that an episode was on. The episode waits for another turn."""


class Watcher:
    """Hears how a run goes. This one says nothing."""

    def begin(self, planned: int, to_do: int) -> None: ...
    def tell(self, news: str) -> None: ...
    def event(self, event: Event) -> None: ...
    def done(self, episode: Episode, spent: float) -> None: ...
    def end(self) -> None: ...


@dataclass(frozen=True)
class Tally:
    unfinished: int
    """Planned episodes that are missing, failed, void or still without the score asked for."""
    halt: str | None = None
    """Why the run stopped early."""


class Pool:
    def __init__(
        self, folder: RunFolder, plan: Plan, access: Access, watcher: Watcher, mode: Mode
    ) -> None:
        self._folder = folder
        self._plan = plan
        self._access = access
        self._watcher = watcher
        self._mode = mode
        self._cache = unit_cache(folder, plan.rehearsal)
        self._cap = CostCap(access.max_cost, folder.ledger)
        self._task = lru_cache(maxsize=64)(self._read_task)
        self._halt: str | None = None
        self._failures = 0
        self._unfinished: set[Slot] = set()

    async def work(self) -> Tally:
        to_do = self._take_stock()
        try:
            if to_do:
                await self._work_through(to_do)
        finally:
            self._watcher.end()
        return Tally(len(self._unfinished), self._halt)

    def _take_stock(self) -> list[Slot]:
        needs_work = dict.fromkeys(self._plan.slots(), self._mode == "play")
        self._unfinished = set(needs_work if self._mode == "play" else ())
        prompts: set[tuple[str, str]] = set()
        for summary in self._folder.summaries():
            if summary.arm in self._plan.arms and summary.status != "failed":
                prompts.update(summary.templates.items())
            if (slot := summary.slot) in needs_work:
                needs_work[slot] = self._needs_work(summary)
                self._settle(summary)
        if self._mode == "play":
            enrol.check_prompts(prompts)
        to_do = [slot for slot, needed in needs_work.items() if needed]
        self._watcher.begin(len(needs_work), len(to_do))
        return to_do

    async def _work_through(self, to_do: list[Slot]) -> None:
        access, rehearse = self._access, self._plan.rehearsal
        if any(plan.arm.agent == HUMAN for plan in self._plan.arms.values()):
            access = access.model_copy(update={"parallel": 1})
        await setup.prove_logins(self._plan, self._watcher.tell, playing=self._mode == "play")
        async with AsyncExitStack() as stack:
            stage = await stack.enter_async_context(staged(access, rehearse=rehearse))
            stack.enter_context(imports_set_aside())
            stack.enter_context(seldom_collecting(access.parallel))
            player: Player = partial(play, stage)
            if access.ray and self._mode == "play":
                from askfirst.batch.cluster import on_ray

                player = await stack.enter_async_context(on_ray(access, rehearse=rehearse))
            while to_do and not self._halt:
                queue, to_do = iter(to_do), []
                async with anyio.create_task_group() as lanes:
                    for _ in range(access.parallel):
                        lanes.start_soon(self._lane, queue, to_do, stage, player)
                # What another process had claimed is looked at again, since that process may die.
                await anyio.sleep(0.5 if to_do else 0)

    async def _lane(
        self, queue: Iterator[Slot], taken: list[Slot], stage: Stage, player: Player
    ) -> None:
        while not self._halt and (slot := next(queue, None)):
            async with self._cap.admission(slot.arm) as affordable:
                if not affordable:
                    self._stop(self._cap.refusal)
                if self._halt:
                    return
                with self._folder.claim(*slot) as ours:
                    if ours:
                        with suppress(Lost):
                            await self._work_on(slot, stage, player)
                            continue
                    taken.append(slot)

    async def _work_on(self, slot: Slot, stage: Stage, player: Player) -> None:
        plan, task = self._plan.arms[slot.arm], self._task(slot.arm, slot.task)
        episode = self._folder.episode(*slot)
        if episode is None or episode.status == "failed":
            failed = episode
            hooks = self._hooks(slot, lambda played: self._folder.save(played.after(failed)))
            episode = (await player(task, plan.arm, slot.repeat, hooks)).after(failed)
        summary = summarise(episode)
        if episode.ending in COUNTED and self._needs_work(summary):
            hooks, afresh = self._hooks(slot, self._folder.save), self._mode == "judge again"
            episode = await judge(episode, task, plan.judges, stage, self._cache, hooks, afresh)
            summary = summarise(episode)
        self._folder.index.add(self._folder.episode_file(*slot), summary)
        self._failures = 0 if self._settle(summary) else self._failures + (episode.status != "void")
        if self._failures >= FAILURES_IN_A_ROW:
            self._stop(f"{self._failures} episodes in a row went wrong. {episode.problem}")
        self._watcher.done(episode, self._folder.ledger.total())

    def _settle(self, summary: Summary) -> bool:
        """Take note of where an episode stands, and say whether it is finished."""
        if not self._finished(summary):
            self._unfinished.add(summary.slot)
            return False
        self._unfinished.discard(summary.slot)
        spends = [s for role, s in summary.spend.items() if self._mode == "play" or role == "judge"]
        self._cap.learn(summary.arm, sum(spend.cost_usd or 0 for spend in spends))
        return True

    def _finished(self, summary: Summary) -> bool:
        judges = self._plan.arms[summary.arm].judges
        if summary.ending not in COUNTED:
            return False
        if self._mode == "play":
            return not judges or (summary.status == "scored" and judges in summary.scored_by)
        return summary.status == "scored" and judges == summary.judges

    def _needs_work(self, summary: Summary) -> bool:
        if summary.status == "failed":
            return self._mode == "play"
        theirs = summary.judges == self._plan.arms[summary.arm].judges
        undiagnosed = self._access.diagnose and theirs and not summary.bins
        again = self._mode == "judge again" or undiagnosed
        return summary.ending in COUNTED and (again or not self._finished(summary))

    def _hooks(self, slot: Slot, keep: Callable[[Episode], None]) -> Hooks:
        def charge(call: Call) -> None:
            try:
                self._folder.ledger.add(slot.arm, call)
            except OSError as error:
                # Raised, it would reach the agent as a tool's error and could lower its score.
                self._stop(f"Cannot record spend in {self._folder.path}: {error.strerror}.")
            if call.cost_usd is None and self._access.max_cost is not None:
                self._stop(f"The cost of a call to {call.model} is unknown, so no cap can hold.")

        return Hooks(keep, on_event=self._watcher.event, on_call=charge, halt=self._stop)

    def _stop(self, reason: str) -> None:
        self._halt = self._halt or reason

    def _read_task(self, arm: str, task: str) -> Task:
        return self._folder.tasks.get(self._plan.arms[arm].arm, task)
