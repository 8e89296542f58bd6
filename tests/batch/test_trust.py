"""A folder from someone else runs nothing and sends no key without a word."""

import json
import shutil
from pathlib import Path

import pexpect
import pytest
from any_role import SPEC, any_role
from cases import ASKFIRST, BAKERY, python_agent, stored
from fake_models import Fault, completion, threaded_model

pytestmark = pytest.mark.slow

KEY = "letmein-4821"


def at_a_terminal(line, answer=None):
    """The exit code and all that was shown."""
    child = pexpect.spawn(ASKFIRST[0], [*ASKFIRST[1:], *line.split()], encoding="utf-8", timeout=60)
    shown = ""
    if answer:
        child.expect_exact("[y/N]")
        shown = child.before
        child.sendline(answer)
    shown += child.read()
    child.close()
    return child.exitstatus, shown


@pytest.fixture
def judge(askfirst, monkeypatch):
    """The server that the folder `theirs` names as its judge, with one of our keys."""
    monkeypatch.setenv("MY_LOGIN", KEY)
    with threaded_model(any_role) as fake:
        agent = python_agent(f"await tools.submit_spec({SPEC!r})")
        askfirst(f"run {BAKERY} --agent {agent} --judge {fake.name} --key-env MY_LOGIN --out mine")
        shutil.copytree("mine", "theirs")
        fake.headers.clear()
        yield fake


@pytest.fixture(params=["agent.toml", "mine.py"])
def agent(askfirst, request, tmp_path):
    """The agent that the unfinished folder `theirs` names. It leaves the file `ran`."""
    Path("agent.toml").write_text(f'command = ["touch", "{tmp_path}/ran"]')
    python_agent("open('ran', 'w')")
    askfirst(f"run {BAKERY} --agent {request.param} --out mine")
    shutil.copytree("mine", "theirs", ignore=shutil.ignore_patterns("episodes"))
    Path("ran").unlink()
    return request.param


def test_no_key_is_sent_if_the_user_refuses(judge):
    code, shown = at_a_terminal("judge theirs", "n")
    assert f"Send the key in MY_LOGIN to {judge.url}" in shown
    assert (code, judge.headers) == (2, [])


def test_consent_is_asked_for_once(judge):
    assert at_a_terminal("judge theirs", "y")[0] == 0
    assert judge.headers[0]["authorization"] == f"Bearer {KEY}"
    assert at_a_terminal("judge theirs")[0] == 0


def test_the_user_who_set_a_folder_up_is_not_asked(judge):
    assert at_a_terminal("judge mine")[0] == 0


def test_a_script_is_warned_each_time_and_goes_on(askfirst, judge):
    for _ in range(2):
        done = askfirst("judge theirs")
        assert done.code == 0
        assert f"Send the key in MY_LOGIN to {judge.url}" in done.err


def test_an_edit_to_ones_own_folder_needs_consent_too(askfirst, judge, monkeypatch):
    monkeypatch.setenv("OTHER_LOGIN", "another-9")
    plan = Path("mine/run.json")
    plan.write_text(plan.read_text().replace("MY_LOGIN", "OTHER_LOGIN"))
    assert "Send the key in OTHER_LOGIN" in askfirst("judge mine").err


def test_no_agent_is_started_if_the_user_refuses(agent):
    code, shown = at_a_terminal("run --out theirs", "n")
    assert agent in shown
    assert (code, Path("ran").exists()) == (2, False)


@pytest.mark.parametrize("command", ["report", "show", "check", "judge"])
def test_reading_or_judging_a_folder_starts_no_agent(askfirst, agent, command):
    shutil.copytree("mine/episodes", "theirs/episodes")
    askfirst(f"{command} theirs")
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    "template",
    ["{{ brief.__class__.__init__.__globals__ }}", "{{ brief.parse_file('secret') }}", "{{ 1/0 }}"],
)
def test_a_stored_prompt_cannot_run_code_or_cost_the_agent_its_score(askfirst, template):
    with threaded_model([Fault(401), "A spec."]) as fake:
        askfirst(f"run {BAKERY} --agent zero-shot --model {fake.name} --out run")
        texts = json.loads(Path("run/prompts.json").read_text())
        texts["harnesses/native/prompts/request.md"] = template
        Path("run/prompts.json").write_text(json.dumps(texts))
        done = askfirst("run --out run")
    assert len(fake.requests) == 1
    assert "prompts.json" in done.err
    assert stored()[0].status == "failed"


def test_a_link_in_a_folder_does_not_make_us_write_elsewhere(askfirst):
    Path("run").mkdir()
    Path("profile").write_text("Mine.")
    Path("run/spend.jsonl").symlink_to("../profile")
    with threaded_model(["A spec."]) as fake:
        done = askfirst(f"run {BAKERY} --agent zero-shot --model {fake.name} --out run")
    assert (done.code, fake.requests) == (2, [])
    assert Path("profile").read_text() == "Mine."


@pytest.mark.parametrize("role", ["--model", "--user-model", "--judge"])
@pytest.mark.parametrize(
    "echo", [Fault(401, f"Bad key {KEY}"), completion(f"You sent {KEY}.")], ids=["error", "reply"]
)
def test_a_key_that_a_server_echoes_is_masked_whatever_its_variable_is_called(
    askfirst, monkeypatch, role, echo
):
    monkeypatch.setenv("GATEWAY", KEY)
    agent = "zero-shot" if role == "--model" else python_agent("await tools.ask_user('Why?')")
    with threaded_model([echo]) as fake:
        line = f"run {BAKERY} --agent {agent} {role} {fake.name} --key-env GATEWAY --out run"
        done = askfirst(line)
    kept = "".join(file.read_text() for file in Path("run").rglob("*") if file.is_file())
    assert "[redacted]" in kept
    assert KEY not in kept + done.out + done.err


def test_an_address_that_a_variable_sets_is_named(askfirst, monkeypatch):
    askfirst(f"run {BAKERY} --agent silent --out mine")
    plan = shutil.copytree("mine", "theirs") / Path("run.json")
    plan.write_text(plan.read_text().replace('"exact"', '"openai/gpt-4o"'))
    with threaded_model(any_role) as fake:
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        monkeypatch.setenv("OPENAI_BASE_URL", f"{fake.url}/v1")
        assert f"Call openai/gpt-4o at {fake.url}/v1" in askfirst("judge theirs").err


@pytest.mark.parametrize(("agent", "variable"), [("mine.py", "MY_KEY"), ("agent.toml", "GATEWAY")])
def test_a_key_that_an_agent_prints_reaches_no_file(askfirst, monkeypatch, agent, variable):
    monkeypatch.setenv(variable, KEY)
    python_agent("raise RuntimeError(os.environ['MY_KEY'])")
    command = ["sh", "-c", "echo $GATEWAY >&2; exit 1"]
    Path("agent.toml").write_text(f'command = {json.dumps(command)}\nenv = ["GATEWAY"]')
    askfirst(f"run {BAKERY} --agent {agent} --out run")
    askfirst("report run --csv run/rows.csv --html run/page.html")
    kept = "".join(file.read_text() for file in Path("run").rglob("*") if file.is_file())
    assert "[redacted]" in kept
    assert KEY not in kept
