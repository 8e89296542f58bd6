"""Each hosted provider's SDK, pointed at a scripted server by the SDK's own variable."""

import json

import genai_prices
import pytest
from fake_models import DROPPED, Fault, completion, scripted_model
from google.auth.credentials import Credentials
from starlette.requests import Request

from askfirst.core.errors import FatalModelError, ModelError
from askfirst.core.http_server import serve
from askfirst.core.models.clients import Models, ModelSpec
from askfirst.core.models.prices import at_list_price
from askfirst.core.models.rehearsal.api import application
from askfirst.core.types.call import Message, Prompt, Usage

pytestmark = pytest.mark.anyio

KEY = "made-up-key-0123456789"
PARTS = [("system", "Rules"), ("user", "Notes"), ("user", "Question")]
PROMPT = Prompt(messages=tuple(Message(role=role, content=text) for role, text in PARTS))


def claude(ending="end_turn", **more):
    content = [
        {"type": "thinking", "thinking": "Hmm", "signature": "s"},
        {"type": "text", "text": "Hello"},
    ]
    usage = {"input_tokens": 200, "cache_read_input_tokens": 800, "output_tokens": 100}
    return Fault(200, {"content": content, "stop_reason": ending, "usage": usage, **more})


def gpt(ending="stop"):
    usage = {"prompt_tokens": 1000, "completion_tokens": 100}
    usage["prompt_tokens_details"] = {"cached_tokens": 800}
    return completion("Hello", ending, usage, reasoning="Hmm")


def gemini(ending="STOP"):
    content = {"role": "model", "parts": [{"text": "Hmm", "thought": True}, {"text": "Hello"}]}
    usage = {"promptTokenCount": 1000, "cachedContentTokenCount": 800}
    usage |= {"candidatesTokenCount": 30, "thoughtsTokenCount": 70}
    candidates = [{"content": content, "finishReason": ending}]
    return Fault(200, {"candidates": candidates, "usageMetadata": usage})


CLAUDE, GPT, GEMINI = "anthropic/claude-haiku-4-5", "openai/gpt-5", "gemini/gemini-2.5-pro"
REPLIES = {CLAUDE: claude(), GPT: gpt(), GEMINI: gemini()}


@pytest.fixture
def hosted(monkeypatch):
    def open_at(fake, name, **settings):
        for provider in ("ANTHROPIC", "OPENAI", "GEMINI"):
            monkeypatch.setenv(f"{provider}_API_KEY", KEY)
        for provider in (
            "ANTHROPIC",
            "OPENAI",
            "GOOGLE_GEMINI",
            "ANTHROPIC_VERTEX",
            "GOOGLE_VERTEX",
        ):
            monkeypatch.setenv(f"{provider}_BASE_URL", fake.url)
        return fake.open(name=name, **settings)

    return open_at


@pytest.mark.parametrize(
    ("name", "price_provider"), [(CLAUDE, "anthropic"), (GPT, "openai"), (GEMINI, "google")]
)
async def test_tokens_count_cache_and_reasoning_and_cost_the_list_price(
    hosted, name, price_provider
):
    tokens = genai_prices.Usage(input_tokens=1000, cache_read_tokens=800, output_tokens=100)
    cost = float(
        genai_prices.calc_price(tokens, name.split("/")[1], provider_id=price_provider).total_price
    )
    calls = []
    async with scripted_model([REPLIES[name]]) as fake:
        assert await hosted(fake, name).recording("judge", calls.append).text(PROMPT) == "Hello"
    assert calls[0].usage == Usage(input=1000, output=100, cache_read=800)
    assert (calls[0].reasoning, calls[0].cost_usd) == ("Hmm", pytest.approx(cost))
    assert KEY in str(fake.headers[0])


@pytest.mark.parametrize("name", REPLIES)
@pytest.mark.parametrize("fault", [Fault(529), DROPPED, Fault(200, "<html>")])
async def test_no_sdk_adds_retries_of_its_own(hosted, name, fault):
    async with scripted_model([fault]) as fake:
        with pytest.raises(ModelError, match="failed 6 times"):
            await hosted(fake, name).text("Hi")
    assert len(fake.requests) == 6


@pytest.mark.parametrize("name", REPLIES)
async def test_retry_after_is_read_through_every_sdk(hosted, name):
    limited = Fault(429, {"error": {"message": "Slow down"}}, {"Retry-After": "40"})
    async with scripted_model([limited, REPLIES[name]]) as fake:
        await hosted(fake, name).text("Hi")
    assert sum(fake.clock.waits) >= 40


@pytest.mark.parametrize("name", REPLIES)
async def test_a_bad_key_is_fatal_and_is_not_shown(hosted, name):
    async with scripted_model([Fault(401, {"error": {"message": f"Bad key {KEY}"}})]) as fake:
        with pytest.raises(FatalModelError, match=r"HTTP 401: Bad key \[redacted\]"):
            await hosted(fake, name).text("Hi")
    assert len(fake.requests) == 1


@pytest.mark.parametrize(
    ("name", "reply", "cause"),
    [
        (CLAUDE, claude("max_tokens"), "cut short"),
        (CLAUDE, claude("model_context_window_exceeded"), "cut short"),
        (CLAUDE, claude("refusal"), "blocked"),
        (CLAUDE, claude("refusal", stop_details={"type": "refusal", "category": "bio"}), "bio"),
        (CLAUDE, claude("schema_enforcement_failed"), "schema_enforcement_failed"),
        (GPT, gpt("refusal"), r"blocked the reply \(refusal\)"),
        (GEMINI, gemini("RECITATION"), r"blocked the reply \(RECITATION\)"),
        (GEMINI, gemini("MAX_TOKENS"), "cut short"),
        (GEMINI, gemini("SAFETY"), "blocked"),
        (GEMINI, Fault(200, {"promptFeedback": {"blockReason": "SAFETY"}}), "blocked"),
        (GEMINI, Fault(200, {"candidates": []}), "empty"),
    ],
)
async def test_an_unfinished_reply_is_never_used(hosted, name, reply, cause):
    async with scripted_model([reply]) as fake:
        with pytest.raises(ModelError, match=cause):
            await hosted(fake, name).text("Hi")


@pytest.mark.parametrize(
    ("name", "reply", "marked"),
    [(CLAUDE, claude(), 2), ("openai/gpt-6-sol", gpt(), 2), (GPT, gpt(), 0)],
)
async def test_the_stable_messages_are_marked_for_caching(hosted, name, reply, marked):
    async with scripted_model([reply]) as fake:
        await hosted(fake, name).text(PROMPT)
    assert json.dumps(fake.requests[0]).count("cache") == marked
    assert "cache" not in json.dumps(fake.requests[0]["messages"][-1])


@pytest.mark.parametrize(
    ("name", "reply"), [("vertex/claude-haiku-4-5", claude()), ("vertex/gemini-2.5-pro", gemini())]
)
async def test_vertex_without_a_usable_login_says_how_to_log_in(
    hosted, monkeypatch, tmp_path, name, reply
):
    (tmp_path / "login.json").write_text("{}")
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "login.json"))
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "some-project")
    async with scripted_model([reply]) as fake:
        with pytest.raises(FatalModelError, match="gcloud auth application-default login"):
            await hosted(fake, name).text("Hi")
    assert fake.requests == []


async def test_claude_takes_an_output_limit_that_its_sdk_would_only_stream(hosted):
    async with scripted_model([claude()]) as fake:
        assert await hosted(fake, CLAUDE, max_tokens=64000).text("Hi") == "Hello"
    assert fake.requests[0]["max_tokens"] == 64000


@pytest.mark.parametrize(
    ("model", "rate"),
    [
        ("claude-haiku-4-5@20251001", 1.1),
        ("claude-sonnet-5-5", 1.1),
        ("claude-sonnet-4@20250514", 1),
        ("gemini-2.5-pro", 1),
    ],
)
async def test_a_recent_claude_costs_a_tenth_more_in_a_vertex_region(model, rate):
    usage = Usage(input=1000, output=100)
    regional = at_list_price("google", model, usage, "europe-west1")
    assert regional == pytest.approx(rate * at_list_price("google", model, usage))


@pytest.mark.parametrize(
    ("name", "field"), [(CLAUDE, "model"), (GPT, "model"), (GEMINI, "modelVersion")]
)
async def test_the_model_that_a_reply_names_is_stored(hosted, name, field):
    calls, named = [], Fault(200, REPLIES[name].body | {field: "other-1"})
    async with scripted_model([named, REPLIES[name]]) as fake:
        for _ in range(2):
            await hosted(fake, name).recording("judge", calls.append).text("Hi")
    assert [call.answered_by for call in calls] == ["other-1", None]


async def test_geminis_429_for_spent_prepayment_is_not_waited_for(hosted):
    message = "Your prepayment credits are depleted. Please go to AI Studio."
    spent = Fault(429, {"error": {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED"}})
    async with scripted_model([spent]) as fake:
        with pytest.raises(FatalModelError, match=r"waiting will not help\. Add credit"):
            await hosted(fake, GEMINI).text("Hi")
    assert (len(fake.requests), fake.clock.waits) == (1, [])


class LoginWithoutProject(Credentials):
    def refresh(self, _request):
        self.token = "made-up-token"


@pytest.mark.parametrize("variable", ["ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT"])
@pytest.mark.parametrize("name", ["vertex/claude-opus-4-6", "vertex/gemini-2.5-pro"])
async def test_either_project_variable_alone_is_enough_for_vertex(monkeypatch, variable, name):
    monkeypatch.setattr("google.auth.default", lambda **_: (LoginWithoutProject(), None))
    monkeypatch.setenv(variable, "my-project")
    monkeypatch.setenv("GEMINI_API_KEY", KEY)
    seen = []

    async def vertex(scope, receive, send):
        seen.append(Request(scope))
        await application()(scope, receive, send)

    async with serve(vertex) as url, Models() as models:
        monkeypatch.setenv("ANTHROPIC_VERTEX_BASE_URL", f"{url}/v1")
        monkeypatch.setenv("GOOGLE_VERTEX_BASE_URL", url)
        await models.open(ModelSpec(name=name)).text("Hi")
    (request,) = seen
    assert "/projects/my-project/locations/global/" in request.url.path
    assert request.headers["authorization"] == "Bearer made-up-token"
    assert KEY not in str(request.headers)
