"""Agent files, the examples, and what a `Program` says before anything runs."""

import json
import sys
from pathlib import Path

import anyio
import pytest
from cases import ROOT, job
from programs import agent_file, overheard, played, stand_in

from askfirst.core.errors import SetupError, UsageError
from askfirst.core.types.event import Asked, only
from askfirst.core.types.task import Brief
from askfirst.harnesses.programs.registry import ADAPTERS, load_program

pytestmark = pytest.mark.anyio

EXAMPLES = ROOT / "examples/agents"
BRIEF = Brief(request="Tidy my logs.")


def loaded(text, encoding="utf-8"):
    Path("agent.toml").write_bytes(text.encode(encoding))
    return load_program("agent.toml")


@pytest.mark.parametrize("example", ["tiny.toml", "stdio.toml"])
async def test_the_examples_ask_and_submit(example):
    episode = await played(EXAMPLES / example)
    assert episode.ending == "submitted"
    assert len(only(Asked, episode.events)) == 2
    assert episode.trace.unsupervised


async def test_the_container_example_removes_the_container_that_it_named(path, tmp_path):
    docker = f"""
        open("{tmp_path}/calls", "a").write(json.dumps(sys.argv[1:]) + "\\n")
        if sys.argv[1] == "image": print("sha256:abc")
        if sys.argv[1] == "run": connect(); submit("Logs.")
    """
    stand_in(path / "docker", docker)
    episode = await played(EXAMPLES / "container.toml")
    _, run, stop = map(json.loads, Path("calls").read_text().splitlines())
    assert stop == ["rm", "--force", run[run.index("--name") + 1]]
    assert (episode.ending, episode.process.version) == ("submitted", "sha256:abc")


async def test_templates_are_filled_in_and_a_value_stays_a_value():
    template = '{"url": "{mcp_url}", "model": "{model}", "own": "${HOME} {other}"}'
    file = agent_file("print(open('conf/a.json').read())", f"[files]\n'conf/a.json' = '{template}'")
    config = json.loads((await played(file, 'a"b{id}')).process.stream)
    assert config["url"].endswith("/mcp")
    assert (config["model"], config["own"]) == ('a"b{id}', "${HOME} {other}")


async def test_a_file_that_uses_a_model_needs_one():
    program = loaded('command = ["sh", "{model}"]')
    assert program.takes_model and not loaded('command = ["sh"]').takes_model
    with pytest.raises(UsageError, match="Give --model"):
        await program.prove_login(None)


async def test_rehearsed_agents_get_no_real_key_and_each_follow_their_own_script(monkeypatch, home):
    monkeypatch.setenv("MY_API_KEY", "real")
    body = f"""
        assert os.environ["MY_API_KEY"] == "rehearsal" and os.environ["HOME"] != "{home}"
        tools = [dict(type="function", function=dict(name=tool["name"])) for tool in connect()]
        messages = [dict(role="user", content=sys.stdin.read())]
        while True:
            request = urllib.request.Request(
                os.environ["OPENAI_BASE_URL"] + "/chat/completions",
                json.dumps(dict(model="m", messages=messages, tools=tools)).encode(),
                dict(Authorization="Bearer " + os.environ["OPENAI_API_KEY"]),
            )
            message = json.load(urllib.request.urlopen(request))["choices"][0]["message"]
            if "tool_calls" not in message:
                break
            call = message["tool_calls"][0]["function"]
            result = rpc("tools/call", name=call["name"], arguments=json.loads(call["arguments"]))
            messages += [message, dict(role="tool", content=str(result))]
    """
    file, asked = agent_file(body, 'env = ["MY_API_KEY"]'), {}

    async def play(turns):
        episode = await played(file, rehearsal=api.url, the_job=job(turns=turns))
        asked[turns] = episode.ending, len(only(Asked, episode.events))

    async with overheard() as api, anyio.create_task_group() as group:
        for turns in (0, 3):
            group.start_soon(play, turns)
    assert asked == {0: ("submitted", 0), 3: ("submitted", 3)}


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("command = [“a”]", "not valid TOML.*straight quotes"),
        ('comand = ["a"]', "Did you mean 'command'"),
        ('command = "a --b"', r"`command` has the wrong form.*command = \["),
        ("tty = true", "either `command` or `extends`"),
        ('command = ["a"]\nextends = "codex"', "either `command` or `extends`"),
        ('command = ["a", "{mcp_uri}"]', r"`command` has no placeholder \{mcp_uri\}.*\{mcp_url\}"),
        ('command = ["a"]\nskills = ["s"]', "`skills` goes only with `extends`"),
        ('command = ["a"]\nenv = ["KEY=secret"]', "`env`.*names only"),
        ('command = ["a"]\nfiles = {"../x" = ""}', "not in the working folder"),
        ('extends = "claudcode"', "Did you mean 'claudecode'"),
        ('extends = "claudecode"\nskills = ["s"]', "holds no SKILL.md"),
        ('extends = "codex"\nsystem_prompt_file = "p.md"', "`system_prompt_file`: Cannot read"),
        ('extends = "codex"\nmodel = "anthropic/x"', "`model`: Codex cannot use"),
    ],
)
def test_a_mistake_names_the_file_the_field_and_the_fix(text, complaint):
    with pytest.raises(UsageError, match=f"^agent.toml: .*{complaint}"):
        loaded(text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_the_same_agent(encoding):
    text = 'extends = "claudecode"\nsystem_prompt = """Café.\nAsk."""\n'
    assert loaded(text.replace("\n", "\r\n"), encoding).digest == loaded(text).digest


@pytest.mark.parametrize(
    ("text", "pulled_in"),
    [
        ('command = ["{python}", "s/run.py"]', "s/run.py"),
        ('command = ["{python}", "{here}/s/run.py"]', "s/run.py"),
        ('extends = "codex"\nsystem_prompt_file = "s/p.md"', "s/p.md"),
        ('extends = "claudecode"\nskills = ["s"]', "s/SKILL.md"),
    ],
)
def test_the_digest_follows_the_files_that_are_pulled_in(text, pulled_in):
    Path("s").mkdir()
    Path(pulled_in).write_text("One.")
    before = loaded(text).digest
    assert loaded(f"# A comment.\n{text}").digest == before
    Path(pulled_in).write_text("Two.")
    assert loaded(text).digest != before


def test_a_missing_program_or_variable_is_named():
    program = loaded('command = ["absent"]\nenv = ["MY_UNSET_KEY"]')
    absent, unset = program.missing_setup(False)
    assert "absent" in absent and "MY_UNSET_KEY" in unset
    assert program.missing_setup(True) == [absent]


def test_the_version_command_runs_once(tmp_path):
    command = json.dumps([sys.executable, "-c", "open('asked', 'a').write('x'); print('v 2')"])
    program = loaded(f'command = ["sh"]\nversion = {command}')
    assert not Path("asked").exists()
    assert [program.version(), program.version()] == ["v 2", "v 2"]
    assert Path("asked").read_text() == "x"


@pytest.mark.parametrize("name", ADAPTERS)
def test_a_cli_that_is_not_installed_can_be_previewed_without_secrets(name, monkeypatch):
    for maker in ("ANTHROPIC", "GEMINI", "OPENAI", "CURSOR"):
        monkeypatch.setenv(f"{maker}_API_KEY", "hunter2")
    program, model = load_program(name), "openai/gpt-5" if name == "opencode" else None
    planning, acting = program.preview(BRIEF, model, True).split("Then, to act")
    assert "PORT/mcp" in acting and "PORT/mcp" not in planning
    assert "_API_KEY" in acting and "hunter2" not in planning + acting
    assert program.payer(model).startswith("the API key in ")
    assert program.version() is None and "not installed" in program.missing_setup(False)[0]


@pytest.mark.parametrize(
    ("name", "model", "shown"),
    [
        ("claudecode", "sonnet", "--model sonnet"),
        ("claudecode", "anthropic/claude-x", "--model claude-x"),
        ("claudecode", "vertex/claude-x@2025", "CLAUDE_CODE_USE_VERTEX"),
        ("geminicli", "vertex/gemini-x", '"selectedType": "vertex-ai"'),
        ("opencode", "gemini/gemini-x", "-m google/gemini-x"),
        ("opencode", "openrouter/maker/x", "-m openrouter/maker/x"),
    ],
)
def test_a_model_is_named_as_its_cli_knows_it(name, model, shown):
    assert shown in load_program(name).preview(BRIEF, model, False)


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("claudecode", "openai/gpt-5"),
        ("claudecode", "vertex/gemini-x"),
        ("geminicli", "claude-x"),
        ("codex", "openai/x@http://localhost:1/v1"),
        ("codex", "--yolo"),
        ("opencode", "sonnet"),
    ],
)
def test_a_model_that_a_cli_cannot_use_is_refused(name, model):
    with pytest.raises(UsageError, match="cannot use the model"):
        load_program(name).check_model(model)


async def test_the_login_that_is_needed_depends_on_the_model(path, monkeypatch):
    stand_in(path / "gemini", "")
    program = load_program("geminicli")
    assert "GEMINI_API_KEY" in program.missing_setup(False)[0]
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "mine")
    assert program.missing_setup(False) == []
    assert program.payer("vertex/gemini-x") == "Vertex AI, in the project mine"
    with pytest.raises(SetupError, match="needs GEMINI_API_KEY"):
        await program.prove_login("gemini-x")
