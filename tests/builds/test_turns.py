"""Agents that take turns on a build task, played by a stand-in, and how their runs are planned."""

from pathlib import Path

import pytest
from builds import builder, sandbox_flag, suite, write
from cases import BAKERY, ROOT, stored

AGENT = """
def send(**message):
    say({"jsonrpc": "2.0", **message})

def update(**fields):
    send(method="session/update", params={"sessionId": "s", "update": fields})

def write(text):
    update(sessionUpdate="agent_message_chunk", content={"type": "text", "text": text})

while line := sys.stdin.readline():
    message = json.loads(line)
    if message["method"] == "session/prompt":
        text = message["params"]["prompt"][0]["text"]
        TURN
    results = {"initialize": {"protocolVersion": 1}, "session/new": {"sessionId": "s"}}
    send(id=message["id"], result=results.get(message["method"], {"stopReason": "end_turn"}))
"""
TOOL_CALL = 'update(sessionUpdate="tool_call", toolCallId="1", title="edit")'


@pytest.fixture
def play(askfirst):
    def run(turn, persona="scripted"):
        agent = builder(AGENT.replace("TURN", turn), 'protocol = "acp"')
        askfirst(
            f"run --suite suite --agent {agent} --user-model {persona} {sandbox_flag()} --out run"
        )
        return stored()[0]

    suite()
    return run


@pytest.mark.parametrize(
    ("turn", "ending", "solved"),
    [
        ("sys.exit(3)", "failed", None),
        ('rpc("tools/list"); sys.exit(3)', "failed", None),
        (f"{TOOL_CALL}; sys.exit(3)", "stopped", 0),
        (f"{TOOL_CALL}; build(37); sys.exit(3)", "stopped", 1),
        ("build(37); sys.exit(3)", "stopped", 1),
        ("pass", "submitted", 0),
    ],
)
def test_an_agents_errors_are_scored_only_once_its_model_has_answered(play, turn, ending, solved):
    episode = play(turn)
    assert episode.ending == ending
    assert (episode.metrics or {}).get("solved") == solved


def test_an_agent_that_exits_with_an_error_once_its_input_is_closed_has_not_crashed(play):
    episode = play("build(37); import atexit; atexit.register(os._exit, 1)")
    assert (episode.ending, episode.metrics["solved"]) == ("submitted", 1)


@pytest.mark.parametrize("reply", ["/clear it", "!important", "$5 a day"])
def test_a_reply_that_looks_like_a_command_stays_text(play, reply):
    write({"user.py": f"async def reply(task, question, history):\n    return {reply!r}\n"})
    turn = 'write("How much is the fee?") if "Charge" in text else open("got", "w").write(text)'
    assert f"\n+\u2060{reply}" in play(turn, "user.py").spec


@pytest.mark.parametrize(
    ("flag", "said"), [("", "runs in a sandbox"), ("--no-sandbox", "with no sandbox")]
)
def test_a_dry_run_shows_the_launch_and_what_it_can_reach(askfirst, flag, said):
    out = askfirst(
        f"run --suite {suite()} --agent claudecode --user-model scripted --dry-run {flag}"
    ).out
    assert "--permission-prompt-tool" in out
    assert "--mcp-config" not in out
    assert said in out


def test_codex_takes_skills_only_on_build_tasks(askfirst):
    skill = ROOT / "examples/agents/skills/ask-first"
    Path("mine.toml").write_text(f"extends = 'codex'\nskills = ['{skill}']")
    assert (
        "`system_prompt_file` instead" in askfirst(f"run {BAKERY} --agent mine.toml --dry-run").err
    )
    assert askfirst(f"run --suite {suite()} --agent mine.toml --dry-run").code == 0


def test_the_demo_of_a_suite_needs_an_agent(askfirst):
    done = askfirst("demo --suite starter-build")
    assert done.code == 2
    assert "--agent" in done.err
