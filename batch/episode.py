"""One episode, from start to end. This is the file to read first.

A referee holds the rules and the persona, an MCP server stands in front of it, and an agent that
knows only the brief, a URL and a token calls its tools. The events become the stored episode.
"""

import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

import anyio

from askfirst.batch.execution.runtime import Runtime
from askfirst.batch.planning.agents import ask_tool
from askfirst.core.briefing import briefing
from askfirst.core.models.request_log import RequestLog
from askfirst.core.types.arm import Arm
from askfirst.core.types.call import Call
from askfirst.core.types.ending import decide
from askfirst.core.types.episode import Episode, Job
from askfirst.core.types.event import Event, Submitted
from askfirst.core.types.task import Task
from askfirst.core.version import askfirst_version
from askfirst.harnesses.agent import EpisodeHandle, Outcome, Trace
from askfirst.servers.mcp_server import mcp_server
from askfirst.servers.personas.registry import CASTS
from askfirst.servers.referee import Referee


@dataclass(frozen=True)
class EpisodeListener:
    """How an episode reaches the world while it is under way."""

    keep: Callable[[Episode], None]
    """Store the episode as it now stands."""
    on_event: Callable[[Event], None] = lambda _: None
    on_call: Callable[[Call], None] = lambda _: None
    halt: Callable[[str], None] = lambda _: None
    """No other episode could succeed either, for this reason."""


async def play(
    runtime: Runtime, task: Task, arm: Arm, repeat: int, listener: EpisodeListener
) -> Episode:
    job = runtime.job(task, arm, repeat)
    async with runtime.agent(job) as agent:
        recorder = EpisodeRecorder(job, runtime, listener)
        async with (
            mcp_server(recorder.referee, ask_tool=ask_tool(arm)) as server,
            runtime.endpoint.offer(server) as token,
        ):
            handle = EpisodeHandle(
                brief=recorder.referee.brief, url=runtime.endpoint.url, token=token
            )
            return await recorder.watch(
                lambda: agent.run(handle, recorder.trace), runtime.execution.grace
            )


class EpisodeRecorder:
    """An episode that is under way."""

    def __init__(self, job: Job, runtime: Runtime, listener: EpisodeListener) -> None:
        self.trace = Trace(on_call=listener.on_call, price=runtime.price(job.arm.model))
        self._persona_log = RequestLog("persona", self.trace.record)
        self.referee = Referee(job, runtime.persona(job, self._persona_log), self._on_event)
        self.trace.on_delay = self.referee.extend_deadline
        self._briefing = briefing(self.referee.brief)
        self._job = job
        self._listener = listener
        self._rehearsal = runtime.rehearsal_url is not None
        self._started = time.time()
        self._ended: float | None = None
        self._kept: Episode | None = None
        self._out_of_time = False

    async def watch(self, agent: Callable[[], Awaitable[object]], grace: float) -> Episode:
        """Let the agent work until it stops, or until the episode is over and the grace too."""

        async def work() -> None:
            await agent()
            watching.cancel_scope.cancel()

        try:
            async with anyio.create_task_group() as watching:
                watching.start_soon(work)
                self._out_of_time = not await self.referee.keep_time(self._job.arm.time_limit)
                await anyio.sleep(0 if self._out_of_time else grace)
                watching.cancel_scope.cancel()
        except anyio.get_cancelled_exc_class():
            if self.referee.over.is_set():
                self.keep()
            elif self.trace.calls and self._kept is None:
                self.trace.outcome = Outcome(infra_error="The run was interrupted.")
                self.keep()
            raise
        if self.trace.outcome.crashed:
            self.referee.forget_unanswered()
        self.referee.end()
        self._persona_log.on_call = lambda _: None
        for call in (*self.trace.unanswered, *self._persona_log.unanswered()):
            self.trace.record(call)
        if self.referee.fatal and self.referee.infra_error:
            self._listener.halt(self.referee.infra_error)
        if self.trace.outcome.fatal and self.trace.outcome.infra_error:
            self._listener.halt(self.trace.outcome.infra_error)
        return self.keep()

    def keep(self) -> Episode:
        if (episode := self._record()) != self._kept:
            self._listener.keep(episode)
            self._kept = episode
        return episode

    def _on_event(self, event: Event) -> None:
        if isinstance(event, Submitted) and event.final:
            # Stored before the agent hears that it was accepted, and long before it is judged.
            self._ended = time.time()
            # A full disk is not the agent's to hear of. The next keep tries again, and raises.
            with suppress(OSError):
                self.keep()
        self._listener.on_event(event)

    def _infra_error(self) -> str | None:
        """The trouble that was not the agent's, if there was any."""
        if infra_error := self.referee.infra_error or self.trace.outcome.infra_error:
            return infra_error
        limit, wait = self._job.arm.time_limit, self.trace.longest_wait
        if self._out_of_time and wait > limit / 2:
            return (
                f"The agent waited {wait:.0f} s of its {limit:g} s for one reply from its model. "
                "Check the server, or raise --time-limit."
            )
        return None

    def _record(self) -> Episode:
        job, referee, trace, outcome = self._job, self.referee, self.trace, self.trace.outcome
        ending, cause = decide(
            referee.events,
            violation=outcome.violation,
            infra_error=self._infra_error(),
            agent_error=referee.agent_error or outcome.agent_error,
            planning=trace.planning,
        )
        prompts = [self._briefing, *(call.prompt for call in trace.calls)]
        scripted = job.arm.user_model == "scripted"
        return Episode(
            task=job.task.id,
            arm=job.arm,
            repeat=job.repeat,
            rehearsal=self._rehearsal,
            request=job.task.brief.request,
            started=datetime.fromtimestamp(self._started, UTC),
            seconds=round((self._ended or time.time()) - self._started, 3),
            ending=ending,
            cause=cause,
            events=tuple(referee.events),
            calls=tuple(trace.calls),
            notes=tuple(trace.notes),
            processes=tuple(trace.processes),
            # Once we have ended the episode, what the agent raises is only a consequence.
            traceback=None if referee.infra_error else outcome.traceback,
            unsupervised=trace.unsupervised,
            metered=trace.metered,
            templates={name: hash for prompt in prompts for name, hash in prompt.templates.items()},
            askfirst_version=askfirst_version(),
            persona_version=CASTS[job.task.brief.kind].scripted_version if scripted else 1,
        )
