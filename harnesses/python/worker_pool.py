"""Starts worker processes, sends them episodes and collects the results."""

import itertools
import os
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

import anyio
from anyio.abc import Process, TaskGroup
from anyio.streams.buffered import BufferedByteReceiveStream

from askfirst.core import prompts
from askfirst.core.models.clients import ModelSpec
from askfirst.core.models.notices import notices
from askfirst.core.types.plugin import Plugin
from askfirst.harnesses.agent import Agent, AgentOutcome, EpisodeHandle, Trace
from askfirst.harnesses.python.protocol import MAX_LINE_BYTES, AgentMessage, AgentRequest

SECONDS_TO_STOP = 2


class WorkerProcess:
    """The parent's connection to one worker process."""

    def __init__(self, process: Process, *, shared: bool) -> None:
        self.alive = True
        self.ready = anyio.Event()
        self._process = process
        self._shared = shared
        self._ids = itertools.count()
        self._playing: dict[int, tuple[Trace, anyio.Event]] = {}

    async def play(
        self, agent: str | Plugin, model: ModelSpec | None, handle: EpisodeHandle, trace: Trace
    ) -> None:
        id, done = next(self._ids), anyio.Event()
        if not self.alive:
            trace.outcome = AgentOutcome(infra_error="The agent's worker process did not start.")
            return
        self._playing[id] = trace, done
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
                    self._receive(AgentMessage.model_validate_json(line))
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
        trace, done = self._playing[message.id]
        if message.call:
            trace.record(message.call)
        trace.unanswered += message.unanswered
        trace.longest_wait = max(trace.longest_wait, message.longest_wait)
        if message.delay:
            trace.on_delay(message.delay)
        if message.note:
            trace.notes.append(message.note)
        if message.outcome and not done.is_set():
            trace.outcome = message.outcome
            done.set()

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

    def __init__(self, listeners: TaskGroup) -> None:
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
        worker = WorkerProcess(process, shared=shared)
        self._listeners.start_soon(worker.listen)
        await worker.ready.wait()
        return worker


@asynccontextmanager
async def open_worker_pool() -> AsyncIterator[WorkerPool]:
    async with anyio.create_task_group() as listeners:
        yield WorkerPool(listeners)
        listeners.cancel_scope.cancel()
