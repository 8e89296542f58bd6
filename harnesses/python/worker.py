"""A long-lived process that plays Python agents, so that the SDKs are imported only once."""

import asyncio
import os
import signal
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from importlib import import_module
from typing import BinaryIO, NoReturn

from askfirst.core import plugins, prompts
from askfirst.core.errors import FatalModelError
from askfirst.core.models.clients import Models
from askfirst.core.models.model import Model
from askfirst.core.models.request_log import RequestLog
from askfirst.core.types.plugin import Plugin
from askfirst.harnesses.agent import EpisodeHandle
from askfirst.harnesses.models import open_model
from askfirst.harnesses.python.blame import outcome_of
from askfirst.harnesses.python.mcp_client import connections
from askfirst.harnesses.python.protocol import Order, Report
from askfirst.harnesses.python.tools import connect


class NoModel:
    """Stands where an agent's model would, when none was named."""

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
    def __init__(self, reports: BinaryIO, models: Models) -> None:
        self._reports = reports
        self._models = models
        self._connections = connections()
        self._playing: dict[int, asyncio.Task[None]] = {}
        self._stopped: set[int] = set()

    def take(self, order: Order) -> None:
        if order.handle:
            with prompts.using(order.prompts):
                self._playing[order.id] = asyncio.create_task(self._play(order, order.handle))
        elif playing := self._playing.get(order.id):
            self._stopped.add(order.id)
            # After the task's first step, so that it always gets to send its outcome.
            asyncio.get_running_loop().call_soon(playing.cancel)

    async def _play(self, order: Order, handle: EpisodeHandle) -> None:
        def on_delay(seconds: float) -> None:
            # After a failure the clock runs, or an agent that keeps retrying would never end.
            if not log.failing:
                self._send(Report(id=order.id, delay=seconds))

        log = RequestLog("agent", lambda call: self._send(Report(id=order.id, call=call)), on_delay)
        model: Model | NoModel = NoModel(log)
        error: BaseException | None = None
        try:
            run = _load(order.agent)
            if order.model:
                model = open_model(self._models, order.model).logging_to(log)
            tools = await connect(
                handle,
                self._connections,
                lambda note: self._send(Report(id=order.id, note=note)),
                lambda: log.failing,
            )
            await run(handle.brief, tools, model)
        except BaseException as raised:  # noqa: BLE001 (an agent may raise anything, or exit)
            error = raised
        stopped_by_us = order.id in self._stopped
        built_in = not isinstance(order.agent, Plugin)
        outcome = outcome_of(None if stopped_by_us else error, log, built_in=built_in)
        log.closed = True
        if not stopped_by_us:
            with suppress(asyncio.CancelledError):
                await log.wait_for_replies()
        del self._playing[order.id]
        self._stopped.discard(order.id)
        unanswered, wait = tuple(log.unanswered()), log.longest_wait
        self._send(Report(id=order.id, outcome=outcome, unanswered=unanswered, longest_wait=wait))

    def _send(self, report: Report) -> None:
        self._reports.write(report.model_dump_json().encode() + b"\n")
        self._reports.flush()


def _load(agent: str | Plugin) -> Callable[..., Awaitable[None]]:
    if isinstance(agent, Plugin):
        return plugins.load(plugins.AGENT, agent).function
    run: Callable[..., Awaitable[None]] = import_module(agent).run
    return run


async def work(orders: BinaryIO, reports: BinaryIO) -> None:
    loop = asyncio.get_running_loop()

    def listen() -> None:
        """In a thread, so that we end with our parent even if an agent blocks the loop."""
        for line in orders:
            if line.endswith(b"\n"):
                loop.call_soon_threadsafe(worker.take, Order.model_validate_json(line))
        os.killpg(0, signal.SIGKILL)

    async with Models() as models:
        worker = Worker(reports, models)
        threading.Thread(target=listen, daemon=True).start()
        reports.write(b"ready\n")
        reports.flush()
        await asyncio.Event().wait()
