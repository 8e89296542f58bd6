import subprocess
import sys

import pytest
from fake_models import Fault, scripted_model, threaded_model

from askfirst.core.errors import FatalModelError, SetupError, UsageError
from askfirst.core.models.backend import Completion
from askfirst.core.models.clients import Models, ModelSpec, check_name, missing_setup, price_known
from askfirst.core.models.model import Model, ModelSettings

LOCAL = "openai/org/model:q4@http://127.0.0.1:9/v1"


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("antropic/x", "Did you mean 'anthropic/x'"),
        ("gpt-5", "Did you mean 'openai/gpt-5'"),
        ("OpenAI:gpt-5", "Did you mean 'openai/gpt-5'"),
        ("google/gemini-2.5-pro", "Did you mean 'gemini/gemini-2.5-pro'"),
        ("qwen@http://localhost:9/v1", "Did you mean 'openai/qwen@http://localhost:9/v1'"),
        ("llama", "anthropic/NAME"),
        ("openai/", "needs a name"),
        ("vertex/llama", "claude or gemini"),
        ("openai/x@localhost:8000", "http://"),
        ("openai/x@http://localhost:port", "not a web address"),
        ("anthropic/x@http://localhost:9", "OpenAI-compatible"),
        ("openai/x@http://me:hunter2@localhost/v1", "--key-env"),
        ("openai/x@http://localhost/v1?key=hunter2", "--key-env"),
    ],
)
def test_a_wrong_name_gets_advice_and_shows_no_password(name, advice):
    with pytest.raises(UsageError, match=advice) as raised:
        check_name(name)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("name", "variable"),
    [
        ("anthropic/x", "ANTHROPIC_API_KEY"),
        ("openai/x", "OPENAI_API_KEY"),
        ("gemini/x", "GEMINI_API_KEY"),
        ("vertex/claude-haiku-4-5@20251001", "ANTHROPIC_VERTEX_PROJECT_ID"),
        ("vertex/gemini-x", "GOOGLE_CLOUD_PROJECT"),
        (LOCAL, "MY_SERVER"),
    ],
)
def test_a_missing_variable_is_named_until_it_is_set(monkeypatch, name, variable):
    spec = ModelSpec(name=name, key_env="MY_SERVER")
    assert missing_setup(spec) == f"{name} needs {variable}: set it or put it in .env"
    with pytest.raises(SetupError, match=variable):
        Models().open(spec)
    monkeypatch.setenv(variable, "something")
    assert missing_setup(spec) is None


def test_a_key_given_in_place_of_its_variable_is_not_shown():
    message = missing_setup(ModelSpec(name=LOCAL, key_env="sk-0123456789abcdef"))
    assert "--key-env" in message
    assert "0123" not in message


def test_a_key_pasted_with_curly_quotes_is_caught_before_any_call(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "\u201csk-0123\u201d")
    assert "curly quotes" in missing_setup(ModelSpec(name="openai/x"))


def test_a_price_is_known_only_if_listed_or_given():
    assert price_known(ModelSpec(name="vertex/claude-haiku-4-5@20251001"))
    assert price_known(ModelSpec(name=LOCAL, price=(0, 0)))
    assert not price_known(ModelSpec(name="openai/unheard-of"))
    assert not price_known(ModelSpec(name="openai/gpt-5@http://127.0.0.1:9/v1"))


@pytest.mark.anyio
@pytest.mark.parametrize(("key_env", "sent"), [(None, None), ("MY_SERVER", "Bearer its-own")])
async def test_another_server_gets_nothing_that_is_meant_for_openai(monkeypatch, key_env, sent):
    for variable in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{variable}", "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: private\nX-Team: private")
    monkeypatch.setenv("MY_SERVER", "its-own\n")
    async with scripted_model(["Hello"]) as fake:
        await fake.open(key_env=key_env).text("Hi")
    assert "private" not in str(fake.headers)
    assert fake.headers[0].get("authorization") == sent


@pytest.mark.anyio
async def test_an_echoed_key_is_masked_whatever_its_variable_is_called(monkeypatch):
    monkeypatch.setenv("MY_SERVER", "made-up-0123456789")
    async with scripted_model([Fault(401, "Who is made-up-0123456789?")]) as fake:
        with pytest.raises(FatalModelError, match=r"Who is \[redacted\]"):
            await fake.open(key_env="MY_SERVER").text("Hi")


@pytest.mark.anyio
async def test_any_backend_can_be_a_model_and_report_its_own_cost():
    class Echo:
        async def complete(self, request):
            return Completion(request.messages[-1].content.upper(), cost_usd=0.5)

    calls = []
    model = Model("echo", Echo(), ModelSettings()).recording("agent", calls.append)
    assert await model.text("hi") == "HI"
    assert calls[0].cost_usd == 0.5


def test_only_the_sdk_in_use_is_imported_and_its_client_is_closed():
    script = """
import sys, anyio
from askfirst.core.models.clients import *
loaded = lambda: sorted({"anthropic", "openai", "google.genai"} & sys.modules.keys())
missing_setup(ModelSpec(name="anthropic/x"))
print(loaded())
async def main():
    async with Models() as models:
        print(await models.open(ModelSpec(name=sys.argv[1])).text("Hi"), loaded())
anyio.run(main)
"""
    with threaded_model(["Hello"]) as fake:
        done = subprocess.run([sys.executable, "-c", script, fake.name], capture_output=True)
    assert (done.stdout, done.stderr) == (b"[]\nHello ['openai']\n", b"")
