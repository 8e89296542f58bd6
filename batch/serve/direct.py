"""Serves a single task without `next_task`: the first tool call begins the episode.

It ends when the client disconnects. Every step is saved, since a host may kill the server.
"""

import time
from contextlib import ExitStack, suppress
from itertools import count
from typing import Any, Literal

import anyio
from anyio.abc import TaskStatus

from askfirst.batch.episode import run_episode
from askfirst.batch.execution.listeners import EpisodeListener, ProgressListener
from askfirst.batch.execution.recorder import EpisodeRecorder
from askfirst.batch.execution.runtime import Runtime
from askfirst.batch.planning import resume_checks, trust
from askfirst.batch.planning.judges import judges_of
from askfirst.batch.planning.planner import PlannedRun
from askfirst.batch.serve.open_episode import budget_left
from askfirst.batch.serve.plan import only_arm
from askfirst.core.briefing import briefing
from askfirst.core.types.call import Call
from askfirst.core.types.ending import NO_SUBMISSION
from askfirst.core.types.episode import Attempt, Episode, Job
from askfirst.core.types.event import Briefed, Event, steps
from askfirst.core.types.plan import Slot
from askfirst.servers.referee import Caller

RESUME_WINDOW_S = 900
"""A server that is restarted this soon after an episode's last step resumes that episode."""


class _NoToolCall(Exception):
    """The client left without calling a tool, so there is nothing to store or judge."""


class DirectEpisode:
    def __init__(self, planned: PlannedRun, client: str, progress: ProgressListener) -> None:
        self.episode: Episode | None = None
        """None until the agent has called a tool."""
        self._planned, self._folder, self._progress = planned, planned.folder, progress
        self._client, self._arm = client, only_arm(planned)
        (self._task,) = planned.tasks
        self._claims = ExitStack()
        self._listener = EpisodeListener(self._save, self._on_event, self._charge)
        self._resumed: Episode | None = None
        self._repeat = 0
        self._attempts: tuple[Attempt, ...] = ()
        self._was_called = False

    async def play(
        self, runtime: Runtime, disconnected: anyio.Event, *, task_status: TaskStatus[None]
    ) -> None:
        """Waits for the agent's calls, and then judges. It has started once it can take a call."""

        async def wait_for_agent(job: Job, runtime: Runtime, listener: EpisodeListener) -> Episode:
            job = runtime.with_priors_file(job)
            self._recorder = recorder = EpisodeRecorder(job, runtime, listener, self._resumed)
            recorder.trace.unsupervised, recorder.trace.metered = True, False
            task_status.started()
            episode = await recorder.record(disconnected.wait, grace=0)
            if not self._needs_saving(episode):
                raise _NoToolCall
            return episode

        with self._claims:
            self._resumed = resumed = self._interrupted_episode()
            self._repeat = resumed.repeat if resumed else self._next_repeat()
            self._attempts = resumed.attempts if resumed else ()
            job = Job(task=self._task, arm=self._arm, repeat=self._repeat)
            judges = judges_of(self._planned.plan, self._arm.id)
            with suppress(_NoToolCall):
                await run_episode(job, judges, runtime, self._listener, player=wait_for_agent)
            if self.episode:
                self._progress.done(self.episode, self._folder.spend_log)

    @property
    def has_begun(self) -> bool:
        return self._was_called or (self._resumed is not None and not self.is_over)

    @property
    def is_over(self) -> bool:
        return self._recorder.referee.over.is_set()

    def listed(self, client: str | None) -> None:
        self._recorder.referee.listed(client)

    async def call(self, tool: str, arguments: dict[str, Any], caller: Caller) -> str:
        self._was_called |= not self.is_over
        return await self._recorder.referee.call(tool, arguments, caller)

    def brief(self, ask_tool: str) -> str:
        return briefing(self._recorder.referee.brief, ask_tool).text

    def fetch_brief(self, ask_tool: str, by: Literal["next_task", "prompt"]) -> str:
        """The brief, for an agent that asked for it. That is logged, and begins no episode."""
        events = self._recorder.referee.events
        if not self.is_over and (event := Briefed(by=by)) not in events:
            events.append(event)
            self._on_event(event)
        left = f"\n\n{budget_left(self._recorder.episode())}" if steps(events) else ""
        return self.brief(ask_tool) + left

    def _needs_saving(self, episode: Episode) -> bool:
        """Whether it has new steps, or a call has failed, which logs no step."""
        earlier = steps(self._resumed.events if self._resumed else ())
        return steps(episode.events) > earlier or (self._was_called and episode.ending == "failed")

    def _on_event(self, event: Event) -> None:
        self._progress.event(event)
        self._listener.save(self._recorder.episode())

    def _charge(self, call: Call) -> None:
        self._folder.path.mkdir(parents=True, exist_ok=True)
        self._folder.spend_log.add(self._arm.id, call)

    def _save(self, episode: Episode) -> None:
        if not self._needs_saving(episode):
            return
        if not (self.episode or self._resumed):
            self._claim_a_repeat()
        update = {"repeat": self._repeat, "attempts": self._attempts, "client": self._client}
        self.episode = episode.model_copy(update=update)
        self._folder.save(self.episode)

    def _claim_a_repeat(self) -> None:
        """Adds the episode to the run. Another server may have taken the repeat that was next."""
        folder, plan, arm, task = self._folder, self._planned.plan, self._arm.id, self._task.id
        resume_checks.add_to_run(self._planned)
        trust.approve(folder.path, trust.actions(plan, self._planned.given))
        self._repeat = self._next_repeat()
        claim = self._claims.enter_context
        while not (claim(folder.claim(arm, task, self._repeat)) and self._is_free(self._repeat)):
            self._repeat = self._next_repeat(self._repeat + 1)
        failed = folder.episode(arm, task, self._repeat)
        self._attempts = failed.all_attempts if failed else ()
        longer = plan.arms[arm].model_copy(update={"repeats": {task: self._repeat + 1}})
        folder.extend(plan.model_copy(update={"arms": {arm: longer}}))

    def _interrupted_episode(self) -> Episode | None:
        """The episode whose server was killed a moment ago, if there is one."""
        slot = self._arm.id, self._task.id, self._next_repeat() - 1
        last = self._folder.episode(*slot)
        if not last or last.cause != NO_SUBMISSION or last.judgings:
            return None
        if last.client not in (None, self._client):
            return None
        recent = time.time() - self._folder.episode_file(*slot).stat().st_mtime < RESUME_WINDOW_S
        return last if recent and self._claims.enter_context(self._folder.claim(*slot)) else None

    def _next_repeat(self, first: int = 0) -> int:
        return next(filter(self._is_free, count(first)))

    def _is_free(self, repeat: int) -> bool:
        """Whether this repeat's episode is missing or failed, and no client has it open."""
        slot = Slot(self._arm.id, self._task.id, repeat)
        if self._folder.open_episodes.get(slot):
            return False
        stored = self._folder.episode(*slot)
        return stored is None or stored.status == "failed"
