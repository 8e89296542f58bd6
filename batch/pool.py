"""Works through a plan: plays what is missing or failed, and judges what is unscored."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

import anyio

from askfirst.batch import enrol
from askfirst.batch.episode import Hooks, play
from askfirst.batch.judging import judge, unit_cache
from askfirst.batch.options import Access
from askfirst.batch.stage import Stage, staged
from askfirst.core.endings import COUNTED
from askfirst.core.episodes import Episode, Job
from askfirst.core.events import Event
from askfirst.core.plans import Plan
from askfirst.core.store import RunFolder
from askfirst.core.summaries import Summary, summarise
from askfirst.core.tasks import Task

Mode = Literal["play", "judge", "judge again"]
FAILURES_IN_A_ROW = 25
"""After this many, something is wrong with the set-up and not with the episodes."""


class Slot(NamedTuple):
    arm: str
    task: str
    repeat: int


class Watcher:
    """Hears how a run goes. This one says nothing."""

    def begin(self, planned: int, to_do: int) -> None: ...
    def event(self, event: Event) -> None: ...
    def done(self, episode: Episode) -> None: ...


@dataclass(frozen=True)
class Tally:
    unfinished: int
    """Planned episodes that are missing, failed, void or still without the score asked for."""
    halt: str | None = None
    """Why the run stopped early."""


def slots(plan: Plan) -> Iterator[Slot]:
    """Arms take turns, so that a half-finished run is already a fair comparison."""
    tasks = dict.fromkeys(task for arm in plan.arms.values() for task in arm.repeats)
    most = max((n for arm in plan.arms.values() for n in arm.repeats.values()), default=0)
    for repeat in range(most):
        for task in tasks:
            for id, arm in plan.arms.items():
                if repeat < arm.repeats.get(task, 0):
                    yield Slot(id, task, repeat)


class Pool:
    def __init__(self, folder: RunFolder, plan: Plan, watcher: Watcher, mode: Mode) -> None:
        self._folder = folder
        self._plan = plan
        self._watcher = watcher
        self._mode = mode
        self._cache = unit_cache(folder, plan.rehearsal)
        self._task = lru_cache(maxsize=64)(self._read_task)
        self._halt: str | None = None
        self._failures = 0
        self._unfinished: set[Slot] = set()

    async def work(self, access: Access) -> Tally:
        planned = list(slots(self._plan))
        stored = {Slot(s.arm, s.task, s.repeat): s for s in self._folder.summaries()}
        if self._mode != "play":
            planned = [slot for slot in planned if slot in stored]
        to_do = [slot for slot in planned if self._needs_work(slot, stored.get(slot))]
        self._unfinished = {slot for slot in planned if not self._finished(slot, stored.get(slot))}
        if self._mode == "play":
            enrol.check_prompts(s for s in stored.values() if s.status != "failed")
        del stored
        self._watcher.begin(len(planned), len(to_do))
        if to_do:
            async with staged(access, rehearse=self._plan.rehearsal) as stage:
                await self._work_through(to_do, stage)
        return Tally(len(self._unfinished), self._halt)

    async def _work_through(self, to_do: list[Slot], stage: Stage) -> None:
        async def lane(queue: Iterator[Slot], taken: list[Slot]) -> None:
            while not self._halt and (slot := next(queue, None)):
                with self._folder.claim(*slot) as ours:
                    if ours:
                        await self._work_on(slot, stage)
                    else:
                        taken.append(slot)

        while to_do and not self._halt:
            queue, to_do = iter(to_do), []
            async with anyio.create_task_group() as lanes:
                for _ in range(stage.access.parallel):
                    lanes.start_soon(lane, queue, to_do)
            # What another process had claimed is looked at again, since that process may die.
            await anyio.sleep(0.5 if to_do else 0)

    async def _work_on(self, slot: Slot, stage: Stage) -> None:
        plan, task = self._plan.arms[slot.arm], self._task(slot.arm, slot.task)
        episode = self._folder.episode(*slot)
        if episode is None or episode.status == "failed":
            failed = episode
            hooks = self._hooks(lambda played: self._folder.save(played.after(failed)))
            job = Job(task=task, arm=plan.arm, repeat=slot.repeat)
            episode = (await play(job, stage, hooks)).after(failed)
        if episode.ending in COUNTED and self._needs_work(slot, summarise(episode)):
            hooks = self._hooks(self._folder.save)
            episode = await judge(episode, task, plan.judges, stage, self._cache, hooks)
        self._count(slot, episode)
        self._watcher.done(episode)

    def _count(self, slot: Slot, episode: Episode) -> None:
        if self._finished(slot, summarise(episode)):
            self._unfinished.discard(slot)
            self._failures = 0
            return
        self._unfinished.add(slot)
        self._failures += episode.status != "void"
        if self._failures >= FAILURES_IN_A_ROW:
            self._stop(f"{self._failures} episodes in a row went wrong. {episode.problem}")

    def _finished(self, slot: Slot, summary: Summary | None) -> bool:
        judges = self._plan.arms[slot.arm].judges
        if summary is None or summary.ending not in COUNTED:
            return False
        if self._mode == "play":
            return not judges or (summary.status == "scored" and judges in summary.scored_by)
        return summary.status == "scored" and judges == summary.judges

    def _needs_work(self, slot: Slot, summary: Summary | None) -> bool:
        if summary is None or summary.status == "failed":
            return self._mode == "play"
        again = self._mode == "judge again"
        return summary.ending in COUNTED and (again or not self._finished(slot, summary))

    def _hooks(self, keep: Callable[[Episode], None]) -> Hooks:
        return Hooks(keep, on_event=self._watcher.event, halt=self._stop)

    def _stop(self, reason: str) -> None:
        self._halt = self._halt or reason

    def _read_task(self, arm: str, task: str) -> Task:
        return self._folder.task(self._plan.arms[arm].arm, task)
