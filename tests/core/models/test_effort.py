"""Reasoning effort reaches each provider in its own field, or is refused with a reason."""

import pytest
from fake_models import Fault, scripted_model
from pydantic import BaseModel

from askfirst.core.errors import FatalModelError, UsageError
from askfirst.core.models.clients import Models, ModelSpec
from askfirst.core.models.effort import check_effort, effort_levels, reasons_by_default
from askfirst.core.models.rehearsal import rehearsal_api

pytestmark = pytest.mark.anyio

LOCAL = "openai/gpt-4o@http://127.0.0.1:9/v1"
ADAPTIVE = {"thinking": {"type": "adaptive"}}


class Verdict(BaseModel):
    matched: bool


def budget(tokens):
    return {"thinking": {"type": "enabled", "budget_tokens": tokens}}


def level(effort):
    return {"output_config": {"effort": effort}}


def gemini(**thinking):
    return {"generationConfig": {"maxOutputTokens": 12288, "thinkingConfig": thinking}}


async def body_sent(name, effort):
    async with scripted_model([Fault(401, {"error": {"message": "Bad key"}})]) as fake:
        with pytest.raises(FatalModelError):
            await fake.open(name=name, effort=effort, rehearsal_url=fake.url).text("Hi")
    return fake.requests[0]


@pytest.mark.parametrize(
    ("name", "effort", "added"),
    [
        ("openai/gpt-5.4", "high", {"reasoning_effort": "high"}),
        (LOCAL, "max", {"reasoning_effort": "max"}),
        ("anthropic/claude-opus-4-6", "max", ADAPTIVE | level("max")),
        ("vertex/claude-opus-5-5", "low", ADAPTIVE | level("low")),
        ("anthropic/claude-opus-9", "xhigh", ADAPTIVE | level("xhigh")),
        ("anthropic/claude-opus-5", "none", {"thinking": {"type": "disabled"}}),
        ("anthropic/claude-sonnet-5-5", "none", {"thinking": {"type": "between_tools"}}),
        ("vertex/claude-haiku-4-5@20251001", "medium", budget(4096)),
        ("anthropic/claude-sonnet-4-20250514", "high", budget(8192)),
        ("anthropic/claude-opus-4-5", "low", budget(1024) | level("low")),
        ("gemini/gemini-3.5-flash", "minimal", gemini(thinking_level="MINIMAL")),
        ("vertex/gemini-4-neon", "xhigh", gemini(thinking_level="XHIGH")),
        ("vertex/gemini-2.5-pro", "medium", gemini(thinking_budget=8192)),
        ("vertex/gemini-2.5-flash", "none", gemini(thinking_budget=0)),
    ],
)
async def test_an_effort_adds_the_providers_own_fields_and_nothing_else(name, effort, added):
    plain = await body_sent(name, None)
    assert "thinking" not in str(plain)
    assert "effort" not in str(plain)
    assert await body_sent(name, effort) == plain | added


@pytest.mark.parametrize(
    "name",
    [
        LOCAL,
        "openai/gpt-5",
        "openai/gpt-5.4-mini",
        "openai/gpt-6-astra",
        "anthropic/claude-opus-4-5",
        "anthropic/claude-opus-4-6",
        "anthropic/claude-sonnet-5-5",
        "vertex/claude-haiku-4-5@20251001",
        "vertex/claude-fable-5",
        "gemini/gemini-2.5-pro",
        "gemini/gemini-4-neon",
        "vertex/gemini-2.5-flash",
        "vertex/gemini-3-flash-preview",
    ],
)
async def test_every_level_of_a_model_is_rehearsed_with_its_schema_and_recorded(name):
    calls, levels = [], effort_levels(name)
    async with rehearsal_api() as url, Models() as models:
        for effort in levels:
            spec = ModelSpec(name=name, effort=effort, temperature=0, rehearsal_url=url)
            await models.open(spec).recording("judge", calls.append).parse("Judge", Verdict)
    assert len(levels) >= 3
    assert tuple(call.sent["effort"] for call in calls) == levels
    assert {call.sent["output"] for call in calls} == {"json_schema"}
    if name == "openai/gpt-5.4-mini":
        assert [call.sent["effort"] for call in calls if "temperature" in call.sent] == ["none"]


@pytest.mark.parametrize(
    ("name", "effort", "advice"),
    [
        ("openai/gpt-5.4-2026-03-05", "minimal", "none, low, medium, high, xhigh."),
        ("openai/gpt-5", "none", "minimal, low, medium, high."),
        ("openai/gpt-4o", "low", "does not reason"),
        ("anthropic/claude-opus-4-6", "xhigh", "none, low, medium, high, max."),
        ("vertex/claude-opus-5-5", "none", "one of: low"),
        ("anthropic/claude-opus-9", "minimal", "one of: none, low"),
        ("vertex/gemini-2.5-pro", "none", "low, medium, high."),
        ("gemini/gemini-3.1-pro-preview", "minimal", "low, medium, high."),
        ("gemini/gemini-9", "max", "high, xhigh."),
    ],
)
async def test_a_level_that_a_model_lacks_is_refused_before_any_request(name, effort, advice):
    with pytest.raises(UsageError, match=advice):
        check_effort(name, effort)
    with pytest.raises(UsageError, match=advice):
        Models().open(ModelSpec(name=name, effort=effort, rehearsal_url="http://127.0.0.1:9"))


async def test_claudes_budget_must_fit_the_output_limit():
    check_effort("anthropic/claude-haiku-4-5", "medium", 8192)
    with pytest.raises(UsageError, match=r"above 8192 tokens.*--max-tokens"):
        check_effort("anthropic/claude-haiku-4-5", "high", 8192)


@pytest.mark.parametrize(
    ("name", "reasons"),
    [
        ("openai/gpt-5.4", False),
        ("openai/gpt-5.5", True),
        ("vertex/claude-opus-4-6", False),
        ("anthropic/claude-sonnet-5", True),
        ("gemini/gemini-2.5-pro", True),
        ("openai/gpt-9", None),
        (LOCAL, None),
        ("cli/claudecode/haiku", None),
    ],
)
async def test_whether_a_model_reasons_by_default_is_known_or_left_open(name, reasons):
    assert reasons_by_default(name) is reasons


@pytest.mark.parametrize(
    "message",
    [
        "Unsupported value: 'reasoning_effort' does not support 'low' with this model.",
        '"llama3.2" does not support thinking',
        "output_config.effort: Extra inputs are not permitted",
        '"thinking.type.adaptive" is not supported for this model.',
        "`max_tokens` must be greater than `thinking.budget_tokens`",
        "Thinking level is unsupported: THINKING_LEVEL_LOW",
    ],
)
async def test_an_effort_that_a_server_refuses_stops_the_run_and_is_never_left_out(message):
    async with scripted_model([Fault(400, {"error": {"message": message}})]) as fake:
        with pytest.raises(FatalModelError, match="refused the reasoning effort 'low'"):
            await fake.open(effort="low", temperature=0).parse("Judge", Verdict)
    assert {body["reasoning_effort"] for body in fake.requests} == {"low"}


async def test_a_temperature_that_clashes_with_reasoning_is_left_out_and_the_effort_stays():
    clash = Fault(400, "temperature is not supported when reasoning_effort is set")
    async with scripted_model([clash, "Hello"]) as fake:
        await fake.open(effort="high", temperature=0).text("Hi")
    assert fake.requests[-1]["reasoning_effort"] == "high"
    assert "temperature" not in fake.requests[-1]
