"""Which arms meet, when one wins, and what is printed about it."""

import re
from itertools import combinations, product
from pathlib import Path

import pytest
from scipy import stats

LOW = [0.1, 0.2, 0.3, 0.2, 0.1, 0.3]
HIGH = [0.6, 0.8, 0.7, 0.7, 0.1, 0.9]


def page(askfirst):
    askfirst("report run --html page.html")
    return Path("page.html").read_text()


def all_formats(askfirst):
    texts = askfirst("report run").out, askfirst("report run --markdown").out, page(askfirst)
    return [" ".join(text.split()) for text in texts]


def test_arms_with_as_many_turns_meet_in_a_large_grid(askfirst, store):
    for agent, turns in product("abcd", (0, 5, 10)):
        store("run", LOW, agent=agent, model=f"m{agent}", turns=turns)
    found = askfirst("report run --json").json
    met = {frozenset((each["first"], each["second"])) for each in found["comparisons"]}
    for one, other in combinations(found["arms"], 2):
        if one["turns"] == other["turns"]:
            assert {one["name"], other["name"]} in met
    assert len(met) < 66


def test_ties_are_put_in_words_and_the_json_keeps_their_bounds(askfirst, store):
    for agent in "ab":
        store("run", [2, 3, 4] * 2, agent=agent, kind="drafting", metric="overall")
    (comparison,) = askfirst("report run --json").json["comparisons"]
    assert comparison["difference"]["high"] == pytest.approx(1.837, abs=0.001)
    assert comparison["difference"]["identical"]
    for text in all_formats(askfirst):
        assert "identical on all 6 tasks" in text
        assert "1.84" not in text


def test_a_score_that_never_varies_gets_no_bar(askfirst, store):
    store("run", [0] * 12, turns=0)
    store("run", LOW * 2, turns=5)
    assert askfirst("report run --json").json["arms"][0]["metrics"]["f1"]["high"] > 0.26
    for text in all_formats(askfirst):
        assert "identical on all 12 tasks" in text
        assert "[0.00, 0.26]" not in text
    # The other arm has one in the leaderboard, and one in the chart of scores by turns.
    assert page(askfirst).count('<line class="interval"') == 2


@pytest.mark.parametrize("leads", [[0.5, 0.5, 0.5], [0.5, 0.501, 0.502]])
def test_a_winner_needs_three_tasks(askfirst, store, leads):
    for folder, tasks in (("run", 2), ("more", 3)):
        store(folder, leads[:tasks], agent="high")
        store(folder, [0] * tasks, agent="low")
    (two,), (three,) = (
        askfirst(f"report {run} --json").json["comparisons"] for run in ("run", "more")
    )
    assert two["difference"]["low"] > 0
    assert (two["winner"], three["winner"]) == (None, "high")
    for text in all_formats(askfirst):
        assert "fewer than 3 tasks" in text
        assert not re.search("first wins|high beats", text)


def test_repeats_give_the_interval_for_these_very_tasks(askfirst, store):
    # `store` overwrites the repeats that it is given, so the second repeat is stored first.
    store("run", [score + 0.1 for score in HIGH], agent="noisy", repeats=2)
    store("run", HIGH, agent="noisy")
    store("run", LOW, agent="steady", repeats=2)
    found = askfirst("report run --json").json
    noisy, steady = (arm["metrics"]["f1"] for arm in found["arms"])
    lead = found["comparisons"][0]["difference"]
    reach = stats.t.ppf(0.975, 6) * (0.1**2 / 2 / 12) ** 0.5
    assert lead["these_tasks"] == pytest.approx(
        {"low": lead["mean"] - reach, "high": lead["mean"] + reach}
    )
    assert noisy["low"] < noisy["these_tasks"]["low"] < noisy["mean"]
    assert steady["these_tasks"] == {"low": None, "high": None}
    for text in all_formats(askfirst):
        assert "[+0.43, +0.53]" in text
        assert "repeats identical" in text


def test_without_repeats_the_report_says_what_that_interval_needs(askfirst, store):
    store("run", LOW)
    store("run", LOW[:2], repeats=2)
    assert askfirst("report run --json").json["arms"][0]["metrics"]["f1"]["these_tasks"] is None
    for text in all_formats(askfirst):
        assert "--repeats 2" in text


def test_each_strategy_gains_over_the_zero_shot_arm_with_its_own_model(askfirst, store):
    store("run", LOW, agent="zero-shot", model="small", turns=0)
    store("run", HIGH, agent="zero-shot", model="large", turns=0)
    for model in ("small", "large", "other"):
        store("run", [score + 0.1 for score in LOW], agent="hybrid", model=model)
    store("run", HIGH, agent="hybrid", model="small", words=999)
    store("run", HIGH, agent="data", model="small", judges=("lenient",))
    gains = askfirst("report run --json").json["gains_over_zero_shot"]
    assert [(each["second"].split()[1], each["difference"]["mean"]) for each in gains] == [
        ("model=small", pytest.approx(0.1)),
        ("model=large", pytest.approx(0.1 - 2.6 / 6)),
    ]
    assert gains[1]["winner"] == gains[1]["second"]
    for text in all_formats(askfirst):
        assert text.index("ain over zero-shot") < text.index("head to head")
        assert "-0.33 [-0.57, -0.10]" in text


def test_only_zero_shots_recall_stands_beside_the_areas_figures(askfirst, store):
    scores = [{"f1": 0.5, "precision": 0.61, "recall": 0.74, "paper_f1": 0.72}] * 3

    def published():
        out = askfirst("report run --markdown").out
        return out.partition("beside the published figures")[2]

    store("run", scores, suite="areas", agent="hybrid")
    assert "add --agent zero-shot" in published()
    store("run", scores, suite="areas", agent="zero-shot")
    assert "| zero-shot | this run | 0.74 |" in published()
    assert "cannot be compared" in published()
    assert not re.search(r"hybrid|0\.72|0\.61|0\.20", published())


def test_budgets_are_pooled_by_task_even_across_folders(askfirst, store):
    drafting = {"kind": "drafting", "metric": "overall"}
    store("five", [2, 3, 4, 1], agent="a", turns=5, **drafting)
    store("ten", [4, 4, 5, "failed"], agent="a", turns=10, **drafting)
    for turns in (5, 10):
        store("five", [3, 3, 3, 3], agent="b", turns=turns, **drafting)
        store("five", [5, 5, 5, 5], agent="c", turns=turns, judges=(f"j{turns}",), **drafting)
    found = askfirst("report five ten --json").json
    means = {pool["name"]: pool["metrics"]["overall"]["mean"] for pool in found["pooled"]}
    assert means == pytest.approx({"a": 11 / 3, "b": 3})
    (comparison,) = found["pooled_comparisons"]
    assert (comparison["first"], comparison["difference"]["tasks"]) == ("a", 3)
    assert comparison["ties"] == pytest.approx(1 / 3)


def test_more_turns_are_set_against_fewer_even_where_they_lose(askfirst, store):
    for turns, scores in ((0, LOW), (5, HIGH), (10, LOW)):
        store("run", scores, turns=turns)
    gains = askfirst("report run --json").json["gains_from_turns"]
    assert [(each["second"], each["first"], round(each["wins"] * 6)) for each in gains] == [
        ("a turns=0", "a turns=5", 5),
        ("a turns=5", "a turns=10", 0),
        ("a turns=0", "a turns=10", 0),
    ]
    assert gains[1]["difference"]["mean"] == pytest.approx(-2.6 / 6)


def test_a_gain_needs_the_same_effort_and_conditions_but_not_the_same_persona(askfirst, store):
    store("run", LOW, agent="zero-shot", effort="low")
    store("run", LOW, agent="zero-shot", effort="high")
    store("run", HIGH, agent="hybrid", effort="high", iterations=6, user_effort="low")
    store("run", HIGH, agent="hybrid")
    store("run", HIGH, agent="hybrid", effort="low", conditions="paper")
    store("run", HIGH, agent="data", effort="low", judges=("j#effort=high",))
    (gain,) = askfirst("report run --json").json["gains_over_zero_shot"]
    assert gain["first"] == "hybrid effort=high user_effort=low conditions=standard iterations=6"
    assert gain["second"] == "zero-shot effort=high conditions=standard"


def test_the_floor_and_ceiling_share_the_agents_effort_but_not_the_personas(askfirst, store):
    store("run", [0.1] * 3, turns=0)
    store("run", [0.9] * 3, turns=0, full_information=True)
    store("run", [0.5] * 3, user_effort="high")
    store("run", [0.5] * 3, effort="high")
    gaps = {arm["name"]: arm["gap"] for arm in askfirst("report run --json").json["arms"]}
    assert gaps["a turns=2 user_effort=high"]["closed"]["mean"] == pytest.approx(0.5)
    assert gaps["a turns=2 effort=high"] is None


@pytest.mark.parametrize(
    ("change", "caveats"),
    [
        ({"effort": "high"}, []),
        ({"iterations": 6}, []),
        ({"user_effort": "high"}, ["personas"]),
        ({"conditions": "paper"}, ["conditions"]),
        ({"judges": ("j#effort=high",)}, ["judges"]),
    ],
)
def test_budgets_that_were_run_differently_are_not_pooled(askfirst, store, change, caveats):
    drafting = {"kind": "drafting", "metric": "overall"}
    store("run", [2, 3, 4], turns=5, **drafting)
    store("run", [3, 3, 5], turns=10, **drafting | change)
    found = askfirst("report run --json").json
    assert found["pooled"] == found["gains_from_turns"] == []
    assert found["comparisons"][0]["caveats"] == caveats
    assert len(found["warnings"]) == len(caveats)


def test_conditions_are_no_caveat_on_a_checklist_whose_brief_they_leave_alone(askfirst, store):
    for conditions in ("paper", "standard"):
        store("run", LOW, kind="preferences", metric="accuracy", conditions=conditions)
    assert askfirst("report run --json").json["warnings"] == []


@pytest.mark.parametrize("conditions", ["paper", "standard"])
def test_published_figures_say_if_our_agents_were_told_more(askfirst, store, conditions):
    drafting = {"suite": "specbench-drafting", "kind": "drafting", "metric": "overall"}
    store("run", [2, 3, 4], conditions=conditions, **drafting)
    out = askfirst("report run --markdown").out
    assert ("told the five criteria" in out) is (conditions == "standard")


def test_runs_with_different_steps_are_separate_series_of_turns(askfirst, store):
    played = {(0, 35): 0.1, (5, 40): 0.5, (0, 100): 0.2, (5, 100): 0.9}
    for (turns, steps), score in played.items():
        store("run", [score] * 3, turns=turns, steps=steps)
    gains = askfirst("report run --json").json["gains_from_turns"]
    assert sorted(each["difference"]["mean"] for each in gains) == pytest.approx([0.4, 0.7])
    by_turns = askfirst("report run --markdown").out.partition("f1 by turns")[2]
    assert re.search(r"\| a \| 0.10.* \| 0.50", by_turns)
    assert re.search(r"\| a steps=100 \| 0.20.* \| 0.90", by_turns)
