"""Tracks one role's model requests during an episode: their failures, delays and waiting time."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import anyio

from askfirst.core.errors import ModelError
from askfirst.core.types.call import Call, Role


@dataclass
class RequestLog:
    role: Role = "agent"
    on_call: Callable[[Call], None] = lambda _: None
    """Called for each request that may have been billed, whether or not its reply was usable."""
    on_delay: Callable[[float], None] = lambda _: None
    """Called with the seconds lost to provider errors. A wait is reported before it begins."""
    failures: list[ModelError] = field(default_factory=list)
    """The errors raised for faults that were not the model's own."""
    failing: bool = False
    """Whether no request that was sent after the last failure has succeeded."""
    closed: bool = False
    """Set when the episode ends. No more requests may be sent after that."""
    _in_flight: dict[object, Callable[[], Call]] = field(default_factory=dict)
    _cancelled: list[Call] = field(default_factory=list)
    _longest_wait: float = 0
    _wait: float = 0
    """The seconds with a request in flight, since the provider last answered."""
    _counted_to: float = 0

    @property
    def longest_wait(self) -> float:
        """The most seconds spent waiting for one reply, over any number of cancelled requests."""
        self._count_wait()
        return max(self._longest_wait, self._wait)

    def failed(self, error: ModelError) -> ModelError:
        self.failures.append(error)
        self.failing = True
        return error

    @contextmanager
    def sending(self, unanswered: Callable[[float], Call]) -> Iterator[None]:
        """`unanswered` builds the record of a cancelled request from its elapsed seconds."""
        key, started = object(), time.monotonic()
        self._count_wait()
        self._in_flight[key] = lambda: unanswered(round(time.monotonic() - started, 3))
        try:
            yield
        except anyio.get_cancelled_exc_class():
            self._cancelled.append(self._in_flight[key]())
            raise
        except Exception:
            # The time spent on a failed request does not count against the agent.
            self._count_wait()
            self._wait = 0
            raise
        else:
            self._longest_wait, self._wait = self.longest_wait, 0
        finally:
            self._count_wait()
            del self._in_flight[key]

    def _count_wait(self) -> None:
        now = time.monotonic()
        if self._in_flight:
            self._wait += now - self._counted_to
        self._counted_to = now

    async def wait_for_replies(self) -> None:
        """Wait for the requests that are still in flight, so that their cost is known."""
        while self._in_flight:
            await anyio.sleep(0.05)

    def unanswered(self) -> list[Call]:
        """The requests that were cancelled or are still in flight. None was passed to `on_call`."""
        return [*self._cancelled, *(record() for record in self._in_flight.values())]
