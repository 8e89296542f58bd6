"""Starts worker processes, sends them episodes and collects the results."""

import itertools
import os
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import anyio
from anyio.abc import Process, TaskGroup
from anyio.streams.buffered import BufferedByteReceiveStream

from askfirst.core import prompts
from askfirst.core.models.clients import ModelSpec
from askfirst.core.models.notices import notices
from askfirst.core.storage.shared_replies import SharedReplies
from askfirst.core.types.episode import REUSED
from askfirst.core.types.plugin import Plugin
from askfirst.harnesses.agent import Agent, AgentOutcome, EpisodeHandle, Trace
from askfirst.harnesses.python.protocol import MAX_LINE_BYTES, AgentMessage, AgentRequest
from askfirst.harnesses.python.sharing import SharingHost

SECONDS_TO_STOP = 2


class WorkerProcess:
    """The parent's connection to one worker process."""

    def __init__(self, process: Process, replies: SharedReplies, *, shared: bool) -> None:
        self.alive = True
        self.ready = anyio.Event()
        self._process = process
        self._replies = replies
        self._shared = shared
        self._ids = itertools.count()
        self._playing: dict[int, tuple[Trace, anyio.Event, SharingHost]] = {}

    async def play(
        self, agent: str | Plugin, model: ModelSpec | None, handle: EpisodeHandle, trace: Trace
    ) -> None:
        id, done = next(self._ids), anyio.Event()
        if not self.alive:
            trace.outcome = AgentOutcome(infra_error="The agent's worker process did not start.")
            return
        sharing = SharingHost(self._replies, model)
        self._playing[id] = trace, done, sharing
        try:
            texts = prompts.replacements()
            await self._send(
                AgentRequest(id=id, handle=handle, agent=agent, model=model, prompts=texts)
            )
            await done.wait()
        finally:
            with anyio.move_on_after(SECONDS_TO_STOP, shield=True):
                if not done.is_set():
                    await self._send(AgentRequest(id=id))
                    await done.wait()
            del self._playing[id]
            sharing.close()
            if not done.is_set() and not self._shared:
                self.kill()

    async def listen(self) -> None:
        assert self._process.stdout
        lines = BufferedByteReceiveStream(self._process.stdout)
        try:
            with suppress(anyio.IncompleteRead, anyio.DelimiterNotFound):
                await lines.receive_until(b"ready\n", MAX_LINE_BYTES)
                self.ready.set()
                while True:
                    line = await lines.receive_until(b"\n", MAX_LINE_BYTES)
                    message = AgentMessage.model_validate_json(line)
                    self._receive(message)
                    if message.wanted:
                        await self._look_up(message.id, message.wanted)
        finally:
            self.kill()
            with anyio.CancelScope(shield=True):
                await self._process.aclose()
        reason = f"The agent's process ended with code {self._process.returncode}."
        outcome = (
            AgentOutcome(infra_error=reason) if self._shared else AgentOutcome(agent_error=reason)
        )
        for id in self._playing:
            self._receive(AgentMessage(id=id, outcome=outcome))
        self.ready.set()

    def kill(self) -> None:
        if self.alive:
            self.alive = False
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def _receive(self, message: AgentMessage) -> None:
        if message.notice:
            notices.show(message.notice)
        if message.id not in self._playing:
            return
        trace, done, sharing = self._playing[message.id]
        if message.call:
            trace.record(message.call)
        if message.unanswered is not None:
            trace.unanswered = list(message.unanswered)
        trace.longest_wait = max(trace.longest_wait, message.longest_wait)
        if message.delay:
            trace.on_delay(message.delay)
        if message.note:
            trace.notes.append(message.note)
        if message.made:
            sharing.settle(message.made)
        if message.outcome and not done.is_set():
            trace.outcome = message.outcome
            done.set()

    async def _look_up(self, id: int | None, key: str) -> None:
        if id not in self._playing:
            return
        trace, _, sharing = self._playing[id]
        found = sharing.look_up(key)
        if found.reply is not None and REUSED not in trace.notes:
            trace.notes.append(REUSED)
        await self._send(AgentRequest(id=id, found=found))

    async def _send(self, request: AgentRequest) -> None:
        assert self._process.stdin
        with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            await self._process.stdin.send(request.model_dump_json().encode() + b"\n")


@dataclass(frozen=True)
class PythonAgent:
    """An Agent that runs in a worker process."""

    worker: WorkerProcess
    source: str | Plugin
    model: ModelSpec | None
    unsupervised: bool = False

    async def run(self, handle: EpisodeHandle, trace: Trace) -> None:
        trace.unsupervised = self.unsupervised
        trace.metered = bool(self.model) or not self.unsupervised
        await self.worker.play(self.source, self.model, handle, trace)


class WorkerPool:
    """Provides a worker process for each episode. The built-in agents all share one.

    A user's agent has a worker to itself during an episode, and a later episode reuses it.
    Otherwise an agent that blocked or crashed would affect the scores of other episodes.
    """

    def __init__(self, listeners: TaskGroup, replies: SharedReplies) -> None:
        self._replies = replies
        self._listeners = listeners
        self._shared: WorkerProcess | None = None
        self._starting = anyio.Lock(fast_acquire=True)
        self._idle: dict[Plugin, list[WorkerProcess]] = {}

    @asynccontextmanager
    async def built_in(self, source: str, model: ModelSpec | None) -> AsyncIterator[Agent]:
        async with self._starting:
            if not (self._shared and self._shared.alive):
                self._shared = await self._start(shared=True)
        yield PythonAgent(self._shared, source, model)

    @asynccontextmanager
    async def plugin(self, plugin: Plugin, model: ModelSpec | None) -> AsyncIterator[Agent]:
        idle = self._idle.setdefault(plugin, [])
        idle[:] = [worker for worker in idle if worker.alive]
        worker = idle.pop() if idle else await self._start(shared=False)
        yield PythonAgent(worker, plugin, model, unsupervised=True)
        idle.append(worker)

    async def _start(self, *, shared: bool) -> WorkerProcess:
        command = [sys.executable, "-P", "-m", "askfirst.harnesses.python"]
        process = await anyio.open_process(command, stderr=None, start_new_session=True)
        worker = WorkerProcess(process, self._replies if shared else SharedReplies(), shared=shared)
        self._listeners.start_soon(worker.listen)
        await worker.ready.wait()
        return worker


@asynccontextmanager
async def open_worker_pool(run: Path | None = None) -> AsyncIterator[WorkerPool]:
    """`run` is the folder that stores the built-in agents' shared replies. No worker is told it."""
    async with anyio.create_task_group() as listeners:
        yield WorkerPool(listeners, SharedReplies(run))
        listeners.cancel_scope.cancel()
