"""The actor that plays episodes on a Ray node. It stores nothing, and tells the driver all."""

import asyncio
import json
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import anyio

from askfirst.batch.episode import EpisodeListener, play
from askfirst.batch.execution.runtime import Runtime, open_runtime
from askfirst.batch.planning import agents, preflight
from askfirst.batch.planning.options import ExecutionOptions
from askfirst.batch.ray.bundle import Bundle, unpack
from askfirst.core import prompts
from askfirst.core.errors import SetupError, first_of
from askfirst.core.secrets import redact
from askfirst.core.types.arm import Arm
from askfirst.core.types.call import Call
from askfirst.core.types.episode import Episode
from askfirst.core.types.event import Event
from askfirst.core.types.plan import ArmPlan, Plan
from askfirst.core.types.record import Record, digest
from askfirst.core.types.task import Task
from askfirst.core.version import askfirst_version

SHUTDOWN_GRACE_S = 2
"""A machine that shuts down may end an agent before it ends us. That stop is not the agent's."""


@dataclass(frozen=True)
class EpisodeRequest:
    id: int
    task: Task
    arm: Arm
    repeat: int
    bundle: Bundle
    fingerprint: str


class WorkerMessage(Record):
    """One use of an episode's hooks, or word that there will be no more."""

    id: int
    event: Event | None = None
    call: Call | None = None
    kept: Episode | None = None
    halt: str | None = None
    last: bool = False


@cache
def fingerprint() -> str:
    """This askfirst's version, and a hash of its prompts."""
    return f"{askfirst_version()} (prompts {digest(json.dumps(prompts.packaged()))[:8]})"


class RayWorker:
    def __init__(self, execution: ExecutionOptions, rehearse: bool, texts: dict[str, str]) -> None:
        """`texts` are the run's own prompts, where they differ from the packaged ones."""
        self._texts = texts
        self._execution = execution
        self._rehearse = rehearse
        self._runtime: Runtime | None = None
        self._ready = asyncio.Event()
        self._closing = asyncio.Event()
        self._outbox: asyncio.Queue[str] = asyncio.Queue()
        self._scopes: dict[int, anyio.CancelScope] = defaultdict(anyio.CancelScope)
        self._playing = anyio.Semaphore(execution.parallel)
        self._folder = TemporaryDirectory(prefix="askfirst-agents-")
        self._arms: dict[str, Arm] = {}
        self._settling = asyncio.Lock()
        self._priors: dict[str, object] = {}

    async def serve(self) -> None:
        try:
            with self._folder, prompts.using(self._texts):
                async with open_runtime(self._execution, rehearse=self._rehearse) as self._runtime:
                    self._ready.set()
                    await self._closing.wait()
                    for scope in self._scopes.values():
                        scope.cancel()
                    for _ in range(self._execution.parallel):
                        await self._playing.acquire()
        finally:
            self._ready.set()

    async def close(self) -> None:
        self._closing.set()

    async def news(self) -> list[str]:
        """All that has happened since the last call, in order. Waits until something has."""
        first = await self._outbox.get()
        return [first, *(self._outbox.get_nowait() for _ in range(self._outbox.qsize()))]

    async def cancel(self, id: int) -> None:
        self._scopes[id].cancel()

    async def play(self, order: EpisodeRequest) -> None:
        try:
            with self._scopes[order.id], prompts.using(self._texts):
                await self._ready.wait()
                async with self._playing:
                    await self._play(order)
        except Exception as error:  # noqa: BLE001 (only the driver can show it)
            self._tell(
                WorkerMessage(id=order.id, halt=str(first_of(error)) or repr(first_of(error)))
            )
        finally:
            del self._scopes[order.id]
            self._tell(WorkerMessage(id=order.id, last=True))

    async def _play(self, order: EpisodeRequest) -> None:
        if not self._runtime:
            raise SetupError(f"No MCP server could start on {self._execution.bind}. Check --bind.")
        id, doubtful = order.id, list[Episode]()

        def keep(episode: Episode) -> None:
            if episode.ending in ("stopped", "failed"):
                doubtful.append(episode)
            else:
                self._tell(WorkerMessage(id=id, kept=episode))

        listener = EpisodeListener(
            keep,
            on_event=lambda event: self._tell(WorkerMessage(id=id, event=event)),
            on_call=lambda call: self._tell(WorkerMessage(id=id, call=call)),
            halt=lambda reason: self._tell(WorkerMessage(id=id, halt=reason)),
        )
        try:
            async with self._settling:
                if order.arm.id not in self._arms:
                    self._arms[order.arm.id] = await anyio.to_thread.run_sync(self._settled, order)
            arm = self._arms[order.arm.id]
            await play(self._runtime, self._shared(order.task), arm, order.repeat, listener)
            await anyio.sleep(SHUTDOWN_GRACE_S if doubtful else 0)
        finally:
            for episode in doubtful:
                self._tell(WorkerMessage(id=id, kept=episode))

    def _settled(self, order: EpisodeRequest) -> Arm:
        """The arm with its files on this machine, which must be able to play it as planned."""
        arm = order.arm
        if order.fingerprint != fingerprint():
            raise SetupError(
                f"askfirst is {fingerprint()}. Install the driver's, {order.fingerprint}."
            )
        if arm.agent == agents.HUMAN:
            raise SetupError("A person plays at the terminal. Leave out --ray.")
        if arm.path:
            folder = Path(self._folder.name, arm.id)
            unpack(order.bundle, folder)
            arm = arm.model_copy(update={"path": str(folder / Path(arm.path).name)})
        arms = {arm.id: ArmPlan(arm=arm, judges=(), repeats={})}
        preflight.require(
            preflight.missing(Plan(rehearsal=self._rehearse, arms=arms), self._execution)
        )
        here = agents.resolve_agent(arm.path or arm.agent, order.task.brief.kind).version
        if here != arm.version:
            raise SetupError(f"{arm.agent} is version {here}. Install the run's, {arm.version}.")
        return arm

    def _shared(self, task: Task) -> Task:
        """Tasks of one fold share one object again, so that its file is written only once."""
        priors = self._priors.setdefault(digest(json.dumps(task.priors)), task.priors)
        return task.model_copy(update={"priors": priors})

    def _tell(self, news: WorkerMessage) -> None:
        """Masked here, since the driver does not know this machine's keys."""
        self._outbox.put_nowait(redact(news.model_dump_json()))
