"""Decides whose fault it was that a Python agent stopped.

An exception's type proves nothing: an agent may raise a ModelError of its own, or catch a real
one and raise something else. What counts is the log of its requests.
"""

import traceback
from asyncio import CancelledError
from collections.abc import Iterator
from pathlib import Path

from askfirst.core import plugins
from askfirst.core.errors import FatalModelError, UnreadableReply, first_of
from askfirst.core.models.request_log import RequestLog
from askfirst.harnesses.agent import Outcome
from askfirst.harnesses.python.mcp_client import Disconnected
from askfirst.harnesses.python.tools import Refused

_OUR_FRAMES = (str(Path(__file__).with_name("worker.py")), plugins.__file__, "<frozen")


def outcome_of(error: BaseException | None, log: RequestLog, *, built_in: bool) -> Outcome:
    """`error` is what the agent raised, if anything."""
    causes = list(_with_causes(error, set()))
    failures = [failure for failure in log.failures if failure in causes]
    if log.failing:
        failures.append(log.failures[-1])
    if failures:
        fatal = [failure for failure in failures if isinstance(failure, FatalModelError)]
        return Outcome(infra_error=str((fatal or failures)[0]), fatal=bool(fatal))
    for cause in causes:
        if isinstance(cause, Disconnected):
            return Outcome(infra_error=str(cause))
    if error is None:
        return Outcome()
    error = first_of(error)
    if isinstance(error, UnreadableReply):
        return Outcome(agent_error=str(error))
    shown = traceback.TracebackException.from_exception(error)
    shown.stack[:] = [frame for frame in shown.stack if not frame.filename.startswith(_OUR_FRAMES)]
    raised, details = f"{type(error).__name__}: {error}"[:1000], "".join(shown.format())
    if built_in and not isinstance(error, Refused):
        return Outcome(infra_error=f"askfirst's own agent raised {raised}", traceback=details)
    crashed = not any(
        isinstance(cause, TimeoutError | CancelledError | Refused) for cause in causes
    )
    return Outcome(agent_error=f"The agent raised {raised}", traceback=details, crashed=crashed)


def _with_causes(error: BaseException | None, seen: set[int]) -> Iterator[BaseException]:
    """The error, those that it groups, and those that it was raised from or while handling."""
    if error is None or id(error) in seen:
        return
    seen.add(id(error))
    yield error
    grouped = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    for inner in (*grouped, error.__cause__, error.__context__):
        yield from _with_causes(inner, seen)
