"""Judges the served episodes that have ended, including those whose judging was interrupted."""

from dataclasses import replace

import anyio

from askfirst.batch.execution.pending import PendingWork
from askfirst.batch.execution.runtime import Runtime
from askfirst.batch.execution.scoring import judge_episode
from askfirst.batch.serve.rounds import Rounds
from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.ending import COUNTED, NO_SUBMISSION
from askfirst.core.types.episode import Episode
from askfirst.core.types.plan import Slot
from askfirst.core.types.summary import summarise

POLL_S = 0.05


class Backlog:
    """The episodes that wait for their judges. Each verdict is saved as it arrives."""

    def __init__(self, folder: RunFolder, rounds: Rounds, runtime: Runtime) -> None:
        self._folder, self._rounds, self._runtime = folder, rounds, runtime
        self._lock = anyio.Lock()

    async def judge(self, *, wait_for_others: bool) -> None:
        """With `wait_for_others`, it returns only when other processes have judged theirs too."""
        async with self._lock:
            pending = self._rounds.pending()
            for slot in pending.to_do:
                while not await self._try(slot, pending) and wait_for_others:
                    await anyio.sleep(POLL_S)

    async def _try(self, slot: Slot, pending: PendingWork) -> bool:
        """Judges the episode if that is due. False if another process is at work on it."""
        if not self._due(slot, pending):
            return True
        with self._folder.claim(*slot) as claimed:
            # Another process may have finished it meanwhile.
            if claimed and (episode := self._due(slot, pending)):
                await self._judge(episode, pending)
            return claimed

    async def _judge(self, episode: Episode, pending: PendingWork) -> None:
        folder, judges = self._folder, pending.judges[episode.arm.id]
        task = folder.tasks.get(episode.arm, episode.task)
        listener = replace(self._rounds.listener(), on_save=folder.save)
        episode = await judge_episode(episode, task, judges, self._runtime, listener)
        listener.save(episode)
        self._rounds.finish(episode, as_planned=pending.update(summarise(episode)))

    def _due(self, slot: Slot, pending: PendingWork) -> Episode | None:
        """The slot's episode, if it is to be judged now."""
        episode, judges = self._folder.episode(*slot), pending.judges[slot.arm]
        if not (judges and episode and episode.ending in COUNTED):
            return None
        if not pending.needs_work(summarise(episode)):
            return None
        this_round = self._rounds.current
        if not episode.judgings:
            # An episode that began without `next_task` looks like this while it may still go on.
            return None if episode.cause == NO_SUBMISSION else episode
        last = episode.judgings[-1]
        same_judges = last.judges == pending.plan.arms[slot.arm].judges
        if same_judges and {verdict.judge for verdict in last.verdicts} < set(last.judges):
            return episode
        # Only a retry or another judge is left. Both are new spending, so a halt or cap applies.
        gave_up = same_judges and (last.failed_diagnoses or not last.complete)
        changed = self._folder.episode_file(*slot).stat().st_mtime
        if this_round.halt or (gave_up and changed >= this_round.began):
            return None
        paid = any(judge.model for judge in judges)
        return None if paid and self._rounds.cost_refusal(pending, 0) else episode
