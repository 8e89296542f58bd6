"""Works through a plan: plays what is missing or failed, and judges what is unscored."""

import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from dataclasses import replace
from functools import lru_cache, partial

import anyio

from askfirst.batch.episode import EpisodeListener, play
from askfirst.batch.execution.cost_cap import CostCap
from askfirst.batch.execution.pending import PendingWork
from askfirst.batch.execution.progress import ProgressListener
from askfirst.batch.execution.runtime import Runtime, open_runtime
from askfirst.batch.execution.scoring import judge, unit_cache
from askfirst.batch.planning import preflight
from askfirst.batch.planning.agents import HUMAN, program_of
from askfirst.batch.planning.options import ExecutionOptions
from askfirst.core.gc_tuning import imports_set_aside, seldom_collecting
from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.arm import Arm
from askfirst.core.types.call import Call
from askfirst.core.types.ending import COUNTED
from askfirst.core.types.episode import Episode
from askfirst.core.types.event import Event
from askfirst.core.types.plan import Slot
from askfirst.core.types.summary import summarise
from askfirst.core.types.task import Task

Player = Callable[[Task, Arm, int, EpisodeListener], Awaitable[Episode]]
"""Plays one repeat of a task, here or on another machine."""
FAILURES_IN_A_ROW = 25
"""After this many, something is wrong with the set-up and not with the episodes."""
log = logging.getLogger(__name__)


class NodeLost(Exception):
    """A player lost the machine that an episode was on. The episode waits for another turn."""


class Scheduler:
    def __init__(
        self,
        folder: RunFolder,
        pending: PendingWork,
        execution: ExecutionOptions,
        progress: ProgressListener,
    ) -> None:
        self._folder = folder
        self._pending = pending
        self._plan = pending.plan
        self._mode = pending.mode
        self._execution = execution
        self._progress = progress
        self._cache = unit_cache(folder, pending.plan.rehearsal)
        self._cap = CostCap(
            execution.max_cost, folder.spend_log, pending.costs, folder.pending_costs
        )
        self._task = lru_cache(maxsize=64)(self._read_task)
        self._halt: str | None = None
        self._failures = 0

    async def work(self) -> str | None:
        """Returns why it stopped early, if it did."""
        execution, rehearse, to_do = self._execution, self._plan.rehearsal, self._pending.to_do
        if any(plan.arm.agent == HUMAN for plan in self._plan.arms.values()):
            execution = execution.model_copy(update={"parallel": 1})
        await preflight.prove_logins(self._plan, self._progress.tell, playing=self._mode == "play")
        async with AsyncExitStack() as stack:
            runtime = await stack.enter_async_context(open_runtime(execution, rehearse=rehearse))
            stack.enter_context(imports_set_aside())
            stack.enter_context(seldom_collecting(execution.parallel))
            player: Player = partial(play, runtime)
            if execution.ray and self._mode == "play":
                from askfirst.batch.ray.driver import on_ray

                player = await stack.enter_async_context(on_ray(execution, rehearse=rehearse))
            while to_do and not self._halt:
                queue, to_do = iter(to_do), []
                async with anyio.create_task_group() as lanes:
                    for _ in range(execution.parallel):
                        lanes.start_soon(self._lane, queue, to_do, runtime, player)
                # What another process had claimed is looked at again, since that process may die.
                await anyio.sleep(0.5 if to_do else 0)
        return self._halt

    async def _lane(
        self, queue: Iterator[Slot], taken: list[Slot], runtime: Runtime, player: Player
    ) -> None:
        while not self._halt and (slot := next(queue, None)):
            async with self._cap.admission(slot.arm) as affordable:
                if self._halt:
                    return
                with self._folder.claim(*slot) as ours:
                    if ours and not affordable and self._costs_money(slot):
                        self._stop(self._cap.refusal)
                        return
                    if ours:
                        with suppress(NodeLost):
                            await self._work_on(slot, runtime, player)
                            continue
                    taken.append(slot)

    def _costs_money(self, slot: Slot) -> bool:
        """False for judging with no model, and for what another process has finished meanwhile."""
        if self._mode != "play" and not preflight.models_of(
            [self._plan.arms[slot.arm]], playing=False
        ):
            return False
        episode = self._folder.episode(*slot)
        return not episode or self._pending.needs_work(summarise(episode))

    async def _work_on(self, slot: Slot, runtime: Runtime, player: Player) -> None:
        plan, task = self._plan.arms[slot.arm], self._task(slot.arm, slot.task)
        episode = self._folder.episode(*slot)
        if episode is None or episode.status == "failed":
            if self._mode != "play":
                log.warning("The episode of %s is gone, so it is not judged.", slot.task)
                self._pending.unfinished.add(slot)
                return
            failed = episode
            listener = self._listener(slot, lambda played: self._folder.save(played.after(failed)))
            with self._on_a_tab(plan.arm, listener) as listener:
                episode = (await player(task, plan.arm, slot.repeat, listener)).after(failed)
        summary = summarise(episode)
        if episode.ending in COUNTED and self._pending.needs_work(summary):
            listener, afresh = (
                self._listener(slot, self._folder.save),
                self._pending.replaces_score(summary),
            )
            episode = await judge(
                episode, task, plan.judges, runtime, self._cache, listener, afresh
            )
            summary = summarise(episode)
        self._folder.index.add(self._folder.episode_file(*slot), summary)
        if self._pending.settle(summary):
            self._failures = 0
        elif episode.status != "void":
            self._failures += 1
        if self._failures >= FAILURES_IN_A_ROW:
            self._stop(f"{self._failures} episodes in a row went wrong. {episode.problem}")
        self._progress.done(episode, self._folder.spend_log)

    @contextmanager
    def _on_a_tab(self, arm: Arm, listener: EpisodeListener) -> Iterator[EpisodeListener]:
        """Mark the cost as pending until the CLI reports it."""
        program = None if self._plan.rehearsal else program_of(arm)
        if not (program and preflight.priced(program, arm.model, self._execution)):
            yield listener
            return
        at_work = unpriced = False

        def on_event(event: Event) -> None:
            nonlocal at_work
            at_work = True
            listener.on_event(event)

        def on_call(call: Call) -> None:
            nonlocal at_work, unpriced
            if call.role == "agent":
                at_work, unpriced = False, unpriced or (at_work and call.cost_usd is None)
            listener.on_call(call)

        with self._folder.pending_costs.held(arm.id, owing=lambda: at_work or unpriced):
            yield replace(listener, on_event=on_event, on_call=on_call)

    def _listener(self, slot: Slot, keep: Callable[[Episode], None]) -> EpisodeListener:
        cost_so_far = 0.0

        def charge(call: Call) -> None:
            nonlocal cost_so_far
            if call.cost_usd:
                cost_so_far += call.cost_usd
                self._pending.costs.raise_to(slot.arm, cost_so_far)
            try:
                self._folder.spend_log.add(slot.arm, call)
            except OSError as error:
                # Raised, it would reach the agent as a tool's error and could lower its score.
                self._stop(f"Cannot record spend in {self._folder.path}: {error.strerror}.")
            if reason := self._cap.reason_to_stop(slot.arm, call):
                self._stop(reason)

        return EpisodeListener(keep, on_event=self._progress.event, on_call=charge, halt=self._stop)

    def _stop(self, reason: str) -> None:
        self._halt = self._halt or reason

    def _read_task(self, arm: str, task: str) -> Task:
        return self._folder.tasks.get(self._plan.arms[arm].arm, task)
