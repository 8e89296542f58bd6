"""Runs a plan's pending episodes, several at a time, within the cost cap."""

import logging
from collections.abc import Iterator
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from functools import lru_cache

import anyio

from askfirst.batch.episode import Player, play, run_episode
from askfirst.batch.execution.cost_cap import CostCap
from askfirst.batch.execution.failures import count_failures
from askfirst.batch.execution.listeners import EpisodeListener, ProgressListener
from askfirst.batch.execution.pending import PendingWork
from askfirst.batch.execution.runtime import Runtime, open_runtime
from askfirst.batch.execution.scoring import Rejudge, unit_cache
from askfirst.batch.planning import preflight
from askfirst.batch.planning.agents import HUMAN, program_of
from askfirst.batch.planning.builds import masked_paths
from askfirst.batch.planning.options import ExecutionOptions
from askfirst.core import gc_tuning
from askfirst.core.errors import NodeLost
from askfirst.core.models.notices import notices
from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.call import Call
from askfirst.core.types.episode import Episode, Job
from askfirst.core.types.event import Event
from askfirst.core.types.plan import Slot
from askfirst.core.types.summary import summarise
from askfirst.core.types.task import Task

log = logging.getLogger(__name__)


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
        self._playing = pending.mode == "play"
        self._execution = execution
        self._progress = progress
        self._cap = CostCap(
            execution.max_cost, folder.spend_log, pending.costs, folder.pending_costs
        )
        self._task = lru_cache(maxsize=64)(self._read_task)
        self._player: Player = play
        self._halt: str | None = None
        self._failures = 0

    async def run(self) -> str | None:
        """Returns why it stopped early, if it did."""
        execution, rehearse, to_do = self._execution, self._plan.rehearsal, self._pending.to_do
        if any(planned.arm.agent == HUMAN for planned in self._plan.arms.values()):
            execution = execution.model_copy(update={"parallel": 1})
        notices.begin_run()
        needs = preflight.needs_of_plan(self._plan, playing=self._playing)
        await preflight.check_logins(needs, self._progress.announce)
        async with AsyncExitStack() as stack:
            masked = masked_paths(self._plan, self._folder.path)
            runtime = await stack.enter_async_context(
                open_runtime(execution, rehearse=rehearse, masked=masked, run=self._folder.path)
            )
            stack.enter_context(unit_cache(self._folder, rehearse))
            stack.enter_context(gc_tuning.for_episodes(execution.parallel))
            if execution.ray and self._playing:
                from askfirst.batch.ray.driver import on_ray

                self._player = await stack.enter_async_context(on_ray(execution, rehearse=rehearse))
            while to_do and not self._halt:
                queue, to_do = iter(to_do), []
                async with anyio.create_task_group() as workers:
                    for _ in range(execution.parallel):
                        workers.start_soon(self._worker, queue, to_do, runtime)
                await anyio.sleep(0.5 if to_do else 0)
        return self._halt

    async def _worker(self, queue: Iterator[Slot], try_later: list[Slot], runtime: Runtime) -> None:
        """An episode is tried later if another process has claimed it, or its Ray node was lost."""
        while not self._halt and (slot := next(queue, None)):
            async with self._cap.admission(slot.arm) as affordable:
                if self._halt:
                    return
                with self._folder.claim(*slot) as claimed, suppress(NodeLost):
                    if claimed:
                        await self._run_slot(slot, runtime, affordable)
                        continue
                try_later.append(slot)

    async def _run_slot(self, slot: Slot, runtime: Runtime, affordable: bool) -> None:
        stored = self._folder.episode(*slot)
        if not self._playing and (stored is None or stored.status == "failed"):
            log.warning("The episode of %s is gone, so it is not judged.", slot.task)
            self._pending.unfinished.add(slot)
            return
        summary = summarise(stored) if stored else None
        # Another process may have finished it meanwhile.
        if stored and summary and not self._pending.needs_work(summary):
            self._finish(stored)
            return
        judges = self._pending.judges[slot.arm]
        if not affordable and (self._playing or any(judge.model for judge in judges)):
            self._stop(self._cap.refusal("episode"))
            return
        rejudge: Rejudge = "nothing"
        if summary and self._pending.needs_rejudging(summary):
            rejudge = "all" if self._pending.mode == "judge again" else "outdated"
        arm = self._plan.arms[slot.arm].arm
        episode = await run_episode(
            Job(task=self._task(slot.arm, slot.task), arm=arm, repeat=slot.repeat),
            judges,
            runtime,
            self._listener(slot.arm),
            player=self._play,
            stored=stored,
            rejudge=rejudge,
        )
        self._finish(episode)

    def _finish(self, episode: Episode) -> None:
        summary = summarise(episode)
        self._folder.index.add(self._folder.episode_file(*episode.slot), summary)
        as_planned = self._pending.update(summary)
        self._failures, reason = count_failures(self._failures, episode, as_planned=as_planned)
        if reason:
            self._stop(reason)
        self._progress.done(episode, self._folder.spend_log)

    async def _play(self, job: Job, runtime: Runtime, listener: EpisodeListener) -> Episode:
        """Plays here or on Ray.

        An agent CLI's cost is marked as pending until the CLI reports it.
        """
        program = None if self._plan.rehearsal else program_of(job.arm)
        if not (program and preflight.is_priced(program, job.arm.model, self._execution)):
            return await self._player(job, runtime, listener)
        running = unpriced = False

        def on_event(event: Event) -> None:
            nonlocal running
            running = True
            listener.on_event(event)

        def on_call(call: Call) -> None:
            nonlocal running, unpriced
            if call.role == "agent":
                running, unpriced = False, unpriced or (running and call.cost_usd is None)
            listener.on_call(call)

        with self._folder.pending_costs.pending(job.arm.id, lambda: running or unpriced):
            watched = replace(listener, on_save=listener.save, on_event=on_event, on_call=on_call)
            return await self._player(job, runtime, watched)

    def _listener(self, arm: str) -> EpisodeListener:
        cost_so_far = 0.0

        def charge(call: Call) -> None:
            nonlocal cost_so_far
            if call.cost_usd:
                cost_so_far += call.cost_usd
                self._pending.costs.raise_to(arm, cost_so_far)
            try:
                self._folder.spend_log.add(arm, call)
            except OSError as error:
                # If raised, it would reach the agent as a tool's error and could lower its score.
                self._stop(f"Cannot record spend in {self._folder.path}: {error.strerror}.")
            if reason := self._cap.reason_to_stop(arm, call):
                self._stop(reason)

        return EpisodeListener(self._folder.save, self._progress.event, charge, self._stop)

    def _stop(self, reason: str) -> None:
        """No more episodes are started. Those under way are finished."""
        self._halt = self._halt or reason

    def _read_task(self, arm: str, task: str) -> Task:
        return self._folder.tasks.get(self._plan.arms[arm].arm, task)
