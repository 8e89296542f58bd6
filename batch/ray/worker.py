"""The Ray actor that plays episodes on a node. It stores nothing, and sends all to the driver."""

import asyncio
import json
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import anyio

from askfirst.batch.episode import play
from askfirst.batch.execution.listeners import EpisodeListener
from askfirst.batch.execution.runtime import Runtime, open_runtime
from askfirst.batch.planning import agents, preflight
from askfirst.batch.planning.options import ExecutionOptions
from askfirst.batch.ray.bundle import Bundle, unpack
from askfirst.core import plugins, prompts
from askfirst.core.errors import SetupError, first_of
from askfirst.core.models.notices import Notice, notices
from askfirst.core.secrets import redact
from askfirst.core.types.arm import Arm
from askfirst.core.types.call import Call
from askfirst.core.types.episode import Episode, Job
from askfirst.core.types.event import Event
from askfirst.core.types.record import Record, digest
from askfirst.core.types.task import Task
from askfirst.core.version import askfirst_version

SHUTDOWN_GRACE_S = 2
"""How long an unsubmitted episode is held before it is sent to the driver.

A machine that shuts down may kill the agent just before this worker. Without the wait, that would
be scored as the agent's own failure.
"""


@dataclass(frozen=True)
class EpisodeRequest:
    """The driver's request that a worker play one episode."""

    id: int
    job: Job
    agent_files: Bundle
    persona_files: Bundle
    fingerprint: str


class WorkerMessage(Record):
    """A message from a worker to the driver. `last` marks the end of an episode's messages."""

    id: int | None = None
    """None for a notice, which is about a model and belongs to no episode."""
    notice: Notice | None = None
    event: Event | None = None
    call: Call | None = None
    saved: Episode | None = None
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
        self._preparing = asyncio.Lock()
        self._priors: dict[str, object] = {}
        notices.deliver = lambda notice: self._send(WorkerMessage(notice=notice))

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

    async def messages(self) -> list[str]:
        """All that has happened since the last call, in order. Waits until something has."""
        first = await self._outbox.get()
        return [first, *(self._outbox.get_nowait() for _ in range(self._outbox.qsize()))]

    async def cancel(self, id: int) -> None:
        self._scopes[id].cancel()

    async def play(self, request: EpisodeRequest) -> None:
        try:
            with self._scopes[request.id], prompts.using(self._texts):
                await self._ready.wait()
                async with self._playing:
                    await self._play(request)
        except Exception as error:  # noqa: BLE001 (only the driver can show it)
            self._send(
                WorkerMessage(id=request.id, halt=str(first_of(error)) or repr(first_of(error)))
            )
        finally:
            del self._scopes[request.id]
            self._send(WorkerMessage(id=request.id, last=True))

    async def _play(self, request: EpisodeRequest) -> None:
        if not self._runtime:
            raise SetupError(f"No MCP server could start on {self._execution.bind}. Check --bind.")
        id, held_back = request.id, list[Episode]()

        def save(episode: Episode) -> None:
            if episode.ending in ("stopped", "failed"):
                held_back.append(episode)
            else:
                self._send(WorkerMessage(id=id, saved=episode))

        listener = EpisodeListener(
            save,
            on_event=lambda event: self._send(WorkerMessage(id=id, event=event)),
            on_call=lambda call: self._send(WorkerMessage(id=id, call=call)),
            halt=lambda reason: self._send(WorkerMessage(id=id, halt=reason)),
        )
        try:
            async with self._preparing:
                if request.job.arm.id not in self._arms:
                    self._arms[request.job.arm.id] = await anyio.to_thread.run_sync(
                        self._prepare, request
                    )
            arm = self._arms[request.job.arm.id]
            job = request.job.model_copy(
                update={"arm": arm, "task": self._shared(request.job.task)}
            )
            listener.save(await play(job, self._runtime, listener))
            await anyio.sleep(SHUTDOWN_GRACE_S if held_back else 0)
        finally:
            for episode in held_back:
                self._send(WorkerMessage(id=id, saved=episode))

    def _prepare(self, request: EpisodeRequest) -> Arm:
        """Unpacks the arm's files, and checks that this machine can play it as planned."""
        arm = request.job.arm
        if request.fingerprint != fingerprint():
            raise SetupError(
                f"askfirst is {fingerprint()}. Install the driver's, {request.fingerprint}."
            )
        if arm.agent == agents.HUMAN:
            raise SetupError("A person plays at the terminal. Leave out --ray.")
        folder = Path(self._folder.name, arm.id)
        if arm.path:
            path = _unpacked(request.agent_files, folder / "agent", arm.path)
            arm = arm.model_copy(update={"path": path})
        agent = agents.resolve_agent(arm.path or arm.agent, request.job.task.brief.kind)
        # askfirst keeps the earlier versions of its built-in agents, to finish older runs.
        if not agent.built_in:
            _check_version(arm.agent, agent.version, arm.version)
        if persona := arm.persona_plugin:
            if persona.path:
                path = _unpacked(request.persona_files, folder / "persona", persona.path)
                persona = persona.model_copy(update={"path": path})
            here = plugins.find_again(plugins.PERSONA, persona).version
            _check_version(persona.name, here, persona.version)
            arm = arm.model_copy(update={"persona_plugin": persona})
        needs = preflight.needs_of_arms([arm], self._rehearse)
        preflight.require(preflight.missing(needs, self._execution))
        preflight.import_plugins(needs)
        return arm

    def _shared(self, task: Task) -> Task:
        """Makes tasks with equal priors share one object, so that its file is written once."""
        priors = self._priors.setdefault(digest(json.dumps(task.priors)), task.priors)
        return task.model_copy(update={"priors": priors})

    def _send(self, message: WorkerMessage) -> None:
        """Queues a message.

        Secrets are redacted here, since the driver does not know this node's keys.
        """
        self._outbox.put_nowait(redact(message.model_dump_json()))


def _unpacked(files: Bundle, folder: Path, original: str) -> str:
    """The path on this machine of the file that was at `original`."""
    unpack(files, folder)
    return str(folder / Path(original).name)


def _check_version(name: str, here: str | None, planned: str | None) -> None:
    if here != planned:
        raise SetupError(f"{name} is version {here}. Install the run's, {planned}.")
