from pathlib import Path

import pytest
from cases import BAKERY, python_agent, stored


def test_the_demo_shows_that_asking_beats_silence(askfirst):
    done = askfirst("demo")
    assert done.code == 0
    assert "askfirst show" in done.out
    arms = askfirst("report runs/demo --json").json["arms"]
    means = {a["agent"]: a["metrics"]["recall"]["mean"] for a in arms if a["suite"] == "starter"}
    assert 0 == means["silent"] < means["questionnaire"] < 0.4
    assert "f1" not in arms[0]["metrics"]
    assert arms[0]["episodes"]["scored"] == len(askfirst("tasks --suite starter --json").json)


def test_one_episode_prints_its_conversation_and_show_can_run_it_afresh(askfirst):
    done = askfirst(f"run {BAKERY} --agent questionnaire --turns 2 --style active --out run")
    assert (
        done.err.index("Agent: Who will use") < done.err.index("Oksana") < done.err.index("recall")
    )
    shown = askfirst("show run bakery-orders").out
    assert "matched" in shown
    assert "missing" in shown
    assert askfirst(shown.split("afresh: askfirst ")[1]).code == 0
    (first,), (again,) = stored(), stored(next(Path("runs").iterdir()))
    assert (again.arm, again.events) == (first.arm, first.events)


@pytest.mark.parametrize("provider", ["anthropic/claude", "gemini/gemini", "vertex/claude-x"])
def test_a_real_task_rehearses_in_all_roles_and_show_has_each_call(askfirst, shared, provider):
    models = f"--model {provider} --user-model {provider} --judge {provider}"
    data = f"--suite areas --data-dir {shared / 'areas'} --limit 1"
    assert askfirst(f"run {data} --agent hybrid,native {models} --rehearse --out run").code == 0
    raw = askfirst("show run --raw").out
    assert all(f"Call by the {role} to {provider}" in raw for role in ("agent", "persona", "judge"))
    for episode in stored():
        seen = "".join(call.prompt.text for call in episode.calls if call.role == "agent")
        hidden = next(call.prompt.text for call in episode.calls if call.role == "persona")
        assert "Strategic Mission" in hidden
        assert "Strategic Mission" not in seen


@pytest.mark.parametrize("suite", ["starter", "areas"])
def test_a_dry_run_writes_nothing_and_lists_what_is_missing(askfirst, monkeypatch, suite):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-a-real-key-0123456789")
    models = "--model anthropic/claude --judge openai/gpt"
    done = askfirst(f"run --suite {suite} --agent hybrid {models} --dry-run")
    assert done.code == 0
    for expected in ("ANTHROPIC_API_KEY", "ask_user(", "turns=5", "You may ask 5", "hybrid.md"):
        assert expected in done.out
    assert "sk-not" not in done.out
    assert list(Path().iterdir()) == []


def test_a_spec_made_elsewhere_is_scored_however_it_was_saved(askfirst):
    Path("spec.md").write_text("# Plan\r\nBake 7 percent extra for the café.", encoding="utf-16")
    done = askfirst(f"judge --spec spec.md {BAKERY}")
    assert done.code == 0
    assert "matched      spare" in done.out


def test_an_agents_text_cannot_control_the_terminal(askfirst):
    agent = python_agent(r"await tools.submit_spec('\x1b[2J[bold]hello[/red]')")
    askfirst(f"run {BAKERY} --agent {agent} --out run")
    assert r"\x1b[2J[bold]hello[/red]" in askfirst("show run").out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("rnu", "Did you mean 'run'"),
        ("run --suite startr --agent silent", "Did you mean 'starter'"),
        ("run --suite starter --agent hybird", "Did you mean 'hybrid'"),
        ("run --suite starter --agent silent --task bakery-order", "'bakery-orders'"),
        ("run --suite starter --agent silent --judge exakt", "Did you mean 'exact'"),
        ("run --suite starter --agent silent --turns -1", "--turns"),
        ("run --suite starter --agent silent --style chatty", "passive"),
        ("run --suite starter --agent silent --trns 3", "--turns"),
        ("run --suite starter --agent hybrid", "Give --model"),
        ("run --suite starter --agent hybrid --model anthropic/x", "ANTHROPIC_API_KEY"),
        ("run --suite starter --agent absent.py", "Cannot read"),
        ("run --suite starter", "Give --agent"),
        ("serve --suite starter --turns 1,2", "Give one --turns"),
        ("serve --suite starter --client ' '", "--client cannot be"),
        ("report nowhere", "no run.json"),
    ],
)
def test_bad_input_gets_one_message_and_exit_2(askfirst, line, message):
    done = askfirst(line)
    assert (done.code, done.out) == (2, "")
    assert message in done.err
    assert not Path("runs").exists()
