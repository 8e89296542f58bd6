"""Which model the real CLIs call, with what effort, and through whose account."""

import json
import re
import sqlite3
from pathlib import Path

import pytest
from programs import dead_proxy, log_in_to_google, overheard, played, real_cli

from askfirst.core.errors import FatalModelError, SetupError
from askfirst.core.models.clients import Models, ModelSpec
from askfirst.harnesses.models import open_model
from askfirst.harnesses.programs.registry import load_program

pytestmark = [pytest.mark.anyio, pytest.mark.slow]

OPENCODES = ["opencode", "opencode2"]
# Where a request holds the effort. Gemini's level is compared without regard to case.
CLAUDE = "output_config effort"
GEMINI = "generationConfig thinkingConfig thinkingLevel"
OPENAI = "reasoning effort"


@pytest.fixture(autouse=True)
def nothing_leaves(monkeypatch):
    with dead_proxy(monkeypatch):
        yield


@pytest.fixture
def use_keys(monkeypatch):
    def use(cli, url):
        for maker in ("ANTHROPIC", "OPENAI", "GEMINI"):
            monkeypatch.setenv(f"{maker}_API_KEY", "dummy")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", url if cli == "claudecode" else f"{url}/v1")
        monkeypatch.setenv("OPENAI_BASE_URL", f"{url}/v1")
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", url)

    return use


def opencode_at(url, binary, provider, monkeypatch):
    """OpenCode reads no variable for the address of a login or a cloud, so a config gives it."""
    providers, settings = (
        ("providers", "settings") if binary == "opencode2" else ("provider", "options")
    )
    config = {providers: {provider: {settings: {"baseURL": url}}}}
    monkeypatch.setenv("OPENCODE_CONFIG_CONTENT", json.dumps(config))
    return extending("opencode", monkeypatch, "OPENCODE_CONFIG_CONTENT")


def extending(cli, monkeypatch, *variables):
    """The CLI, with these variables. Google's library is told not to look for a metadata server."""
    monkeypatch.setenv("METADATA_SERVER_DETECTION", "none")
    env = json.dumps(["METADATA_SERVER_DETECTION", *variables])
    Path("agent.toml").write_text(f'extends = "{cli}"\nenv = {env}')
    return load_program("agent.toml")


def field(body, where):
    for name in where.split():
        body = body[name]
    return str(body).lower()


def as_model(name, effort=None):
    return open_model(Models(), ModelSpec(name=f"cli/{name}", effort=effort))


@pytest.mark.parametrize(
    ("binary", "model", "effort", "where", "sent"),
    [
        ("claudecode", None, "xhigh", CLAUDE, "xhigh"),
        ("codex", None, "none", OPENAI, "none"),
        ("geminicli", None, "low", GEMINI, "low"),
        ("geminicli", "gemini-2.5-pro", "low", GEMINI.replace("Level", "Budget"), "1024"),
        ("opencode", "openai/gpt-5.5", "low", "reasoning_effort", "low"),
        ("opencode2", "openai/gpt-5.5", "low", "reasoning_effort", "low"),
    ],
)
async def test_the_effort_is_in_each_request_of_an_agent(binary, model, effort, where, sent, path):
    cli = real_cli(binary, path)
    async with overheard() as api:
        episode = await played(cli, model, rehearsal=api.url, effort=effort)
    assert episode.ending == "submitted"
    # Gemini CLI's router is a side call.
    main = [body for body, at in zip(api.bodies, api.paths, strict=True) if "-lite" not in at]
    assert {field(body, where) for body in main} == {sent}
    assert len(episode.process.models) == 1


@pytest.mark.parametrize(
    ("binary", "model", "where"),
    [
        ("claudecode", "claude-sonnet-4-6", CLAUDE),
        ("codex", "gpt-5.5", OPENAI),
        ("geminicli", "gemini-3-flash-preview", GEMINI),
        *((binary, "anthropic/claude-sonnet-9", CLAUDE) for binary in OPENCODES),
        ("opencode2", "openai/gpt-9", OPENAI),
    ],
)
async def test_a_cli_as_a_model_sends_the_effort_to_the_named_model_however_new(
    binary, model, where, path, use_keys
):
    cli, calls = real_cli(binary, path), []
    async with overheard() as api:
        use_keys(cli, api.url)
        await as_model(f"{cli}/{model}", "low").recording("judge", calls.append).text("Hello.")
    name = model.rpartition("/")[2]
    assert field(api.bodies[-1], where) == "low"
    assert api.bodies[-1].get("model") == name or f"/{name}:" in api.paths[-1]
    assert calls[0].sent == {"output": "text", "model": name, "effort": "low"}


async def test_an_alias_for_a_model_without_the_effort_stops_the_run(path, monkeypatch):
    real_cli("claudecode", path)
    async with overheard() as api:
        monkeypatch.setenv("CLAUDE_CODE_USE_FOUNDRY", "1")
        monkeypatch.setenv("ANTHROPIC_FOUNDRY_BASE_URL", api.url)
        monkeypatch.setenv("ANTHROPIC_FOUNDRY_API_KEY", "dummy")
        with pytest.raises(SetupError, match="claude-haiku-4-5, which does not take the effort"):
            await load_program("claudecode").prove_login("haiku", "low")


async def test_a_level_that_opencode_2_lacks_stops_the_run_before_any_call(path, use_keys):
    real_cli("opencode2", path)
    async with overheard() as api:
        use_keys("opencode", api.url)
        with pytest.raises(FatalModelError, match="Variant unavailable"):
            await as_model("opencode/openai/gpt-5.5", "max").text("Hello.")
    assert not api.bodies


@pytest.mark.parametrize(
    ("binary", "model", "asked"),
    [
        ("claudecode", "sonnet", "claude-sonnet-5-6"),
        ("geminicli", "gemini-2.5-pro", "gemini-2.5-pro"),
        ("codex", "gpt-5.5", "gpt-5.5"),
        ("opencode2", "openai/gpt-5.5", "gpt-5.5"),
    ],
)
async def test_the_model_that_answered_is_stored_beside_the_one_asked_for(
    binary, model, asked, path
):
    cli = real_cli(binary, path)
    swap = {"edit": lambda body: body.replace(asked.encode(), b"another-model")}
    async with overheard(**swap, reply_headers={"openai-model": "another-model"}) as api:
        episode = await played(cli, model, rehearsal=api.url)
    assert episode.process.requested_model == asked
    assert episode.process.models == ("another-model",)


async def test_a_cli_that_plays_a_model_records_the_model_that_answered(path, use_keys):
    real_cli("claudecode", path)
    calls = []
    async with overheard(edit=lambda body: body.replace(b"-opus-4-6", b"-haiku-4-5")) as api:
        use_keys("claudecode", api.url)
        await as_model("claudecode/claude-opus-4-6").recording("judge", calls.append).text("Hello.")
    assert [call.answered_by for call in calls] == ["claude-haiku-4-5"]


async def test_claude_code_keeps_its_model_after_a_refusal_and_is_scored_for_it(path):
    real_cli("claudecode", path)
    refusal = b'"stop_reason": "refusal", "stop_details": {"type": "refusal", "category": "cyber"}'
    async with overheard(
        edit=lambda body: body.replace(b'"stop_reason": "tool_use"', refusal)
    ) as api:
        episode = await played("claudecode", "claude-fable-5", rehearsal=api.url)
    assert {body["model"] for body in api.bodies} == {"claude-fable-5"}
    assert episode.ending != "failed"


async def test_claude_code_does_not_replace_an_old_model(path, use_keys):
    real_cli("claudecode", path)
    async with overheard() as api:
        use_keys("claudecode", api.url)
        await as_model("claudecode/claude-opus-4-1").text("Hello.")
    assert api.bodies[-1]["model"] == "claude-opus-4-1"


async def test_a_model_that_gemini_cli_always_replaces_is_stored_with_its_successor(path):
    real_cli("geminicli", path)
    async with overheard() as api:
        episode = await played("geminicli", "gemini-3.5-flash", rehearsal=api.url)
    assert "/gemini-3.8-flash:" in api.paths[-1]
    assert episode.process.requested_model == "gemini-3.5-flash"
    assert episode.process.models == ("gemini-3.8-flash",)


async def test_gemini_cli_does_not_fall_back_to_flash_after_a_rate_limit(path, use_keys):
    real_cli("geminicli", path)

    def route_to_pro(body):
        return re.sub(rb'(complexity_score\\": )[\d.]+', rb"\g<1>100", body)

    async with overheard(429, only="-pro", edit=route_to_pro) as api:
        use_keys("geminicli", api.url)
        episode = await played("geminicli", until=lambda: len(api.paths) > 4)
    assert all("-pro" in at for at in api.paths[1:]), api.paths
    assert episode.ending == "failed" and "429" in episode.cause


@pytest.mark.parametrize("status", [401, 429])
async def test_opencode_2_reports_a_bad_key_and_a_rate_limit(status, path):
    real_cli("opencode2", path)
    async with overheard(status) as api:
        episode = await played("opencode", rehearsal=api.url, until=lambda: len(api.bodies) > 1)
    assert episode.ending == "failed" and f"HTTP {status}: Not now" in episode.cause
    assert episode.trace.outcome.fatal == (status == 401)


async def test_opencode_2_uses_the_login_in_its_database(path, home, monkeypatch):
    real_cli("opencode2", path)
    (data := home / ".local/share/opencode").mkdir(parents=True)
    (data / "opencode.db").touch()
    async with overheard() as api:
        program = opencode_at(f"{api.url}/v1", "opencode2", "anthropic", monkeypatch)
        # The first call makes the database's tables.
        await program.prove_login("anthropic/claude-sonnet-4-5")
        with sqlite3.connect(data / "opencode.db") as database:
            database.execute(
                "INSERT INTO credential (id, integration_id, label, value, time_created, "
                "time_updated) VALUES ('cred_1', 'anthropic', 'mine', ?, 0, 0)",
                ['{"type": "key", "key": "dummy-login"}'],
            )
        database.close()
        await program.prove_login("anthropic/claude-sonnet-4-5")
    assert "dummy-login" not in api.headers[0]
    assert "dummy-login" in api.headers[-1]


@pytest.mark.parametrize(
    ("cloud", "key", "sent"),
    [
        ("BEDROCK", "AWS_BEARER_TOKEN_BEDROCK", "Bearer a-dummy-cloud-key-1"),
        ("BEDROCK", "AWS_PROFILE", "Credential=DUMMYID/"),
        ("FOUNDRY", "ANTHROPIC_FOUNDRY_API_KEY", "a-dummy-cloud-key-1"),
    ],
)
async def test_claude_code_calls_the_cloud_that_it_is_set_to(
    cloud, key, sent, path, home, monkeypatch
):
    real_cli("claudecode", path)
    (home / ".aws").mkdir()
    profile = "[a-dummy-cloud-key-1]\naws_access_key_id = DUMMYID\naws_secret_access_key = dummy"
    (home / ".aws/credentials").write_text(profile)
    async with overheard() as api:
        monkeypatch.setenv(f"CLAUDE_CODE_USE_{cloud}", "1")
        monkeypatch.setenv(f"ANTHROPIC_{cloud}_BASE_URL", api.url)
        monkeypatch.setenv("AWS_ENDPOINT_URL", api.url)
        monkeypatch.setenv("AWS_REGION", "us-east-1")
        monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        monkeypatch.setenv(key, "a-dummy-cloud-key-1")
        episode = await played("claudecode", "sonnet")
    assert episode.trace.calls[0].reply == "This is a rehearsal reply.", episode.cause
    assert sent in api.headers[-1]
    assert episode.process.models == (episode.process.requested_model,)
    assert episode.trace.calls[0].cost_usd > 0


@pytest.fixture(params=["ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT"])
def project(request, monkeypatch):
    monkeypatch.setenv(request.param, "mine")
    return "/projects/mine/locations/global/"


async def test_claude_code_calls_a_vertex_gateway_in_the_project(project, path, monkeypatch):
    """Claude Code takes a Google token only from Google, so its Google login is not tested."""
    program = extending(real_cli("claudecode", path), monkeypatch)
    async with overheard() as api:
        monkeypatch.setenv("ANTHROPIC_VERTEX_BASE_URL", f"{api.url}/v1")
        monkeypatch.setenv("CLAUDE_CODE_SKIP_VERTEX_AUTH", "1")
        monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "dummy-gateway-token")
        await program.prove_login(program.on_vertex(None))
    assert project in api.paths[-1]
    assert "dummy-gateway-token" in api.headers[-1]


async def test_gemini_cli_calls_vertex_in_the_project(project, path, monkeypatch):
    program = extending(real_cli("geminicli", path), monkeypatch)
    async with overheard() as api:
        log_in_to_google(api.url, monkeypatch)
        monkeypatch.setenv("GOOGLE_VERTEX_BASE_URL", api.url)
        await program.prove_login(program.on_vertex(None))
    assert project in api.paths[-1]
    assert "dummy-google-token" in api.headers[-1]


@pytest.mark.parametrize(
    ("binary", "model", "provider", "publisher"),
    [
        ("opencode", "claude-sonnet-4-6", "google-vertex-anthropic", "anthropic/models"),
        ("opencode", "gemini-2.5-pro", "google-vertex", "google"),
        ("opencode2", "claude-sonnet-4-6", "google-vertex", "anthropic/models"),
        ("opencode2", "gemini-2.5-pro", "google-vertex", "google"),
    ],
)
async def test_opencode_calls_vertex_in_the_project(
    binary, model, provider, publisher, project, path, monkeypatch
):
    real_cli(binary, path)
    # These are the variables from which OpenCode builds its own address for Vertex AI.
    place = "projects/{env:GOOGLE_CLOUD_PROJECT}/locations/{env:GOOGLE_CLOUD_LOCATION}"
    async with overheard() as api:
        log_in_to_google(api.url, monkeypatch)
        url = f"{api.url}/v1/{place}/publishers/{publisher}"
        program = opencode_at(url, binary, provider, monkeypatch)
        await program.prove_login(program.on_vertex(model))
    assert project in api.paths[-1]
    assert "dummy-google-token" in api.headers[-1]
