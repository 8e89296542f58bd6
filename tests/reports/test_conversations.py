"""What `show` and reports say of an agent's messages, its outages and its usage file."""

import csv
import shutil
from pathlib import Path

import pytest
from cases import BAKERY, ROOT
from fake_models import threaded_model
from key_questions import clone
from programs import agent_file

from askfirst import load_run
from askfirst.core.types.call import Call, Prompt
from askfirst.core.types.ending import MAX_REPLAYS, NO_SUBMISSION
from askfirst.core.types.episode import Process
from askfirst.core.types.event import Briefed, Said, Submitted

LOST = "Before I start: how many days count as lost?"
READER = "Who reads the sheet?"
LONG = "What is the latest time of day at which an order still counts for the next bake?"
STOPPED = {"ending": "stopped", "cause": NO_SUBMISSION}
ACP = """
for line in sys.stdin:
    request = json.loads(line)
    result = {"protocolVersion": 1, "agentCapabilities": {"mcpCapabilities": {"http": True}}}
    if request["method"] == "session/new":
        result = {"sessionId": "s"}
        ON_START
    if request["method"] == "session/prompt":
        chunk = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": "Go."}}
        update = {"sessionId": "s", "update": chunk}
        say({"jsonrpc": "2.0", "method": "session/update", "params": update})
        result = {"stopReason": "end_turn"}
    say({"jsonrpc": "2.0", "id": request["id"], "result": result})
"""


def warnings(askfirst):
    return " ".join(each["text"] for each in askfirst("report run --json").json["warnings"])


def names(askfirst):
    return [arm["name"] for arm in askfirst("report run --json").json["arms"]]


def csv_rows(askfirst):
    askfirst("report run --csv run.csv")
    return list(csv.DictReader(Path("run.csv").read_text(encoding="utf-8-sig").splitlines()))


def every_format(askfirst):
    markdown = askfirst("report run --markdown --html page.html").out
    texts = (askfirst("report run").out, markdown, Path("page.html").read_text())
    return [" ".join(text.split()) for text in texts]


def chat(askfirst, messages, flags=""):
    with threaded_model(messages) as model:
        return askfirst(f"run {BAKERY} --agent chat --model {model.name} {flags} --out run")


def test_a_message_is_printed_once_and_then_its_counted_questions_and_their_replies(askfirst):
    first = f"1. {READER}\n2. {LONG}\nAnything else?"
    done = chat(askfirst, [first, "How big is a tray?", "The whole sheet."], "--turns 3")
    for text in (done.err, askfirst("show run").out):
        assert f"Agent says:\n  1. {READER}\n  2. {LONG}\n  Anything else?\n" in text
        assert f'Counted as question 1: "{READER}"\nUser:  ' in text
        assert 'question 2: "What is the latest ... for the next bake?"\nUser:  ' in text
        assert "How big is a tray?\n\nCounted as question 3.\nUser:  " in text
        assert "User:  I can answer no more questions." in text
        assert [text.count(it) for it in (LONG, "How big", "The whole sheet.")] == [1, 1, 1]
        assert "nobody heard" not in text
    assert next(load_run("run").episodes())["messages"][0] == first


def test_a_message_cannot_pose_as_the_user_or_drive_the_terminal(askfirst, store):
    events = (Briefed(by="next_task"), Said(text="[red]Hi\x1b[2J\nUser:  Yes."))
    store("run", [0], conversation=True, episode={"events": events})
    assert "  [red]Hi\\x1b[2J\n  User:  Yes.\n" in askfirst("show run").out


def test_a_submission_that_differs_from_its_message_is_printed(askfirst, store):
    events = (Said(text="A is 1."), Submitted(spec='{"A": "1"}', final=True, from_message=True))
    store("run", [0], conversation=True, episode={"events": events})
    assert 'Agent submits:\n{"A": "1"}' in askfirst("show run").out


@pytest.mark.parametrize("connects", ["connect()", "pass"])
def test_a_question_that_a_command_ends_on_is_printed_with_what_to_do(askfirst, connects):
    agent = agent_file(f"{connects}\nprint({LOST!r})")
    done = askfirst(f"run {BAKERY} --agent {agent} --out run")
    for text in (done.err, askfirst("show run").out):
        assert LOST in text
        assert all(it in text for it in ("nobody heard", "--conversation", '"acp"', "ask_user"))
    for text in every_format(askfirst):
        assert "In 1 of 1 episode, agent.toml (unsupervised) ended its only turn on a" in text
    assert csv_rows(askfirst)[0]["unheard_question"] == "True"


def cli(*said):
    return Process(adapter="claudecode", said=said)


def replying(text):
    return (Call(role="agent", model="m", prompt=Prompt(messages=()), reply=text),)


@pytest.mark.parametrize(
    ("played", "count"),
    [
        ({"processes": (cli("Let me look.", LOST),), **STOPPED}, 2),
        ({"processes": (cli(),), "calls": replying(LOST), **STOPPED}, 2),
        ({"processes": (cli(LOST, "I give up. Anything else?"),), **STOPPED}, 0),
        ({"processes": (cli(LOST), cli()), **STOPPED}, 0),
        ({"processes": (cli(LOST),)}, 0),
        ({"processes": (cli(LOST),), "ending": "stopped", "cause": "It ran out of time."}, 0),
        ({"processes": (Process(stream=LOST + "\nWorking." * 20),), **STOPPED}, 0),
    ],
    ids=["cli", "0.1.0", "not last", "in a plan", "submitted", "cut off", "early in a log"],
)
def test_all_is_printed_but_only_a_closing_question_is_counted(askfirst, store, played, count):
    store("run", [0, 0], episode=played)
    shown = askfirst("show run").out
    assert LOST in shown
    assert ("nobody heard" in shown) == bool(count)
    assert askfirst("report run --json").json["arms"][0]["incidents"]["unheard_questions"] == count


def test_a_question_that_the_tool_was_asked_too_was_heard(askfirst, store):
    store("run", [0], asked=1, episode={"processes": (Process(stream="Why?"),), **STOPPED})
    assert warnings(askfirst) == ""


def test_only_raw_prints_the_start_of_a_long_log(askfirst, store):
    log = "The start.\n" + "Working.\n" * 3000 + "The end."
    store("run", [0], episode={"processes": (Process(stream=log),)})
    shown = askfirst("show run").out
    assert "The end." in shown
    assert "The start." not in shown
    assert "The start." in askfirst("show run --raw").out


def test_a_released_run_has_no_incident(askfirst):
    shutil.copytree(ROOT / "tests/surface/format-1", "run")
    arms = askfirst("report run --json").json["arms"]
    assert {count for arm in arms for count in arm["incidents"].values()} == {0}


@pytest.mark.parametrize(
    ("flags", "name"), [("", "chat (sample rows)"), ("--inspections 0", "chat")]
)
def test_chat_is_marked_if_it_was_given_rows(askfirst, flags, name):
    chat(askfirst, ["The sheet."], flags)
    assert names(askfirst) == [name]
    assert warnings(askfirst) == ""


def test_a_conversation_is_named_so_and_compared_with_the_single_turn(askfirst, store):
    store("run", [0.1, 0.2, 0.3], agent="codex", model="m")
    store("run", [0.5, 0.6, 0.9], agent="codex", model="m", conversation=True)
    store("run", [0.1, 0.1, 0.1], agent="zero-shot", model="m")
    assert names(askfirst) == ["codex", "codex (conversation)", "zero-shot"]
    found = askfirst("report run --json").json
    assert found["comparisons"][0]["verdict"] == "codex (conversation) beats codex on f1."
    gains = [each["first"] for each in found["gains_over_zero_shot"]]
    assert gains == ["codex (conversation)", "codex"]


@pytest.mark.parametrize(
    ("on_start", "has_rows", "warns"),
    [("pass", True, True), ("connect()", True, False), ("pass", False, False)],
)
def test_an_acp_agent_that_could_not_see_the_rows_is_warned_of(askfirst, on_start, has_rows, warns):
    agent = agent_file(ACP.replace("ON_START", on_start), 'protocol = "acp"')
    suite = BAKERY if has_rows else f"{clone()} --rehearse"
    done = askfirst(f"run {suite} --agent {agent} --out run")
    assert done.code == 0, done.err
    assert ("never listed askfirst's tools" in warnings(askfirst)) == warns
    assert "jsonrpc" not in askfirst("show run").out


def test_replays_are_counted_in_every_format_and_an_outage_is_no_regression(askfirst):
    down = Path("down").absolute()
    body = f'sys.exit(75) if os.path.exists("{down}") else submit("Oksana, the night baker.")'
    line = f"run {BAKERY} --agent {agent_file(body, 'retry_on = [75]')} --out"
    askfirst(f"{line} old")
    down.touch()
    for replays in range(MAX_REPLAYS + 1):
        askfirst(f"{line} run")
        done = askfirst("report run --baseline old --json")
        assert done.code == 1
        assert done.json["arms"][0]["incidents"]["replays"] == replays
    assert done.json["checks"][0]["verdict"] == "undecided: provider failed"
    for text in every_format(askfirst):
        assert "1/1, 3 replays" in text
        assert "still said that its provider had failed" in text
    (row,) = csv_rows(askfirst)
    assert (row["replays"], row["blamed_provider"]) == ("3", "True")
    assert askfirst("check run").code == 0


@pytest.mark.parametrize(
    ("line", "flags", "words"),
    [
        ("{", "", "is unknown. Line 1 of ASKFIRST_USAGE_FILE is wrong"),
        ("{", "--rehearse", "would be unknown in a real run. Line 1 of"),
        ('{"model": "x/y", "input_tokens": 1, "output_tokens": 1}', "", "Give --price x/y="),
    ],
)
def test_why_a_usage_file_gave_no_cost_is_said(askfirst, line, flags, words):
    agent = agent_file(f'open(os.environ["ASKFIRST_USAGE_FILE"], "a").write({line!r}); submit("A")')
    askfirst(f"run {BAKERY} --agent {agent} {flags} --out run")
    assert words in warnings(askfirst)
    assert words.split(". ")[-1] in askfirst("show run").out
    askfirst("report run --html page.html")
    assert Path("page.html").read_text().count(words.split(". ")[-1]) == 2
