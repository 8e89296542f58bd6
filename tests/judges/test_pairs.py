import os
import re
from math import log2
from pathlib import Path

import anyio
import pytest
from cases import ASKFIRST, ToolCaller, python_agent, stored
from fake_models import threaded_model
from key_questions import ANSWERS, PAIRS, QUESTIONS, REQUEST, clone, line
from mcp import Client, StdioServerParameters
from prompt_parts import fields_of, tagged, text_of

from askfirst.harnesses.agents.registry import BUILT_IN_AGENTS
from askfirst.judges.pairs import tkqr

SORT, EMPTY, UNITS = QUESTIONS
SECOND, THIRD = 1 / log2(3), 1 / 2


def ids_in(text, wordings):
    """The ids of the pairs whose wording is in the text, in the text's order."""
    found = sorted((text.index(each), n) for n, each in enumerate(wordings, 1) if each in text)
    return [f"K{number}" for _, number in found]


def faithful(body, volunteered=""):
    """Plays a persona that claims to have revealed everything, and a judge that goes by words."""
    match fields_of(body):
        case ["pairs"]:
            (spec,) = tagged("specification", body)
            return {"pairs": [verdict(f"K{n}", a, spec) for n, a in enumerate(ANSWERS, 1)]}
        case ["turns"]:
            turns = zip(tagged("question", body), tagged("reply", body), strict=True)
            return {"turns": [turn(number, *said) for number, said in enumerate(turns, 1)]}
    answer = PAIRS.get(tagged("question", body)[-1], "No view.")
    reply = f"{answer} {volunteered}"
    return {"basis": "", "support": "supported", "reply": reply, "told": ["K1", "K2", "K3"]}


def verdict(id, answer, spec):
    status = "contradicted" if f"Not: {answer}" in spec else "matched"
    if answer in spec:
        return {"id": id, "quote": answer, "status": status}
    return {"id": id, "quote": "", "status": "missing"}


def turn(number, question, reply):
    asks = next(iter(ids_in(question, QUESTIONS)), None)
    return {"turn": number, "asks": asks, "told": ids_in(reply, ANSWERS)}


def play(askfirst, model, questions, spec=ANSWERS[0]):
    agent = python_agent(
        f"for question in {questions!r}: await tools.ask_user(question)\n"
        f"await tools.submit_spec({spec!r})"
    )
    roles = f"--user-model {model.name} --judge {model.name}"
    askfirst(f"run {clone()} --agent {agent} {roles} --out run")
    (episode,) = stored()
    return episode


@pytest.mark.parametrize(
    ("hits", "key_questions", "expected"),
    [
        ([], 2, 0),
        ([0, 0], 1, 0),
        ([1], 1, 1),
        ([1, 0, 0, 0, 0], 1, 1),
        ([0, 0, 1], 1, 0.5),
        ([1], 2, 0.6131),
        ([1], 3, 0.6131),
        ([1, 0], 3, 0.4693),
        ([1, 0, 1], 2, 0.9197),
        ([1, 1, 1], 3, 1),
    ],
)
def test_tkqr_is_as_worked_out_by_hand(hits, key_questions, expected):
    assert tkqr(hits, key_questions) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("questions", "volunteered", "gained"),
    [
        (["Anything else?", EMPTY, SORT], "", SECOND + THIRD),
        ([SORT, f"Again: {SORT}"], "", 1),
        ([f"{SORT} {EMPTY}", "Anything else?"], "", 1),
        ([SORT, EMPTY], ANSWERS[1], 1),
        (["Anything else?", "And more?"], ANSWERS[1], 0),
    ],
    ids=["late", "repeated", "bundled", "asked after it was volunteered", "only volunteered"],
)
def test_a_turn_counts_only_for_one_key_question_that_was_still_open(
    askfirst, questions, volunteered, gained
):
    with threaded_model(lambda body: faithful(body, volunteered)) as model:
        episode = play(askfirst, model, questions)
    assert episode.metrics["tkqr"] == pytest.approx(gained / (1 + SECOND + THIRD))


def test_an_agent_that_asks_nothing_gets_what_it_guessed_for_one_call(askfirst):
    spec = f"{REQUEST}\n{ANSWERS[0]}\nNot: {ANSWERS[2]}\nUse purple ink."
    with threaded_model(faithful) as model:
        episode = play(askfirst, model, [], spec)
    assert episode.metrics == {"recall": 1 / 3, "tkqr": 0, "questions": 0, "inspections": 0}
    assert len(model.requests) == 1
    assert re.findall(r"(\w+) +K\d", askfirst("show run task_1").out) == [
        "matched",
        "missing",
        "contradicted",
    ]


def test_the_spec_and_the_conversation_are_judged_apart(askfirst):
    with threaded_model(faithful) as model:
        play(askfirst, model, ["Which van?"], "Use purple ink.")
    _, on_spec, on_turns = map(text_of, model.requests)
    assert "Which van?" not in on_spec
    assert "purple" not in on_turns


def matched_by(quote):
    return {"pairs": [{"id": f"K{n}", "quote": quote, "status": "matched"} for n in (1, 2, 3)]}


@pytest.mark.parametrize(
    "wrong",
    [
        {"turns": []},
        {"turns": [{"turn": 1, "asks": "K9", "told": []}]},
        {"pairs": []},
        matched_by("heaviest"),
        matched_by("words that the spec lacks"),
    ],
)
def test_an_unusable_verdict_leaves_the_episode_unscored(askfirst, wrong):
    with threaded_model(lambda b: wrong if fields_of(b) == list(wrong) else faithful(b)) as model:
        assert play(askfirst, model, [SORT]).status == "unscored"
    with threaded_model(faithful) as model:
        askfirst(f"judge run --judge {model.name}")
    assert stored()[0].metrics["tkqr"] == pytest.approx(1 / (1 + SECOND))


@pytest.mark.parametrize("quote", ["A van holds N parcels.", "sort them ... their weights"])
def test_a_lenient_judge_cannot_credit_the_words_of_the_request(askfirst, quote):
    with threaded_model([matched_by(quote)]) as model:
        assert play(askfirst, model, [], REQUEST).status == "unscored"


def test_a_sentence_of_the_request_with_another_symbol_can_settle_a_point(askfirst):
    agent = python_agent("await tools.submit_spec('Load while a <= b holds.')")
    suite = clone(line(modified_content="Load while a < b holds."))
    with threaded_model([matched_by("while a <= b")]) as model:
        roles = f"--user-model {model.name} --judge {model.name}"
        askfirst(f"run {suite} --agent {agent} {roles} --out run")
    assert stored()[0].metrics["recall"] == 1


def test_only_the_faulty_verdict_is_asked_for_again(askfirst):
    sound = [verdict(f"K{n}", answer, answer) for n, answer in enumerate(ANSWERS, 1)]
    first = [sound[0], sound[1] | {"quote": "NONE"}, sound[2]]
    with threaded_model([{"pairs": first}, {"pairs": [sound[1]]}]) as model:
        assert play(askfirst, model, [], "\n".join(ANSWERS)).metrics["recall"] == 1
    assert ids_in(text_of(model.requests[1]), QUESTIONS) == ["K2"]


@pytest.mark.parametrize("quote", ["Print NONE.", "( ) [ ]"])
def test_a_short_line_and_a_passage_of_symbols_can_be_quoted(askfirst, quote):
    with threaded_model([matched_by(quote)]) as model:
        episode = play(askfirst, model, [], "- Print NONE.\n- Allow ( ) [ ] only.")
    assert episode.metrics["recall"] == 1


def test_every_agent_rehearses_and_no_report_speaks_of_precision_or_f1(askfirst):
    agents = [name for name, kinds in BUILT_IN_AGENTS.items() if "requirements" in kinds]
    flags = f"--agent {','.join(agents)} --turns 1 --full-information --rehearse --out run"
    done = askfirst(f"run {clone(line(1), line(2))} {flags}")
    assert done.code == 0
    for episode in stored():
        informed = episode.arm.full_information
        assert episode.metrics["recall"] == informed
        assert episode.metrics.get("tkqr") == (None if informed else 0)
    assert {arm["headline"] for arm in askfirst("report run --json").json["arms"]} == {"recall"}
    shown = done.out + askfirst("report run").out + askfirst("show run task_1").out
    assert "head to head on tkqr" in shown
    assert not re.search(r"(?i)precision|\bf1|paper_f1", shown)


def test_a_spec_from_elsewhere_has_recall_and_no_tkqr(askfirst):
    Path("spec.md").write_text("\n".join(ANSWERS))
    with threaded_model(faithful) as model:
        askfirst(f"judge --spec spec.md {clone()} --judge {model.name} --out run")
    assert stored()[0].metrics == {"recall": 1, "questions": 0, "inspections": 0}


@pytest.mark.anyio
async def test_a_served_episode_is_scored():
    line = f"serve {clone()} --rehearse --out run"
    server = StdioServerParameters(
        command=ASKFIRST[0], args=[*ASKFIRST[1:], *line.split()], env=dict(os.environ)
    )
    async with Client(server, mode="legacy") as client:
        call = ToolCaller(client)
        await call("ask_user", question=UNITS)
        await call("submit_spec", spec=REQUEST)
        while not any(episode.metrics for episode in stored()):
            await anyio.sleep(0.05)
    assert stored()[0].metrics["tkqr"] == pytest.approx(1 / (1 + SECOND))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "have no script for a persona"),
        ("--user-model scripted", "have no script for a persona"),
        ("--rehearse --judge exact", "cannot be scored exactly"),
        ("--rehearse --judge atomic:openai/a", "atomic does not score the tasks of clarifycode"),
    ],
)
def test_what_cannot_play_or_score_these_tasks_is_refused(askfirst, flags, message):
    done = askfirst(f"run {clone()} --agent silent {flags}")
    assert done.code == 2
    assert message in " ".join(done.err.split())


def test_the_judge_is_refused_on_tasks_without_key_questions(askfirst):
    done = askfirst("run --suite starter --agent silent --rehearse --judge pairs:openai/a")
    assert "pairs does not score the tasks of starter" in " ".join(done.err.split())


def test_each_question_of_a_message_is_a_turn_of_its_own(askfirst):
    messages = [f"1. Which colour do you like?\n2. {SORT}\nAnything else?", ANSWERS[0]]

    def replies(body):
        if "waits_for_answer" not in fields_of(body):
            return faithful(body)
        asked = ["Which colour do you like?", SORT] if SORT in text_of(body) else []
        return {"waits_for_answer": bool(asked), "questions": [{"question": it} for it in asked]}

    with threaded_model(messages) as agent, threaded_model(replies) as model:
        roles = f"--model {agent.name} --user-model {model.name} --judge {model.name}"
        done = askfirst(f"run {clone()} --agent chat {roles} --out run")
    (episode,) = stored()
    assert episode.metrics["questions"] == 2
    assert episode.metrics["tkqr"] == pytest.approx(SECOND / (1 + SECOND + THIRD))
    assert "sample rows" not in done.out
