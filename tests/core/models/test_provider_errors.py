from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import anyio
import pytest
from fake_models import DROPPED, Clock, Fault, scripted_model
from pydantic import BaseModel

from askfirst.core.errors import FatalModelError, ModelError
from askfirst.core.models.retries import RateLimitGate

pytestmark = pytest.mark.anyio


class Verdict(BaseModel):
    matched: bool


def error(status, message, **more):
    return Fault(status, {"error": {"message": message, **more}}, {})


@pytest.mark.parametrize(
    "fault",
    [
        Fault(429, headers={"Retry-After": "40"}),
        Fault(503, headers={"Retry-After": "40"}),
        Fault(429, headers={"Retry-After-Ms": "40000"}),
        Fault(400, headers={"Retry-After": "40", "X-Should-Retry": "true"}),
        error(429, "Slow down", details=[{"retryDelay": "40s"}]),
    ],
)
async def test_the_wait_that_a_provider_asks_for_is_kept(fault):
    async with scripted_model([fault, "Hello"]) as fake:
        assert await fake.model.text("Hi") == "Hello"
    assert 40 <= sum(fake.clock.waits) <= 51


async def test_retry_after_may_be_a_date():
    date = format_datetime(datetime.now(UTC) + timedelta(seconds=600), usegmt=True)
    async with scripted_model([Fault(429, headers={"Retry-After": date}), "Hello"]) as fake:
        await fake.model.text("Hi")
    assert sum(fake.clock.waits) > 300


@pytest.mark.parametrize(
    "fault", [error(500, "Oops"), DROPPED, Fault(200, "<html>", {}), error(200, "Oops", code=502)]
)
async def test_a_lasting_failure_is_tried_six_times_with_growing_waits(fault):
    async with scripted_model([fault]) as fake:
        with pytest.raises(ModelError, match="failed 6 times") as raised:
            await fake.model.text("Hi")
    assert type(raised.value) is ModelError
    assert len(fake.requests) == 6
    assert fake.clock.waits == sorted(fake.clock.waits)
    assert sum(fake.clock.waits) > 15


async def test_a_rate_limit_is_borne_for_minutes_but_not_for_ever():
    async with scripted_model([Fault(429)]) as fake:
        with pytest.raises(ModelError, match="Lower --parallel"):
            await fake.model.text("Hi")
    assert len(fake.requests) == 25
    assert sum(fake.clock.waits) > 500


async def test_a_rate_limit_met_by_one_call_holds_back_the_providers_other_models():
    clock, sleepers, wake = Clock(), anyio.Semaphore(0), anyio.Event()

    async def sleep(seconds):
        sleepers.release()
        await wake.wait()
        await clock.sleep(seconds)

    clock.gate = lambda: RateLimitGate(lambda: clock.time, sleep)
    limited = Fault(429, headers={"Retry-After": "30"})
    async with (
        scripted_model([limited, "Hello"], clock) as fake,
        anyio.create_task_group() as calls,
    ):
        with anyio.fail_after(30):
            for model in (fake.model, fake.open(name=fake.name.replace("fake", "other"))):
                calls.start_soon(model.text, "Hi")
                await sleepers.acquire()
        assert len(fake.requests) == 1
        wake.set()
    assert len(fake.requests) == 3


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (error(401, "Incorrect key"), "key or login was refused"),
        (error(400, "API key not valid."), "key or login was refused"),
        (error(404, "No model called fake"), "no such model"),
        (error(429, "Check your plan", code="insufficient_quota"), "quota or credit"),
        (error(429, "Exhausted", quotaId="GenerateRequestsPerDayPerProject"), "quota or credit"),
        (error(400, "Your credit balance is too low"), "waiting will not help"),
        (error(402, "Insufficient credits"), "waiting will not help"),
        (error(404, "This model is only supported in v1/responses"), "Responses API"),
        (error(404, "This is not a chat model and thus not supported"), "Responses API"),
        (error(403, "Your account is flagged"), "key or login"),
        (Fault(429, headers={"Retry-After": "40000"}), "quota or credit"),
    ],
)
async def test_what_no_retry_can_fix_stops_at_once_and_names_the_cause(fault, cause):
    async with scripted_model([fault]) as fake:
        with pytest.raises(FatalModelError, match=cause):
            await fake.model.text("Hi")
    assert len(fake.requests) == 1


async def test_an_output_limit_that_is_always_refused_fails_alone_with_advice():
    async with scripted_model([error(400, "max_tokens is too large")]) as fake:
        with pytest.raises(ModelError, match="lower --max-tokens") as raised:
            await fake.model.text("Hi")
    assert type(raised.value) is ModelError


@pytest.mark.parametrize(
    "fault",
    [
        Fault(500, headers={"X-Should-Retry": "false"}),
        error(429, "Request too large for this model on tokens per min"),
    ],
)
async def test_a_request_that_the_provider_calls_hopeless_is_sent_once(fault):
    async with scripted_model([fault, "Hello"]) as fake:
        with pytest.raises(ModelError, match="refused the request"):
            await fake.model.text("Hi")
    assert (len(fake.requests), fake.clock.waits) == (1, [])


async def test_a_server_that_never_answers_ends_in_advice_to_raise_the_timeout():
    async with scripted_model(lambda _: anyio.sleep_forever()) as fake:
        with pytest.raises(ModelError, match="--model-timeout"):
            await fake.open(timeout=0.05).text("Hi")


async def test_refused_settings_are_given_up_once_and_the_call_records_what_was_sent():
    def picky(body):
        for name in ("max_tokens", "temperature", "response_format"):
            if name in body:
                return error(400, f"Unsupported parameter: '{name}'.")
        return {"matched": True}

    calls = []
    async with scripted_model(picky) as fake:
        for role in ("judge", "persona"):
            model = fake.open(temperature=0, max_tokens=99).recording(role, calls.append)
            assert await model.parse("Judge", Verdict) == Verdict(matched=True)
    assert len(fake.requests) == 3 + 2
    assert [call.sent for call in calls] == [{"max_completion_tokens": 99, "output": "text"}] * 2
    assert '"matched"' in fake.requests[-1]["messages"][-1]["content"]


async def test_an_error_that_only_mentions_a_setting_does_not_switch_it_off():
    echo = error(422, "Bad input: 'what temperature is it?'")
    async with scripted_model([echo, echo, "Hello"]) as fake:
        model = fake.open(temperature=0.5)
        with pytest.raises(ModelError):
            await model.text("what temperature is it?")
        await model.text("Hi")
    assert fake.requests[-1]["temperature"] == 0.5
