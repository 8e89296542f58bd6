"""The real question and its options reach each persona, and a reply agrees with the key."""

import pytest
from cases import BAKERY, python_agent, stored
from fake_models import threaded_model

from askfirst.core.types.event import Asked, only

ANSWER = {"basis": "", "support": "supported", "reply": "Seven.", "told": []}
OPTIONS = ["Five percent?", "Seven percent?", "Ten percent?", "None at all?"]
SPARE = "How much spare do you bake?"
MANY = "Who reads it? When is it due? What does it cost? Which font is it in?"


def ask(askfirst, suite, persona, *question, **more):
    agent = python_agent(f"await tools.ask_user(*{question!r}, **{more!r})")
    done = askfirst(f"run {suite} --agent {agent} --user-model {persona} --judge none --out run")
    assert done.code == 0, done.err
    [asked] = only(Asked, stored()[0].events)
    return asked.reply


WITH_OPTIONS = [
    (SPARE, OPTIONS),
    (f"{SPARE} {' '.join(OPTIONS)}", []),
    ("\n- ".join([SPARE, *OPTIONS]), []),
    (f"Ready for the next one? {SPARE} {MANY}", OPTIONS),
    (f"All good so far? {SPARE} {' '.join(OPTIONS)} {MANY} Anything else?", []),
]


@pytest.mark.parametrize(("text", "options"), WITH_OPTIONS)
def test_a_model_persona_gets_the_first_real_question_and_its_options(askfirst, text, options):
    with threaded_model([ANSWER]) as model:
        ask(askfirst, BAKERY, model.name, text, options=options)
    heard = model.requests[0]["messages"][-1]["content"]
    assert all(part in heard for part in (SPARE, *OPTIONS))
    assert "Who reads it" not in heard


@pytest.mark.parametrize(
    ("text", "options"),
    [
        *WITH_OPTIONS,
        (f"Ready for the next one? {SPARE} Does that make sense?", []),
        ("Which do you prefer?", ["Exact amounts?", "Some spare?", "Not sure?"]),
        ("Which do you prefer? Exact amounts? Some spare? Not sure?", []),
    ],
)
def test_the_scripted_persona_answers_the_real_question(askfirst, text, options):
    assert "percent" in ask(askfirst, BAKERY, "scripted", text, options=options).text


COLOURS = ["Red", "Green", "Blue", "Plain"]
