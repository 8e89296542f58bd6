import asyncio
from collections import Counter
from pathlib import Path

import pytest
from cases import BAKERY, python_agent, stored

import askfirst as api
from askfirst.batch.planning import config
from askfirst.batch.planning.options import RunOptions


def expanded(preset, *agents):
    return config.expand(RunOptions(preset=preset, agent=agents), config.packaged_preset(preset))


def test_arms_take_turns(askfirst):
    askfirst("run --suite starter --limit 2 --agent silent --turns 0,1 --parallel 1 --out run")
    order = sorted(stored(), key=lambda episode: episode.started)
    assert [episode.arm.turns for episode in order] == [0, 1, 0, 1]


def test_a_file_names_single_arms_and_flags_win(askfirst):
    Path("grid").mkdir()
    python_agent("await tools.submit_spec('Done.')", "grid/mine.py")
    Path("grid/grid.toml").write_text(
        'suite = "starter"\nlimit = 1\nturns = 1\nstyle = "active"\nout = "run"\n'
        '[[arm]]\nagent = "mine.py"\n[[arm]]\nagent = "questionnaire"\nturns = [2, 3]\n',
        encoding="utf-8-sig",
    )
    assert askfirst("run --config grid/grid.toml --style passive").code == 0
    arms = {(e.arm.agent, e.arm.turns, e.arm.style) for e in stored("grid/run")}
    assert arms == {("mine.py", 1, "passive"), *(("questionnaire", n, "passive") for n in (2, 3))}


@pytest.mark.parametrize(
    ("text", "message"),
    [("trns = 3", "Did you mean 'turns'"), ("[[arm]]\nlimit = 1", "whole run"), ("a =", "TOML")],
)
def test_a_mistake_in_a_file_is_named(askfirst, text, message):
    Path("grid.toml").write_text(text)
    done = askfirst("run --config grid.toml")
    assert (done.code, "grid.toml" in done.err, message in done.err) == (2, True, True)


def test_naming_an_agent_keeps_the_model_that_a_preset_pairs_it_with():
    (part,) = expanded("task2-paper", "geminicli")
    assert (part.model, part.plan_first, len(part.judge)) == (("gemini-2.5-pro",), True, 3)


def test_three_models_share_the_personas_and_native_plays_both_tasks(askfirst):
    for suite in ("starter-preferences", "starter-drafting"):
        models = "--user-model openai/a+openai/b+openai/c --turns 1 --rehearse"
        line = f"run --suite {suite} --project personal-website --agent native {models} --out run"
        assert askfirst(line).code == 0
    played = {(e.task, c.model) for e in stored() for c in e.calls if c.role == "persona"}
    assert sorted(Counter(model for _, model in played).values()) == [2, 3, 3]
    assert {episode.ending for episode in stored()} == {"submitted"}


def test_majority_is_marked_as_having_priors_and_resumes(askfirst):
    line = "run --suite starter-preferences --limit 2 --out run --agent"
    assert [askfirst(f"{line} {a}").code for a in ("silent", "majority", "majority")] == [0, 0, 0]
    assert {(e.arm.agent, e.arm.priors) for e in stored()} == {
        ("silent", False),
        ("majority", True),
    }
    assert len({episode.spec for episode in stored()}) > 1


@pytest.mark.parametrize("first", [0, 1])
def test_shards_cover_a_run_once_whether_counted_from_0_or_1(askfirst, first):
    line = "run --suite starter --limit 5 --agent silent --repeats 2"
    for part in (first, first + 1):
        assert askfirst(f"{line} --shard {part}/2 --out part{part}").code == 0
    slots = [(e.task, e.repeat) for part in (first, first + 1) for e in stored(f"part{part}")]
    assert len(slots) == len(set(slots)) == 10


def test_a_missing_shard_counts_as_not_run(askfirst):
    for part in (0, 1):
        askfirst(f"run --suite starter --limit 1 --agent silent --repeats 3 --shard {part}/3")
    done = askfirst("report runs/starter-shard-1-of-3 runs/starter-shard-3-of-3 --json")
    counts = done.json["arms"][0]["episodes"]
    assert (done.code, counts["scored"], counts["planned"]) == (1, 2, 3)


def test_an_agent_that_a_preset_does_not_know_gets_none_of_its_models():
    hybrid, cli = expanded("areas-paper", "hybrid", "claudecode")
    assert (len(hybrid.model), cli.model) == (3, ())


def test_the_python_surface_works_inside_a_running_loop(askfirst):
    async def notebook():
        return api.run(suite="starter", agent=["questionnaire"], limit=2, turns=3, out="run")

    run = asyncio.run(notebook())
    assert run.report() == api.load_run("run").report() == askfirst("report run --json").json
    assert [episode["metrics"]["questions"] for episode in run.episodes()] == [3, 3]
    with pytest.raises(api.UsageError, match="Did you mean 'turns'"):
        api.run("starter", agent="silent", trns=3)


def test_check_finds_a_broken_budget_and_a_copied_key(askfirst):
    askfirst(f"run {BAKERY} --agent questionnaire --out run")
    assert askfirst("check run").code == 0
    (file,) = Path("run/episodes").iterdir()
    file.write_text(file.read_text().replace('"turns": 5', '"turns": 4'))
    done = askfirst("check run")
    assert (done.code, "5 questions, of 4 allowed" in done.out) == (1, True)
    task = "next(pathlib.Path('cheat/tasks').glob('*.json'))"
    peek = f"import json\nkey = json.loads({task}.read_text())"
    agent = python_agent(f"{peek}\nawait tools.submit_spec(key['key']['requirement'])")
    askfirst(f"run {BAKERY} --agent {agent} --out cheat")
    done = askfirst("check cheat")
    assert (done.code, "never shown" in done.out) == (1, True)
