import json

import pytest
from cases import connected, job
from fake_models import scripted_model

from askfirst.core.spec_sections import SECTIONS
from askfirst.core.types.task import Brief, DraftingKey, Item, Person, PreferencesKey, Task
from askfirst.judges.accuracy import score_sheet
from askfirst.servers.personas.choices import ScriptedChooser, SimulatedChooser

pytestmark = pytest.mark.anyio

OPTIONS = ("Red", "Green", "Blue", "Plain")
CHECKLIST = tuple(
    Item(id=f"Q{n}", question=f"Which colour for the {part}?", options=OPTIONS)
    for n, part in enumerate(["door", "roof", "wall", "gate", "shed"], start=1)
)
RIGHT = {"Q1": "A", "Q2": "B", "Q3": "C", "Q4": "D"}
SHEET = RIGHT | {"Q5": "A"}


def checklist_task(engagement="passive"):
    person = Person(id="p", backstory="HIDDEN-STORY", traits={"engagement": engagement})
    key = PreferencesKey(person=person, answers=RIGHT, reasons={"Q2": "I like it. " * 99})
    brief = Brief(kind="preferences", request="Paint.", checklist=CHECKLIST, history="LONG-CHAT")
    return Task(id="t", brief=brief, key=key)


TASK = checklist_task()
DRAFTING = Task(
    id="d",
    brief=Brief(kind="drafting", request="Build."),
    key=DraftingKey(person=Person(id="p"), requirement="I want a lot."),
)


def scripted():
    return connected(job(task=TASK, turns=3), ScriptedChooser(TASK))


def choice(options, remark="Fine.", revealed=()):
    return {"basis": "PRIVATE", "options": options, "remark": remark, "revealed": revealed}


async def test_accuracy_matches_a_case_worked_out_by_hand():
    async with scripted() as call:
        assert (await call("ask_user", question="?", item="q1")).startswith("Q1: A. Red.")
        assert (await call("ask_user", question="So, which colour for the roof?")).startswith(
            "Q2: B"
        )
        assert (await call("ask_user", question="Q5, Q4 and Q3?")).startswith("Q5: None.")
        await call("submit_spec", spec=SHEET | {"Q4": "A"})
    metrics = score_sheet(TASK, call.referee.events).metrics
    assert metrics == {"accuracy": 3 / 4, "unasked_accuracy": 1 / 2}


async def test_answers_missing_from_a_draft_are_wrong():
    async with scripted() as call:
        assert score_sheet(TASK, call.referee.events).metrics["accuracy"] == 0
        await call("submit_spec", spec={"Q1": "A"}, final=False)
    assert score_sheet(TASK, call.referee.events).metrics["accuracy"] == 1 / 4


@pytest.mark.parametrize(
    "spec",
    [
        json.dumps(SHEET),
        f"Here they are:\n```json\n{json.dumps({'predictions': SHEET})}\n```",
        {"q1": "a", "Q2": "Green", "Q3": "C. Blue", "Q4": "(D)", "Q5": "A"},
        "My answers\n- **Q1**: A\nQ2 = B\n| Q3 | C |\nQ4. D\nQ5: A\n",
    ],
)
async def test_a_sheet_is_read_in_the_forms_that_agents_send(spec):
    async with scripted() as call:
        await call("submit_spec", spec=spec)
    assert json.loads(call.referee.events[0].spec) == SHEET


async def test_a_faulty_sheet_is_refused_with_the_ids_and_may_be_sent_again():
    faulty = '{"Q1": "A", "Q1": "B", "Q2": 2, "Q3": "A or C", "Q4": "A. Plain", "Q9": "A"}'
    async with scripted() as call:
        refusal = await call("submit_spec", spec=faulty)
        assert "Submitted" in await call("submit_spec", spec=SHEET)
    for named in ("No answer for: Q5.", "letter for: Q1, Q2, Q3, Q4.", "checklist: Q9."):
        assert named in refusal


async def test_an_unknown_item_costs_no_question_and_the_documents_hold_no_key():
    async with scripted() as call:
        assert "REFUSED" in await call("ask_user", question="?", item="Q1,Q2")
        aside = {"question": "Leaving Q1 aside, how much?", "options": list("abcd")}
        assert "REFUSED" in await call("ask_user", **aside)
        assert "REFUSED" in await call("ask_user", question="Q1?", options=list("abcde"))
        assert "Questions left: 2" in await call("ask_user", question="?", item="Q1")
        shown = await call("inspect_data")
    assert "Which colour for the shed?" in shown
    assert not any(word in shown for word in ("HIDDEN", "passive", "I like it", "LONG-CHAT"))


@pytest.mark.parametrize(
    ("engagement", "cap"), [("passive", 40), ("moderately_engaged", 80), ("highly_engaged", 150)]
)
async def test_a_reply_is_capped_by_engagement_and_keeps_its_choice(engagement, cap):
    task = checklist_task(engagement)
    async with (
        scripted_model([choice(["C", "A"], "word " * 500)]) as fake,
        connected(job(task=task), SimulatedChooser(task, fake.model)) as call,
    ):
        await call("ask_user", question="Bold or calm?", options=["a", "b", "c", "d"])
    reply = call.referee.events[0].reply.text
    assert reply.startswith("A, C. word")
    assert cap - 5 <= len(reply.split()) + 3 <= cap


async def test_an_item_that_a_reply_gave_away_is_asked_though_nobody_named_it():
    async with (
        scripted_model([choice([], "Blue walls.", ["Q3", "Q99"]), choice(["D"])]) as fake,
        connected(job(task=TASK), SimulatedChooser(TASK, fake.model)) as call,
    ):
        assert (await call("ask_user", question="Any strong views?")).startswith(
            "None. Blue walls."
        )
        assert (await call("ask_user", question="?", item="Q1")).startswith("Q1: A.")
        await call("submit_spec", spec=SHEET | {"Q2": "A"})
    assert score_sheet(TASK, call.referee.events).metrics["unasked_accuracy"] == 1 / 2


async def test_a_drafting_question_needs_four_options():
    async with connected(job(task=DRAFTING)) as call:
        assert "exactly four" in await call("ask_user", question="?", options=["a", "b"])
        assert "Questions left: 1" in await call("ask_user", question="?", options=list("abcd"))


@pytest.mark.parametrize(
    "write",
    [
        lambda names: dict.fromkeys(names, "Features: text."),
        lambda names: {name.replace("_", " ").title(): ["One.", {"two": 2}] for name in names},
        lambda names: "".join(
            f"## {n}. {name.replace('_', '-')}\n### Overview\nFeatures: text.\n"
            for n, name in enumerate(names)
        ),
        lambda names: "".join(
            f"**{name.replace('_and_', ' & ').upper()}:** Text.\n" for name in names
        ),
    ],
)
async def test_missing_sections_are_named_and_the_spec_may_be_sent_again(write):
    some = [name for name in SECTIONS if name not in ("core_features", "constraints")]
    async with connected(job(task=DRAFTING)) as call:
        assert "empty: core_features, constraints." in await call("submit_spec", spec=write(some))
        assert "Submitted" in await call("submit_spec", spec=write(list(SECTIONS)))
