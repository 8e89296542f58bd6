"""What the user is told about models before a run and while it goes on."""

from datetime import date

import genai_prices
import pytest
from any_role import any_role
from cases import BAKERY, python_agent, stored
from fake_models import Fault, completion, threaded_model

from askfirst.batch.planning.model_checks import ModelUse, warn_of_models
from askfirst.core.models.prices import at_list_price, rerouting
from askfirst.core.types.call import Usage

REROUTED = "requests for gemini-2.5-pro are answered by Gemini 3.8 Flash from 2026-12-01"
LIMITED = Fault(429, headers={"Retry-After": "1"})


@pytest.mark.parametrize(
    "flags",
    [
        "--agent adaptive --model gemini/gemini-2.5-pro",
        "--agent geminicli --model gemini-2.5-pro",
        "--agent opencode --model google/gemini-2.5-pro",
        "--agent silent --user-model openai/gpt-5+gemini/gemini-2.5-pro",
        "--agent silent --user-model cli/geminicli/gemini-2.5-pro",
        "--agent silent --user-model gemini/gemini-2.5-pro --judge gemini/gemini-2.5-pro",
    ],
)
def test_a_dry_run_says_once_that_a_model_is_rerouted_whatever_its_role(askfirst, flags):
    done = askfirst(f"run {BAKERY} {flags} --dry-run")
    assert done.err.count(REROUTED) == 1, done.err


def test_vertex_is_not_rerouted_and_keeps_the_models_own_price(askfirst):
    done = askfirst(f"run {BAKERY} --agent silent --judge vertex/gemini-2.5-pro --dry-run")
    assert done.code == 0
    assert "Warning" not in done.err
    usage = Usage(input=100_000, output=100_000)
    assert at_list_price("google", "gemini-2.5-pro", usage, on_vertex=True) == pytest.approx(1.125)


def test_rerouting_is_read_from_the_price_table(monkeypatch):
    entry = genai_prices.calc_price(genai_prices.Usage(), "gpt-5.2").model
    comment = "Checked 2026-01-01. From 2999-03-04 the API routes gpt-5.2 requests to GPT-7.1 Mini."
    monkeypatch.setattr(entry, "price_comments", comment)
    route = rerouting.__wrapped__("openai/gpt-5.2")
    assert (route.target, route.start, route.has_begun) == ("GPT-7.1 Mini", date(2999, 3, 4), False)


def test_a_run_warns_first_of_rerouting_and_of_each_role_with_reasoning_off(askfirst):
    roles = "--model openai/gpt-5.4-mini --user-model anthropic/claude-opus-4-6"
    judges = "--judge openai/gpt-5.4 --judge gemini/gemini-2.5-pro"
    done = askfirst(f"run {BAKERY} --agent adaptive --turns 1 {roles} {judges} --rehearse")
    warnings = "\n".join(done.err.splitlines()[:5])
    assert done.code == 0, done.err
    assert REROUTED in warnings
    assert "The judge openai/gpt-5.4 will run with reasoning off" in warnings
    for flag in ("--effort", "--user-effort", "--judge-effort"):
        assert f"Give {flag} medium" in warnings


@pytest.mark.parametrize(
    ("use", "warned"),
    [
        (ModelUse("judge", "openai/gpt-5.4"), True),
        (ModelUse("judge", "openai/qwen@http://localhost:1/v1", "high"), True),
        (ModelUse("judge", "openai/gpt-5.4", "none"), False),
        (ModelUse("judge", "openai/gpt-5.5"), False),
        (ModelUse("judge", "openai/gpt-4o"), False),
        (ModelUse("agent", "openai/gpt-5.4", by_program=True), False),
    ],
)
def test_reasoning_is_warned_of_only_where_the_user_may_be_surprised(caplog, use, warned):
    warn_of_models([use])
    assert bool(caplog.records) is warned


def test_a_judges_rate_limit_is_shown_on_stderr_before_the_wait_ends(askfirst, capfd):
    seen = []

    def replies(body):
        seen.append(capfd.readouterr())
        return LIMITED if len(seen) == 1 else any_role(body)

    with threaded_model(replies) as fake:
        askfirst(f"run {BAKERY} --agent silent --judge {fake.name}")
    assert f"{fake.name} has reached its rate limit. Waiting 1 s." in seen[1].err
    assert seen[1].out == ""


def test_trouble_in_several_workers_is_shown_once_and_stored(askfirst):
    agent = python_agent(
        "await model.text('Keep each order. ' * 2000)\nawait tools.submit_spec('Bake.')"
    )
    reply = completion("Hello", usage={"prompt_tokens": 2050, "completion_tokens": 1})
    reply.body["model"] = "qwen3:8b"
    with threaded_model([LIMITED, LIMITED, reply]) as fake:
        model = f"openai/qwen3:32b@{fake.url}/v1"
        done = askfirst(f"run {BAKERY} --agent {agent} --model {model} --repeats 2 --out run")
    assert done.code == 0
    for warning in ("its rate limit", "counted only 2050 input tokens", "but qwen3:8b answered"):
        assert done.err.count(warning) == 1, done.err
    calls = [call for episode in stored() for call in episode.calls]
    assert [(call.answered_by, call.prompt_seems_cut) for call in calls] == [("qwen3:8b", True)] * 2


def test_prompts_that_moderation_blocks_do_not_stop_the_run(askfirst):
    message = 'some/model requires moderation on OpenAI. Your input was flagged for "violence".'
    flagged = Fault(403, {"error": {"code": 403, "message": message, "metadata": {"reasons": []}}})
    with threaded_model([flagged]) as fake:
        flags = f"--agent questionnaire --turns 1 --user-model {fake.name} --repeats 27"
        done = askfirst(f"run {BAKERY} {flags} --parallel 1 --out run")
    assert "the key is fine" in done.err
    assert "Stopped early" not in done.err
    assert [episode.status for episode in stored()] == ["failed"] * 27
