"""Plays episodes on a Ray cluster. The driver alone stores, judges and holds the cap."""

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

from askfirst.batch.episode import EpisodeListener
from askfirst.batch.execution.scheduler import NodeLost, Player
from askfirst.batch.planning.options import ExecutionOptions
from askfirst.batch.ray.bundle import Bundle, pack
from askfirst.batch.ray.session import ray, ray_session
from askfirst.batch.ray.worker import EpisodeRequest, RayWorker, WorkerMessage, fingerprint
from askfirst.core import prompts
from askfirst.core.types.arm import Arm
from askfirst.core.types.call import Call
from askfirst.core.types.episode import Episode
from askfirst.core.types.event import Event
from askfirst.core.types.task import Task
from askfirst.core.version import askfirst_version

CPUS_PER_WORKER = 4
SECONDS_BETWEEN_LOOKS = 5
SECONDS_TO_STOP = 15
log = logging.getLogger(__name__)


@asynccontextmanager
async def on_ray(execution: ExecutionOptions, *, rehearse: bool) -> AsyncIterator[Player]:
    assert execution.ray
    with ray_session(execution.ray):
        async with anyio.create_task_group() as background:
            cluster = Cluster(execution, rehearse, background)
            try:
                cluster.recruit()
                background.start_soon(cluster.keep_recruiting)
                yield cluster.play
            finally:
                background.cancel_scope.cancel()
                with anyio.CancelScope(shield=True):
                    await cluster.close()


class WorkerConnection:
    """The driver's end of one actor."""

    def __init__(self, actor: Any, name: str) -> None:
        self.actor = actor
        self.name = name
        self.inboxes: dict[int, asyncio.Queue[WorkerMessage]] = {}
        self.loss: str | None = None
        # Shielded, so that what an interrupted episode spent and submitted still arrives.
        self._listening = anyio.CancelScope(shield=True)
        self._serving = actor.serve.remote()

    async def listen(self) -> None:
        with self._listening:
            try:
                while True:
                    for news in map(
                        WorkerMessage.model_validate_json, await self.actor.news.remote()
                    ):
                        if inbox := self.inboxes.get(news.id):
                            inbox.put_nowait(news)
            except ray.exceptions.RayError as error:
                cause = str(error).strip().splitlines()[-1]
                self.loss = f"The Ray node {self.name} was lost. Ray says: {cause}"
                log.warning("%s", self.loss)
                ray.kill(self.actor)
                for id, inbox in self.inboxes.items():
                    inbox.put_nowait(WorkerMessage(id=id, last=True))

    async def close(self) -> None:
        self._listening.cancel()
        if not self.loss:
            with anyio.move_on_after(SECONDS_TO_STOP), suppress(ray.exceptions.RayError):
                self.actor.close.remote()
                await self._serving
            ray.kill(self.actor)


class Cluster:
    def __init__(self, execution: ExecutionOptions, rehearse: bool, background: TaskGroup) -> None:
        self._execution = execution
        self._rehearse = rehearse
        self._background = background
        self._links: dict[tuple[int, str], WorkerConnection] = {}
        self._ids = itertools.count()

    def recruit(self) -> None:
        """Put actors on the nodes that have none. A head with no CPUs is left alone."""
        seats = {
            (seat, node["NodeID"]): f"{node['NodeManagerHostname']} ({node['NodeID'][:8]})"
            for node in ray.nodes()  # type: ignore[no-untyped-call]
            if node["Alive"] and (cpus := node["Resources"].get("CPU"))
            for seat in range(max(1, int(cpus) // CPUS_PER_WORKER))
        }
        room = self._execution.parallel - len(self._living())
        for seat, node in sorted(seats.keys() - self._links.keys())[:room]:
            there = ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy(node, soft=False)
            actors: Any = ray.remote(RayWorker)
            actor = actors.options(
                num_cpus=0, scheduling_strategy=there, max_concurrency=self._execution.parallel + 10
            ).remote(self._execution, self._rehearse, prompts.replacements())
            self._links[seat, node] = link = WorkerConnection(actor, seats[seat, node])
            self._background.start_soon(link.listen)

    async def keep_recruiting(self) -> None:
        while True:
            await anyio.sleep(SECONDS_BETWEEN_LOOKS)
            self.recruit()

    async def play(self, task: Task, arm: Arm, repeat: int, listener: EpisodeListener) -> Episode:
        if not self._living():
            self.recruit()
        if not (links := self._living()):
            listener.halt(
                "The Ray cluster has no working node with a CPU left. Start one that has askfirst "
                "installed, or leave out --ray, and the same command resumes."
            )
            raise NodeLost
        link = min(links, key=lambda link: len(link.inboxes))
        files = _packed(arm.path, arm.version) if arm.path else {}
        order = EpisodeRequest(next(self._ids), task, arm, repeat, files, fingerprint())
        away = RemoteEpisode(order, link, listener)
        episode = await away.follow()
        if episode and not (link.loss and episode.ending == "failed"):
            return episode
        if link.loss and not episode and (away.events or away.calls):
            listener.keep(away.remains(link.loss, self._rehearse))
        raise NodeLost

    async def close(self) -> None:
        async with anyio.create_task_group() as closing:
            for link in self._links.values():
                closing.start_soon(link.close)

    def _living(self) -> list[WorkerConnection]:
        return [link for link in self._links.values() if not link.loss]


class RemoteEpisode:
    """An episode that is under way on a node."""

    def __init__(
        self, order: EpisodeRequest, link: WorkerConnection, listener: EpisodeListener
    ) -> None:
        self.events: list[Event] = []
        self.calls: list[Call] = []
        self._order = order
        self._link = link
        self._listener = listener
        self._started = time.time()
        self._kept: Episode | None = None

    async def follow(self) -> Episode | None:
        """The episode as it was last kept, once it or its node has ended."""
        link, id = self._link, self._order.id
        inbox = link.inboxes[id] = asyncio.Queue()
        link.actor.play.remote(self._order)
        try:
            await self._relay(inbox)
        except anyio.get_cancelled_exc_class():
            with anyio.move_on_after(SECONDS_TO_STOP, shield=True):
                link.actor.cancel.remote(id)
                await self._relay(inbox)
            raise
        finally:
            del link.inboxes[id]
        return self._kept

    def remains(self, cause: str, rehearsal: bool) -> Episode:
        """What was heard of an episode before its node died, as a failed attempt."""
        return Episode(
            task=self._order.task.id,
            arm=self._order.arm,
            repeat=self._order.repeat,
            rehearsal=rehearsal,
            request=self._order.task.brief.request,
            started=datetime.fromtimestamp(self._started, UTC),
            seconds=round(time.time() - self._started, 3),
            ending="failed",
            cause=cause,
            events=tuple(self.events),
            calls=tuple(self.calls),
            askfirst_version=askfirst_version(),
        )

    async def _relay(self, inbox: asyncio.Queue[WorkerMessage]) -> None:
        while not (news := await inbox.get()).last:
            if news.event:
                self.events.append(news.event)
                self._listener.on_event(news.event)
            if news.call:
                self.calls.append(news.call)
                self._listener.on_call(news.call)
            if news.kept:
                self._kept = news.kept.model_copy(update={"arm": self._order.arm})
                self._listener.keep(self._kept)
            if news.halt:
                self._listener.halt(f"On the Ray node {self._link.name}: {news.halt}")


@cache
def _packed(agent: str, version: str | None) -> Bundle:
    """Once for each version, so that editing a file does not change a run that is under way."""
    return pack(agent)
