import json
import os
import shutil
import subprocess
from pathlib import Path

import pexpect
import pytest
from cases import ASKFIRST, ROOT
from fake_models import Fault, threaded_model
from programs import dead_proxy, own_path, real_cli

from askfirst.servers.personas.typed_line import read_typed

pytestmark = pytest.mark.slow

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


def talk(t, *turns):
    for expected, typed in turns:
        t.expect_exact(expected)
        t.expect_exact("\x1b[?2004h")  # The prompt has begun to read.
        t.send(f"{typed}\r")


def accept(t):
    talk(t, ("Press Enter to write this", ""))
    t.expect(pexpect.EOF)


def piped(answers, *arguments):
    line = [*ASKFIRST, "interview", "A sales digest", *arguments]
    return subprocess.run(line, input=answers, capture_output=True, text=True)


def ask(question):
    return {"tool": "ask_user", "question": question}


def submit(spec):
    return {"tool": "submit_spec", "spec": spec}


def assumed(text):
    return {"points": [{"text": text, "quote": "", "basis": "assumed"}]}


def last_message(request):
    return request["messages"][-1]["content"]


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
        accept(t)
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
        accept(t)
    assert t.exitstatus == 0
    assert "Send it on Mondays." in section(Path("SPEC.md").read_text(), "Confirmed")


def test_a_spec_that_chat_writes_without_asking_is_saved(askfirst):
    with threaded_model(["A weekly digest.", *[{"points": []}] * 5]) as fake:
        assert askfirst(f"interview Digest --agent chat --model {fake.name}").code == 0
    assert "A weekly digest." in Path("SPEC.md").read_text()


def test_an_interview_about_this_repository_with_a_question_back_a_correction_and_a_review():
    seen = {"text": "A search shows five lines of a file.", "basis": "code", "file": "README.md"}
    points = [
        seen | {"quote": "MAX_MATCHES_PER_FILE = 5"},
        {"text": "It uses Django.", "quote": "import django", "basis": "code", "file": "setup.py"},
        {"text": "Show ten lines.", "quote": "Ten lines", "basis": "user"},
    ]
    file = "servers/inspection/repository.py"
    replies = [
        {"tool": "inspect_data"},
        {"tool": "inspect_data", "query": "max_matches_per_file", "field": "servers"},
        {"tool": "inspect_data", "field": file},
        ask("How many lines?"),
        ask("Which searches are urgent?"),
        ask("Urgent means that they go first. Which are?"),
        submit("Show twenty lines."),
        {"points": points},
        "Show twenty lines, in colour.",
        {"points": points},
    ]
    with (
        threaded_model(replies) as fake,
        terminal("--data", str(ROOT), "--model", fake.name, "--turns", "2") as t,
    ):
        t.expect_exact("goes to its model's provider")
        t.expect_exact(f"Read {file}")
        talk(
            t,
            ("Question 1: How many lines?", "/help"),
            ("corrects your last answer", "/undo"),
            ("no such command", "Ten lines"),
            ("Question 2: Which searches", "what do you mean by urgent?"),
            ("Question 2: Urgent means", "/back"),
            ("You said: Ten lines", "Twenty lines"),
            ("Question 2: Urgent means", "/srv/shop, maybe?"),
            ("", ""),
            ("Press Enter to write this", "Use colour"),
        )
        t.expect_exact("twenty lines, in colour")
        assert not Path("SPEC.md").exists()
        accept(t)
    told, spec = list(map(last_message, fake.requests)), Path("SPEC.md").read_text()
    assert t.exitstatus == 0
    assert "Do not ask what the code already says" in told[0]
    assert "servers/ (files: " in told[1]
    assert f"{file}:" in told[2]
    assert "what do you mean by urgent?" in told[5]
    assert "[Questions left: 1]" in told[5]
    assert "My answer is: Twenty lines" in told[6]
    assert "Use colour" in told[8]
    confirmed = section(spec, "Confirmed")
    assert all(text in confirmed for text in ("Twenty lines", "/srv/shop, maybe?", "Use colour"))
    assert not any(text in confirmed for text in ("Ten", "ten lines", "you mean", "/help", "/undo"))
    assert f"five lines of a file. (`{file}`)" in section(spec, "Seen in the code")
    assert "Django" in section(spec, "Assumed")
    assert [each.name for each in Path().glob("*.md")] == ["SPEC.md"]


def test_chat_s_explanation_is_shown_and_an_unclear_line_can_be_a_question():
    replies = ["Which are urgent?", "I mean due today.\n\nWhich are?", "Spec.", assumed("Spec.")]
    with (
        threaded_model(replies) as fake,
        terminal("--agent", "chat", "--model", fake.name, "--turns", "1") as t,
    ):
        talk(t, ("Question 1", "Urgent?"), ("", "n"), ("I mean due today.", "Refunds"))
        accept(t)
    assert "Urgent?" in last_message(fake.requests[1])
    assert "Urgent?" not in Path("SPEC.md").read_text()


def test_ctrl_c_in_the_review_keeps_a_correction_that_the_model_failed_to_work_in():
    replies = [ask("When?"), submit("Mondays."), assumed("Mondays."), Fault(400)]
    with threaded_model(replies) as fake, terminal("--model", fake.name) as t:
        talk(t, ("Question 1", "Mondays"), ("Press Enter", "/back 1"), ("You said", "Fridays"))
        t.expect_exact("Review>")
        t.sendintr()
        t.expect(pexpect.EOF)
    spec = Path("SPEC.md").read_text()
    assert t.exitstatus == 130
    assert "(corrected)\n  Fridays" in section(spec, "Confirmed")
    assert "which does not have them" in section(spec, "Assumed")


def test_what_the_editor_saves_is_written(monkeypatch):
    Path("editor.sh").write_text('echo Editing; read line; echo "$line" >> "$1"')
    monkeypatch.setenv("VISUAL", "sh editor.sh")
    with terminal("--agent", "questionnaire", "--turns", "1") as t:
        talk(t, ("Question 1", "Managers"), ("Press Enter", "/edit"))
        t.expect_exact("Editing")
        t.sendline("My own line.")
        t.expect(pexpect.EOF)
    assert t.exitstatus == 0
    assert Path("SPEC.md").read_text().endswith("My own line.\n")


def test_piped_answers_stay_with_their_questions():
    answers = "/var/log/sales\n/help\nWhat is a format?\nCSV, maybe?\n/answer /health\n"
    assert piped(answers, "--agent", "questionnaire").returncode == 0
    confirmed = section(Path("SPEC.md").read_text(), "Confirmed")
    assert "use the result?**\n  /var/log/sales\n" in confirmed
    assert "output have?**\n  CSV, maybe?\n" in confirmed
    assert "output be?**\n  /health\n" in confirmed


@pytest.mark.parametrize("answers", ["", "\n\n"])
def test_with_no_terminal_and_no_answers_nothing_is_written(answers):
    replies = [submit("A draft.") | {"final": False}, ask("When?"), submit("A guess.")]
    with threaded_model(replies) as fake:
        done = piped(answers, "--model", fake.name)
    assert done.returncode == 2
    assert "no answer came" in done.stderr
    assert not list(Path().glob("*.md"))


@pytest.mark.parametrize(
    ("command", "lines"),
    [
        ("answer", ["/tmp", "/api/v2", "/health returns 200", "What sells", "/answer Why not?"]),
        ("ask", ["what do you mean by urgent", "Sorry, which file?", "?", "/ask Explain that"]),
        ("unclear", ["Mondays?", "How about Mondays?", "Do it weekly. OK?", "¿Cómo?"]),
        ("unknown", ["/undo", "/bakc 2", "/"]),
        ("help", ["/HELP", "/?"]),
    ],
)
def test_a_typed_line_is_told_apart(command, lines):
    assert {line: read_typed(line).command for line in lines} == dict.fromkeys(lines, command)


@pytest.mark.parametrize("cli", ["claudecode", "codex", "geminicli", "opencode"])
def test_a_real_cli_lists_the_repository_and_can_be_asked_back(cli, monkeypatch, tmp_path):
    git = shutil.which("git")
    real_cli(cli, path := own_path(monkeypatch, tmp_path))
    (path / "git").symlink_to(git)
    with dead_proxy(monkeypatch):
        done = piped(
            "Why?\nRefunds\n", "--agent", cli, "--data", str(ROOT), "--rehearse", "--turns=2"
        )
    assert done.returncode == 0, done.stderr
    assert "Listed the repository" in done.stderr
    assert "Question 1: Rehearsal question 2?" in done.stderr
    assert "Refunds" in section(Path("SPEC.md").read_text(), "Confirmed")


def test_a_short_reply_is_not_quoted_from_a_longer_sentence_with_the_same_word():
    replies = [
        {"tool": "ask_user", "question": "Every day?"},
        {"tool": "ask_user", "question": "With refunds?"},
        {"tool": "submit_spec", "spec": "Weekdays, with refunds."},
        {"points": [{"text": "Include refunds.", "quote": "Yes", "basis": "user"}]},
    ]
    with threaded_model(replies) as fake, terminal("--model", fake.name) as t:
        for expected, typed in [("Every day?", "Yes, but only on weekdays."), ("refunds?", "Yes")]:
            t.expect_exact(expected)
            t.sendline(typed)
        accept(t)
    assert "Include refunds. (“Yes”)" in Path("SPEC.md").read_text()
