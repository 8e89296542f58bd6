"""A report says when another model answered, or when a server cut a prompt."""

import csv
import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
from any_role import any_role
from cases import BAKERY
from fake_models import completion, threaded_model

from askfirst.core.types.call import Call, Message, Prompt, Usage
from askfirst.core.types.episode import Attempt, Process

LONG = Prompt(messages=(Message(role="user", content="Keep each order. " * 2000),))
SWAPPED = Call(role="agent", model="openai/gpt-5.4", answered_by="gpt-5.4-mini", prompt=LONG)
CUT = Call(role="persona", model="openai/qwen3", prompt=LONG, usage=Usage(input=2050))


def warnings(askfirst, arguments="run"):
    return [each["text"] for each in askfirst(f"report {arguments} --json").json["warnings"]]


def answering_as(names):
    """Plays any role, under the last of these names."""

    def replies(body):
        content = any_role(body)
        reply = completion(content if isinstance(content, str) else json.dumps(content))
        reply.body["model"] = names[-1]
        return reply

    return replies


def test_each_role_is_warned_of_in_every_format(askfirst):
    with threaded_model(answering_as(["qwen3:8b"])) as fake:
        model = f"openai/qwen3:32b@{fake.url}/v1"
        roles = f"--model {model} --user-model {model} --judge {model}"
        done = askfirst(f"run {BAKERY} --agent adaptive --turns 1 {roles} --repeats 2 --out run")
    assert done.code == 0, done.err
    markdown = askfirst("report run --markdown --html page.html").out
    for text in (done.out, markdown, Path("page.html").read_text()):
        words = " ".join(text.split())
        assert words.count("but qwen3:8b answered, in 2 of 2 episodes of adaptive") == 3
        for role in ("agent", "persona", "judge"):
            assert f"The {role} openai/qwen3:32b" in words


def test_a_judges_warning_lasts_as_long_as_its_score_is_used(askfirst):
    names = ["qwen3:8b"]
    with threaded_model(answering_as(names)) as fake:
        judge = f"openai/qwen3:32b@{fake.url}/v1"
        askfirst(f"run {BAKERY} --agent silent --judge {judge} --out run")
        names.append("qwen3:32b")
        second = judge.replace("32b", "32b-instruct")
        assert askfirst(f"judge run --judge {judge} --judge {second} --unjudged").code == 0
        assert "qwen3:8b answered" in warnings(askfirst)[0]
        assert askfirst("judge run").code == 0
    assert warnings(askfirst) == []


def test_episodes_are_counted_and_not_calls(askfirst, store):
    store("run", [0.1, 0.2, 0.3, None])
    store("run", [0.1, "failed"], episode={"calls": (SWAPPED, SWAPPED)})
    store("run", [0.1], episode={"calls": (SWAPPED, CUT, CUT)})
    found = askfirst("report run --json --csv run.csv").json
    assert found["arms"][0]["doubts"] == [
        {"role": "agent", "model": "openai/gpt-5.4", "answered_by": "gpt-5.4-mini", "episodes": 2},
        {"role": "persona", "model": "openai/qwen3", "answered_by": None, "episodes": 1},
    ]
    swapped, cut = warnings(askfirst)
    assert "gpt-5.4-mini answered, in 2 of 3 episodes of a." in swapped
    assert "far fewer input tokens than were sent, in 1 of 3 episodes" in cut
    rows = csv.DictReader(Path("run.csv").read_text(encoding="utf-8-sig").splitlines())
    assert [(row["other_models"], row["cut_prompts"]) for row in rows] == [
        ("agent: gpt-5.4-mini", "persona: openai/qwen3"),
        ("agent: gpt-5.4-mini", ""),
        ("", ""),
    ]


def test_many_arms_share_one_warning(askfirst, store):
    for agent in "abcd":
        store("run", [0.1, 0.2], agent=agent, episode={"calls": (CUT,)})
    (warning,) = warnings(askfirst)
    assert "in 8 of 8 episodes of 4 arms" in warning


@pytest.mark.parametrize(
    ("named", "requested", "answered", "asked"),
    [
        (None, "claude-fable-5", ("claude-fable-5", "claude-opus-4-8"), ["claude-fable-5"]),
        ("gemini-2.5-pro", "gemini-3.8-flash", ("gemini-3.8-flash",), ["gemini-2.5-pro"]),
        ("gpt-5.4-mini", None, ("GPT-5.5",), ["gpt-5.4-mini"]),
        ("sonnet", "claude-sonnet-4-6", ("claude-sonnet-4-6-20260217",), []),
        (None, None, ("gpt-5.5",), []),
    ],
)
def test_a_cli_is_held_to_the_model_that_it_or_the_user_asked_for(
    askfirst, store, named, requested, answered, asked
):
    process = Process(requested_model=requested, models=answered)
    store("run", [0.1], model=named, episode={"processes": (process, process)})
    doubts = askfirst("report run --json").json["arms"][0]["doubts"]
    assert [(each["model"], each["episodes"]) for each in doubts] == [(name, 1) for name in asked]


def test_an_attempt_that_was_played_again_is_not_warned_of(askfirst, store):
    failed = Attempt(started=datetime.now(UTC), seconds=1, ending="failed", calls=(SWAPPED,))
    store("run", [0.1], episode={"attempts": (failed,)})
    assert warnings(askfirst) == []


def test_a_baseline_is_warned_of_too(askfirst, store):
    store("good", [0.1, 0.2], episode={"calls": (SWAPPED,)})
    store("run", [0.1, 0.2])
    (warning,) = warnings(askfirst, "run --baseline good")
    assert warning.startswith("In the baseline: The agent openai/gpt-5.4 was asked for")


def test_an_index_from_before_these_warnings_hides_none(askfirst, store):
    store("run", [0.1], episode={"calls": (SWAPPED,)})
    askfirst("report run")
    (index,) = Path("run").glob(".index-*")
    stamp, summary = index.read_text().splitlines()[-1].split("\t")
    older = {name: value for name, value in json.loads(summary).items() if name != "doubts"}
    index.write_text(f"{stamp}\t{json.dumps(older)}\n")
    assert "gpt-5.4-mini answered" in warnings(askfirst)[0]
