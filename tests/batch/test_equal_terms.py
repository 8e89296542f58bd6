"""Arms get the same advice, rows and drafts, and the presets keep to the papers' conditions."""

import json
import re
import shutil
from pathlib import Path

import pytest
from cases import BAKERY, ROOT, python_agent, stored
from fake_models import threaded_model

from askfirst.core.types.event import Asked, Inspected, Refused, Submitted, only, steps

pytestmark = pytest.mark.slow

DRAFTING = "--suite starter-drafting --limit 1 --turns 1"
CRITERIA = "adds useful insight"
STRATEGIES = "zero-shot,data,fixed,adaptive,hybrid"
SCORING_RULE = "compared, point by point"


@pytest.fixture
def told(askfirst):
    """Rehearses a run, and returns all that each agent's model was sent."""

    def run(flags):
        done = askfirst(f"run {flags} --rehearse --out run")
        assert done.code == 0, done.err
        return {
            episode.arm.agent: "\n".join(c.prompt.text for c in episode.calls if c.role == "agent")
            for episode in stored()
        }

    return run


@pytest.mark.parametrize(("words", "aim"), [(600, "360"), (350, "315")])
def test_all_agents_get_the_same_advice_on_a_spec(told, words, aim):
    prompts = told(f"{BAKERY} --agent native,zero-shot,data,fixed,adaptive,hybrid --words {words}")
    assert len(prompts) == 6
    for prompt in prompts.values():
        assert set(re.findall(r"Aim for about (\d+) words", prompt)) == {aim}
        assert "seven short parts" in prompt
        assert SCORING_RULE in prompt


def test_all_agents_that_see_rows_are_told_that_rows_hold_facts_of_their_own(told):
    prompts = told(f"{BAKERY} --agent native,data,hybrid,chat")
    assert len(prompts) == 4
    for prompt in prompts.values():
        assert "can hold things that the user will not mention" in prompt


def test_native_is_warned_of_its_last_steps_after_a_question_as_a_cli_is(told):
    prompts = told(f"{BAKERY} --agent native --turns 2 --inspections 1 --steps 5")
    assert re.search(r"\[Questions left: \d\]\n\[Tool calls left: \d", prompts["native"])


@pytest.mark.parametrize("suite", ["starter", "starter-preferences", "starter-drafting"])
@pytest.mark.parametrize("conditions", ["standard", "paper"])
def test_every_brief_says_to_save_a_draft(told, suite, conditions):
    prompts = told(f"--suite {suite} --limit 1 --agent native --conditions {conditions}")
    assert "Save one early" in prompts["native"]


def test_drafting_agents_are_all_told_the_criteria_and_the_length(askfirst, told):
    for prompt in told(f"{DRAFTING} --agent native,ours --history summary").values():
        assert CRITERIA in prompt
        assert "under 6000 characters" in prompt
    assert [arm["marks"] for arm in askfirst("report run --json").json["arms"]] == [[], []]


def test_the_drafting_preset_tells_no_criteria_and_marks_the_agent_that_follows_them(
    askfirst, told
):
    prompts = told(f"--preset task2-paper {DRAFTING} --agent native,ours --history summary")
    assert CRITERIA not in prompts["native"] + prompts["ours"]
    assert "6000" not in prompts["native"]
    marks = {arm["agent"]: arm["marks"] for arm in askfirst("report run --json").json["arms"]}
    assert marks == {"native": [], "ours": ["scoring advice"]}


def test_the_areas_preset_tells_no_scoring_rule_and_limits_hybrid_to_six_turns(told):
    prompts = told(f"--preset areas-paper {BAKERY} --agent hybrid,native --turns 9")
    assert SCORING_RULE not in "".join(prompts.values())
    assert {e.arm.agent: e.arm.iterations for e in stored()} == {"hybrid": 6, "native": None}


@pytest.mark.parametrize(("flag", "turns"), [("", 7), ("--iterations 1", 1), ("--iterations 4", 4)])
def test_iterations_limit_the_turns_of_hybrid(told, flag, turns):
    told(f"{BAKERY} --agent hybrid --inspections 2 {flag}")
    (episode,) = stored()
    assert len(only(Asked, episode.events) + only(Inspected, episode.events)) == turns
    assert episode.ending == "submitted"


def test_iterations_without_hybrid_are_refused(askfirst):
    done = askfirst(f"run {BAKERY} --agent silent --iterations 3")
    assert done.code == 2
    assert "hybrid" in done.err


def make_unplayed_version_1():
    shutil.rmtree("run/episodes")
    plan = json.loads(Path("run/run.json").read_text())
    for each in plan["arms"].values():
        each["arm"]["version"] = None
    Path("run/run.json").write_text(json.dumps(plan))


def wordy(*lengths):
    """Plays any agent. Each spec has the first length, and its rewrites the next ones."""

    def replies(request):
        tries = sum(message["role"] == "assistant" for message in request["messages"])
        spec = "word " * lengths[min(tries, len(lengths) - 1)]
        output = request.get("response_format", {}).get("json_schema", {})
        match list(output.get("schema", {}).get("properties", ())):
            case []:
                return spec
            case ["changes", *_]:
                return {"changes": [], "spec": spec}
            case ["thought", "tool", *_]:
                return {"tool": "submit_spec", "spec": spec}
            case ["thought", "question"]:
                return {"thought": "", "question": "Which day?"}
        move = re.search(r"next move must be (\w+)", request["messages"][-1]["content"])[1]
        memo = {"confirmed": [], "pending": [], "open": []}
        return {"memo": memo, "thought": "", "move": move, "question": "Which day?"}

    return replies


def run_wordy(askfirst, fake, flags):
    budget = "--words 350 --turns 1 --inspections 1"
    done = askfirst(f"run {BAKERY} {budget} --model {fake.name} {flags} --out run")
    assert done.code == 0, done.err
    return stored()


def submitted(episode):
    return [(len(each.spec.split()), each.final) for each in only(Submitted, episode.events)]


def test_every_agent_may_shorten_its_spec_until_it_fits(askfirst):
    with threaded_model(wordy(420, 385, 360, 340)) as fake:
        episodes = run_wordy(askfirst, fake, f"--agent native,{STRATEGIES}")
    assert {episode.arm.agent: submitted(episode) for episode in episodes} == {
        **{agent: [(340, True)] for agent in ("native", "zero-shot", "data")},
        **{agent: [(340, False), (340, True)] for agent in ("fixed", "adaptive", "hybrid")},
    }


def test_a_spec_that_never_fits_ends_every_agent_at_its_last_step(askfirst):
    with threaded_model(wordy(420)) as fake:
        episodes = run_wordy(askfirst, fake, f"--agent native,{STRATEGIES} --steps 8")
    assert [(e.ending, steps(e.events)) for e in episodes] == [("stopped", 8)] * 6
    for episode in episodes:
        asks = episode.arm.agent in ("fixed", "adaptive", "hybrid")
        assert len(only(Asked, episode.events)) == asks
        assert "ran out of steps" in episode.cause


def test_a_draft_that_does_not_fit_costs_no_question_and_no_final_spec(askfirst):
    with threaded_model(["word " * 420, "word " * 340]) as fake:
        (episode,) = run_wordy(askfirst, fake, "--agent fixed --steps 3")
    assert len(only(Asked, episode.events)) == 1
    assert submitted(episode) == [(340, True)]


def test_a_run_whose_strategies_had_three_tries_goes_on_so(askfirst):
    with threaded_model(wordy(420, 385, 360, 340)) as fake:
        run_wordy(askfirst, fake, f"--agent {STRATEGIES}")
        make_unplayed_version_1()
        episodes = run_wordy(askfirst, fake, f"--agent {STRATEGIES}")
    assert [(e.ending, len(e.calls)) for e in episodes] == [("stopped", 3)] * 5
    for episode in episodes:
        assert not only(Refused, episode.events)
        assert "The spec has 385 words. It must have 1 to 350." in episode.calls[-1].prompt.text


def test_no_strategy_gets_hints_that_the_briefing_lacks(told):
    for prompt in told(f"{BAKERY} --agent {STRATEGIES} --conditions paper").values():
        assert not re.search(r"jargon|markers|exact values|wording|they have no view", prompt)


def test_conditions_change_nothing_on_a_checklist(askfirst):
    mine = python_agent("import askfirst\ntools.note('told', askfirst.briefing(brief).text)")
    for name in ("standard", "paper"):
        flags = f"--agent {mine} --conditions {name} --out {name}"
        askfirst(f"run --suite starter-preferences --limit 1 {flags}")
    assert stored("standard")[0].notes == stored("paper")[0].notes
    assert "You are scored on the share" in stored("paper")[0].notes[0].text


@pytest.mark.parametrize(
    ("split", "others", "rows", "warned"),
    [
        ("defining", "data", "all", True),
        ("defining", "hybrid", "all", True),
        ("all", "data", "all", False),
        ("defining", "zero-shot", "all", False),
        ("defining", "data", "non-defining", False),
    ],
)
def test_the_report_says_who_chose_rows_that_others_cannot(askfirst, split, others, rows, warned):
    mine = python_agent(f"await tools.inspect_data(5, '{split}')\nawait tools.submit_spec('Done.')")
    askfirst(f"run {BAKERY} --agent {mine},{others} --rows {rows} --rehearse --out run")
    texts = [each["text"] for each in askfirst("report run --json").json["warnings"]]
    found = [text for text in texts if "asked for the defining rows" in text]
    assert len(found) == warned
    for text in found:
        assert text.startswith(f"In 1 of 1 episode, {mine}")
        assert f"and {others} cannot" in text


def first_rows():
    return {e.arm.agent: only(Inspected, e.events)[0].result for e in stored()}


@pytest.mark.parametrize("rows", ["all", "defining", "non-defining"])
def test_the_strategies_see_the_rows_that_any_agent_sees(askfirst, rows):
    mine = python_agent("await tools.inspect_data(5)\nawait tools.submit_spec('Done.')")
    askfirst(f"run {BAKERY} --agent data,hybrid,{mine} --rows {rows} --rehearse --out run")
    seen = first_rows()
    assert seen["data"] == seen["hybrid"] == seen[mine]


def test_defining_and_non_defining_rows_make_up_all_rows(askfirst):
    mine = python_agent("await tools.inspect_data(10)\nawait tools.inspect_data(10)")
    seen = {}
    for rows in ("all", "defining", "non-defining"):
        askfirst(f"run {BAKERY} --agent {mine} --rows {rows} --out {rows}")
        shown = "\n\n".join(event.result for event in only(Inspected, stored(rows)[0].events))
        seen[rows] = set(re.findall(r"## Row \d+\n(.+?)\n\n", shown, re.DOTALL))
    assert (len(seen["defining"]), len(seen["non-defining"])) == (4, 8)
    assert seen["defining"] | seen["non-defining"] == seen["all"]


@pytest.mark.parametrize("alone", [False, True], ids=["same command", "--out alone"])
def test_a_run_whose_strategies_read_non_defining_rows_goes_on_so(askfirst, alone):
    line = f"run {BAKERY} --agent data,hybrid --rehearse --out run"
    askfirst(line)
    make_unplayed_version_1()
    assert askfirst("run --out run" if alone else line).code == 0
    splits = [only(Inspected, episode.events)[0].arguments["split"] for episode in stored()]
    assert splits == ["non_defining"] * 2


def test_a_folder_whose_prompts_know_no_conditions_refuses_them(askfirst):
    shutil.copytree(ROOT / "tests/surface/0.1.0/exact/run", "run")
    askfirst("run --out run")
    done = askfirst(f"run {BAKERY} --agent silent --conditions paper --out run")
    assert done.code == 2
    assert "new --out" in done.err


def test_neutral_is_the_normal_style(askfirst):
    assert askfirst(f"run {BAKERY} --agent silent --style neutral,normal --out run").code == 0
    assert [episode.arm.style for episode in stored()] == ["normal"]


def test_a_python_agent_can_read_the_briefing(askfirst):
    mine = python_agent("import askfirst\ntools.note('told', askfirst.briefing(brief).text)")
    askfirst(f"run {BAKERY} --agent {mine} --out run")
    assert "Aim for about 360 words" in stored()[0].notes[0].text
