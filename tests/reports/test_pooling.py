from pathlib import Path

import pytest

from askfirst.core.types.call import Call, Prompt, Usage

SCORES = [0.1, 0.5, 0.3, 0.9, 0.4, 0.6, 0.2, 0.8]
CALL = Call(role="agent", model="m", prompt=Prompt(messages=()), usage=Usage(input=9), cost_usd=1)


def test_shards_report_as_the_whole_run_does(askfirst, store):
    store("whole", SCORES)
    for part in (1, 2):
        store(f"part{part}", SCORES, shards=[(part, 2)])
    (whole,) = askfirst("report whole --json").json["arms"]
    (joined,) = askfirst("report part1 part2 --json").json["arms"]
    assert (joined["metrics"], joined["episodes"]) == (whole["metrics"], whole["episodes"])


def test_a_folder_named_twice_counts_once_and_a_second_run_is_compared(askfirst, store):
    store("a", SCORES)
    store("b", SCORES[::-1])
    Path("link").symlink_to("a")
    found = askfirst("report a ./a link b --json").json
    assert [(arm["name"], arm["episodes"]["scored"]) for arm in found["arms"]] == [
        ("a in a", 8),
        ("a in b", 8),
    ]
    assert [each["winner"] for each in found["comparisons"]] == [None]


@pytest.mark.parametrize(
    "change",
    [
        {"judges": ("other",)},
        {"judging": {"templates": {"align.md": "new"}}},
        {"episode": {"templates": {"brief.md": "new"}}},
        {"user_model": "openai/other"},
        {"version": "2"},
        {"effort": "high"},
        {"user_effort": "high"},
        {"conditions": "paper"},
        {"iterations": 6},
        {"judges": ("j#effort=high",)},
        {"rehearsal": True},
    ],
)
def test_shards_that_were_made_differently_are_not_pooled(askfirst, store, change):
    usual = {
        "judging": {"templates": {"align.md": "old"}},
        "episode": {"templates": {"brief.md": "old"}},
    }
    store("a", SCORES, shards=[(1, 2)], **usual)
    store("b", SCORES, shards=[(2, 2)], **usual | change)
    first, second = askfirst("report a b --json").json["arms"]
    assert first["name"] != second["name"]
    assert first["episodes"]["planned"] + second["episodes"]["planned"] == 8
    assert "Warning" in askfirst("report a b").out


def test_an_episode_that_used_fewer_prompts_stays_in_its_arm(askfirst, store):
    store("run", [0.2, None], episode={"templates": {"brief.md": "1"}})
    store("run", [None, 0.4], episode={"templates": {"brief.md": "1", "persona.md": "2"}})
    (arm,) = askfirst("report run --json").json["arms"]
    assert arm["metrics"]["f1"]["mean"] == pytest.approx(0.3)


def test_repeats_are_averaged_first_and_copying_them_narrows_nothing(askfirst, store):
    store("once", SCORES)
    store("often", SCORES, repeats=4)
    store("uneven", SCORES)
    store("uneven", SCORES[:1], repeats=9)
    once, *others = (
        askfirst(f"report {run} --json").json["arms"][0]["metrics"]["f1"]
        for run in ("once", "often", "uneven")
    )
    for other in others:
        assert (other["low"], other["high"]) == pytest.approx((once["low"], once["high"]))


def test_lost_episodes_are_counted_and_give_a_worst_case(askfirst, store):
    metrics = {"overall": 4, "precision": 5, "dont_wants_violated": 0}
    store("run", [metrics, metrics, "failed", "void", "unscored", None], kind="drafting")
    done = askfirst("report run --json")
    (arm,) = done.json["arms"]
    assert (done.code, list(arm["episodes"].values())) == (1, [6, 3, 2, 1, 1, 1, {}])
    assert [arm["metrics"][name]["worst_case"] for name in metrics] == [2.2, 2.6, 0.6]
    assert arm["metrics"]["overall"]["mean"] == 4


@pytest.mark.parametrize(("metered", "cost"), [(True, 3), (False, None)])
def test_the_ledger_adds_killed_episodes_but_cannot_price_an_unmetered_agent(
    askfirst, store, metered, cost
):
    folder = store("run", [0.5], episode={"calls": (CALL,), "metered": metered})
    for _ in range(3):
        folder.spend_log.add(next(iter(folder.plan().arms)), CALL)
    (arm,) = askfirst("report run --json").json["arms"]
    assert (arm["cost_usd"], arm["spend"]["agent"]["calls"]) == (cost, 3)
