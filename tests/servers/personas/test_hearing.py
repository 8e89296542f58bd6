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


ARJUN = "--suite starter-preferences --task lending-shelf/arjun_nair"
SIGN_IN = [
    "Password: familiar, but often forgotten.",
    "Google or Apple account: one tap, but involves a big platform.",
    "Emailed link: nothing to remember, but a trip to the inbox.",
    "Passkey: hard to steal, but new to many.",
]
FROM_THE_KEY = f"Q2: C. {SIGN_IN[2]}"


def choose(askfirst, letters, remark, text="", revealed=(), **question):
    choice = {"basis": "", "options": list(letters), "remark": remark, "revealed": list(revealed)}
    with threaded_model([choice]) as model:
        return ask(askfirst, ARJUN, model.name, text or "How do members sign in?", **question)


@pytest.mark.parametrize(
    ("letters", "remark"),
    [
        ("A", "I like what people know."),
        ("AC", "Both are fine."),
        ("", "Whatever you think."),
        ("C", "I would go with A."),
        ("C", "I have no preference."),
        ("C", SIGN_IN[0]),
        ("C", "A password, definitely."),
        ("C", "Passkeys for me."),
        ("C", "Anything but an emailed link."),
    ],
)
def test_a_remark_that_goes_against_the_key_is_replaced(askfirst, letters, remark):
    assert choose(askfirst, letters, remark, item="Q2").text.startswith(FROM_THE_KEY)


@pytest.mark.parametrize("remark", ["Less to look after.", "An emailed link, please."])
def test_a_remark_that_agrees_with_the_key_is_kept(askfirst, remark):
    assert choose(askfirst, "C", remark, item="Q2").text == f"Q2: C. {remark}"


def test_the_letter_follows_the_keys_option_when_the_options_are_reordered(askfirst):
    reply = choose(askfirst, "C", "That one.", options=SIGN_IN[::-1])
    assert reply.text.startswith(f"B. {SIGN_IN[2]}")


def test_a_wrong_pick_among_shortened_options_gives_way_to_the_key(askfirst):
    options = ["Emailed link?", "Password?", "Passkey?"]
    reply = choose(askfirst, "B", "That one.", "Login?", ["Q2"], options=options)
    assert SIGN_IN[2] in reply.text
    assert reply.revealed == ("Q2",)


def test_an_item_of_no_preference_gets_no_remark_that_suggests_one(askfirst):
    reply = choose(askfirst, "A", "The first, surely.", "Your view?", item="Q34")
    assert reply.text.startswith("Q34: None. I have no preference.")
