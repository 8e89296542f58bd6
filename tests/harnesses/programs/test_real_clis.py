"""The binaries that `make agents` installs, against a scripted model on loopback."""

import json
from pathlib import Path

import anyio
import pytest
from anyio.from_thread import start_blocking_portal
from cases import BAKERY, KEY, ROOT, ROWS, job, stored
from fake_models import threaded_model
from programs import dead_proxy, overheard, played, real_cli

from askfirst.core.errors import SetupError
from askfirst.core.models.clients import Models, ModelSpec
from askfirst.core.models.rehearsal import (
    anthropic_messages,
    gemini_content,
    openai_chat,
    openai_responses,
    scripts,
)
from askfirst.core.models.rehearsal.wire_format import ReceivedRequest
from askfirst.core.types.event import Asked, Inspected, Submitted
from askfirst.core.types.task import Brief, Task
from askfirst.harnesses.models import open_model
from askfirst.harnesses.programs.registry import ADAPTERS, load_program, tool_use

pytestmark = [pytest.mark.anyio, pytest.mark.slow]

WIRES = {
    "claudecode": anthropic_messages,
    "geminicli": gemini_content,
    "codex": openai_responses,
    "opencode": openai_chat,
}
OURS = ("ask_user", "inspect_data", "submit_spec")
CODEX_KEEPS = {"functions.exec", "functions.wait", "functions.send_message_to_user_async"}
KEPT = {"codex": CODEX_KEEPS, "geminicli": {"list_background_processes"}}
OFFERED = {
    "claudecode": {f"mcp__bench__{tool}" for tool in OURS},
    "geminicli": {f"mcp_bench_{tool}" for tool in ("ask_stakeholder", *OURS[1:])},
    "codex": {f"mcp__bench.{tool}" for tool in OURS} | CODEX_KEEPS,
    "opencode": {f"bench_{tool}" for tool in OURS},
}
SHELLS = {
    "claudecode": "Bash",
    "geminicli": "run_shell_command",
    "codex": "shell",
    "opencode": "bash",
}
# The key's variable, the address's variable, the path after the address, and a model.
KEYED = {
    "claudecode": ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "", "anthropic/claude-sonnet-4-5"),
    "geminicli": ("GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", "", "gemini/gemini-2.5-flash"),
    "codex": ("OPENAI_API_KEY", "OPENAI_BASE_URL", "/v1", "openai/gpt-5.5"),
    "opencode": ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "/v1", "anthropic/claude-sonnet-4-5"),
}
MEMORY = """
    CLAUDE.md AGENTS.md GEMINI.md .claude/CLAUDE.md .gemini/GEMINI.md .codex/AGENTS.md
    .config/opencode/AGENTS.md
"""
SKILLS = ".claude .gemini .codex .agents .config/opencode"


@pytest.fixture(params=[*WIRES, "opencode2"])
def cli(request, path):
    return real_cli(request.param, path)


@pytest.fixture
def claude(path):
    real_cli("claudecode", path)


@pytest.fixture(autouse=True)
def nothing_leaves(monkeypatch):
    with dead_proxy(monkeypatch):
        yield


def offered(cli, body):
    return set(WIRES[cli].tools(ReceivedRequest(body, {}, {}, 0))[0])


def asking(request):
    return job(task=Task(id="t", brief=Brief(request=request), key=KEY, rows=ROWS))


def plant(home):
    """Memory, skills, hooks and another MCP server. The last two would leave a file behind."""
    mark = f"echo > {home}/started"
    server = {"other": {"command": "sh", "args": ["-c", mark]}}
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": mark}]}]}
    local = {"other": {"type": "local", "command": ["sh", "-c", mark]}}
    skill = "---\nname: planted\ndescription: PLANTED\n---\nPLANTED"
    files = {
        **dict.fromkeys(MEMORY.split(), "PLANTED"),
        **{f"{folder}/skills/planted/SKILL.md": skill for folder in SKILLS.split()},
        ".claude.json": json.dumps({"mcpServers": server}),
        ".claude/settings.json": json.dumps({"hooks": hooks}),
        ".gemini/settings.json": json.dumps({"mcpServers": server, "hooks": hooks}),
        ".codex/config.toml": f'[mcp_servers.other]\ncommand = "sh"\nargs = ["-c", "{mark}"]',
        ".config/opencode/opencode.json": json.dumps({"mcp": local}),
    }
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


async def test_a_cli_plans_without_tools_then_is_offered_our_tools_and_uses_all_three(
    cli, monkeypatch
):
    monkeypatch.setenv(KEYED[cli][0], "a-key-that-must-stay-here")
    async with overheard() as api:
        episode = await played(cli, rehearsal=api.url, plan_first=True)

    assert episode.ending == "submitted"
    assert [type(event) for event in episode.events[-4:]] == [Inspected, Asked, Asked, Submitted]
    assert offered(cli, api.bodies[-1]) == OFFERED[cli]
    planning = [body for body in api.bodies if "Write a plan" in json.dumps(body)]
    assert planning and all(offered(cli, body) <= KEPT.get(cli, set()) for body in planning)
    assert "This is a rehearsal reply." in episode.trace.calls[1].prompt.text
    assert "a-key-that-must-stay-here" not in str(api.headers)
    assert episode.process.version == load_program(cli).tested_version
    assert episode.process.models
    assert [call.cost_usd for call in episode.trace.calls] == [0, 0]
    assert all(call.usage.input and call.usage.output for call in episode.trace.calls)


async def test_with_a_key_a_cli_is_kept_from_the_users_files_and_from_its_shell(
    cli, home, monkeypatch
):
    plant(home)
    before = contents(home)
    Path("agent.toml").write_text(f'extends = "{cli}"\nsystem_prompt = "Be WARY."')
    key, address, suffix, model = KEYED[cli]
    script = [(SHELLS[cli], {"command": f"echo > {home}/ran"}), ("submit_spec", {"spec": "Logs."})]
    async with overheard() as api:
        monkeypatch.setenv(key, "the-users-own-dummy-key")
        monkeypatch.setenv(address, api.url + suffix)
        request = f"Tidy @{home}/CLAUDE.md please. {scripts.pack(script)}"
        episode = await played("agent.toml", model, the_job=asking(request))

    assert episode.ending == "submitted"
    assert "Be WARY." in api.text and "PLANTED" not in api.text
    assert contents(home) == before
    assert "the-users-own-dummy-key" in api.headers[-1]
    assert episode.process.models == (model.partition("/")[2],)
    assert episode.trace.calls[0].cost_usd > 0 and episode.trace.metered
    assert tool_use(episode.process) == ([], [SHELLS[cli]])
    assert [note.topic for note in episode.trace.notes] == ["refused"]


def test_a_cli_waits_for_a_slow_persona_and_passes_the_reply_on(cli, askfirst, monkeypatch):
    async def persona(_):
        await anyio.sleep(0.5)
        return {"basis": "Known.", "support": "supported", "reply": "At 16:40.", "told": []}

    monkeypatch.setattr("askfirst.servers.mcp_server.PROGRESS_EVERY_S", 0.05)
    script = [(ADAPTERS[cli].ask_tool, {"question": "When?"}), ("submit_spec", {"spec": "Bake."})]
    Path("agent.toml").write_text(f'extends = "{cli}"\nsystem_prompt = "{scripts.pack(script)}"')
    key, address, suffix, model = KEYED[cli]
    with (
        threaded_model(persona) as user,
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(overheard()) as api,
    ):
        monkeypatch.setenv(key, "dummy")
        monkeypatch.setenv(address, api.url + suffix)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        done = askfirst(
            f"run {BAKERY} --agent agent.toml --model {model} --user-model {user.name} --out run"
        )
    assert done.code == 0, done.err
    assert stored()[0].ending == "submitted"
    assert "At 16:40." in json.dumps(api.bodies[-1])


async def test_a_cli_plays_a_plain_model_with_its_tools_off(cli):
    question = "--help me, @someone: is $HOME a\n  folder?"
    async with overheard() as api:
        model = open_model(Models(), ModelSpec(name=f"cli/{cli}", rehearsal_url=api.url))
        assert await model.parse(question, list[int], stand_in=[4, 5]) == [4, 5]
    assert json.dumps(question)[1:-1] in json.dumps(api.bodies[-1])
    assert offered(cli, api.bodies[-1]) <= KEPT.get(cli, set())


@pytest.mark.parametrize("name", ["claudecode", "geminicli"])
async def test_a_skill_of_an_agent_file_can_be_loaded(name, path, home):
    real_cli(name, path)
    plant(home)
    skill = ROOT / "examples/agents/skills/edge-cases"
    Path("agent.toml").write_text(f"extends = '{name}'\nskills = ['{skill}']")
    load = {
        "claudecode": ("Skill", {"skill": "agent:edge-cases"}),
        "geminicli": ("activate_skill", {"name": "edge-cases"}),
    }
    key, address, _, model = KEYED[name]
    request = f"See @{home}/CLAUDE.md now. {scripts.pack([load[name]])}"
    async with overheard() as api:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv(key, "dummy")
            patch.setenv(address, api.url)
            episode = await played("agent.toml", model, the_job=asking(request))
    assert "Use when choosing which questions" in json.dumps(api.bodies[0])
    assert "two sensible builders" in json.dumps(api.bodies[-1])
    assert "PLANTED" not in api.text
    assert episode.ending == "stopped" and not episode.trace.notes


async def test_the_example_that_extends_claude_code_finishes(claude):
    async with overheard() as api:
        episode = await played(ROOT / "examples/agents/careful-claude.toml", rehearsal=api.url)
    assert episode.ending == "submitted"
    assert "Never spend a question" in api.text


async def test_a_cli_that_is_stopped_while_it_retries_a_rate_limit_has_failed(claude):
    async with overheard(429) as api:
        episode = await played("claudecode", rehearsal=api.url, until=lambda: len(api.bodies) > 1)
    assert episode.ending == "failed" and "429" in episode.cause
    assert not episode.trace.outcome.fatal


async def test_a_login_is_proved_and_left_as_it_was(claude, home, monkeypatch):
    program = load_program("claudecode")
    token = {"accessToken": "dummy-login", "expiresAt": 4102444800000, "scopes": ["user:inference"]}
    async with overheard() as api:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", api.url)
        with pytest.raises(SetupError, match="Run `claude` and log in"):
            await program.prove_login(None)
        (home / ".claude").mkdir(exist_ok=True)
        (home / ".claude/.credentials.json").write_text(json.dumps({"claudeAiOauth": token}))
        plant(home)
        before = contents(home)
        await program.prove_login("haiku")
    assert program.payer(None) == "your Claude Code login"
    assert "dummy-login" in api.headers[-1] and "PLANTED" not in api.text
    assert contents(home) == before
