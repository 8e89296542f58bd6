"""A model whose replies a test writes, reached through the real SDK and a loopback server.

`replies` is a list, whose last entry repeats, or a function (sync or async) of the request's
JSON body. A reply is a str, a dict or list (sent as JSON text), a `Fault` or `DROPPED`.
"""

import inspect
import json
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from functools import cached_property

import anyio
from anyio.from_thread import start_blocking_portal
from starlette.requests import Request
from starlette.responses import Response

from askfirst.core.http_server import serve
from askfirst.core.models.clients import Models, ModelSpec
from askfirst.core.models.retries import RateLimitGate

USAGE = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
DROPPED = object()


@dataclass
class Fault:
    """A whole HTTP response. Its default header spares a subprocess the wait before a retry."""

    status: int
    body: dict | str = "scripted fault"
    headers: dict = field(default_factory=lambda: {"retry-after": "0"})


def completion(content, finish_reason="stop", usage=USAGE, **message):
    """A chat completion with every part open to the test."""
    message = {"role": "assistant", "content": content, **message}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    return Fault(200, {"object": "chat.completion", "choices": [choice], "usage": usage}, {})


def cut_short(text):
    return completion(text, "length")


class Clock:
    """Time that passes only when someone sleeps, and then at once."""

    def __init__(self):
        self.time = 0.0
        self.waits = []

    async def sleep(self, seconds):
        self.waits.append(seconds)
        self.time += seconds
        await anyio.lowlevel.checkpoint()

    def gate(self):
        return RateLimitGate(now=lambda: self.time, sleep=self.sleep)


class Scripted:
    def __init__(self, replies, clock):
        self._replies = replies
        self.url = None
        self.requests = []
        self.headers = []
        self.errors = []
        self.clock = clock
        self.models = Models(self.clock.gate)

    @property
    def name(self):
        return f"openai/fake@{self.url}/v1"

    @cached_property
    def model(self):
        return self.open()

    def open(self, **settings):
        """The model with other `ModelSpec` settings."""
        return self.models.open(ModelSpec(**{"name": self.name, **settings}))

    async def __call__(self, scope, receive, send):
        request = Request(scope, receive)
        body = await request.json()
        self.requests.append(body)
        self.headers.append(dict(request.headers))
        try:
            reply = await self._reply_to(body)
        except Exception as error:  # noqa: BLE001 - raised again where the test can see it
            self.errors.append(error)
            reply = Fault(400, "the test's reply function failed")
        if reply is DROPPED:
            headers = [(b"content-length", b"1000")]
            await send({"type": "http.response.start", "status": 200, "headers": headers})
            return
        if not isinstance(reply, Fault):
            reply = completion(reply if isinstance(reply, str) else json.dumps(reply))
        content = reply.body if isinstance(reply.body, str) else json.dumps(reply.body)
        response = Response(content, reply.status, reply.headers, "application/json")
        await response(scope, receive, send)

    async def _reply_to(self, body):
        if not callable(self._replies):
            return self._replies[min(len(self.requests), len(self._replies)) - 1]
        reply = self._replies(body)
        return await reply if inspect.isawaitable(reply) else reply


@asynccontextmanager
async def scripted_model(replies, clock=None):
    scripted = Scripted(replies, clock or Clock())
    try:
        async with serve(scripted) as scripted.url, scripted.models:
            yield scripted
    finally:
        if scripted.errors:
            raise scripted.errors[0]


@contextmanager
def threaded_model(replies):
    """For code that runs its own loop, or in a subprocess: give it `.name`."""
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(scripted_model(replies)) as scripted,
    ):
        yield scripted
