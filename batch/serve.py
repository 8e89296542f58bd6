"""`askfirst serve`: one episode for an agent that the user starts, on stdio or HTTP."""

import sys
import time
from collections.abc import Callable
from contextlib import AsyncExitStack, ExitStack, redirect_stdout, suppress
from itertools import count
from typing import Any

import anyio
from mcp.server import Server
from mcp.server.stdio import stdio_server

from askfirst.batch.episode import EpisodeRecorder, run_episode
from askfirst.batch.execution.listeners import EpisodeListener, ProgressListener
from askfirst.batch.execution.runtime import Runtime, open_runtime
from askfirst.batch.execution.scoring import unit_cache
from askfirst.batch.planning import grid, preflight, resume_checks, trust
from askfirst.batch.planning.agents import SERVED
from askfirst.batch.planning.judges import judges_of
from askfirst.batch.planning.model_checks import model_uses, warn_of_models
from askfirst.batch.planning.models import MissingModels
from askfirst.batch.planning.options import EpisodeOptions
from askfirst.batch.planning.planner import PlannedRun
from askfirst.batch.planning.vertex import through_vertex
from askfirst.core import prompts
from askfirst.core.console import read_line
from askfirst.core.errors import UsageError
from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.call import Call
from askfirst.core.types.ending import NO_SUBMISSION
from askfirst.core.types.episode import Attempt, Episode, Job
from askfirst.core.types.event import Event, steps
from askfirst.servers.mcp_server import mcp_server

DEFAULT_TIME_LIMIT_S = 86_400
"""A day, since MCP hosts start their servers long before anyone uses them."""
RESUME_WINDOW_S = 900
"""A server that is restarted this soon after an episode's last step resumes that episode."""
Announce = Callable[[str, str], None]
"""Shows the user the URL and the token."""


def plan_serving(options: EpisodeOptions) -> PlannedRun:
    options = through_vertex(options)
    suite = grid.suite_of(options)
    grid.only_task(suite, "serve plays one task")
    if options.max_cost is not None or options.ray:
        raise UsageError("serve plays one episode here. Leave out --max-cost and --ray.")
    if "time_limit" not in options.model_fields_set:
        options = options.model_copy(update={"time_limit": DEFAULT_TIME_LIMIT_S})
    missing_models = MissingModels(options.rehearse)
    arms = list(grid.arms_of(options, suite, missing_models, {"agent": SERVED}))
    if len(arms) != 1:
        raise UsageError("serve plays one episode. Give one --turns, --style and --user-model.")
    plan = grid.plan_arms(options, suite, arms, missing_models)
    folder = RunFolder(options.out or grid.default_folder(plan))
    planned = PlannedRun(plan, folder, options, suite.tasks)
    needs = preflight.needs_of_plan(plan)
    preflight.require(missing_models.problems + preflight.missing(needs, options))
    warn_of_models(model_uses(plan))
    with redirect_stdout(sys.stderr):
        preflight.import_plugins(needs)
    resume_checks.check(planned)
    resume_checks.check_judges(planned)
    return planned


class _NoToolCall(Exception):
    """The client left without calling a tool, so there is nothing to store or judge."""


class _Stdin(anyio.AsyncFile[str]):
    """Reads stdin cancellably. With the SDK's own reader, the server would not stop on a signal."""

    async def readline(self) -> str:
        return await read_line()


class EpisodeServer:
    """Serves one episode. Every step is saved, since an MCP host may kill it at any time."""

    def __init__(
        self, planned: PlannedRun, progress: ProgressListener, port: int | None, announce: Announce
    ) -> None:
        """With no `port`, it serves on stdio."""
        self.episode: Episode | None = None
        """None until the agent has called a tool."""
        self._planned, self._folder, self._progress = planned, planned.folder, progress
        self._port, self._announce = port, announce
        (self._arm,) = (each.arm for each in planned.plan.arms.values())
        (self._task,) = planned.tasks
        self._claims = ExitStack()
        self._connection = AsyncExitStack()
        """Keeps the client connected while the episode is judged."""
        self._listener = EpisodeListener(self._save, self._on_event, self._charge)
        self._resumed: Episode | None = None
        self._repeat = 0
        self._attempts: tuple[Attempt, ...] = ()

    async def serve(self) -> None:
        plan, execution, folder = self._planned.plan, self._planned.given, self._folder
        with self._claims, prompts.using(folder.prompts()), unit_cache(folder, plan.rehearsal):
            async with (
                open_runtime(execution, rehearse=plan.rehearsal, port=self._port or 0) as runtime,
                self._connection,
            ):
                self._resumed = resumed = self._interrupted_episode()
                self._repeat = resumed.repeat if resumed else self._next_repeat()
                self._attempts = resumed.attempts if resumed else ()
                job = Job(task=self._task, arm=self._arm, repeat=self._repeat)
                judges = judges_of(plan, self._arm.id)
                with suppress(_NoToolCall):
                    await run_episode(job, judges, runtime, self._listener, player=self._play)
                if self.episode:
                    self._progress.done(self.episode, folder.spend_log)
                if self._port is not None:
                    # Time for the last reply to reach the client, and for the client to disconnect.
                    await anyio.sleep(min(execution.grace, 2))

    async def _play(self, job: Job, runtime: Runtime, listener: EpisodeListener) -> Episode:
        """Offers the tools and waits for an agent to connect, instead of starting one."""
        job = runtime.with_priors_file(job)
        self._recorder = recorder = EpisodeRecorder(job, runtime, listener, self._resumed)
        recorder.trace.unsupervised, recorder.trace.metered = True, False
        enter, disconnected = self._connection.enter_async_context, anyio.Event()
        server = await enter(mcp_server(recorder.referee, instruct=True))
        if self._port is None:
            tasks = await enter(anyio.create_task_group())
            tasks.start_soon(_serve_stdio, server, disconnected)
        else:
            self._announce(runtime.endpoint.url, await enter(runtime.endpoint.offer(server)))
        episode = await recorder.record(disconnected.wait, grace=0)
        if not self._has_new_steps(episode):
            raise _NoToolCall
        return episode

    def _has_new_steps(self, episode: Episode) -> bool:
        return steps(episode.events) > steps(self._resumed.events if self._resumed else ())

    def _on_event(self, event: Event) -> None:
        self._progress.event(event)
        self._listener.save(self._recorder.episode())

    def _charge(self, call: Call) -> None:
        self._folder.path.mkdir(parents=True, exist_ok=True)
        self._folder.spend_log.add(self._arm.id, call)

    def _save(self, episode: Episode) -> None:
        if not self._has_new_steps(episode):
            return
        if not (self.episode or self._resumed):
            self._claim_a_repeat()
        update = {"repeat": self._repeat, "attempts": self._attempts}
        self.episode = episode.model_copy(update=update)
        self._folder.save(self.episode)

    def _claim_a_repeat(self) -> None:
        """Adds the episode to the run. Another server may have taken the repeat that was next."""
        folder, plan, arm, task = self._folder, self._planned.plan, self._arm.id, self._task.id
        resume_checks.add_to_run(self._planned)
        trust.approve(folder.path, trust.actions(plan, self._planned.given))
        self._repeat = self._next_repeat()
        while not self._claims.enter_context(folder.claim(arm, task, self._repeat)):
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
        recent = time.time() - self._folder.episode_file(*slot).stat().st_mtime < RESUME_WINDOW_S
        return last if recent and self._claims.enter_context(self._folder.claim(*slot)) else None

    def _next_repeat(self, first: int = 0) -> int:
        """The first repeat number, from `first` on, whose episode is missing or failed."""
        stored = ((n, self._folder.episode(self._arm.id, self._task.id, n)) for n in count(first))
        return next(n for n, episode in stored if episode is None or episode.status == "failed")


async def _serve_stdio(server: Server[Any], disconnected: anyio.Event) -> None:
    async with stdio_server(_Stdin(sys.stdin)) as (receive, send):
        # What a plug-in prints would corrupt the protocol.
        with redirect_stdout(sys.stderr):
            await server.run(receive, send, server.create_initialization_options())
        disconnected.set()
