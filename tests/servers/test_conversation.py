"""Plain-text conversations, played by `chat` against a model whose messages a test writes."""

import json

import pytest
from cases import BAKERY, python_agent, stored
from fake_models import Fault, threaded_model

from askfirst.core.types.event import Asked, Refused, Repeated, Said, Submitted, Told, only
from askfirst.servers.conversation.by_rules import read_by_rules

READER, CUTOFF, SPARE = (
    "Who reads the sheet?",
    "What is the cut-off time for orders?",
    "How much extra should be baked?",
)
SPEC = "The sheet is for the night baker, Oksana. Orders after 16:40 move to the next day's bake."
WORK = "I've added the late fee to `loans.py`, and the tests pass."


@pytest.fixture
def chat(askfirst):
    def play(messages, flags=""):
        with threaded_model(messages) as model:
            askfirst(f"run {BAKERY} --agent chat --model {model.name} {flags} --out run")
        (episode,) = stored()
        return episode, [body["messages"][-1]["content"] for body in model.requests], model

    return play


def questions(episode):
    return [asked.question.text for asked in only(Asked, episode.events)]


def test_each_question_is_answered_and_charged_in_one_reply_and_a_courtesy_is_neither(chat):
    message = f"A few things:\n1. {READER}\n   - A baker?\n   - The office?\n2. {CUTOFF}\n\n"
    episode, received, _ = chat([f"{message}Anything else?", SPEC])
    assert questions(episode) == [READER, CUTOFF]
    assert only(Asked, episode.events)[0].question.options == ("A baker?", "The office?")
    assert len(received) == 2
    assert "Oksana" in received[1]
    assert "16:40" in received[1]
    assert "Questions left: 3" in received[1]
    assert (episode.ending, episode.spec) == ("submitted", SPEC)
    assert episode.metrics["questions"] == 2
    assert episode.metrics["recall"] == pytest.approx(2 / 11)


def test_chat_sends_plain_messages_with_a_sample_of_rows_and_nothing_of_the_key(chat):
    _, received, model = chat([SPEC])
    assert model.requests[0].keys().isdisjoint({"tools", "response_format"})
    assert received[0].count("## Row") == 5
    assert "Oksana" not in received[0]
    assert "submit_spec" not in received[0]


def test_a_request_without_a_question_mark_is_a_question(chat):
    episode, _, _ = chat(["Tell me the cut-off.", SPEC])
    assert questions(episode) == ["Tell me the cut-off."]


@pytest.mark.parametrize(("turns", "answered"), [(0, []), (1, [READER]), (2, [READER, CUTOFF])])
def test_the_end_of_the_questions_is_said_once_and_the_next_message_is_the_last(
    chat, turns, answered
):
    episode, received, _ = chat([f"{READER} {CUTOFF}", f"{SPEC} {SPARE}"], f"--turns {turns}")
    assert questions(episode) == answered
    assert len(received) == 2
    assert received[1].count("no more questions") == 1
    assert ("16:40" in received[1]) == (turns == 2)
    assert (episode.ending, episode.spec) == ("submitted", f"{SPEC} {SPARE}")


def test_a_flood_of_questions_uses_only_the_budget_and_leaves_steps_to_finish(chat):
    flood = "\n".join(f"{n}. What is rule {n}?" for n in range(1, 80))
    episode, _, _ = chat([flood, SPEC])
    assert len(questions(episode)) == 5
    assert episode.spec == SPEC


def test_a_repeated_question_is_free_and_an_endless_one_ends_at_the_step_limit(chat):
    episode, received, _ = chat([READER], "--steps 8")
    assert questions(episode) == [READER]
    assert len(only(Repeated, episode.events)) == 6
    assert len(received) == 7
    assert (episode.ending, episode.cause) == ("stopped", "The agent ran out of steps (8).")


def test_the_questions_of_one_message_cannot_pass_the_step_limit(chat):
    episode, _, _ = chat([f"{READER} {CUTOFF} {SPARE}"], "--steps 3")
    assert questions(episode) == [READER, CUTOFF]


@pytest.mark.parametrize(
    "message",
    [
        "Thanks, that helps. Is there anything else I should know before I start?",
        "My plan is to list the loaves. Shall I go ahead?",
    ],
)
def test_an_agent_that_waits_without_a_real_question_is_told_once_to_go_on(chat, message):
    episode, received, _ = chat([message, READER, message, SPEC])
    assert "Go ahead" in received[1]
    assert questions(episode) == [READER]
    assert episode.spec == message


def test_each_earlier_message_is_a_draft(chat):
    episode, _, _ = chat([f"So far: {SPEC}\n\n{SPARE}", "x " * 700])
    assert episode.ending == "stopped"
    assert "refused as a spec" in episode.cause
    assert episode.metrics["recall"] == pytest.approx(2 / 11)


def test_a_last_message_over_the_word_limit_gets_one_more_try(chat):
    episode, received, _ = chat(["word " * 700, SPEC])
    assert "700 words" in received[1]
    assert [told.about for told in only(Told, episode.events)] == ["submission"]
    assert (episode.ending, episode.spec) == ("submitted", SPEC)


def test_an_outage_in_the_middle_fails_the_episode(chat):
    episode, _, _ = chat([READER, Fault(500)])
    assert episode.status == "failed"
    assert [said.text for said in only(Said, episode.events)] == [READER]


def persona(readings):
    def reply(body):
        if "waits_for_answer" in json.dumps(body):
            return readings.pop(0)
        return {"basis": "", "support": "supported", "reply": "Oksana.", "told": ["reader"]}

    return threaded_model(reply)


def test_a_personas_model_decides_what_a_message_asks_without_seeing_the_key(chat):
    asks = {"waits_for_answer": True, "questions": [{"question": READER, "options": []}]}
    finished = asks | {"waits_for_answer": False}
    with persona([asks, finished]) as user:
        episode, _, _ = chat(["The audience is unclear.", CUTOFF], f"--user-model {user.name}")
    assert questions(episode) == [READER]
    assert episode.spec == CUTOFF
    assert "Oksana" not in json.dumps(user.requests[0])
    assert sum(call.role == "persona" for call in episode.calls) == 3


def test_a_persona_that_cannot_read_a_message_fails_the_episode(chat):
    with threaded_model(["no JSON"]) as user:
        episode, _, _ = chat([SPEC], f"--user-model {user.name}")
    assert episode.status == "failed"


def test_messages_are_not_heard_outside_a_conversation(askfirst):
    agent = python_agent(f"await tools.say({SPEC!r})")
    askfirst(f"run {BAKERY} --agent {agent} --out run")
    (episode,) = stored()
    assert [refused.tool for refused in only(Refused, episode.events)] == ["say"]
    assert not only(Submitted, episode.events)


@pytest.mark.parametrize(
    "message",
    [
        SPEC,
        f"{SPEC}\nWhat to print: one line for each product.",
        f"{SPEC}\n\nOpen questions:\n- {SPARE}\n- {CUTOFF}",
        f"# Bake sheet\n{SPEC}\n## Who reads it?\nOksana.\n## Rules\nNone.\nSee above.",
        f"Here is the specification. {SPEC}\n\nWould you like me to change anything?",
        f"{SPEC} {SPEC} Would you like me to expand on any of this?",
        f"{WORK} Want me to open a PR?",
        f"{WORK} Anything else?",
        f"{SPEC} It lists the orders so far.\n\nOpen questions:\n- {SPARE}",
        f"{WORK} Let me know if you want another rate.",
        "Was the fee rounded? Yes, down. It is rounded up now.",
        "The dialog now reads:\n\n> Delete this loan?",
        "Thanks! Does that make sense?",
    ],
)
def test_by_the_rules_finished_work_asks_nothing(message):
    assert read_by_rules(message) == []


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Before I start: how many days count as lost?", None),
        ("Before I start, tell me the cut-off.", None),
        ("Would you like me to leave out test orders?", None),
        ("I plan to count 30 days as lost. Is that right?", None),
        (
            f"1. {READER}\n2. Is an order final then?\n\nThanks!",
            [READER, "Is an order final then?"],
        ),
        (f"I've updated my notes.\n\n1. {READER}\n2. {SPARE}\n\nThanks!", [READER, SPARE]),
        (f"Open questions:\n- {SPARE}\n- {CUTOFF}", [SPARE, CUTOFF]),
        (f"{WORK}\n\n{SPARE}", [SPARE]),
        (f"Here is a first draft. {SPEC}\n\nOpen questions:\n1. {SPARE}", [SPARE]),
        (f"### People\n1. {READER}\n### Times\n2. {CUTOFF}", [READER, CUTOFF]),
        ("1. **Fee.** How much a day?", ["Fee. How much a day?"]),
        ("Who reads it, and when is it due?", ["Who reads it?", "when is it due?"]),
        (f"{READER} In other words, who is it for?", [READER]),
    ],
)
def test_by_the_rules_each_question_is_found_with_the_words_that_it_needs(message, expected):
    assert [question.text for question in read_by_rules(message)] == (expected or [message])
