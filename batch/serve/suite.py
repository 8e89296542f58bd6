"""Hands one client a suite's tasks in turn, through `next_task`.

All state is in the run folder, since some clients start a new server for every tool call, and
several at once. A client's calls take turns by a claim on its name. An episode is changed only
under the claim on its slot, which keeps other clients and `askfirst judge` away.
"""

import re
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractContextManager, asynccontextmanager
from functools import partial
from typing import Any

import anyio

from askfirst.batch.execution.listeners import ProgressListener
from askfirst.batch.execution.pending import PendingWork, RunOutcome
from askfirst.batch.execution.runtime import Runtime
from askfirst.batch.planning import resume_checks, trust
from askfirst.batch.serve.closing import close_overdue, still_open
from askfirst.batch.serve.judging import POLL_S, Backlog
from askfirst.batch.serve.open_episode import ToolCall, brief_with_budget, open_episode
from askfirst.batch.serve.plan import Serving, only_arm
from askfirst.batch.serve.rounds import Rounds
from askfirst.core.types.episode import Job
from askfirst.core.types.open_episode import OpenEpisode
from askfirst.core.types.plan import Slot
from askfirst.servers.referee import NOT_BEGUN, Caller
from askfirst.servers.tools import Refusal

NONE_LEFT = "No task is left."
"""Scripts look for this at the start of a result of `next_task`."""
NONE_OPEN = (
    "No task is open: you have not fetched one, or the last one has ended or run out of time. "
    "Call next_task."
)
_STOP_NOW = re.compile(r"[:.] [Ss]top now\.$")
"""The end of the referee's final message. It is removed so that the agent takes the next task."""


class SuiteServer:
    def __init__(
        self, serving: Serving, runtime: Runtime, progress: ProgressListener, *, stays_up: bool
    ) -> None:
        """If the process `stays_up` between calls, `tidy` judges while the agent goes on.

        Otherwise a call waits for the judges, since a kill would waste what they were paid.
        """
        self.rounds = Rounds(serving, progress, stays_up=stays_up)
        self.told_none_left = False
        self._serving, self._runtime, self._stays_up = serving, runtime, stays_up
        self._planned, self._folder = serving.suite, serving.suite.folder
        self._arm = only_arm(serving.suite)
        self._tasks = {task.id: task for task in serving.suite.tasks}
        self._backlog = Backlog(self._folder, self.rounds, runtime)
        self._lock = anyio.Lock()
        self._stored_plan = False
        self._changed = True
        """Whether an episode may have ended since `tidy` last looked."""
        self._was_open: set[Slot] = set()
        self._is_finished = False

    @property
    def in_use(self) -> bool:
        """Whether this client takes these tasks from `next_task`."""
        return self.rounds.has_begun or self._own_episode() is not None

    def brief(self, ask_tool: str) -> str | None:
        """The brief of the client's open episode, if it has one."""
        opened = self._own_episode()
        return self._brief(opened, ask_tool) if opened else None

    async def next_task(self, ask_tool: str, caller: Caller) -> str:
        self._store_plan()
        async with self._turn():
            self.rounds.begin()
            async with self._open_episode() as opened:
                if opened:
                    return self._brief(opened, ask_tool)
            elsewhere = close_overdue(self._folder)
            # The cap needs to know what the last episode cost.
            is_capped = self._serving.execution.max_cost is not None
            if is_capped or not self._stays_up:
                await self._backlog.judge(wait_for_others=is_capped)
            if caller.has_left():
                raise Refusal(NOT_BEGUN)
            if opened := self._open_next(len(elsewhere)):
                self.told_none_left, self._changed = False, True
                return self._brief(opened, ask_tool)
            await self._backlog.judge(wait_for_others=True)
            self.rounds.end()
            self.told_none_left = self._changed = True
            return self._none_left()

    async def call(self, tool: str, arguments: dict[str, Any], caller: Caller) -> str:
        if not self.in_use:
            raise Refusal(NONE_OPEN)
        async with self._turn(), self._open_episode() as opened:
            if not opened:
                raise Refusal(NONE_OPEN)
            job, listener = self._job(opened.episode.slot), self.rounds.listener()
            call = ToolCall(opened, job, self._runtime, self._folder, listener)
            result = await call.make(tool, arguments, caller)
        text = str(result)
        if episode := call.ended:
            self._changed = True
            text = f"{_STOP_NOW.sub('.', text)}\n\n[next_task has your next task, if one is left.]"
            if episode.status == "failed" or not self._planned.plan.arms[self._arm.id].judges:
                self.rounds.finish(episode, as_planned=episode.status != "failed")
            elif not self._stays_up:
                await self._backlog.judge(wait_for_others=False)
        if isinstance(result, Refusal):
            raise Refusal(text)
        return text

    async def tidy(self) -> bool:
        """Closes and judges the episodes that have ended. Returns whether no work is left."""
        left = {each.episode.slot for each in close_overdue(self._folder) if self._is_planned(each)}
        if self._changed or left != self._was_open:
            self._changed, self._was_open = False, left
            await self._backlog.judge(wait_for_others=False)
            playable = not self.rounds.current.halt and any(self._playable(self.rounds.pending()))
            self._is_finished = not (left or playable)
        return self._is_finished and not self._changed

    def outcome(self) -> RunOutcome:
        """Episodes that are still open do not count as unfinished."""
        still_playing = {each.episode.slot for each in self._folder.open_episodes.all()}
        unfinished = self.rounds.pending().unfinished - still_playing
        return RunOutcome(len(unfinished), self.rounds.current.halt)

    def _open_next(self, open_elsewhere: int) -> OpenEpisode | None:
        pending = self.rounds.pending()
        for slot in () if self.rounds.current.halt else self._playable(pending):
            with self._folder.claim(*slot) as claimed:
                if not claimed or not self._is_playable(slot):
                    continue
                if refusal := self.rounds.cost_refusal(pending, open_elsewhere):
                    self.rounds.halt(refusal)
                    return None
                failed = self._folder.episode(*slot)
                attempts = failed.all_attempts if failed else ()
                job = self._job(slot).model_copy(update={"attempts": attempts})
                return open_episode(job, self._serving.client, self._runtime, self._folder)
        return None

    def _playable(self, pending: PendingWork) -> Iterator[Slot]:
        """Failed episodes come last, which gives an outage time to pass."""
        slots = sorted(pending.to_do, key=lambda slot: self._folder.episode_file(*slot).exists())
        return filter(self._is_playable, slots)

    def _is_playable(self, slot: Slot) -> bool:
        if self._folder.open_episodes.get(slot):
            return False
        stored = self._folder.episode(*slot)
        return not stored or (stored.status == "failed" and self.rounds.may_play_again(stored))

    def _none_left(self) -> str:
        pending = self.rounds.pending()
        elsewhere = sum(map(self._is_planned, self._folder.open_episodes.all()))
        notes = [f"{pending.planned - len(pending.unfinished)} of {pending.planned} are done."]
        if elsewhere:
            notes.append(f"Other clients are playing {elsewhere}.")
        if self.rounds.current.halt:
            # The reason is withheld, since an error's text could show the agent the key.
            notes.append("askfirst stopped early, for its cost cap or an error. Its log says why.")
        return " ".join([NONE_LEFT, *notes, "Stop now."])

    def _store_plan(self) -> None:
        if not self._stored_plan:
            planned = self._planned
            resume_checks.add_to_run(planned)
            trust.approve(self._folder.path, trust.actions(planned.plan, planned.given))
            self._folder.restore_spend_log(self.rounds.pending().stored_calls)
            self._stored_plan = True

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        """Waits until this client's earlier calls are done, in this process and in others."""
        claim = partial(self._folder.claim_client, self._arm.id, self._serving.client)
        async with self._lock, _holding(claim):
            yield

    @asynccontextmanager
    async def _open_episode(self) -> AsyncIterator[OpenEpisode | None]:
        """Claims the client's open episode. Yields None if it has none with time left."""
        if not (found := self._own_episode()):
            yield None
            return
        slot = found.episode.slot
        async with _holding(partial(self._folder.claim, *slot)):
            opened = still_open(self._folder, slot)
            # It may have failed at its time limit meanwhile, and gone to another client.
            own = opened and opened.episode.client == self._serving.client
            self._changed |= not own
            yield opened if own else None

    def _own_episode(self) -> OpenEpisode | None:
        planned = filter(self._is_planned, self._folder.open_episodes.all())
        return next((it for it in planned if it.episode.client == self._serving.client), None)

    def _is_planned(self, opened: OpenEpisode) -> bool:
        return opened.episode.arm.id == self._arm.id and opened.episode.task in self._tasks

    def _brief(self, opened: OpenEpisode, ask_tool: str) -> str:
        return brief_with_budget(opened, self._job(opened.episode.slot), ask_tool)

    def _job(self, slot: Slot) -> Job:
        return Job(task=self._tasks[slot.task], arm=self._arm, repeat=slot.repeat)


@asynccontextmanager
async def _holding(claim: Callable[[], AbstractContextManager[bool]]) -> AsyncIterator[None]:
    while True:
        with claim() as claimed:
            if claimed:
                yield
                return
        await anyio.sleep(POLL_S)
