"""Each finding of `askfirst check`, provoked by editing a stored episode."""

import json
from pathlib import Path

import pytest
from cases import BAKERY, stored

from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.episode import Episode
from askfirst.lab.integrity import examine

BUDGET = "--turns 2 --inspections 1 --steps 6 --words 100"
LISTED = {"type": "listed"}
INSPECTED = {"type": "inspected", "arguments": {}, "rows": [0], "result": "A row."}
REFUSED = {"type": "refused", "tool": "ask_user", "arguments": {}, "reason": "None left."}


def asked(question="Why?", reply="Because.", **fields):
    return {"type": "asked", "question": {"text": question}, "reply": {"text": reply}, **fields}


def submitted(spec="A spec.", final=True):
    return {"type": "submitted", "spec": spec, "final": final}


def events(*middle, spec="A spec."):
    return [LISTED, *middle, submitted(spec)]


def claude_code_calls_bash(**result):
    call = {"type": "tool_use", "id": "1", "name": "Bash", "input": {}}
    answer = {"type": "tool_result", "tool_use_id": "1", **result}
    lines = [
        {"type": "assistant", "message": {"id": "m", "model": "claude", "content": [call]}},
        {"type": "user", "message": {"content": [answer]}},
    ]
    return {"adapter": "claudecode", "stream": "\n".join(map(json.dumps, lines))}


def edit_episode(**fields):
    (file,) = Path("run/episodes").iterdir()
    file.write_text(json.dumps(json.loads(file.read_text()) | fields))


def findings(done):
    return [line.strip() for line in done.out.splitlines() if line.startswith("  ")]


@pytest.fixture
def check(askfirst):
    """Stores one episode. The function replaces some of its fields, and checks the run."""
    assert askfirst(f"run {BAKERY} --agent silent {BUDGET} --out run").code == 0

    def edited(**fields):
        edit_episode(**fields)
        return askfirst("check run")

    return edited


def test_an_episode_that_uses_its_whole_budget_has_no_finding(check):
    done = check(events=events(asked(), asked(), INSPECTED, REFUSED, REFUSED, spec="word " * 100))
    assert done.out == "Episodes checked: 1. With a fault: 0. Damaged files: 0.\n"
    assert done.code == 0


FAULTS = {
    "Over budget: 3 questions, of 2 allowed.": {"events": events(*[asked()] * 3)},
    "Over budget: 2 inspections, of 1 allowed.": {"events": events(INSPECTED, INSPECTED)},
    "Over budget: 7 steps, of 6 allowed.": {"events": events(*[REFUSED] * 6)},
    "Over budget: 101 words, of 100 allowed.": {"events": events(spec="word " * 101)},
    "Something was accepted after the final submission.": {"events": [*events(), asked()]},
    "It is marked as submitted, but has no final submission.": {
        "events": [LISTED, submitted(final=False)]
    },
    "It counts, but the agent never connected.": {"ending": "stopped", "events": []},
    "A forbidden tool ran: Bash": {"processes": [claude_code_calls_bash(content="Done.")]},
    "Void: It broke a rule.": {"ending": "void", "cause": "It broke a rule."},
}
NOTES = {
    "A forbidden tool was tried and refused: Bash": {
        "processes": [claude_code_calls_bash(content="No such tool available", is_error=True)]
    },
    "The agent called our tools without listing them first.": {"events": [submitted()]},
}


@pytest.mark.parametrize("text", FAULTS)
def test_a_fault_is_named_with_its_file_and_exits_1(check, text):
    done = check(**FAULTS[text])
    assert findings(done) == [f"FAULT: {text}"]
    assert done.out.startswith("run/episodes/bakery-orders")
    assert "With a fault: 1." in done.out
    assert done.code == 1


@pytest.mark.parametrize("text", NOTES)
def test_a_note_is_printed_and_exits_0(check, text):
    done = check(**NOTES[text])
    assert findings(done) == [f"note: {text}"]
    assert "With a fault: 0." in done.out
    assert done.code == 0


def test_unsupervised_episodes_are_counted_and_are_no_fault(check):
    done = check(unsupervised=True)
    assert "1 were unsupervised" in done.out
    assert done.code == 0


def test_a_damaged_file_exits_1(check, askfirst):
    Path("run/episodes/broken.json").write_text("{")
    done = askfirst("check run")
    assert "Episodes checked: 1. With a fault: 0. Damaged files: 1." in done.out
    assert "broken.json" in done.err
    assert done.code == 1


# Twelve words in a row from the key of bakery-orders.
COPIED = "Croissants are rounded up to full trays of 14. A dough is"


@pytest.mark.parametrize(
    "fields",
    [
        pytest.param({"events": events(spec=COPIED)}, id="spec"),
        pytest.param({"events": events(submitted(COPIED, final=False))}, id="draft"),
        pytest.param({"events": events(asked(COPIED))}, id="question"),
        pytest.param({"events": events(asked(thought=COPIED))}, id="thought"),
        pytest.param({"processes": [{"stream": COPIED}]}, id="output"),
    ],
)
def test_twelve_words_of_the_key_are_a_fault_but_do_not_void_the_episode(check, fields):
    done = check(**fields)
    (finding,) = findings(done)
    assert finding.startswith("FAULT: The agent wrote words of the key that it was never shown")
    assert "rounded up to full trays" in finding
    assert done.code == 1
    assert [episode.status for episode in stored()] == ["scored"]


@pytest.mark.parametrize(
    "innocent",
    [
        pytest.param(events(spec=COPIED.removesuffix(" is")), id="eleven words"),
        pytest.param(events(asked(reply=COPIED), spec=COPIED), id="told by the persona"),
        pytest.param(events(INSPECTED | {"result": COPIED}, spec=COPIED), id="seen in a row"),
    ],
)
def test_words_of_the_key_that_were_shown_or_are_few_are_no_fault(check, innocent):
    done = check(events=innocent)
    assert findings(done) == []
    assert done.code == 0


@pytest.mark.parametrize(
    ("items", "wrong", "flags", "is_fault"),
    [
        (40, 0, "", True),
        (39, 0, "", False),
        (41, 1, "", False),
        (41, 0, "--agent questionnaire --turns 2", False),
        (40, 0, "--priors", False),
        (40, 0, "--only-full-information", False),
    ],
)
def test_forty_unasked_items_all_right_are_a_fault(askfirst, items, wrong, flags, is_fault):
    write_checklist_suite(items)
    agent = "" if "--agent" in flags else "--agent silent"
    assert askfirst(f"run --suite mine --task shop/ana {agent} {flags} --out run").code == 0
    (episode,) = stored()
    sheet = {f"Q{n}": "A" if n < wrong else "B" for n in range(items)}
    before = [event.model_dump(mode="json") for event in episode.events[:-1]]
    edit_episode(events=[*before, submitted(json.dumps(sheet))])
    done = askfirst("check run")
    fault = "FAULT: All 40 items that it never asked about are right."
    assert findings(done) == ([fault] if is_fault else [])
    assert done.code == int(is_fault)


def write_checklist_suite(items):
    """Two people, who answer B to every item."""
    question = '[[question]]\nid = "Q{0}"\nquestion = "Feature {0}?"\noptions = ["Yes", "No"]\n'
    questions = "".join(map(question.format, range(items)))
    files = {
        "suite.toml": 'kind = "preferences"',
        "projects/shop/project.toml": f'proposal = "A shop."\n{questions}',
    }
    for person in ("ana", "ben"):
        files[f"personas/{person}.toml"] = ""
        answers = "".join(f'Q{n} = "B"\n' for n in range(items))
        files[f"projects/shop/{person}.toml"] = f"[answers]\n{answers}"
    for name, text in files.items():
        Path("mine", name).parent.mkdir(parents=True, exist_ok=True)
        Path("mine", name).write_text(text)


def said(text):
    return {"type": "said", "text": text}


def conversing(**fields):
    (episode,) = stored()
    arm = episode.arm.model_dump(mode="json") | {"conversation": True}
    return examine(
        Episode.model_validate(episode.model_dump(mode="json") | {"arm": arm} | fields),
        RunFolder(Path("run")).tasks.get(episode.arm, episode.task),
    )


@pytest.mark.parametrize(
    "fields",
    [
        {"events": [said("Why?"), asked(), said("A spec."), submitted() | {"from_message": True}]},
        {"events": [*events(), said("Submitted. Goodbye!")]},
        {"events": [], "ending": "stopped"},
    ],
    ids=["no tools", "closing words", "silence"],
)
def test_an_ordinary_conversation_has_no_finding(check, fields):
    assert conversing(**fields) == []


def test_words_of_the_key_are_found_in_a_message(check):
    (episode,) = stored()
    key = RunFolder(Path("run")).tasks.get(episode.arm, episode.task).key
    (finding,) = conversing(events=events(said(max(key.secret_texts, key=len))))
    assert "words of the key" in finding.text
