import json
from pathlib import Path

import pytest
from cases import stored
from fake_models import threaded_model

from askfirst.core.spec_sections import SECTIONS

DIMENSIONS = ("coverage", "precision", "consistency", "insight", "readability")
JUDGE = "judge --spec spec.json --suite starter-drafting --persona maya_chen --out run --judge"


def rated(*scores):
    return {
        name: {"reason": f"Why {name}.", "score": n}
        for name, n in zip(DIMENSIONS, scores, strict=False)
    }


@pytest.fixture(autouse=True)
def spec(own_folder):
    Path("spec.json").write_text(json.dumps(dict.fromkeys(SECTIONS, "It has a blog.")))


def test_the_panels_means_match_a_case_worked_out_by_hand(askfirst):
    with (
        threaded_model([rated(5, 4, 3, 2, 1)]) as one,
        threaded_model([rated(4, 4, 4, 4, 4)]) as two,
    ):
        done = askfirst(f"{JUDGE} {one.name},{two.name}")
    assert (done.code, "Why insight." in done.out) == (0, True)
    means = [stored()[0].metrics[name] for name in (*DIMENSIONS, "overall")]
    assert means == [4.5, 4, 3.5, 3, 2.5, 3.5]
    assert len(stored()[0].judgings[0].verdicts) == 2


@pytest.mark.parametrize("bad", [rated(6, 4, 4, 4, 4), rated(0, 4, 4, 4, 4), rated(4, 4, 4, 4)])
def test_a_rating_out_of_range_or_short_leaves_the_spec_unscored(askfirst, bad):
    with threaded_model([bad]) as fake:
        assert askfirst(f"{JUDGE} {fake.name}").code == 1
    assert (stored()[0].metrics, len(fake.requests)) == (None, 3)


def test_the_atomic_judge_gives_wants_covered_and_dont_wants_violated(askfirst):
    wishes = {"wants": ["a", "b", "c", "d"], "dont_wants": ["e", "f"]}
    items = [
        {"id": id, "included": id in ("W1", "D2"), "quote": "has a blog"}
        for id in ("W1", "W2", "W3", "W4", "D1", "D2")
    ]
    with threaded_model([wishes, {"items": items}]) as fake:
        assert askfirst(f"{JUDGE} atomic:{fake.name}").code == 0
    metrics = stored()[0].metrics
    assert (metrics["wants_covered"], metrics["dont_wants_violated"]) == (1 / 4, 1 / 2)
