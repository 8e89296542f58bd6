"""A long-lived process that plays Python agents, so that the SDKs are imported only once."""

import asyncio
import importlib
import importlib.util
import os
import signal
import sys
import threading
import traceback
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import BinaryIO, NoReturn

from askfirst.core import prompts
from askfirst.core.errors import FatalModelError, ModelError, UnreadableReply, first_of
from askfirst.core.models.catalog import Models
from askfirst.harnesses.agent import Outcome, Ticket
from askfirst.harnesses.models import open_model
from askfirst.harnesses.native.client import Disconnected, connections
from askfirst.harnesses.native.messages import Order, Report
from askfirst.harnesses.native.tools import connect


class NoModel:
    """Stands where an agent's model would, when none was named."""

    def __bool__(self) -> bool:
        return False

    def __getattr__(self, name: str) -> NoReturn:
        raise FatalModelError("The agent used its model, but none was named. Give --model.")


class Worker:
    def __init__(self, reports: BinaryIO, models: Models) -> None:
        self._reports = reports
        self._models = models
        self._connections = connections()
        self._playing: dict[int, asyncio.Task[Outcome]] = {}

    def take(self, order: Order) -> None:
        if order.ticket:
            with prompts.using(order.prompts):
                self._playing[order.id] = asyncio.create_task(self._play(order, order.ticket))
            self._playing[order.id].add_done_callback(lambda _: self._finish(order.id))
        elif playing := self._playing.get(order.id):
            playing.cancel()

    async def _play(self, order: Order, ticket: Ticket) -> Outcome:
        try:
            run = _load(order.agent).run
            model = order.model and open_model(self._models, order.model).recording(
                "agent",
                lambda call: self._send(Report(id=order.id, call=call)),
                lambda delay: self._send(Report(id=order.id, delay=delay)),
            )
            tools = await connect(
                ticket, self._connections, lambda note: self._send(Report(id=order.id, note=note))
            )
            await run(ticket.brief, tools, model or NoModel())
        except asyncio.CancelledError:
            raise
        except BaseException as error:  # noqa: BLE001 (an agent may raise anything, or exit)
            return _outcome(first_of(error))
        return Outcome()

    def _finish(self, id: int) -> None:
        played = self._playing.pop(id)
        self._send(Report(id=id, outcome=Outcome() if played.cancelled() else played.result()))

    def _send(self, report: Report) -> None:
        self._reports.write(report.model_dump_json().encode() + b"\n")
        self._reports.flush()


def _outcome(error: BaseException) -> Outcome:
    if isinstance(error, UnreadableReply):
        return Outcome(stop=str(error))
    if isinstance(error, ModelError | Disconnected):
        return Outcome(outage=str(error), fatal=isinstance(error, FatalModelError))
    shown = traceback.TracebackException.from_exception(error)
    ours = (__file__, "<frozen")
    shown.stack[:] = [frame for frame in shown.stack if not frame.filename.startswith(ours)]
    return Outcome(
        stop=f"The agent raised {type(error).__name__}: {error}"[:1000],
        traceback="".join(shown.format()),
    )


@cache
def _load(agent: str) -> ModuleType:
    if not agent.endswith(".py"):
        return importlib.import_module(agent)
    spec = importlib.util.spec_from_file_location("askfirst_user_agent", agent)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(Path(agent).parent))
    spec.loader.exec_module(module)
    return module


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
