import json
import os
from pathlib import Path

import pexpect
from cases import ASKFIRST
from fake_models import threaded_model

LONG = "x" * 4500


def terminal(*arguments):
    line = [*ASKFIRST[1:], "interview", "A sales digest", *arguments]
    return pexpect.spawn(
        ASKFIRST[0],
        line,
        timeout=90,
        encoding="utf-8",
        env=os.environ | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"},
    )


def section(text, title):
    return text.split(f"## {title}\n")[1].split("\n## ")[0]


def test_what_was_confirmed_is_kept_apart_from_what_was_assumed():
    Path("sales.csv").write_text("shop,total\nLeeds,-1\nYork,20\n")
    points = [
        {"text": "Send it on Mondays.", "quote": "Every Monday", "basis": "user"},
        {"text": "Some totals are -1.", "quote": "total: -1", "basis": "data"},
        {"text": "Use a pie chart.", "quote": "I love pie charts", "basis": "user"},
    ]
    replies = [
        {"tool": "inspect_data"},
        {"tool": "ask_user", "question": "How often?", "options": ["Daily", "Every Monday"]},
        {"tool": "ask_user", "question": "Which colours?"},
        {"tool": "submit_spec", "spec": "Mondays, with a pie chart."},
        {"points": points},
    ]
    with (
        threaded_model(replies) as fake,
        terminal("--data", "sales.csv", "--model", fake.name) as t,
    ):
        for expected, typed in [("2. Every Monday", "2"), ("Which colours?", "")]:
            t.expect_exact(expected)
            t.sendline(typed)
        t.expect(pexpect.EOF)
    spec = Path("SPEC.md").read_text()
    assert t.exitstatus == 0
    assert "Leeds" in json.dumps(fake.requests[1])
    assert "Send it on Mondays." in section(spec, "Confirmed")
    assert "pie" not in section(spec, "Confirmed")
    assert "Use a pie chart." in section(spec, "Assumed")
    assert "-1" in section(spec, "Seen in the data")
    assert "Which colours?" in section(spec, "Left open")


def test_ctrl_c_keeps_the_answers_and_an_existing_file_is_not_overwritten():
    Path("SPEC.md").write_text("Mine.")
    with terminal("--agent", "questionnaire") as t:
        t.expect("Question 1")
        t.expect(">")
        t.send(f"\x1b[200~The área managers.\r{LONG}\x1b[201~\r")
        t.expect("Question 2")
        t.expect(">")
        t.sendintr()
        t.expect("SPEC-2.md")
        t.expect(pexpect.EOF)
    assert (t.exitstatus, Path("SPEC.md").read_text()) == (130, "Mine.")
    assert f"The área managers.\n  {LONG}" in section(Path("SPEC-2.md").read_text(), "Confirmed")


def test_chat_interviews_in_plain_messages():
    points = [{"text": "Send it on Mondays.", "quote": "Every Monday", "basis": "user"}]
    replies = ["How often should it be sent?", "Send it on Mondays.", {"points": points}]
    with threaded_model(replies) as fake, terminal("--agent", "chat", "--model", fake.name) as t:
        t.expect_exact("Question 1: How often should it be sent?")
        t.sendline("Every Monday")
        t.expect(pexpect.EOF)
    assert t.exitstatus == 0
    assert "Send it on Mondays." in section(Path("SPEC.md").read_text(), "Confirmed")


def test_a_spec_that_chat_writes_without_asking_is_saved(askfirst):
    with threaded_model(["A weekly digest.", *[{"points": []}] * 5]) as fake:
        assert askfirst(f"interview Digest --agent chat --model {fake.name}").code == 0
    assert "A weekly digest." in Path("SPEC.md").read_text()
