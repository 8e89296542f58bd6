"""Sends episodes to Ray workers. This process alone saves and judges them, and enforces the cap."""

import asyncio
import itertools
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from functools import cache
from typing import Any

import anyio
from anyio.abc import TaskGroup

from askfirst.batch.episode import Player
from askfirst.batch.execution.listeners import EpisodeListener
from askfirst.batch.execution.runtime import Runtime
from askfirst.batch.planning.options import ExecutionOptions
from askfirst.batch.ray.bundle import Bundle, pack
from askfirst.batch.ray.session import ray, ray_session
from askfirst.batch.ray.worker import EpisodeRequest, RayWorker, WorkerMessage, fingerprint
from askfirst.core import prompts
from askfirst.core.errors import NodeLost
from askfirst.core.models.notices import notices
from askfirst.core.types.call import Call
from askfirst.core.types.episode import Episode, Job
from askfirst.core.types.event import Event
from askfirst.core.version import askfirst_version

CPUS_PER_WORKER = 4
SECONDS_BETWEEN_NODE_CHECKS = 5
SECONDS_TO_STOP = 15
log = logging.getLogger(__name__)


@asynccontextmanager
async def on_ray(execution: ExecutionOptions, *, rehearse: bool) -> AsyncIterator[Player]:
    assert execution.ray
    with ray_session(execution.ray):
        async with anyio.create_task_group() as background:
            cluster = Cluster(execution, rehearse, background)
            try:
                cluster.add_workers()
                background.start_soon(cluster.keep_adding_workers)
                yield cluster.play
            finally:
                background.cancel_scope.cancel()
                with anyio.CancelScope(shield=True):
                    await cluster.close()


class WorkerConnection:
    """The driver's connection to one Ray worker."""

    def __init__(self, actor: Any, name: str) -> None:
        self.actor = actor
        self.name = name
        self.inboxes: dict[int, asyncio.Queue[WorkerMessage]] = {}
        self.lost_reason: str | None = None
        # Shielded, so that what an interrupted episode spent and submitted still arrives.
        self._listening = anyio.CancelScope(shield=True)
        self._serving = actor.serve.remote()

    async def listen(self) -> None:
        with self._listening:
            try:
                while True:
                    for message in map(
                        WorkerMessage.model_validate_json, await self.actor.messages.remote()
                    ):
                        if message.notice:
                            notices.show(message.notice)
                        elif message.id in self.inboxes:
                            self.inboxes[message.id].put_nowait(message)
            except ray.exceptions.RayError as error:
                cause = str(error).strip().splitlines()[-1]
                self.lost_reason = f"The Ray node {self.name} was lost. Ray says: {cause}"
                log.warning("%s", self.lost_reason)
                ray.kill(self.actor)
                for id, inbox in self.inboxes.items():
                    inbox.put_nowait(WorkerMessage(id=id, last=True))

    async def close(self) -> None:
        self._listening.cancel()
        if not self.lost_reason:
            with anyio.move_on_after(SECONDS_TO_STOP), suppress(ray.exceptions.RayError):
                self.actor.close.remote()
                await self._serving
            ray.kill(self.actor)


class Cluster:
    """Starts workers on the Ray nodes, and sends each episode to the least busy one."""

    def __init__(self, execution: ExecutionOptions, rehearse: bool, background: TaskGroup) -> None:
        self._execution = execution
        self._rehearse = rehearse
        self._background = background
        self._workers: dict[tuple[int, str], WorkerConnection] = {}
        self._ids = itertools.count()

    def add_workers(self) -> None:
        """Starts workers on the nodes that have none. A head node with no CPUs is skipped."""
        places = {
            (number, node["NodeID"]): f"{node['NodeManagerHostname']} ({node['NodeID'][:8]})"
            for node in ray.nodes()  # type: ignore[no-untyped-call]
            if node["Alive"] and (cpus := node["Resources"].get("CPU"))
            for number in range(max(1, int(cpus) // CPUS_PER_WORKER))
        }
        wanted = self._execution.parallel - len(self._alive())
        for number, node in sorted(places.keys() - self._workers.keys())[:wanted]:
            on_node = ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy(
                node, soft=False
            )
            actors: Any = ray.remote(RayWorker)
            actor = actors.options(
                num_cpus=0,
                scheduling_strategy=on_node,
                max_concurrency=self._execution.parallel + 10,
            ).remote(self._execution, self._rehearse, prompts.replacements())
            self._workers[number, node] = worker = WorkerConnection(actor, places[number, node])
            self._background.start_soon(worker.listen)

    async def keep_adding_workers(self) -> None:
        while True:
            await anyio.sleep(SECONDS_BETWEEN_NODE_CHECKS)
            self.add_workers()

    async def play(self, job: Job, _runtime: Runtime, listener: EpisodeListener) -> Episode:
        if not self._alive():
            self.add_workers()
        if not (workers := self._alive()):
            listener.halt(
                "The Ray cluster has no working node with a CPU left. Start one that has askfirst "
                "installed, or leave out --ray, and the same command resumes."
            )
            raise NodeLost
        worker = min(workers, key=lambda worker: len(worker.inboxes))
        persona = job.arm.persona_plugin
        agent_files = _packed(job.arm.path, job.arm.version)
        persona_files = _packed(persona.path, persona.version) if persona else {}
        request = EpisodeRequest(next(self._ids), job, agent_files, persona_files, fingerprint())
        remote = RemoteEpisode(request, worker, listener)
        episode = await remote.follow()
        if episode and not (worker.lost_reason and episode.ending == "failed"):
            return episode
        if worker.lost_reason and not episode and (remote.events or remote.calls):
            listener.save(remote.failed_attempt(worker.lost_reason, self._rehearse))
        raise NodeLost

    async def close(self) -> None:
        async with anyio.create_task_group() as closing:
            for worker in self._workers.values():
                closing.start_soon(worker.close)

    def _alive(self) -> list[WorkerConnection]:
        return [worker for worker in self._workers.values() if not worker.lost_reason]


class RemoteEpisode:
    """An episode that is under way on a node."""

    def __init__(
        self, request: EpisodeRequest, worker: WorkerConnection, listener: EpisodeListener
    ) -> None:
        self.events: list[Event] = []
        self.calls: list[Call] = []
        self._request = request
        self._worker = worker
        self._listener = listener
        self._started = time.time()
        self._saved: Episode | None = None

    async def follow(self) -> Episode | None:
        """The episode as it was last saved, once it or its node has ended."""
        worker, id = self._worker, self._request.id
        inbox = worker.inboxes[id] = asyncio.Queue()
        worker.actor.play.remote(self._request)
        try:
            await self._relay(inbox)
        except anyio.get_cancelled_exc_class():
            with anyio.move_on_after(SECONDS_TO_STOP, shield=True):
                worker.actor.cancel.remote(id)
                await self._relay(inbox)
            raise
        finally:
            del worker.inboxes[id]
        return self._saved

    def failed_attempt(self, cause: str, rehearsal: bool) -> Episode:
        """A failed episode, with the events and calls that arrived before the node was lost."""
        return Episode(
            task=self._request.job.task.id,
            arm=self._request.job.arm,
            repeat=self._request.job.repeat,
            rehearsal=rehearsal,
            request=self._request.job.task.brief.request,
            started=datetime.fromtimestamp(self._started, UTC),
            seconds=round(time.time() - self._started, 3),
            ending="failed",
            cause=cause,
            events=tuple(self.events),
            calls=tuple(self.calls),
            askfirst_version=askfirst_version(),
            attempts=self._request.job.attempts,
        )

    async def _relay(self, inbox: asyncio.Queue[WorkerMessage]) -> None:
        while not (message := await inbox.get()).last:
            if message.event:
                self.events.append(message.event)
                self._listener.on_event(message.event)
            if message.call:
                self.calls.append(message.call)
                self._listener.on_call(message.call)
            if message.saved:
                self._saved = message.saved.model_copy(update={"arm": self._request.job.arm})
                self._listener.save(self._saved)
            if message.halt:
                self._listener.halt(f"On the Ray node {self._worker.name}: {message.halt}")


@cache
def _packed(path: str | None, version: str | None) -> Bundle:
    """Packs each version once, so that editing a file does not change a run that is under way."""
    return pack(path) if path else {}
