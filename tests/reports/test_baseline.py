import pytest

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
    assert (done.code, verdict in done.out) == (code, True)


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
