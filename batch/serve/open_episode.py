"""Opens an episode in the run folder, and carries out one tool call on it at a time."""

import json
import time
from typing import Any

import anyio
from platformdirs import user_cache_path

from askfirst.batch.execution.listeners import EpisodeListener
from askfirst.batch.execution.recorder import EpisodeRecorder
from askfirst.batch.execution.runtime import Runtime
from askfirst.batch.serve.closing import close
from askfirst.core.briefing import briefing
from askfirst.core.files import write_atomically
from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.episode import Episode, Job
from askfirst.core.types.event import Asked, Briefed, Inspected, only, steps
from askfirst.core.types.open_episode import OpenEpisode
from askfirst.core.types.record import digest
from askfirst.servers.referee import Caller
from askfirst.servers.tools import Refusal

SAVE_EVERY_S = 1.0
"""How often a call that waits for the persona saves the stopped clock, in case it is killed."""


def open_episode(job: Job, client: str, runtime: Runtime, folder: RunFolder) -> OpenEpisode:
    """The caller holds the claim on the job's slot."""
    recorder = _recorder(job, runtime, EpisodeListener(), None)
    recorder.referee.events.append(Briefed(by="next_task"))
    episode = recorder.episode().model_copy(update={"client": client})
    opened = OpenEpisode(episode=episode, deadline=time.time() + job.arm.time_limit)
    folder.open_episodes.save(opened)
    return opened


class ToolCall:
    """One call on an open episode, whose slot the caller has claimed.

    The referee is rebuilt from the stored events, and the result is stored before it is returned.
    """

    def __init__(
        self,
        opened: OpenEpisode,
        job: Job,
        runtime: Runtime,
        folder: RunFolder,
        listener: EpisodeListener,
    ) -> None:
        self.ended: Episode | None = None
        """The episode, if this call ended it."""
        self._opened, self._folder = opened, folder
        self._began = time.monotonic()
        self._recorder = _recorder(job, runtime, listener, opened.episode)
        self._recorder.referee.restore_overdue(opened.overdue)

    async def make(self, tool: str, arguments: dict[str, Any], caller: Caller) -> str | Refusal:
        result: str | Refusal
        try:
            async with anyio.create_task_group() as saving:
                saving.start_soon(self._keep_saving)
                try:
                    result = await self._recorder.referee.call(tool, arguments, caller)
                except Refusal as refusal:
                    result = refusal
                saving.cancel_scope.cancel()
        finally:
            self._recorder.settle()
            self._save()
        return result

    async def _keep_saving(self) -> None:
        while True:
            await anyio.sleep(SAVE_EVERY_S)
            self._save()

    def _save(self) -> None:
        before, referee = self._opened.episode, self._recorder.referee
        seconds = round(time.time() - before.started.timestamp(), 3)
        kept = {name: getattr(before, name) for name in ("started", "client", "attempts")}
        episode = self._recorder.episode().model_copy(update={**kept, "seconds": seconds})
        if referee.over.is_set():
            close(self._folder, episode)
            self.ended = episode
        else:
            deadline = self._opened.deadline + time.monotonic() - self._began
            opened = OpenEpisode(episode=episode, deadline=deadline, overdue=referee.overdue)
            self._folder.open_episodes.save(opened)


def brief_with_budget(opened: OpenEpisode, job: Job, ask_tool: str) -> str:
    text = briefing(_with_priors_file(job).brief, ask_tool).text
    seconds = max(0, round(opened.deadline - time.time()))
    return (
        f"{text}\n\n{budget_left(opened.episode)}\n"
        f"[Seconds left: {seconds}. Waiting for the user does not count.]"
    )


def budget_left(episode: Episode) -> str:
    arm, events = episode.arm, episode.events
    return (
        f"[Questions left: {arm.turns - len(only(Asked, events))}. "
        f"Inspections left: {arm.inspections - len(only(Inspected, events))}. "
        f"Tool calls left: {arm.steps - steps(events)}.]"
    )


def _recorder(
    job: Job, runtime: Runtime, listener: EpisodeListener, resumed: Episode | None
) -> EpisodeRecorder:
    recorder = EpisodeRecorder(_with_priors_file(job), runtime, listener, resumed)
    recorder.trace.unsupervised, recorder.trace.metered = True, False
    return recorder


def _with_priors_file(job: Job) -> Job:
    """The brief names this file, so it must outlive the process. It is kept away from the keys."""
    if not job.arm.priors:
        return job
    text = json.dumps(job.task.priors)
    file = user_cache_path("askfirst") / "priors" / f"{digest(text)}.json"
    if not file.exists():
        write_atomically(file, text)
    return job.model_copy(update={"priors_file": str(file)})
