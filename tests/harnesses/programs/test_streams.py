"""Recorded output of the real CLIs, replayed by a stand-in, and what we make of it."""

import json

import pytest
from programs import BINARIES, STREAMS, played, stand_in

from askfirst.core.errors import FatalModelError, SetupError
from askfirst.core.models.clients import Models, ModelSpec
from askfirst.core.types.call import Message, Prompt, Usage
from askfirst.core.types.episode import Process
from askfirst.harnesses.models import open_model
from askfirst.harnesses.programs.conversation import acp_events
from askfirst.harnesses.programs.parsed_output import ParsedOutput
from askfirst.harnesses.programs.process import supervisor
from askfirst.harnesses.programs.registry import load_program, tool_use

pytestmark = pytest.mark.anyio

ADAPTER = {"claude": "claudecode", "gemini": "geminicli", "codex": "codex", "opencode": "opencode"}
ENDINGS = {
    "": "submitted",
    "tool_error": "submitted",
    "max_turns": "stopped",
    "401": "failed",
    "429": "failed",
    "dead_mcp": "failed",
}


def recorded(name):
    return (STREAMS / f"{name}.jsonl").read_text()


def replay(path, adapter, stream, before="connect()", after=""):
    body = f"{before}\nprint({stream!r}, flush=True)\n{after}"
    stand_in(path / BINARIES[adapter], body)


@pytest.mark.parametrize("name", sorted(file.stem for file in STREAMS.iterdir()))
async def test_each_recorded_stream_gives_the_right_ending(name, path):
    cli, _, case = name.partition("_")
    adapter, submits = ADAPTER[cli], ENDINGS[case] == "submitted"
    before = "" if case == "dead_mcp" else "connect(); submit('Logs.')" if submits else "connect()"
    replay(path, adapter, recorded(name), before)
    episode = await played(adapter)

    outcome = episode.trace.outcome
    assert episode.ending == ENDINGS[case]
    assert outcome.fatal == (case == "401")
    assert (outcome.agent_error is not None) == (case == "max_turns")
    assert not (submits and outcome.infra_error)
    assert not case.isdigit() or f"HTTP {case}" in episode.cause
    assert episode.process.stream.strip() == recorded(name).strip()
    assert tool_use(episode.process) == ([], [])
    if not case:
        assert episode.trace.calls[0].usage == Usage(input=300, output=60)
        assert episode.trace.calls[0].reply == "Done."


@pytest.mark.parametrize(
    ("cli", "model", "cost"),
    [
        ("claude", None, 0.0012),
        ("gemini", None, (300 * 0.30 + 60 * 2.50) / 1e6),
        ("codex", "gpt-4o", (300 * 2.50 + 60 * 10) / 1e6),
        ("codex", "a-model-without-a-price", None),
        ("opencode", "somewhere/free-or-not", None),
    ],
)
async def test_cost_is_the_streams_else_the_list_price_else_unknown(cli, model, cost, path):
    replay(path, ADAPTER[cli], recorded(cli))
    trace = (await played(ADAPTER[cli], model)).trace
    assert trace.calls[0].cost_usd == pytest.approx(cost)
    assert trace.metered == (cost is not None)
    assert "core/briefs/requirements.md" in trace.calls[0].prompt.templates


@pytest.mark.parametrize(
    ("cli", "ours", "foreign", "named"),
    [
        ("claude", "mcp__bench__ask_user", "Bash", "Bash"),
        ("gemini", "mcp_bench_ask_stakeholder", "read_file", "read_file"),
        ("codex", '"bench","tool":"ask_user"', '"disk","tool":"read"', "disk.read"),
        ("opencode", "bench_ask_user", "bash", "bash"),
    ],
)
async def test_a_foreign_tool_that_ran_voids_even_a_submission(cli, ours, foreign, named, path):
    replay(path, ADAPTER[cli], recorded(cli).replace(ours, foreign), "connect(); submit('Logs.')")
    episode = await played(ADAPTER[cli])
    assert episode.ending == "void" and named in episode.cause
    assert tool_use(episode.process) == ([named], [])


def test_a_foreign_tool_that_ran_and_failed_still_ran():
    stream = recorded("claude_tool_error").replace("mcp__bench__inspect_data", "Read")
    assert tool_use(Process(adapter="claudecode", stream=stream)) == (["Read"], [])


@pytest.mark.parametrize(
    ("adapter", "line"),
    [
        ("geminicli", "Attempt 1 failed with status 429. Retrying with backoff..."),
        ("opencode", 'level=ERROR message="stream error" modelID=m error.error="Slow down."'),
    ],
)
async def test_retries_that_show_only_on_stderr_fail_a_stopped_agent(adapter, line, path, tmp_path):
    stuck = f"print({line!r}, file=sys.stderr, flush=True); open('{tmp_path}/stuck', 'w')"
    replay(path, adapter, "", after=f"{stuck}; time.sleep(600)")
    episode = await played(adapter, until=(tmp_path / "stuck").exists)
    assert episode.ending == "failed"
    assert not episode.trace.metered


async def test_a_retry_that_succeeded_does_not_excuse_a_later_hang(path, tmp_path):
    retry = next(line for line in recorded("claude_429").splitlines() if "api_retry" in line)
    stream = "\n".join([retry, *recorded("claude").splitlines()[:3]])
    replay(path, "claudecode", stream, after=f"open('{tmp_path}/stuck', 'w'); time.sleep(600)")
    assert (await played("claudecode", until=(tmp_path / "stuck").exists)).ending == "stopped"


async def test_lines_that_are_no_events_are_passed_over(path):
    noise = 'Warning!\n[]\n7\n{"type": "assistant", "message": null}\n'
    replay(path, "claudecode", noise + recorded("claude"))
    assert (await played("claudecode")).trace.calls[0].reply == "Done."


async def test_a_bad_key_fails_the_trial_call_and_a_cli_model_with_a_hint(path):
    replay(path, "claudecode", recorded("claude_401"), before="")
    with pytest.raises(SetupError, match=r"401.*ANTHROPIC_API_KEY"):
        await load_program("claudecode").prove_login(None)
    with pytest.raises(FatalModelError, match=r"cli/claudecode.*log in"):
        await open_model(Models(), ModelSpec(name="cli/claudecode")).text("Hello.")


async def test_a_cli_model_gets_the_whole_conversation_and_reports_its_cost(path, tmp_path):
    system = "open(sys.argv[sys.argv.index('--system-prompt-file') + 1]).read()"
    seen = f"json.dump([{system}, sys.stdin.read(), sys.argv], open('{tmp_path}/seen', 'w'))"
    replay(path, "claudecode", recorded("claude"), before=seen)
    said = [("system", "Be a baker."), ("user", "Rye?"), ("assistant", "No."), ("user", "Spelt?")]
    calls = []
    model = open_model(Models(), ModelSpec(name="cli/claudecode/haiku")).recording(
        "persona", calls.append
    )
    prompt = Prompt(messages=[Message(role=role, content=text) for role, text in said])

    assert await model.text(prompt) == "Done."
    system, message, argv = json.loads((tmp_path / "seen").read_text())
    assert system == "Be a baker."
    assert message.index("Rye?") < message.index("No.") < message.index("Spelt?")
    assert argv[argv.index("--model") + 1] == "haiku" and "--mcp-config" not in argv
    assert calls[0].cost_usd == pytest.approx(0.0012)


# No stream of Cursor CLI is recorded. This stand-in behaves as its documentation says.
CURSOR = """
workspace = pathlib.Path(sys.argv[sys.argv.index("--workspace") + 1])
server = json.loads((workspace / ".cursor/mcp.json").read_text())["mcpServers"]["bench"]
denied = json.loads((workspace / ".cursor/cli.json").read_text())["permissions"]["deny"]
token = os.environ["ASKFIRST_MCP_TOKEN"]
way = dict(
    url=server["url"],
    authorization=server["headers"]["Authorization"].replace("${env:ASKFIRST_MCP_TOKEN}", token),
)
assert "--approve-mcps" in sys.argv and "Tidy my logs." in sys.stdin.read()
say({"type": "system", "subtype": "init", "model": "Composer"})
rpc("tools/list", **way)

def completed(id, call):
    say({"type": "tool_call", "subtype": "completed", "call_id": id, "tool_call": call})

completed("0", {"getMcpToolsToolCall": {"result": {"success": {}}}})
shell = "rejected" if "Shell(*)" in denied else "success"
completed("1", {"shellToolCall": {"result": {shell: {}}}})
if GREPS:
    completed("2", {"grepToolCall": {"result": {"success": {}}}})
for tool, arguments in [("ask_user", {"question": "Why?"}), ("submit_spec", {"spec": "Logs."})]:
    result = rpc("tools/call", name=tool, arguments=arguments, **way)
    named = {"toolName": tool, "providerIdentifier": "bench", "args": arguments}
    completed(tool, {"mcpToolCall": {"args": named, "result": {"success": result}}})
usage = {"inputTokens": 10, "outputTokens": 2, "cacheReadTokens": 5, "cacheWriteTokens": 0}
say({"type": "result", "subtype": "success", "is_error": False, "result": "Ok", "usage": usage})
time.sleep(600)
"""


@pytest.mark.parametrize(("greps", "ending"), [(False, "submitted"), (True, "void")])
async def test_cursor_cli_is_read_and_stopped_after_its_result(greps, ending, path, monkeypatch):
    monkeypatch.setattr(supervisor, "EXIT_GRACE_S", 0)
    stand_in(path / "cursor-agent", f"GREPS = {greps}\n{CURSOR}")
    episode = await played("cursorcli")
    assert episode.ending == ending
    assert tool_use(episode.process) == (["grep"] if greps else [], ["shell"])
    assert episode.process.models == ("Composer",) and episode.process.version == "1.2.3"
    assert episode.trace.calls[0].usage == Usage(input=15, output=2, cache_read=5)


async def test_cursor_cli_refuses_a_rehearsal_rather_than_spend(path, tmp_path):
    stand_in(path / "cursor-agent", f"open('{tmp_path}/spent', 'w')")
    program = load_program("cursorcli")
    assert program.missing_setup(False) == []
    assert "cannot be rehearsed" in program.missing_setup(True)[0]
    with pytest.raises(SetupError, match="cannot be rehearsed"):
        open_model(Models(), ModelSpec(name="cli/cursorcli", rehearsal_url="http://127.0.0.1:9"))
    assert not (tmp_path / "spent").exists()


@pytest.mark.parametrize(
    ("said", "own_fault"),
    [
        ("The input token count (1200000) exceeds the maximum number of tokens allowed", True),
        ("Quota exceeded for the metric 'input token count per minute'", False),
    ],
)
def test_outgrowing_the_model_is_the_agents_fault_and_a_quota_is_not(said, own_fault):
    output = ParsedOutput()
    output.record_error(said)
    assert (bool(output.agent_error), bool(output.error)) == (own_fault, not own_fault)


@pytest.mark.parametrize("error", ["Attempt 1 failed with status 503", "prompt is too long"])
def test_an_error_is_forgotten_once_the_model_answers_over_acp(error):
    output = ParsedOutput()
    output.record_error(error)
    assert output.error or output.agent_error
    update = {"sessionUpdate": "tool_call"}
    acp_events.parse_event({"method": "session/update", "params": {"update": update}}, output)
    assert (output.error, output.agent_error) == (None, None)
