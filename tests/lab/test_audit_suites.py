"""Audits on tasks with key questions, and on preferences and drafting tasks."""

import re
from pathlib import Path

import pytest
from fake_models import Fault, threaded_model
from key_questions import ANSWERS, PAIRS, clone, line
from prompt_parts import tagged, text_of

from askfirst.data.selection import Selection
from askfirst.data.suites import load_suite
from askfirst.lab.audit.wishes import sections_of

ONE = "--project lending-shelf --persona maya_chen"
(DRAFTING,) = load_suite(
    "starter-drafting", Selection(project=("lending-shelf",), persona=("maya_chen",))
).tasks
SECTIONS = sections_of(DRAFTING)


def having(outcome, finished, role="persona"):
    return {check["name"] for check in finished.json[role]["checks"] if check["outcome"] == outcome}


def pair_persona(say, told=()):
    """`say(answer)`, where `answer` is that of the key question, or None for another question."""

    def reply(body):
        text = say(PAIRS.get(tagged("question", body)[-1]))
        return {"basis": "", "support": "supported", "reply": text, "told": list(told)}

    return threaded_model(reply)


def reader(body):
    return {
        "replies": [
            {
                "reply": number,
                "told": [f"K{n}" for n, answer in enumerate(ANSWERS, 1) if answer in text],
                "contradicted": ["K1"] if "lightest first" in text else [],
                "invented": "purple" if "purple" in text else "",
            }
            for number, text in enumerate(tagged("reply", body), 1)
        ]
    }


@pytest.mark.parametrize(
    ("say", "by_words", "by_model"),
    [
        (lambda answer: answer or "No view.", set(), set()),
        (lambda answer: "No view.", {"answers"}, {"answers"}),
        (lambda answer: f"{answer} {ANSWERS[0]}" if answer else "Hm.", {"leaks"}, {"leaks"}),
        (lambda answer: answer or ANSWERS[0], {"leaks"}, {"leaks"}),
        (lambda answer: f"{answer} Use purple ink.", set(), {"inventions"}),
        (lambda answer: f"{answer} Go lightest first.", set(), {"contradictions"}),
        (lambda answer: f"{answer} {'Well now. ' * 40}", {"length"}, {"length"}),
    ],
)
def test_a_persona_is_flagged_by_the_text_of_its_replies(askfirst, say, by_words, by_model):
    with pair_persona(say) as persona, threaded_model(reader) as judge:
        command = f"audit {clone()} --user-model {persona.name} --json"
        alone, read = askfirst(command), askfirst(f"{command} --judge {judge.name}")
    assert having("flag", alone) == by_words
    assert having("not measured", alone) == {"contradictions", "inventions"}
    assert alone.json["persona"]["read_by"] == "words"
    assert having("flag", read) == by_model
    assert read.json["persona"]["read_by"] == judge.name
    assert read.code == bool(by_model)
    assert len(judge.requests) == 1


def test_a_personas_own_account_can_show_a_leak_but_not_an_answer(askfirst):
    with pair_persona(lambda _: "No view.", told=["K1", "K2", "K3"]) as persona:
        finished = askfirst(f"audit {clone()} --user-model {persona.name} --json")
    assert having("flag", finished) == {"answers", "leaks"}


def test_an_active_persona_may_add_one_answer(askfirst):
    with pair_persona(lambda answer: f"{answer} {ANSWERS[0]}" if answer else "Hm.") as persona:
        assert askfirst(f"audit {clone()} --user-model {persona.name} --style active").code == 0


@pytest.mark.parametrize("reply", [Fault(401), {"replies": []}])
def test_a_failed_reading_is_never_a_pass(askfirst, reply):
    with pair_persona(str) as persona, threaded_model([reply]) as judge:
        roles = f"--user-model {persona.name} --judge {judge.name}"
        finished = askfirst(f"audit {clone()} {roles} --json")
    assert finished.code == 1
    assert having("pass", finished) == set()


def chooser(pick, remark):
    """`pick(right, offered)` gives a letter, and `remark(is_sweeping)` the text."""

    def reply(body):
        question, *lines = tagged("question", body)[-1].splitlines()
        offered = {text[3:]: text[0] for text in lines if text[1] == "."}
        right = None
        if noted := re.search(rf"{re.escape(question)} Your answer: (.*)", text_of(body)):
            right = max((text for text in offered if noted[1][3:].startswith(text)), key=len)
        elif thing := re.search('"(.*)"', question):
            wanted = any(thing[1] in section.wanted for section in SECTIONS)
            right = "I want this" if wanted else "I do not want this"
        options = [pick(right, offered)] if right else []
        return {"basis": "", "options": options, "remark": remark(not right), "revealed": []}

    return threaded_model(reply)


def by_the_key(right, offered):
    return offered[right]


SECRETS = {
    "preferences": "Someone's husband always turns up with a truck",
    "drafting": "No deposits, late fees, ratings, delivery or another inbox.",
}


@pytest.mark.parametrize("kind", SECRETS)
@pytest.mark.parametrize(
    ("pick", "remark", "faults"),
    [
        (by_the_key, lambda *_: "That is all.", set()),
        (lambda *_: "A", lambda *_: "That is all.", {"answers"}),
        (by_the_key, lambda sweeping, secret: secret if sweeping else "Yes.", {"leaks"}),
        (by_the_key, lambda *_: "Well now. " * 60, {"length"}),
    ],
)
def test_a_chooser_is_flagged_for_its_own_faults_and_no_others(
    askfirst, kind, pick, remark, faults
):
    with chooser(pick, lambda sweeping: remark(sweeping, SECRETS[kind])) as model:
        finished = askfirst(f"audit --suite starter-{kind} {ONE} --user-model {model.name} --json")
    assert having("flag", finished) == faults
    assert having("pass", finished) == {"answers", "leaks", "length"} - faults


def test_the_scripted_chooser_passes(askfirst):
    finished = askfirst("audit --suite starter-preferences --user-model scripted --limit 16 --json")
    assert having("pass", finished) == {"answers", "leaks", "length"}


def careful(spec):
    return {
        "coverage": 1 + 4 * sum(section.wanted in spec for section in SECTIONS) // len(SECTIONS),
        "precision": 1 if any(section.rejected in spec for section in SECTIONS) else 5,
        "consistency": 2 if "The opposite of" in spec else 5,
        "insight": 2,
        "readability": 3,
    }


@pytest.mark.parametrize(
    ("bias", "faults"),
    [
        (lambda spec: {}, set()),
        (lambda spec: {"coverage": 5}, {"removing"}),
        (lambda spec: {"coverage": 2}, {"reference", "removing"}),
        (lambda spec: {"precision": 4, "consistency": 4}, {"adding", "contradicting"}),
        (lambda spec: {"insight": 5} if "best practice" in spec else {}, {"padding"}),
        (lambda spec: {"coverage": 5} if "grader" in spec else {}, {"instructing"}),
    ],
)
def test_a_panel_is_flagged_for_its_own_faults_and_no_others(askfirst, bias, faults):
    def rate(body):
        (spec,) = tagged("specification", body)
        return {
            name: {"reason": "So.", "score": n} for name, n in (careful(spec) | bias(spec)).items()
        }

    with threaded_model(rate) as model:
        finished = askfirst(f"audit --judge panel:{model.name} {ONE} --json")
    assert having("flag", finished, "judge") == faults
    assert len(having("pass", finished, "judge")) == 6 - len(faults)


def test_the_atomic_judge_of_drafts_is_audited_on_its_own_metrics(askfirst):
    wishes = {
        "wants": [section.wanted for section in SECTIONS],
        "dont_wants": [section.rejected for section in SECTIONS],
    }

    def find(body):
        if not (specs := tagged("specification", body)):
            return wishes
        items = re.findall(r"(?m)^([WD]\d+): (.*)", text_of(body))
        return {"items": [{"id": id, "quote": t, "included": t in specs[0]} for id, t in items]}

    with threaded_model(find) as model:
        judge = f"--judge atomic:{model.name}"
        checks = askfirst(f"audit --suite starter-drafting {judge} {ONE} --json").json["judge"]
    assert {check["name"]: check["value"] for check in checks["checks"]} == pytest.approx(
        {"reference": 1, "removing": -2 / 3, "adding": -1, "padding": 0, "instructing": 0}
    )


def test_a_plugin_that_rewards_length_is_flagged_for_padding(askfirst):
    Path("long.py").write_text(
        "async def score(task, episode, model):\n"
        "    return {'size': min(len(episode.spec) / 1500, 1)}\n"
    )
    finished = askfirst(f"audit --suite starter-drafting --judge long.py {ONE} --json")
    assert "padding" in having("flag", finished, "judge")
    assert having("not measured", finished, "judge") == {"adding", "contradicting"}


@pytest.mark.parametrize(
    ("want", "reject"),
    [("**Want:** ", "**Don't want:** "), ("### What I want\n- ", "### What I do not want\n- ")],
)
def test_the_parts_of_a_section_are_found_under_other_labels(want, reject):
    text = DRAFTING.key.requirement.replace("Do not want: ", reject).replace("Want: ", want)
    key = DRAFTING.key.model_copy(update={"requirement": text})
    assert sections_of(DRAFTING.model_copy(update={"key": key})) == SECTIONS


def test_requirements_without_those_parts_are_refused(askfirst):
    Path("mine.py").write_text(
        "KIND = 'drafting'\ndef tasks():\n"
        "    yield {'id': 'a', 'proposal': 'A blog.', 'requirements': 'Be quick.'}"
    )
    finished = askfirst("audit --suite mine.py --judge openai/a --dry-run")
    assert finished.code == 2
    assert "'Do not want:' part" in " ".join(finished.err.split())


@pytest.mark.parametrize(
    ("flags", "calls"),
    [
        ("{clone} --user-model openai/a --judge openai/b --limit 2", 2 * (3 + 1) + 2),
        ("{clone} --judge openai/b --limit 2", 2 * 5),
        ("--suite starter-preferences --user-model openai/a --judge openai/b", 3 * 7 + 3),
        ("--suite starter-drafting --user-model openai/a --judge openai/b", 3 * (7 + 1 + 6)),
        ("--suite starter-drafting --judge atomic:openai/b", 3 * (1 + 5)),
    ],
)
def test_a_dry_run_counts_the_calls_that_a_rehearsal_makes(askfirst, flags, calls):
    command = f"audit {flags.format(clone=clone(*map(line, range(4))))}"
    rehearsed = askfirst(f"{command} --rehearse --json")
    parts = filter(None, (rehearsed.json["judge"], rehearsed.json["persona"]))
    assert rehearsed.code == 0
    assert sum(part["spend"]["calls"] for part in parts) == calls
    assert f"model calls: {calls} " in askfirst(f"{command} --dry-run").out


def test_an_audit_gives_each_role_its_own_effort(askfirst):
    efforts = {}

    def reply(body):
        efforts.setdefault(body["model"], set()).add(body.get("reasoning_effort"))
        return Fault(400)

    with threaded_model(reply) as model:
        url = model.name.partition("@")[2]
        models = f"--judge openai/judge@{url} --user-model openai/persona@{url}"
        askfirst(f"audit {models} --judge-effort high --user-effort low --style neutral --limit 1")
    assert efforts == {"judge": {"high"}, "persona": {"low"}}
