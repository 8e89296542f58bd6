"""Lets a built-in agent pay for a model's reply once in a run, however many episodes need it.

The worker asks its parent for a reply by key. Only the parent knows where replies are stored, since
that is in the run folder, beside the tasks' keys.
"""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from contextvars import ContextVar

from askfirst.core.models.clients import ModelSpec
from askfirst.core.storage.shared_replies import SharedReplies
from askfirst.core.types.record import digest
from askfirst.harnesses.python.protocol import AgentMessage, Lookup

POLL_SECONDS = 0.2
_CHANGE_A_REPLY = {"name", "temperature", "effort", "max_tokens"}


class SharingClient:
    """Looks up shared replies for one episode, in the worker process."""

    def __init__(self, id: int, send: Callable[[AgentMessage], None]) -> None:
        self._id = id
        self._send = send
        self._lookups: dict[str, asyncio.Queue[Lookup]] = {}
        self._locks: dict[str, asyncio.Lock] = {}

    def receive(self, lookup: Lookup) -> None:
        self._lookups[lookup.key].put_nowait(lookup)

    async def once(self, key: str, make: Callable[[], Awaitable[str]]) -> str:
        async with self._locks.setdefault(key, asyncio.Lock()):
            while (found := await self._look_up(key)).busy:
                # Time spent waiting for another episode's call does not count against the limit.
                self._send(AgentMessage(id=self._id, delay=POLL_SECONDS))
                await asyncio.sleep(POLL_SECONDS)
            if found.reply is not None:
                return found.reply
            reply = None
            try:
                return (reply := await make())
            finally:
                self._send(AgentMessage(id=self._id, made=Lookup(key=key, reply=reply)))

    async def _look_up(self, key: str) -> Lookup:
        lookups = self._lookups.setdefault(key, asyncio.Queue())
        self._send(AgentMessage(id=self._id, wanted=key))
        return await lookups.get()


CLIENT: ContextVar[SharingClient] = ContextVar("sharing client")


async def once(key: str, make: Callable[[], Awaitable[str]]) -> str:
    """Returns the stored reply for this key and model, or else calls `make` and stores that.

    If `make` raises, nothing is stored, and the next episode tries.
    """
    return await CLIENT.get().once(key, make)


class SharingHost:
    """Answers one episode's look-ups in the parent process, and holds the episode's claims."""

    def __init__(self, replies: SharedReplies, model: ModelSpec | None) -> None:
        self._replies = replies
        self._model = model and model.model_dump(include=_CHANGE_A_REPLY)
        self._claims: dict[str, ExitStack] = {}

    def look_up(self, key: str) -> Lookup:
        stored_as = self._stored_as(key)
        if (reply := self._replies.get(stored_as)) is not None:
            return Lookup(key=key, reply=reply)
        with ExitStack() as stack:
            if not stack.enter_context(self._replies.claim(stored_as)):
                return Lookup(key=key, busy=True)
            # Another process may have finished it meanwhile.
            if (reply := self._replies.get(stored_as)) is None:
                self._claims[key] = stack.pop_all()
        return Lookup(key=key, reply=reply)

    def settle(self, made: Lookup) -> None:
        with self._claims.pop(made.key, ExitStack()):
            if made.reply is not None:
                self._replies.put(self._stored_as(made.key), made.reply)

    def close(self) -> None:
        while self._claims:
            self._claims.popitem()[1].close()

    def _stored_as(self, key: str) -> str:
        return digest(json.dumps([key, self._model], sort_keys=True))
