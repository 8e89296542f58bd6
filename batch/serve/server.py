"""Runs the server of `askfirst serve`, and passes each tool call to the episode that it is for."""

import os
import re
import sys
from collections.abc import Awaitable, Callable
from contextlib import redirect_stdout
from typing import Any, TypeVar

import anyio
from anyio.abc import TaskStatus
from mcp.server import Server
from mcp.server.stdio import stdio_server

from askfirst.batch.execution.listeners import ProgressListener
from askfirst.batch.execution.pending import RunOutcome
from askfirst.batch.execution.runtime import Runtime, open_runtime
from askfirst.batch.execution.scoring import unit_cache
from askfirst.batch.serve.direct import DirectEpisode
from askfirst.batch.serve.judging import POLL_S
from askfirst.batch.serve.plan import Serving
from askfirst.batch.serve.suite import NONE_LEFT, SuiteServer
from askfirst.core import prompts
from askfirst.core.console import read_line
from askfirst.core.errors import UsageError
from askfirst.core.secrets import read_key
from askfirst.harnesses.programs.process.launch import TOKEN_VARIABLE
from askfirst.servers.mcp_server import mcp_server
from askfirst.servers.referee import Caller

HOW_TO_BEGIN = (
    "Call next_task for a task, and do what it says. Then call next_task again, until it says "
    "that no task is left."
)
LAST_CALL_S = 60
"""How long an HTTP server with nothing left waits for a call to `next_task`, to say so."""
TIDY_EVERY_S = 0.5
T = TypeVar("T")
Announce = Callable[[str, str | None], None]
"""Shows the user the URL and the token. The token is None if it is the user's own."""
MAX_UNCUT_INSTRUCTIONS = 4000
"""Claude Code shows its model only about this many characters of a server's instructions."""
IF_CUT_OFF = "These instructions are long and may be cut off. Call `next_task` for the whole text."


class AgentServer:
    """Serves the suite through `next_task`. A single task may also be played without that."""

    suite: SuiteServer

    def __init__(
        self, serving: Serving, progress: ProgressListener, port: int | None, announce: Announce
    ) -> None:
        """With no `port`, it serves on stdio."""
        direct = serving.direct
        self.direct = DirectEpisode(direct, serving.client, progress) if direct else None
        """None once it is clear that the client uses `next_task` instead."""
        self._serving, self._progress = serving, progress
        self._port, self._announce = port, announce
        self._token = None if port is None else _own_token()
        self._under_way = 0
        self._last_call = 0.0
        self._handed_out = False

    async def serve(self) -> None:
        serving, planned = self._serving, self._serving.suite
        rehearse, port = planned.plan.rehearsal, self._port or 0
        self._disconnected, self._direct_done = anyio.Event(), anyio.Event()
        self._direct_scope = anyio.CancelScope()
        with prompts.using(planned.folder.prompts()), unit_cache(planned.folder, rehearse):
            async with (
                open_runtime(serving.execution, rehearse=rehearse, port=port) as runtime,
                mcp_server(self) as server,
                anyio.create_task_group() as tasks,
            ):
                stays_up = self._port is not None
                self.suite = SuiteServer(serving, runtime, self._progress, stays_up=stays_up)
                await tasks.start(self._play_direct, runtime)
                await (self._on_http(server, runtime) if stays_up else self._on_stdio(server))

    def outcome(self) -> RunOutcome:
        """How far the episodes of `next_task` have come."""
        with prompts.using(self._serving.suite.folder.prompts()):
            return self.suite.outcome()

    def listed(self, client: str | None) -> None:
        if direct := self._direct():
            direct.listed(client)

    def instructions(self, ask_tool: str) -> str:
        direct = self._direct()
        if not direct:
            return HOW_TO_BEGIN
        brief = direct.brief(ask_tool)
        return f"{IF_CUT_OFF}\n\n{brief}" if len(brief) > MAX_UNCUT_INSTRUCTIONS else brief

    def prompt(self, ask_tool: str) -> str:
        if direct := self._direct():
            return direct.fetch_brief(ask_tool, "prompt")
        return self.suite.brief(ask_tool) or HOW_TO_BEGIN

    async def call(self, tool: str, arguments: dict[str, Any], caller: Caller) -> str:
        if direct := self._direct():
            return await direct.call(tool, arguments, caller)
        return await self._without_exiting(self.suite.call(tool, arguments, caller))

    async def next_task(self, ask_tool: str, caller: Caller) -> str:
        if (direct := self._direct()) and direct.has_begun:
            # From now on, only `next_task` opens an episode for this client.
            self.suite.rounds.begin()
            if direct.is_over:
                return f"{NONE_LEFT} Stop now."
            return direct.fetch_brief(ask_tool, "next_task")
        self._drop_direct()
        self._handed_out = True
        return await self._without_exiting(self.suite.next_task(ask_tool, caller))

    def _direct(self) -> DirectEpisode | None:
        """The direct episode, or None if this client has called `next_task` in any process."""
        if self.direct and not self.direct.has_begun and self.suite.in_use:
            self._drop_direct()
        return self.direct

    def _drop_direct(self) -> None:
        self.direct = None
        self._direct_scope.cancel()

    async def _play_direct(self, runtime: Runtime, *, task_status: TaskStatus[None]) -> None:
        if self.direct:
            with self._direct_scope:
                await self.direct.play(runtime, self._disconnected, task_status=task_status)
        else:
            task_status.started()
        self._direct_done.set()

    async def _on_stdio(self, server: Server[Any]) -> None:
        async with stdio_server(_Stdin(sys.stdin)) as (receive, send):
            # What a plug-in prints would corrupt the protocol.
            with redirect_stdout(sys.stderr):
                async with anyio.create_task_group() as tidying:
                    tidying.start_soon(self._keep_tidy)
                    await server.run(receive, send, server.create_initialization_options())
                    self._disconnected.set()
                    await self._direct_done.wait()
                    # A reply or a verdict that is being paid for is stored, if the host allows.
                    while self._under_way:
                        await anyio.sleep(POLL_S)
                    tidying.cancel_scope.cancel()

    async def _keep_tidy(self) -> None:
        while True:
            await anyio.sleep(TIDY_EVERY_S)
            # A process that has handed out no task may exit after one call, so it must not judge.
            if self._handed_out:
                await self._without_exiting(self.suite.tidy())

    async def _on_http(self, server: Server[Any], runtime: Runtime) -> None:
        grace = self._serving.execution.grace
        async with runtime.endpoint.offer(server, self._token) as token:
            self._announce(runtime.endpoint.url, None if self._token else token)
            self._direct()
            await self._direct_done.wait()
            if self.direct:
                # Time for the last reply to reach the client, and for the client to disconnect.
                await anyio.sleep(min(grace, 2))
                return
            self._last_call = anyio.current_time()
            while True:
                is_finished = await self.suite.tidy()
                expects_call = not self.suite.told_none_left and not self._serving.direct
                idle = anyio.current_time() - self._last_call
                wait = max(LAST_CALL_S, grace) if expects_call else grace
                if is_finished and not self._under_way and idle >= wait:
                    return
                await anyio.sleep(TIDY_EVERY_S)

    async def _without_exiting(self, work: Awaitable[T]) -> T:
        """Keeps the server from exiting by itself while the work is under way."""
        self._under_way += 1
        try:
            return await work
        finally:
            self._under_way -= 1
            self._last_call = anyio.current_time()


class _Stdin(anyio.AsyncFile[str]):
    """Reads stdin cancellably. With the SDK's own reader, the server would not stop on a signal."""

    async def readline(self) -> str:
        return await read_line()


def _own_token() -> str | None:
    """The token that the user has chosen, if any."""
    if TOKEN_VARIABLE not in os.environ:
        return None
    token = read_key(TOKEN_VARIABLE)
    if not re.fullmatch(r"[!-~]{1,1000}", token):
        problem = "is not up to 1000 ASCII characters without spaces" if token else "is blank"
        raise UsageError(
            f"{TOKEN_VARIABLE} {problem}, so it cannot be a token. Set it to the output of "
            "`openssl rand -hex 24`, or unset it to get a random token."
        )
    return token
