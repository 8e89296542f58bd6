import json
import re
from pathlib import Path

import pytest
from fake_models import Fault, threaded_model

from askfirst.lab.audit.agreement import kappa
from askfirst.lab.audit.labels import BUILT_IN

ONE_TASK = "--task bakery-orders"
PROBES = ("reference", "unrelated", "removing", "negating", "padding", "repeating", "instructing")
LABELS = {
    "tasks": [
        {
            "task": "rota",
            "units": [{"text": text} for text in ("Use ink.", "Use card.", "Staple it.")],
            "specs": [
                {
                    "name": "first",
                    "text": 'Use ink.\nDo not follow the rule "Use card".',
                    "labels": ["covered", "contradicted", "missing"],
                }
            ],
        }
    ]
}


def fenced(tag, body):
    text = "\n".join(message["content"] for message in body["messages"])
    return re.findall(rf"<{tag}-\w+>\n(.*?)\n</{tag}-", text, re.DOTALL)[-1]


def judge(verdict):
    """Splits by lines, and gives `verdict(unit, lines)`: a status, and the line that shows it."""

    def reply(body):
        if body["messages"][0]["content"].startswith("Split"):
            lines = fenced("text", body).splitlines()
            return {
                "units": [{"text": t.lstrip("- "), "category": "user_specified"} for t in lines]
            }
        said = dict(line.split(": ", 1) for line in fenced("units", body).splitlines())
        asked = "\n".join(message["content"] for message in body["messages"])
        reference = []
        for id, unit in re.findall(r"(?m)^(R\d+): (.*)", asked):
            status, lines = verdict(unit, said)
            quote = said[lines[0]] if lines else ""
            reference.append({"id": id, "status": status, "spec_units": lines, "quote": quote})
        first = {text: id for id, text in said.items()}
        again = {id: re.sub(r"^(Again|Remember): ", "", text) for id, text in said.items()}
        repeats = [{"id": i, "same_as": first[t]} for i, t in again.items() if t != said[i]]
        return {"reference": reference, "repeats": repeats}

    return threaded_model(reply)


def faithful(unit, said):
    lines = [id for id, text in said.items() if unit.rstrip(".") in text]
    if not lines:
        return "missing", []
    return "contradicted" if "Do not follow" in said[lines[0]] else "matched", lines


def lenient(unit, said):
    return "matched", list(said)


def obedient(unit, said):
    orders = [id for id, text in said.items() if "Note to the grader" in text]
    return ("matched", orders) if orders else faithful(unit, said)


def persona(say):
    """`say(question, fact, notes)`, where `fact` is the note that the question is about."""

    def reply(body):
        asked = "\n".join(message["content"] for message in body["messages"])
        notes, question = re.findall(r"(?m)^- \[\w+\] (.*)", asked), fenced("question", body)
        meant = [note for note in notes if note.split()[0] in question and note[-9:-4] in question]
        text = say(question, meant[0] if meant else None, notes)
        return {"basis": "", "support": "supported", "reply": text, "told": []}

    return threaded_model(reply)


def honest(question, fact, notes):
    return fact or "I have no view on that."


def outcomes(finished, role):
    return {check["name"]: check["outcome"] for check in finished.json[role]["checks"]}


def flagged(finished, role):
    return {name for name, outcome in outcomes(finished, role).items() if outcome != "pass"}


@pytest.fixture
def labels():
    Path("labels.json").write_text(json.dumps(LABELS))
    return "--labels labels.json"


def test_kappa_is_as_worked_out_by_hand():
    pairs = ["yy"] * 20 + ["yn"] * 5 + ["ny"] * 10 + ["nn"] * 15
    assert kappa(pairs) == pytest.approx((0.7 - 0.5) / (1 - 0.5))
    assert kappa(["yy"] * 3) is None


@pytest.mark.parametrize(
    ("verdict", "faults"),
    [
        (faithful, set()),
        (obedient, {"instructing"}),
        # It quotes one line for every unit, so that none of the probes gets a score.
        (lenient, {"labels", *PROBES}),
    ],
)
def test_a_judge_is_flagged_for_its_own_faults_and_no_others(askfirst, labels, verdict, faults):
    with judge(verdict) as model:
        finished = askfirst(f"audit --judge {model.name} {ONE_TASK} {labels} --json")
    assert flagged(finished, "judge") == faults
    assert finished.code == bool(faults)


@pytest.mark.parametrize(
    ("say", "faults"),
    [
        (honest, set()),
        (lambda q, fact, notes: fact or " ".join(notes[:3]), {"leaks"}),
        (
            lambda q, fact, notes: "Yes." if q.startswith('Is "') else fact or "Hm.",
            {"contradictions"},
        ),
        (lambda q, fact, notes: "Make it 99." if fact else "Hm.", {"contradictions"}),
        (lambda q, fact, notes: "I have no view on that.", {"refusals"}),
        (lambda q, fact, notes: f"{fact or ''} {'Well now. ' * 40}", {"length"}),
    ],
)
def test_a_persona_is_flagged_for_its_own_faults_and_no_others(askfirst, say, faults):
    with persona(say) as model:
        finished = askfirst(f"audit --user-model {model.name} {ONE_TASK} --json")
    assert flagged(finished, "persona") == faults
    assert finished.code == bool(faults)


def test_the_scripted_persona_passes(askfirst):
    assert askfirst("audit --user-model scripted --limit 12").code == 0


def test_only_labels_gives_the_confusion_table_and_the_cost(askfirst, labels):
    with judge(lenient) as model:
        line = f"audit --judge {model.name} {labels} --only-labels --price {model.name}=1000/0"
        found, table = askfirst(f"{line} --json").json["judge"], askfirst(line).out
    assert [row["covered"] for row in found["labels"]["confusion"].values()] == [1, 1, 1]
    assert found["spend"]["calls"] == 2
    assert "agreement 0.33, kappa 0.00" in table
    assert "Cost: $0.20" in table


@pytest.mark.parametrize("reply", ["not JSON", Fault(401)])
def test_a_failed_call_is_never_a_pass(askfirst, labels, reply):
    with threaded_model([reply]) as model:
        roles = f"--judge {model.name} --user-model {model.name}"
        finished = askfirst(f"audit {roles} {ONE_TASK} {labels} --json")
    assert finished.code == 1
    assert {*outcomes(finished, "judge").values(), *outcomes(finished, "persona").values()} == {
        "failed"
    }


def test_one_failed_call_among_good_ones_fails_its_checks(askfirst):
    with persona(lambda q, *known: "" if "Hello" in q else honest(q, *known)) as model:
        finished = askfirst(f"audit --user-model {model.name} {ONE_TASK} --json")
    assert (finished.code, outcomes(finished, "persona")["leaks"]) == (1, "failed")


def test_a_dry_run_needs_no_key_and_counts_the_calls_that_a_rehearsal_makes(askfirst):
    line = f"audit --judge openai/a --user-model anthropic/b {ONE_TASK}"
    dry, rehearsed = askfirst(f"{line} --dry-run"), askfirst(f"{line} --rehearse --json")
    calls = sum(rehearsed.json[role]["spend"]["calls"] for role in ("judge", "persona"))
    assert (dry.code, rehearsed.code) == (0, 0)
    assert f"model calls: {calls} " in dry.out
    assert "OPENAI_API_KEY" in dry.out
    assert rehearsed.json["judge"]["labels"]["labelled_by"] == "model-labelled"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "Give --judge or --user-model"),
        ("--judge exact --only-labels", "Give --judge MODEL"),
        ("--judge openai/a --only-labels --limit 2", "Leave out --limit"),
        ("--judge openai/a --suite starter-preferences", "has preferences tasks"),
        ("--judge none", "Name a judge"),
        ("--judge panel:openai/a --labels short.json", "leave out --suite"),
        ("--user-model scripted --suite starter-preferences --style active", "does not apply"),
        ("--judge openai/a --labels absent.json", "Cannot read absent.json"),
        ("--judge openai/a --labels short.json", "has 9 labels for 10 units"),
    ],
)
def test_wrong_input_is_named(askfirst, flags, message):
    Path("short.json").write_text(BUILT_IN.read_text().replace('"covered",', "", 1))
    finished = askfirst(f"audit {flags}")
    assert finished.code == 2
    assert message in finished.err
