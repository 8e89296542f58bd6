"""Which quotations earn credit, and what a judge is asked again."""

import json
import re
from pathlib import Path

import pytest
from cases import BAKERY, stored
from fake_models import threaded_model

from askfirst.core.spec_sections import SECTIONS
from askfirst.judges.atomic.quotations import Claim, faults

REQUEST = "Turn our wholesale orders into a bake sheet."
SPEC = """# Overview
Bake **7 percent** more than was ordered.
The sheet is for Oksana, who doesn't like small print.
"""
EXTRA, READER = "R3", "R1"


def text_of(request):
    return "\n".join(message["content"] for message in request["messages"])


def listed(request):
    return re.findall(r"(?m)^([RWD]\d+):", text_of(request))


def judge(*rounds):
    """Each round is a function from a unit's id to its quotation, or to None if it is missing."""
    asked = []

    def reply(request):
        if text_of(request).startswith("Split"):
            return {"units": [{"text": "Bake.", "category": "user_specified"}]}
        asked.append(request)
        quote = rounds[min(len(asked), len(rounds)) - 1]
        verdicts = [
            {"id": id, "quote": quote(id), "spec_units": ["S1"], "status": "matched"}
            if quote(id)
            else {"id": id, "quote": "", "spec_units": [], "status": "missing"}
            for id in listed(request)
        ]
        return {"reference": verdicts, "repeats": []}

    return threaded_model(reply)


def judge_spec(askfirst, model):
    Path("spec.md").write_text(SPEC)
    return askfirst(f"judge {BAKERY} --spec spec.md --judge {model.name} --out run")


@pytest.mark.parametrize(
    "quote",
    [
        lambda _: "a",
        lambda _: "orders",
        lambda _: "into a",
        lambda _: "bake sheet",
        lambda _: "Turn ... orders ... sheet",
        lambda _: REQUEST,
        lambda id: REQUEST.split()[int(id[1:]) % 8],
        lambda id: " ".join(REQUEST.split()[int(id[1:]) % 6 :][:3]),
    ],
)
def test_a_lenient_judge_cannot_credit_the_silent_agent(askfirst, quote):
    with judge(quote) as model:
        done = askfirst(f"run {BAKERY} --agent silent --judge {model.name} --out run")
    assert done.code == 1
    assert stored()[0].metrics is None
    assert "no usable verdict" in stored()[0].judgings[0].errors
    assert len(model.requests) == 4


def test_a_judge_that_takes_back_its_faulty_verdicts_gives_the_silent_agent_zero(askfirst):
    with judge(lambda _: "orders", lambda _: None) as model:
        askfirst(f"run {BAKERY} --agent silent --judge {model.name} --out run")
    assert stored()[0].metrics["f1"] == 0


def test_one_passage_cannot_stand_for_every_unit(askfirst):
    with judge(lambda _: "Bake 7 percent more than was ordered.") as model:
        assert judge_spec(askfirst, model).code == 1
    assert stored()[0].metrics is None
    assert EXTRA not in listed(model.requests[2])


def test_an_ellipsis_costs_no_further_request(askfirst):
    with judge({EXTRA: "Bake 7 percent ... than was ordered"}.get) as model:
        assert judge_spec(askfirst, model).code == 0
    assert stored()[0].metrics["recall"] == 1 / 11
    assert len(model.requests) == 2


def test_only_the_faulty_verdict_is_asked_for_again_and_the_sound_ones_are_kept(askfirst):
    first = {EXTRA: "Bake 7 percent more", READER: "Oksana reads the sheet"}
    with judge(first.get, {READER: "The sheet is for Oksana"}.get) as model:
        assert judge_spec(askfirst, model).code == 0
    assert stored()[0].metrics["recall"] == 2 / 11
    assert listed(model.requests[2]) == [READER]
    assert "not in the specification" in text_of(model.requests[2])


@pytest.mark.parametrize(("second", "covered"), [("It has a public blog", 1), ("It", None)])
def test_the_judge_of_wishes_is_held_to_the_same_rules(askfirst, second, covered):
    def reply(request):
        if not listed(request):
            return {"wants": ["A dark theme", "Somewhere to post"], "dont_wants": []}
        quotes = {"W1": "a dark … theme", "W2": "has" if "W1" in listed(request) else second}
        return {"items": [{"id": i, "quote": quotes[i], "included": True} for i in listed(request)]}

    spec = dict.fromkeys(SECTIONS, "It has a public blog, in a dark and calm theme.")
    Path("spec.json").write_text(json.dumps(spec))
    line = "judge --spec spec.json --suite starter-drafting --persona maya_chen --out run"
    with threaded_model(reply) as model:
        askfirst(f"{line} --judge atomic:{model.name}")
    assert (stored()[0].metrics or {}).get("wants_covered") == covered
    assert listed(model.requests[2]) == ["W2"]


@pytest.mark.parametrize(
    ("unit", "spec", "quote"),
    [
        ("The output is machine-readable.", "## Format\n- JSON\n", "JSON"),
        ("The output is machine-readable.", "**Format:** `JSON`", "JSON"),
        ("The output is machine-readable.", "| format | JSON |", "JSON"),
        ("The output is JSON.", "Write one JSON file a day.", "JSON"),
        ("The fee is 37 cents a day.", "Charge 37 cents for each day.", "37 cents"),
        ("Bake 7 percent extra.", "Bake seven percent more.", "seven percent"),
        ("Be brief.", "Don\u2019t write \u201clong\u201d notes.", "\"don't write 'long' notes\""),
        ("Be brief.", "Keep notes, all of them, short.", "Keep notes [...] short"),
        ("Be brief.", "Keep notes, all of them, short.", "…notes . . . short…"),
        ("Be brief.", "Keep notes... short, please.", "Keep notes... short"),
        ("Be brief.", "Follow [the guide](http://a.example/b) on length.", "the guide on length"),
        ("Be brief.", "1. Cut adverbs\n2. Cut jokes", "Cut adverbs; cut jokes"),
        ("Be brief.", "Cut adverbs<br>&amp; cut jokes", "Cut adverbs & cut jokes"),
        ("Be brief.", '{"style": "Short.\\nCut every adverb."}', "Cut every adverb"),
        ("多烤百分之七的面包。", "每天要多烤百分之七的面包。", "百分之七"),
        ("多烤百分之七的面包。", "每天要多烤百分之七的面包。", "每天……百分之七"),
        ("输出为表格。", "格式\uff1a表格", "表格"),
        ("Make a bake sheet from the orders.", REQUEST, "orders into a bake sheet"),
    ],
)
def test_an_honest_quotation_is_accepted(unit, spec, quote):
    assert faults([Claim("R1", unit, quote)], spec, REQUEST) == {}


@pytest.mark.parametrize(
    ("unit", "spec", "quote"),
    [
        ("Late orders move on a day.", "List the orders by cafe.", "orders"),
        ("Late orders move on a day.", "List the orders by cafe.", "the orders"),
        ("Late orders move on a day.", "It is to be a list.", "It is to be a"),
        ("Late orders move on a day.", "# Overview\nList them.", "Overview"),
        ("Bake 7 percent extra.", "Print 7 copies.", "7"),
        ("Be brief.", "Keep notes short.", "short ... Keep notes"),
        ("Be brief.", "Keep notes short.", "Keep notes ... very short"),
        ("多烤百分之七的面包。", "每天要多烤一些面包。", "的"),
        ("多烤百分之七的面包。", "每天要多烤一些面包。", "每天"),
        ("Bake 7 percent more than was ordered.", REQUEST, REQUEST),
        ("The sheet is for the night baker, Oksana.", REQUEST, REQUEST),
        ("List products by proving time.", f"Goal: {REQUEST}", REQUEST),
    ],
)
def test_a_quotation_that_is_no_evidence_stays_faulty(unit, spec, quote):
    assert "R1" in faults([Claim("R1", unit, quote)], spec, REQUEST, asked_again=True)


def test_a_request_that_states_a_unit_in_other_words_counts_once_the_judge_has_confirmed_it():
    claims = [Claim("R1", "Produce a daily production plan from trade orders.", REQUEST)]
    assert "R1" in faults(claims, REQUEST, REQUEST)
    assert faults(claims, REQUEST, REQUEST, asked_again=True) == {}


def test_one_sentence_may_list_many_things():
    spec = "The columns are cafe, product, weight, price, driver and route."
    names = ["cafe", "product", "weight", "price", "driver", "route"]
    claims = [Claim(name, f"The table has a column for the {name}.", spec) for name in names]
    assert faults(claims, spec, most_reuses=3) == {}
