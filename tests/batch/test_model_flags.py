"""Reasoning effort, --vertex and `judge --preset`, as a run folder and its report record them."""

import json
import shlex
from pathlib import Path

import pytest
from any_role import SECTIONS
from cases import BAKERY, stored

JUDGE = "openai/gpt-5.4"
DRAFTING = "--suite starter-drafting --task personal-website/maya_chen"
PANEL = ("anthropic/claude-opus-4-6", "gemini/gemini-2.5-pro", "openai/gpt-5.4-mini")


def test_each_effort_is_an_arm_and_an_agent_without_a_model_has_none(askfirst):
    askfirst(f"run {BAKERY} --agent zero-shot,silent --effort low,high --rehearse --out run")
    names = {arm["name"] for arm in askfirst("report run --json").json["arms"]}
    assert names == {"silent", "zero-shot effort=low", "zero-shot effort=high"}


@pytest.mark.parametrize("flag", ["--effort", "--user-effort", "--judge-effort"])
def test_an_effort_that_would_reach_no_model_is_refused(askfirst, flag):
    done = askfirst(f"run {BAKERY} --agent silent {flag} high")
    assert done.code == 2
    assert flag in done.err


def test_another_effort_is_another_judge_and_is_kept_by_a_resume(askfirst):
    askfirst(f"run {BAKERY} --agent silent --judge {JUDGE} --rehearse --out run")
    assert askfirst("judge run --judge-effort high --unjudged").code == 0
    assert askfirst("run --out run").code == 0
    first, second = stored()[0].judgings
    assert (first.judges, second.judges) == ((JUDGE,), (f"{JUDGE}#effort=high",))
    assert second.calls
    assert all("high" in json.dumps(call.sent) for call in second.calls)


def test_the_command_that_show_prints_keeps_every_effort(askfirst):
    efforts = "--effort low --user-effort medium --judge-effort high --conditions paper"
    models = f"--user-model {JUDGE} --judge {JUDGE}"
    askfirst(f"run {BAKERY} --agent hybrid --iterations 2 {models} {efforts} --rehearse --out run")
    line = askfirst("show run bakery-orders").out.partition("askfirst run")[2]
    words = shlex.split(line)
    assert askfirst(shlex.join(["run", *words[: words.index("--out")], "--out", "again"])).code == 0
    (before,), (after,) = stored(), stored("again")
    assert after.arm == before.arm
    assert after.judgings[0].judges == before.judgings[0].judges


def test_vertex_routes_claude_and_gemini_in_every_role_and_nothing_else(askfirst):
    line = f"run --preset task2-paper {DRAFTING} --agent ours --turns 1 --vertex --rehearse"
    done = askfirst(f"{line} --out run")
    assert done.code == 0, done.err
    (episode,) = stored()
    routed = ["vertex/claude-opus-4-6", "openai/gpt-5.4-mini", "vertex/gemini-2.5-pro"]
    assert episode.arm.model == routed[0]
    assert episode.arm.user_model == "+".join(routed)
    assert set(episode.judgings[0].judges) == set(routed)


def test_a_preset_on_vertex_needs_only_a_project_and_an_openai_key(askfirst, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_VERTEX_PROJECT_ID", "project")
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    out = askfirst(f"run --preset task2-paper {DRAFTING} --vertex --dry-run").out
    assert "claudecode: model=vertex/claude-opus-4-6" in out
    assert "geminicli: model=vertex/gemini-2.5-pro" in out
    assert "cursorcli: model=gpt-5.4-mini" in out
    missing = out.partition("Missing set-up")[2]
    assert "ANTHROPIC_API_KEY" not in missing
    assert "GEMINI_API_KEY" not in missing
    assert "GOOGLE_CLOUD_PROJECT" not in missing


def test_judge_takes_a_presets_judges(askfirst):
    askfirst(f"run {DRAFTING} --agent silent --judge none --rehearse --out run")
    assert askfirst("judge run --preset task2-paper").code == 0
    assert stored()[0].judgings[-1].judges == PANEL
    askfirst("judge run --preset task2-paper --vertex")
    assert "vertex/claude-opus-4-6" in stored()[0].judgings[-1].judges


def test_a_spec_is_scored_by_a_presets_judges(askfirst):
    Path("spec.json").write_text(json.dumps(dict.fromkeys(SECTIONS.split(), "A small site.")))
    done = askfirst(f"judge --spec spec.json --preset task2-paper {DRAFTING} --rehearse --out run")
    assert done.code == 0, done.err
    assert stored()[0].judgings[-1].judges == PANEL


def test_a_preset_for_another_kind_of_task_is_refused_by_judge(askfirst):
    askfirst(f"run {BAKERY} --agent silent --out run")
    done = askfirst("judge run --preset task2-paper")
    assert done.code == 2
    assert "drafting" in done.err


@pytest.mark.parametrize(
    "flags",
    [
        "--agent zero-shot --model openai/gpt-4o --effort high",
        "--agent silent --user-model openai/gpt-4o --user-effort high",
        "--agent silent --judge openai/gpt-4o --judge-effort high",
        "--agent silent --judge cli/claudecode/claude-3-haiku --judge-effort high",
        "--agent claudecode --model claude-3-haiku --effort high",
    ],
)
def test_an_effort_that_a_model_lacks_is_refused_before_the_run(askfirst, flags):
    done = askfirst(f"run {BAKERY} {flags} --dry-run")
    assert done.code == 2
    assert "effort" in done.err


def test_a_role_that_is_given_an_effort_is_not_said_to_run_with_reasoning_off(askfirst):
    models = f"--model {JUDGE} --user-model {JUDGE} --judge {JUDGE}"
    done = askfirst(f"run {BAKERY} --agent adaptive {models} --user-effort low --dry-run")
    assert done.err.count("reasoning off") == 2
    assert "The persona" not in done.err


def test_a_dry_run_shows_how_a_cli_is_given_each_effort(askfirst):
    out = askfirst(f"run {BAKERY} --agent claudecode --effort low,high --dry-run").out
    assert out.count("How claudecode is started") == 2
    assert "--effort low" in out
    assert "--effort high" in out
