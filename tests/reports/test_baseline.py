from datetime import UTC, datetime

import pytest

from askfirst.core.types.call import Call, Prompt
from askfirst.core.types.episode import Attempt

BEFORE = [0.6, 0.8, 0.7, 0.7, 0.5, 0.9]
WORSE = [0.4, 0.5, 0.5, 0.6, 0.5, 0.6]
NOISY = [0.1, 1.0, 0.2, 0.9, 0.8, 0.6]


@pytest.mark.parametrize(
    ("now", "flags", "code", "verdict"),
    [
        (WORSE, "--max-drop f1=0.05", 3, "REGRESSION"),
        (WORSE, "", 3, "REGRESSION"),
        ([*WORSE, "failed"], "", 3, "REGRESSION"),
        ([score - 0.2 for score in BEFORE], "--max-drop f1=0.1", 3, "REGRESSION"),
        (WORSE, "--max-drop f1=0.3", 0, "within the limit"),
        (BEFORE, "--max-drop f1=0", 0, "within the limit"),
        (NOISY, "--max-drop f1=0.05", 0, "may be noise"),
        (["failed"] * 6, "", 1, "no task to compare"),
    ],
)
def test_only_a_real_drop_over_the_limit_is_a_regression(
    askfirst, store, now, flags, code, verdict
):
    store("old", BEFORE, agent="old.py")
    store("new", now, agent="new.py")
    done = askfirst(f"report new --baseline old {flags}")
    assert (done.code, verdict.lower() in done.out.lower()) == (code, True)


def test_arms_are_matched_by_settings_and_the_worst_tasks_come_first(askfirst, store):
    store("old", BEFORE, turns=5, version="1", label="monday")
    store("old", WORSE, turns=0)
    store("new", WORSE, turns=5, version="2", label="tuesday")
    store("new", WORSE, turns=0)
    store("new", WORSE, turns=9)
    found = askfirst("report new --baseline old --json").json
    asking, silent = found["checks"]
    assert (asking["regressed"], silent["regressed"]) == (True, False)
    assert [drop["task"] for drop in asking["worse"]] == ["t1", "t5", "t0", "t2", "t3"]
    assert 0.1 < asking["detectable"] < 0.2
    assert "turns=9 was not checked" in found["warnings"][0]["text"]


def test_a_rise_is_the_regression_where_lower_is_better(askfirst, store):
    store("old", WORSE, kind="drafting", metric="dont_wants_violated")
    store("new", BEFORE, kind="drafting", metric="dont_wants_violated")
    assert askfirst("report new --baseline old --max-drop dont_wants_violated=0.1").code == 3
    assert askfirst("report old --baseline new --max-drop dont_wants_violated=0.1").code == 0


@pytest.mark.parametrize(
    ("change", "flags", "words"),
    [
        ({}, "--max-drop f1=0.1", "--baseline"),
        ({}, "--baseline old --max-drop 0.1", "f1=0.05"),
        ({}, "--baseline old --max-drop f1=nan", "f1=0.05"),
        ({}, "--baseline old --max-drop recall=0.1", "Known: f1"),
        ({}, "--baseline nowhere", "no run.json"),
        ({}, "--csv old", "Cannot write old"),
        ({"task": "other{}"}, "--baseline old", "no task in common"),
        ({"judges": ("lenient",)}, "--baseline old", "same judges"),
        ({"rehearsal": True}, "--baseline old", "rehearsal"),
    ],
)
def test_a_check_that_could_not_fail_is_refused(askfirst, store, change, flags, words):
    store("old", BEFORE)
    store("new", WORSE, **change)
    done = askfirst(f"report new {flags}")
    assert (done.code, done.out, words in done.err) == (2, "", True)


def costing(dollars, role="agent"):
    return Call(role=role, model="m", prompt=Prompt(messages=()), cost_usd=dollars)


def paying(*calls, **more):
    return {"episode": {"calls": calls, **more}}


OUTAGE = Attempt(
    started=datetime(2026, 1, 1, tzinfo=UTC),
    seconds=1,
    ending="failed",
    blamed_provider=True,
    calls=(costing(None), costing(9)),
)
OUT_OF_REPLAYS = {"ending": "stopped", "blamed_provider": True, "attempts": (OUTAGE,) * 3}


@pytest.mark.parametrize(
    ("now", "limit", "code", "verdict"),
    [
        ({"asked": 4}, "questions=1", 3, "REGRESSION"),
        ({"asked": 3}, "questions=1", 0, "within the limit"),
        ({"asked": 0}, "questions=0", 0, "within the limit"),
        (paying(costing(0.10), costing(0.05)), "cost=0.02", 3, "REGRESSION"),
        (paying(costing(0.11)), "cost=0.02", 0, "within the limit"),
        (paying(costing(0.01)), "cost=0", 0, "within the limit"),
        (paying(costing(0.1), costing(5, "persona")), "cost=0", 0, "within the limit"),
        (paying(costing(0.1), costing(None, "persona")), "cost=0", 0, "within the limit"),
        (paying(costing(0.1), attempts=(OUTAGE,)), "cost=0", 0, "within the limit"),
        (paying(costing(None)), "cost=9", 1, "undecided: cost unknown"),
        (paying(metered=False), "cost=9", 1, "undecided: cost unknown"),
        (paying(costing(0.2)) | {"judging": {"versions": {"j": 2}}}, "cost=0", 3, "REGRESSION"),
    ],
)
def test_the_agents_cost_and_questions_may_not_rise(askfirst, store, now, limit, code, verdict):
    store("old", BEFORE, asked=2, **paying(costing(0.10)))
    store("new", BEFORE, **now)
    done = askfirst(f"report new --baseline old --max-drop {limit}")
    assert verdict.lower() in done.out.lower()
    assert "per episode of a" in done.out
    assert done.code == code


@pytest.mark.parametrize(("folder", "where"), [("new", "this run"), ("old", "the baseline")])
def test_one_unknown_cost_keeps_the_limit_from_passing(askfirst, store, folder, where):
    for each in ("old", "new"):
        store(each, BEFORE, **paying(costing(0.1)))
    store(folder, BEFORE[:1], **paying(costing(None)))
    done = askfirst("report new --baseline old --max-drop cost=1,f1=0 --json")
    assert done.code == 1
    assert [check["undecided"] for check in done.json["checks"]] == [True, False]
    assert f"in {where}, some episodes of a have no known cost (1)" in done.out


def test_an_unknown_cost_on_a_task_that_is_not_compared_does_no_harm(askfirst, store):
    store("old", BEFORE, **paying(costing(None)))
    for each in ("old", "new"):
        store(each, BEFORE[:4], **paying(costing(0.1)))
    assert askfirst("report new --baseline old --max-drop cost=0").code == 0


def test_a_plugins_metric_keeps_the_name_cost(askfirst, store_plugin):
    scales = {"cost": {"better": "higher"}}
    store_plugin("old", BEFORE, scales, **paying(costing(None)))
    store_plugin("new", WORSE, scales, **paying(costing(None)))
    assert askfirst("report new --baseline old --max-drop cost=0").code == 3
    assert askfirst("report old --baseline new --max-drop cost=0").code == 0


@pytest.mark.parametrize(
    ("scores", "down", "code"), [(BEFORE, 6, 1), (BEFORE, 5, 1), (BEFORE, 1, 1), (WORSE, 1, 3)]
)
def test_scores_that_follow_an_outage_neither_fail_a_check_nor_pass_it(
    askfirst, store, scores, down, code
):
    store("old", BEFORE)
    store("new", scores)
    store("new", [0] * down, episode=OUT_OF_REPLAYS)
    done = askfirst("report new --baseline old")
    assert done.code == code
    assert ("Undecided: provider failed" if code == 1 else "REGRESSION") in done.out


def test_an_outage_in_the_baseline_hides_no_regression(askfirst, store):
    store("old", BEFORE)
    store("old", [0], episode=OUT_OF_REPLAYS)
    store("new", WORSE)
    assert askfirst("report new --baseline old").code == 3


def test_a_limit_on_a_metric_that_this_run_lacks_does_not_pass(askfirst, store):
    store("old", [{"f1": 0.5, "recall": 0.5}] * 4)
    store("new", [0.5] * 4)
    done = askfirst("report new --baseline old --max-drop f1=0.1,recall=0.1")
    assert done.code == 1
    assert "this run lacks the metric" in " ".join(done.out.split())
