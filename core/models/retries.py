"""Retries failed model requests, with backoff. The SDKs' own retries are turned off."""

import random
import re
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import anyio

from askfirst.core.errors import FatalModelError, ModelError, TokenLimitError
from askfirst.core.models import notices, provider_errors
from askfirst.core.models.backend import (
    Backend,
    Completion,
    Feature,
    ProviderError,
    Request,
    unreadable,
)
from askfirst.core.models.request_log import RequestLog
from askfirst.core.types.call import Call, NoReplyReason

# The tries for a rate limit last about 15 minutes, so that a large batch slows down but continues.
TRIES = {"rate limit": 25, "failure": 6, "paid failure": 3, "timeout": 2}
MAX_BACKOFF_S = 60
OnDelay = Callable[[float], None]
"""Called with the seconds lost to provider errors. A wait is reported before it begins."""
CallBuilder = Callable[[Completion, float, NoReplyReason], Call]
"""Builds the `Call` record of an attempt that got no usable reply."""


class SendResult(NamedTuple):
    completion: Completion
    seconds: float
    """The duration of the successful attempt."""
    max_tokens: int
    """The output limit that the server accepted."""


@dataclass
class RateLimitGate:
    """Pauses all calls to one provider when any of them hits a rate limit."""

    now: Callable[[], float] = anyio.current_time
    sleep: Callable[[float], Awaitable[None]] = anyio.sleep
    _resume_at: float = field(default=float("-inf"), init=False)

    def pause(self, seconds: float) -> None:
        self._resume_at = max(self._resume_at, self.now() + seconds)

    async def wait(self, delayed: OnDelay = lambda _: None) -> None:
        while (left := self._resume_at - self.now()) > 0:
            # Add jitter, or all waiting calls would hit the limit again at the same instant.
            delayed(seconds := left * random.uniform(1, 1.25) + 0.001)
            await self.sleep(seconds)


@dataclass
class RetryingClient:
    """Sends one model's requests with retries, and remembers which features the model rejects."""

    name: str
    backend: Backend
    gate: RateLimitGate
    timeout: float
    refused: set[Feature] = field(default_factory=set)

    async def send(self, request: Request, log: RequestLog, record: CallBuilder) -> SendResult:
        """Send until a completion arrives. Failed attempts that may have been billed are logged."""
        failures: Counter[str] = Counter()
        while True:
            await self.gate.wait(log.on_delay)
            request = _without(request, self.refused)
            started = self.gate.now()
            try:
                completion = await self._attempt(request, log, record)
            except TimeoutError:
                log.on_delay(seconds := self.gate.now() - started)
                log.on_call(record(Completion(""), seconds, "timeout"))
                failures["timeout"] += 1
                if failures["timeout"] == TRIES["timeout"]:
                    raise ModelError(
                        f"{self.name} gave no reply within {self.timeout:g} s, "
                        f"{TRIES['timeout']} times. Raise --model-timeout."
                    ) from None
            except ProviderError as error:
                log.on_delay(seconds := self.gate.now() - started)
                if error.billed:
                    log.on_call(record(error.billed, seconds, "unreadable"))
                if cause := provider_errors.fatal_cause(error):
                    message = provider_errors.describe(error)
                    raise FatalModelError(f"{self.name}: {message}. {cause}") from None
                if feature := provider_errors.refused_feature(error, request):
                    request = _without(request, {feature})
                elif provider_errors.refuses_effort(error, request):
                    raise FatalModelError(
                        f"{self.name} refused the reasoning effort {request.effort!r}: "
                        f"{provider_errors.describe(error)}. Give another level, or leave it out."
                    ) from None
                elif limit := provider_errors.lower_output_limit(
                    error, request.max_tokens, failures["limit"]
                ):
                    failures["limit"] += 1
                    # The lower limit applies to this request only: what fits depends on the prompt,
                    # and a rejected request costs nothing.
                    request = replace(request, max_tokens=limit)
                else:
                    await self._back_off(error, failures, log.on_delay)
            else:
                # Remember the dropped features only now that dropping them has worked.
                self.refused |= request.refused
                return SendResult(completion, self.gate.now() - started, request.max_tokens)

    async def _attempt(self, request: Request, log: RequestLog, record: CallBuilder) -> Completion:
        if log.closed:
            raise ModelError("The episode is over, so its model takes no more requests.")
        with (
            log.sending(lambda seconds: record(Completion(""), seconds, "cancelled")),
            anyio.fail_after(self.timeout),
        ):
            try:
                return await self.backend.complete(request)
            except (TypeError, AttributeError, LookupError, ValueError, RecursionError) as error:
                # The SDKs do not validate replies, so one of the wrong shape raises any of these.
                raise unreadable(repr(error)) from None

    async def _back_off(
        self, error: ProviderError, failures: Counter[str], delayed: OnDelay
    ) -> None:
        message = provider_errors.describe(error)
        if provider_errors.is_moderated(error):
            advice = provider_errors.MODERATION_ADVICE
            raise ModelError(f"{self.name} refused the request: {message}. {advice}") from None
        if not provider_errors.is_transient(error):
            too_high = re.search(r"max_?\w*tokens|completion", message, re.IGNORECASE)
            hint = (
                " Try a lower --max-tokens (for an agent, --agent-max-tokens)." if too_high else ""
            )
            overflows = provider_errors.overflows_at_any_limit(error)
            failure = TokenLimitError if overflows else ModelError
            raise failure(f"{self.name} refused the request: {message}.{hint}") from None
        paid = error.billed and error.billed.usage
        kind = "rate limit" if error.status == 429 else "paid failure" if paid else "failure"
        failures[kind] += 1
        if failures[kind] == TRIES[kind]:
            hint = "Lower --parallel" if kind == "rate limit" else "Check that the server is up"
            raise ModelError(
                f"{self.name} failed {TRIES[kind]} times: {message}. {hint}, then run again."
            ) from None
        wait = provider_errors.retry_after(error)
        # A rate limit that keeps saying "no wait" would otherwise use up its tries at once.
        if wait is None or (kind == "rate limit" and failures[kind] > 3):
            backoff = min(2 ** (failures[kind] - 1), MAX_BACKOFF_S) * random.uniform(0.5, 1)
            wait = max(wait or 0, backoff)
        if kind == "rate limit":
            notices.show_rate_limit(self.name, wait)
            self.gate.pause(wait)
        else:
            delayed(wait := min(wait, provider_errors.MAX_WAIT_S))
            await self.gate.sleep(wait)


def _without(request: Request, features: set[Feature]) -> Request:
    return replace(
        request,
        temperature=None if "temperature" in features else request.temperature,
        schema=None if "schema" in features else request.schema,
        refused=request.refused | features,
    )
