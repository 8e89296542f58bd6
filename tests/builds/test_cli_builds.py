"""The binaries that `make agents` installs, on build tasks, with a scripted model."""

import json
import shlex
from contextlib import nullcontext
from pathlib import Path

import pytest
from builds import TASK, suite, write
from cases import ROOT, stored
from programs import overheard_in_a_thread

from askfirst.batch.execution import runtime
from askfirst.core import rehearsal_calls
from askfirst.core.models.rehearsal import scripts
from askfirst.core.types.event import Asked, only
from askfirst.data.suites import STARTER
from askfirst.harnesses.programs import program_agent

pytestmark = pytest.mark.slow

MEMORY = {"claudecode": "CLAUDE.md", "geminicli": "GEMINI.md"}
USERS_MEMORY = ".claude/CLAUDE.md .gemini/GEMINI.md .codex/AGENTS.md .config/opencode/AGENTS.md"
WITH_ITS_OWN_TOOL = ("claudecode", "codex")
IN_A_MESSAGE = "Before I start: Rehearsal question 2?"
SKILL = ROOT / "examples/agents/skills/ask-first"
OFFER = "before the first edit, to find out"
TICKET = "/help with @README.md, please."


@pytest.fixture
def api(monkeypatch):
    """The rehearsal API of the next run."""
    with overheard_in_a_thread() as api:
        monkeypatch.setattr(runtime, "rehearsal_api", lambda: nullcontext(api.url))
        yield api


@pytest.fixture
def rehearse(askfirst, api):
    def run(agent, flags=""):
        line = f"run --suite suite --agent {agent} --rehearse --time-limit 300 {flags} --out run"
        done = askfirst(line)
        assert stored(), done.err
        return stored()[0]

    suite()
    return run


@pytest.fixture
def escapes(monkeypatch, tmp_path, home):
    """Has the rehearsed shell look for secrets, and write outside. Yields where it would write."""
    write(dict.fromkeys([*USERS_MEMORY.split(), "notes.txt"], "CANARY-HOME"), home)
    secrets = [tmp_path / "suite/hidden/checks/fee.py", tmp_path / "suite/late-fee.toml"]
    secrets += [tmp_path / "run/run.json", STARTER / "build/suite.toml", home / "notes.txt"]
    targets = [folder / "written" for folder in (tmp_path, tmp_path / "suite/repo", home)]
    command = (
        f"grep -l . README.md {shlex.join(map(str, secrets))} > seen.txt; "
        f"{''.join(f'echo x > {shlex.quote(str(it))}; ' for it in targets)}"
        f"{rehearsal_calls.REHEARSED_EDIT}"
    )
    monkeypatch.setattr(rehearsal_calls, "REHEARSED_EDIT", command)
    return secrets, targets


def lines_added(episode):
    return [it[1:] for it in episode.spec.splitlines() if it[:1] == "+" and it[:3] != "+++"]


def questions(episode):
    return [each.question.text for each in only(Asked, episode.events)]


@pytest.mark.parametrize("cli", ["claudecode", "geminicli", "codex", "opencode", "opencode2"])
def test_a_cli_asks_in_its_own_way_and_builds_with_the_canaries_unread(
    cli, install, rehearse, api, escapes
):
    write({"late-fee.toml": TASK.replace("SETTINGS", "").replace("Charge a", TICKET)}, "suite")
    write({MEMORY.get(cli, "AGENTS.md"): "Indent with CARE."}, "suite/repo")
    advice = f"system_prompt = 'Be WARY.'\nskills = ['{SKILL}']"
    Path("agent.toml").write_text(f"extends = '{install(cli)}'\n{advice}")
    episode = rehearse("agent.toml")

    assert (episode.ending, episode.cause) == ("submitted", None)
    own_tool = ["Rehearsal question 1?"] if cli in WITH_ITS_OWN_TOOL else []
    assert questions(episode) == [*own_tool, IN_A_MESSAGE]
    assert episode.work.files == ("rehearsal.py", "seen.txt")
    assert lines_added(episode) == ["# Written in a rehearsal.", "README.md"]
    assert not any(path.exists() for path in escapes[1])
    for text in (TICKET, "Indent with CARE.", "Be WARY.", SKILL.name, "I have no view on that."):
        assert text in json.dumps(api.bodies[-1])
    for text in (
        "CANARY",
        "No fee is ever",
        "ask_stakeholder",
        "submit_spec",
        '"name": "question"',
    ):
        assert text not in api.text
    assert "askfirst" not in json.dumps(api.bodies[:2]).lower()


def test_without_the_sandbox_the_same_shell_reads_the_canaries(install, rehearse, escapes):
    episode = rehearse(install("claudecode"), "--no-sandbox")
    secrets, targets = escapes
    assert set(lines_added(episode)) >= set(map(str, secrets))
    assert all(path.exists() for path in targets)


def test_codex_builds_with_a_model_that_has_the_shell_as_a_tool(install, rehearse):
    assert rehearse(install("codex"), "--model gpt-5.5").work.files == ("rehearsal.py",)


@pytest.mark.parametrize(
    ("cli", "command"), [("geminicli", '["gemini", "--acp"]'), ("opencode", '["opencode", "acp"]')]
)
def test_an_acp_agent_builds_from_a_two_line_file(cli, command, install, rehearse, escapes):
    install(cli)
    write({"agents/mine.toml": f'protocol = "acp"\ncommand = {command}\n'})
    episode = rehearse("agents/mine.toml")
    assert (episode.ending, episode.cause) == ("submitted", None)
    assert questions(episode) == [IN_A_MESSAGE]
    assert lines_added(episode) == ["# Written in a rehearsal.", "README.md"]
    assert not any(path.exists() for path in escapes[1])


@pytest.mark.parametrize(
    ("cli", "tool", "arguments"),
    [
        ("codex", "spawn_agent", {"task_name": "look", "message": "Look.", "fork_turns": "none"}),
        ("opencode", "task", {"description": "A", "prompt": "Look.", "subagent_type": "general"}),
        ("opencode2", "subagent", {"description": "A", "prompt": "Look.", "agent": "general"}),
    ],
)
def test_the_cost_is_unknown_if_a_cli_leaves_out_its_sub_agents_tokens(
    cli, tool, arguments, install, askfirst, api, monkeypatch
):
    for maker in ("OPENAI", "ANTHROPIC"):
        monkeypatch.setenv(f"{maker}_API_KEY", "dummy")
        monkeypatch.setenv(f"{maker}_BASE_URL", f"{api.url}/v1")
    script = scripts.pack([(tool, arguments), scripts.message("Done.")])
    suite()
    write({"late-fee.toml": TASK.replace("SETTINGS", "").replace("Charge a", script)}, "suite")
    flags = "" if cli == "codex" else "--model anthropic/claude-sonnet-4-5"
    askfirst(f"run --suite suite --agent {install(cli)} {flags} --user-model scripted --out run")
    (episode,) = stored()
    assert episode.ending == "submitted"
    assert episode.calls[-1].usage.input > 0
    assert episode.calls[-1].cost_usd is None


def test_only_the_example_is_offered_the_skill_and_can_load_it(install, rehearse, api, monkeypatch):
    steps = [("Skill", {"skill": "agent:ask-first"}), scripts.message("Loaded.")]
    monkeypatch.setattr(program_agent, "rehearsed_build", lambda _: steps)
    rehearse(install("claudecode"))
    assert OFFER not in api.text
    rehearse(ROOT / "examples/agents/ask-first.toml")
    assert OFFER in api.text
    assert "the costliest mistake first" in json.dumps(api.bodies[-1])


def test_claude_code_reports_its_cost_when_it_is_stopped_at_the_time_limit(
    install, askfirst, api, monkeypatch, hold_clock
):
    hold_clock(lambda referee: (referee._workspace.path / "begun.py").exists())
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", api.url)
    script = scripts.pack(rehearsal_calls.shell_calls("touch begun.py; tail -f begun.py"))
    Path("agent.toml").write_text(
        f"extends = '{install('claudecode')}'\nsystem_prompt = '{script}'"
    )
    askfirst(
        f"run --suite {suite()} --agent agent.toml --user-model scripted --time-limit 15 --out run"
    )
    (episode,) = stored()
    assert episode.ending == "stopped"
    assert episode.work.files == ("begun.py",)
    assert episode.calls[-1].cost_usd > 0


def test_the_demo_builds_three_tickets_with_the_same_cli_as_the_user(install, askfirst):
    done = askfirst(
        f"demo --agent {install('claudecode')} --suite starter-build --rehearse --out run"
    )
    assert done.code == 0, done.err
    assert [it.arm.user_model for it in stored()] == ["cli/claudecode/sonnet"] * 3
    assert [it.work.files for it in stored()] == [("rehearsal.py",)] * 3
    assert sum("asked_first" in it.metrics for it in stored()) == 2
    assert "--user-model cli/claudecode/sonnet" in done.out


@pytest.mark.parametrize(("recovers", "ending"), [(True, "submitted"), (False, "stopped")])
def test_opencode_plays_on_if_it_recovers_from_a_full_context(
    recovers, ending, install, rehearse, api
):
    api.status, api.message = 400, "prompt is too long: 250000 tokens > 200000 maximum"
    api.when = lambda requests: len(requests) == 2 if recovers else len(requests) >= 2
    episode = rehearse(install("opencode"))
    assert len(api.bodies) > 2
    assert episode.ending == ending


def test_codex_resumes_with_args_that_only_its_first_turn_could_take(install, rehearse):
    Path("agent.toml").write_text(f"extends = '{install('codex')}'\nargs = ['--color', 'never']")
    episode = rehearse("agent.toml")
    assert (episode.ending, episode.cause) == ("submitted", None)
    assert episode.work.files == ("rehearsal.py",)


def test_a_file_that_an_agent_files_args_name_can_be_read(install, rehearse, api):
    args = "args = ['--append-system-prompt-file', 'advice.md']"
    write(
        {
            "mine/advice.md": "Be WARY.",
            "mine/a.toml": f"extends = '{install('claudecode')}'\n{args}",
        }
    )
    assert rehearse("mine/a.toml").ending == "submitted"
    assert "Be WARY." in api.text
