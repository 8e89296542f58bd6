"""Records an episode while it is played, and saves it if it is interrupted."""

import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

import anyio

from askfirst.batch.execution.listeners import EpisodeListener
from askfirst.batch.execution.runtime import Runtime
from askfirst.batch.planning.models import cost_of
from askfirst.batch.planning.personas import persona_of
from askfirst.core.briefing import briefing
from askfirst.core.errors import AskfirstError
from askfirst.core.kinds import KINDS
from askfirst.core.models.request_log import RequestLog
from askfirst.core.types.build import Work
from askfirst.core.types.ending import MAX_REPLAYS, decide
from askfirst.core.types.episode import Episode, Job
from askfirst.core.types.event import Event, Listed, Submitted
from askfirst.core.types.task import BuildKey
from askfirst.core.version import askfirst_version
from askfirst.core.workspace.checks import work_in
from askfirst.core.workspace.workspace import Workspace
from askfirst.harnesses.agent import AgentOutcome, Trace
from askfirst.servers.conversation.reading import read_message
from askfirst.servers.personas.persona import Persona
from askfirst.servers.referee import Referee


class EpisodeRecorder:
    """Builds the Episode from the referee's events and the harness's trace, while it is played."""

    def __init__(
        self,
        job: Job,
        runtime: Runtime,
        listener: EpisodeListener,
        resumed: Episode | None = None,
        workspace: Workspace | None = None,
        user: Persona | None = None,
    ) -> None:
        """`resumed` is an interrupted episode to continue, with the budget that it had left."""
        self.trace = Trace(
            on_call=listener.on_call,
            price=runtime.price(job.arm.model),
            pricing=partial(cost_of, execution=runtime.execution),
            calls=list(resumed.calls if resumed else ()),
        )
        persona = persona_of(job.arm, job.task.brief.kind)
        self._persona_log = RequestLog("persona", self.trace.record)
        model = runtime.persona_model(
            persona, job.task, job.arm.user_temperature, job.arm.user_effort
        )
        model = model and model.logging_to(self._persona_log)
        self.referee = Referee(
            job,
            user or persona.factory.create(job.task, job.arm.style, model),
            self._on_event,
            resumed.events if resumed else (),
            partial(read_message, model) if job.arm.conversation else None,
            workspace,
        )
        self.trace.on_delay = self.referee.extend_deadline
        self._job = job
        self._listener = listener
        self._briefing = briefing(job.brief)
        self._persona_version = persona.factory.version
        self._rehearsal = runtime.rehearsal_url is not None
        self._started = time.time()
        self._submitted_at: float | None = None
        self._out_of_time = False
        self._workspace = workspace
        self._work: Work | None = None

    async def record(self, agent: Callable[[], Awaitable[object]], grace: float) -> Episode:
        """Runs the agent until it stops, or for `grace` seconds after the referee has ended."""

        async def run_agent() -> None:
            await agent()
            tasks.cancel_scope.cancel()

        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(run_agent)
                self._out_of_time = not await self.referee.wait_for_end(self._job.arm.time_limit)
                await anyio.sleep(0 if self._out_of_time else grace)
                tasks.cancel_scope.cancel()
        except anyio.get_cancelled_exc_class():
            if self.referee.over.is_set():
                await self._take_work()
            self._save_interrupted()
            raise
        self._finish()
        await self._take_work()
        # Saved here already, since Ctrl-C may come while the server and the agent are closed.
        self._listener.save(episode := self.episode())
        return episode

    def failed(self, cause: str) -> Episode:
        """The episode of an agent that could not be started."""
        self.trace.outcome = AgentOutcome(infra_error=cause)
        return self.episode()

    def episode(self) -> Episode:
        """The episode as it stands now."""
        job, referee, trace, outcome = self._job, self.referee, self.trace, self._outcome()
        work, workspace = self._work, self._workspace
        ending, cause = decide(
            self._signs_of_work(),
            violation=outcome.violation,
            infra_error=self._infra_error(),
            agent_error=referee.agent_error or outcome.agent_error,
            has_begun=trace.has_begun or outcome.blames_provider or bool(work and work.files),
            builds=KINDS[job.task.brief.kind].builds,
        )
        prompts = [self._briefing, *(call.prompt for call in trace.calls)]
        return Episode(
            task=job.task.id,
            arm=job.arm,
            repeat=job.repeat,
            rehearsal=self._rehearsal,
            request=job.task.request,
            started=datetime.fromtimestamp(self._started, UTC),
            seconds=round((self._submitted_at or time.time()) - self._started, 3),
            ending=ending,
            cause=cause,
            events=tuple(referee.events),
            calls=tuple(trace.calls),
            notes=tuple(trace.notes),
            processes=tuple(trace.processes),
            work=work,
            # If the referee failed, what the agent raised is only a consequence of that.
            traceback=None if referee.infra_error else outcome.traceback,
            unsupervised=trace.unsupervised or bool(workspace and not workspace.sandbox.confines),
            metered=trace.metered,
            blamed_provider=outcome.blames_provider and ending != "submitted",
            templates={id: hash for prompt in prompts for id, hash in prompt.templates.items()},
            askfirst_version=askfirst_version(),
            persona_version=self._persona_version,
            attempts=job.attempts,
        )

    def _on_event(self, event: Event) -> None:
        if isinstance(event, Submitted) and event.final:
            # Saved before the agent is told that it was accepted, so that a kill cannot lose it.
            self._submitted_at = time.time()
            # A full disk must not reach the agent as a tool's error. The next save raises it.
            with suppress(OSError):
                self._listener.save(self.episode())
        self._listener.on_event(event)

    def _finish(self) -> None:
        if self.trace.outcome.crashed:
            self.referee.forget_unanswered()
        self.referee.end()
        self.settle()

    def settle(self) -> None:
        """Records the model requests that never got a reply, and passes on a fatal error."""
        self._persona_log.on_call = lambda _: None
        for call in (*self.trace.unanswered, *self._persona_log.unanswered()):
            self.trace.record(call)
        for source in (self.referee, self.trace.outcome):
            if source.fatal and source.infra_error:
                self._listener.halt(source.infra_error)

    async def _take_work(self) -> None:
        """Reads what the agent changed in its workspace, now that it has stopped."""
        if not self._workspace:
            return
        with anyio.CancelScope(shield=True):
            try:
                self._work = await work_in(self._workspace, self._job.task.key_as(BuildKey))
            except (AskfirstError, OSError) as error:
                self.referee.infra_error = f"The agent's work could not be checked. {error}"

    def _save_interrupted(self) -> None:
        """After Ctrl-C, saves the episode if it had ended, or as failed if it had cost money."""
        if self.referee.over.is_set():
            self._listener.save(self.episode())
        elif self.trace.calls and not self._listener.has_saved:
            self.trace.outcome = AgentOutcome(infra_error="The run was interrupted.")
            self._listener.save(self.episode())

    def _signs_of_work(self) -> list[Event]:
        """The events. A program that builds may list our tools as it starts, before any work."""
        if self._workspace and self.trace.processes:
            return [event for event in self.referee.events if not isinstance(event, Listed)]
        return self.referee.events

    def _outcome(self) -> AgentOutcome:
        """The agent's outcome. If it blames its provider, that is believed MAX_REPLAYS times."""
        outcome = self.trace.outcome
        has_worked = self._signs_of_work() or (self._work and self._work.files)
        if outcome.lacked_a_file and not has_worked:
            outcome = AgentOutcome(infra_error=outcome.agent_error, blames_provider=True)
        replays = sum(attempt.blamed_provider for attempt in self._job.attempts)
        if not outcome.blames_provider or replays < MAX_REPLAYS:
            return outcome
        cause = f"{outcome.infra_error} After {replays} replays, it is scored as it stands."
        return AgentOutcome(agent_error=cause, blames_provider=True)

    def _infra_error(self) -> str | None:
        """What went wrong that was not the agent's fault, if anything."""
        if error := self.referee.infra_error or self._outcome().infra_error:
            return error
        limit, wait = self._job.arm.time_limit, self.trace.longest_wait
        if self._out_of_time and wait > limit / 2:
            return (
                f"The agent waited {wait:.0f} s of its {limit:g} s for one reply from its model. "
                "Check the server, or raise --time-limit."
            )
        return None
