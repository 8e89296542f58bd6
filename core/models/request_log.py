"""What became of the requests that one role sent to a model, during one episode."""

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
    """Given each request that may have been billed, whether or not its reply was usable."""
    on_delay: Callable[[float], None] = lambda _: None
    """Given the seconds lost to the provider's trouble. For a wait, before it begins."""
    failures: list[ModelError] = field(default_factory=list)
    """The errors that were raised for a fault of the provider or of ours."""
    failing: bool = False
    """Whether no reply has come since the last of those."""
    closed: bool = False
    """The episode is over, and nothing more may be sent."""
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
            # The time of a failed request is taken off the agent's clock.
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
        """The requests that were cancelled, or are still in flight. `on_call` has not had them."""
        return [*self._cancelled, *(record() for record in self._in_flight.values())]
