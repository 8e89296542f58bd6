"""One episode for an agent that we do not start, on stdio or HTTP."""

import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import count
from typing import Any

import anyio
from mcp.server import Server
from mcp.server.stdio import stdio_server

from askfirst.batch.episode import EpisodeListener, EpisodeRecorder
from askfirst.batch.execution.progress import ProgressListener
from askfirst.batch.execution.runtime import Runtime, open_runtime
from askfirst.batch.execution.scoring import judge, unit_cache
from askfirst.batch.planning import grid, preflight, resolve, resume_checks, trust
from askfirst.batch.planning.agents import SERVED
from askfirst.batch.planning.options import EpisodeOptions
from askfirst.core import prompts
from askfirst.core.console import read_line
from askfirst.core.errors import UsageError
from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.call import Call
from askfirst.core.types.ending import COUNTED, NO_SUBMISSION
from askfirst.core.types.episode import Attempt, Episode, Job
from askfirst.core.types.event import Event, steps
from askfirst.servers.mcp_server import mcp_server

A_DAY = 86_400
"""The default time limit: hosts start their servers long before anyone uses them."""
RESTART_S = 900
"""How soon after its last step an episode is taken up by a server that its host restarted."""


def serve_request(options: EpisodeOptions) -> grid.PlannedRun:
    suite = grid.suite_of(options)
    grid.only_task(suite, "serve plays one task")
    if options.max_cost is not None or options.ray:
        raise UsageError("serve plays one episode here. Leave out --max-cost and --ray.")
    if "time_limit" not in options.model_fields_set:
        options = options.model_copy(update={"time_limit": A_DAY})
    missing_models = resolve.MissingModels(options.rehearse)
    arms = list(grid.arms_of(options, suite, missing_models, {"agent": SERVED}))
    if len(arms) != 1:
        raise UsageError("serve plays one episode. Give one --turns, --style and --user-model.")
    request = grid.request(options, suite, arms, 1, missing_models)
    preflight.require(request.lacking(options))
    resume_checks.check(request)
    return request


class _Stdin(anyio.AsyncFile[str]):
    """The SDK's own reader cannot be cancelled, so the server would not stop on a signal."""

    async def readline(self) -> str:
        return await read_line()


@dataclass
class Served:
    """Serves an episode, and stores it after every step: a host may kill us at any moment."""

    request: grid.PlannedRun
    options: EpisodeOptions
    progress: ProgressListener
    episode: Episode | None = None
    """None until the agent has made a tool call."""

    async def serve(self, port: int | None, announce: Callable[[str, str], None]) -> None:
        """On HTTP, `announce` is given the URL and the token."""
        (plan,) = self.request.plan.arms.values()
        self._job = Job(task=self.request.suite.tasks[0], arm=plan.arm)
        self._folder = RunFolder(self.request.out)
        with ExitStack() as claims, prompts.using(self._folder.prompts()):
            self._claims = claims
            async with open_runtime(
                self.options, rehearse=self.options.rehearse, port=port or 0
            ) as runtime:
                cut_off = self._cut_off()
                self._repeat = cut_off.repeat if cut_off else self._next_repeat()
                self._job = runtime.job(self._job.task, plan.arm, self._repeat)
                self._recorder = EpisodeRecorder(self._job, runtime, self._listener)
                self._recorder.trace.unsupervised, self._recorder.trace.metered = True, False
                self._before, self._attempts = 0, tuple[Attempt, ...]()
                if cut_off:
                    self._recorder.referee.events += cut_off.events
                    self._recorder.trace.calls += cut_off.calls
                    self._before, self._attempts = steps(cut_off.events), cut_off.attempts
                async with mcp_server(self._recorder.referee, instruct=True) as server:
                    if port is None:
                        await self._on_stdio(server, runtime)
                    else:
                        await self._on_http(server, runtime, announce)

    async def _on_stdio(self, server: Server[Any], runtime: Runtime) -> None:
        hung_up = anyio.Event()
        async with (
            anyio.create_task_group() as tasks,
            stdio_server(_Stdin(sys.stdin)) as (receive, send),
        ):
            tasks.start_soon(self._see_through, runtime, hung_up)
            await server.run(receive, send, server.create_initialization_options())
            hung_up.set()

    async def _on_http(
        self, server: Server[Any], runtime: Runtime, announce: Callable[[str, str], None]
    ) -> None:
        async with runtime.endpoint.offer(server) as token:
            announce(runtime.endpoint.url, token)
            await self._see_through(runtime, anyio.Event())
            # Time for the last reply to reach the client, and for the client to take its leave.
            await anyio.sleep(min(runtime.execution.grace, 2))

    async def _see_through(self, runtime: Runtime, hung_up: anyio.Event) -> None:
        episode = await self._recorder.watch(hung_up.wait, grace=0)
        if self.episode is None:
            return
        if episode.ending in COUNTED:
            cache = unit_cache(self._folder, self.options.rehearse)
            judges = self.request.plan.arms[episode.arm.id].judges
            await judge(episode, self._job.task, judges, runtime, cache, self._listener)
        self.progress.done(self.episode, self._folder.spend_log)

    @property
    def _listener(self) -> EpisodeListener:
        return EpisodeListener(self._keep, self._on_event, self._charge)

    def _charge(self, call: Call) -> None:
        self.request.out.mkdir(parents=True, exist_ok=True)
        self._folder.spend_log.add(self._job.arm.id, call)

    def _on_event(self, event: Event) -> None:
        self.progress.event(event)
        self._recorder.keep()

    def _keep(self, episode: Episode) -> None:
        if steps(episode.events) == self._before:
            return
        if self.episode is None and not self._before:
            self._enter(episode)
        self.episode = episode.model_copy(
            update={"repeat": self._repeat, "attempts": self._attempts}
        )
        self._folder.save(self.episode)

    def _enter(self, episode: Episode) -> None:
        """Take a place in the run. Another server may have taken the one that was next."""
        resume_checks.add_to_run(self.request)
        trust.approve(self.request.out, trust.actions(self.request.plan, self.options))
        arm, task = self._job.arm.id, self._job.task.id
        self._repeat = self._next_repeat()
        while not self._claims.enter_context(self._folder.claim(arm, task, self._repeat)):
            self._repeat = self._next_repeat(self._repeat + 1)
        self._attempts = episode.after(self._folder.episode(arm, task, self._repeat)).attempts
        plan = self.request.plan
        longer = plan.arms[arm].model_copy(update={"repeats": {task: self._repeat + 1}})
        self._folder.extend(plan.model_copy(update={"arms": {arm: longer}}))

    def _cut_off(self) -> Episode | None:
        """The episode whose server was killed a moment ago, if any. It keeps what it had used."""
        slot = self._job.arm.id, self._job.task.id, self._next_repeat() - 1
        last = self._folder.episode(*slot)
        if not last or last.cause != NO_SUBMISSION or last.judgings:
            return None
        recent = time.time() - self._folder.episode_file(*slot).stat().st_mtime < RESTART_S
        return last if recent and self._claims.enter_context(self._folder.claim(*slot)) else None

    def _next_repeat(self, first: int = 0) -> int:
        """Serving a task again is another repeat, unless the last one failed."""
        stored = (
            (n, self._folder.episode(self._job.arm.id, self._job.task.id, n)) for n in count(first)
        )
        return next(n for n, episode in stored if episode is None or episode.status == "failed")
