"""A long-lived process that plays Python agents, so that the SDKs are imported only once."""

import asyncio
import os
import signal
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pkgutil import resolve_name
from typing import BinaryIO, NoReturn

from askfirst.core import plugins, prompts
from askfirst.core.errors import FatalModelError, UsageError
from askfirst.core.models.clients import Models, ModelSpec
from askfirst.core.models.model import Model
from askfirst.core.models.notices import notices
from askfirst.core.models.request_log import RequestLog
from askfirst.core.types.plugin import Plugin
from askfirst.harnesses.agent import AgentOutcome, EpisodeHandle
from askfirst.harnesses.models import open_model
from askfirst.harnesses.python.blame import outcome_of
from askfirst.harnesses.python.mcp_client import connections
from askfirst.harnesses.python.protocol import AgentMessage, AgentRequest
from askfirst.harnesses.python.sharing import CLIENT, SharingClient
from askfirst.harnesses.python.tools import connect


class NoModel:
    """Passed to an agent when no model was named. Using it raises an error that says so."""

    def __init__(self, log: RequestLog) -> None:
        self._log = log

    def __bool__(self) -> bool:
        return False

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        missing = FatalModelError("The agent used its model, but none was named. Give --model.")
        raise self._log.failed(missing)


class Worker:
    """Runs the agents that the parent process requests, and sends back their messages."""

    def __init__(self, messages: BinaryIO, models: Models) -> None:
        self._messages = messages
        self._models = models
        self._connections = connections()
        self._playing: dict[int, asyncio.Task[None]] = {}
        self._sharing: dict[int, SharingClient] = {}
        self._logs: dict[int, RequestLog] = {}
        self._stopped: set[int] = set()
        notices.deliver = lambda notice: self._send(AgentMessage(notice=notice))

    def handle_request(self, request: AgentRequest) -> None:
        if request.handle:
            with prompts.using(request.prompts):
                self._playing[request.id] = asyncio.create_task(self._play(request, request.handle))
        elif request.found:
            if client := self._sharing.get(request.id):
                client.receive(request.found)
        elif playing := self._playing.get(request.id):
            self._stopped.add(request.id)
            # Sent now too, since an agent that is slow to stop is killed before its outcome.
            if log := self._logs.get(request.id):
                self._send_status(request.id, log)
            # Cancel only after the task has started, so that it always sends its outcome.
            asyncio.get_running_loop().call_soon(playing.cancel)

    async def _play(self, request: AgentRequest, handle: EpisodeHandle) -> None:
        def on_delay(seconds: float) -> None:
            # After a failure, delays count as agent time, or an agent could retry forever.
            if not log.failing:
                self._send(AgentMessage(id=request.id, delay=seconds))

        log = self._logs[request.id] = RequestLog(
            "agent", lambda call: self._send(AgentMessage(id=request.id, call=call)), on_delay
        )
        if built_in := not isinstance(request.agent, Plugin):
            self._sharing[request.id] = SharingClient(request.id, self._send)
            CLIENT.set(self._sharing[request.id])
        model: Model | NoModel = NoModel(log)
        error: BaseException | None = None
        try:
            run = _load(request.agent)
            if request.model:
                model = self._open(request.model, log)
            tools = await connect(
                handle,
                self._connections,
                lambda note: self._send(AgentMessage(id=request.id, note=note)),
                lambda: log.failing,
            )
            await run(handle.brief, tools, model)
        except BaseException as raised:  # noqa: BLE001 (an agent may raise anything, or exit)
            error = raised
        stopped_by_us = request.id in self._stopped
        outcome = outcome_of(None if stopped_by_us else error, log, built_in=built_in)
        log.closed = True
        if not stopped_by_us:
            with suppress(asyncio.CancelledError):
                await log.wait_for_replies()
        del self._playing[request.id], self._logs[request.id]
        self._sharing.pop(request.id, None)
        self._stopped.discard(request.id)
        self._send_status(request.id, log, outcome)

    def _send_status(self, id: int, log: RequestLog, outcome: AgentOutcome | None = None) -> None:
        """Sends the agent's unanswered requests and longest wait, and its outcome if it has one."""
        unanswered, wait = tuple(log.unanswered()), log.longest_wait
        self._send(AgentMessage(id=id, outcome=outcome, unanswered=unanswered, longest_wait=wait))

    def _open(self, spec: ModelSpec, log: RequestLog) -> Model:
        try:
            return open_model(self._models, spec).logging_to(log)
        except UsageError as error:
            # Logged as the model's failure, or the agent would be scored for it.
            raise log.failed(FatalModelError(str(error))) from None

    def _send(self, message: AgentMessage) -> None:
        self._messages.write(message.model_dump_json().encode() + b"\n")
        self._messages.flush()


def _load(agent: str | Plugin) -> Callable[..., Awaitable[None]]:
    if isinstance(agent, Plugin):
        return plugins.load(plugins.AGENT, agent).function
    run: Callable[..., Awaitable[None]] = resolve_name(agent)
    return run


async def work(requests: BinaryIO, messages: BinaryIO) -> None:
    loop = asyncio.get_running_loop()

    def listen() -> None:
        """Runs in a thread, so the worker exits with its parent even if the loop is blocked."""
        for line in requests:
            if line.endswith(b"\n"):
                loop.call_soon_threadsafe(
                    worker.handle_request, AgentRequest.model_validate_json(line)
                )
        os.killpg(0, signal.SIGKILL)

    async with Models() as models:
        worker = Worker(messages, models)
        threading.Thread(target=listen, daemon=True).start()
        messages.write(b"ready\n")
        messages.flush()
        await asyncio.Event().wait()
