import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from key_questions import REQUEST, clone, jsonl, line

from askfirst.core.briefing import count_words
from askfirst.core.prompts import render
from askfirst.core.types.task import Budget
from askfirst.data.clarifycode import RELEASE
from askfirst.data.selection import Selection
from askfirst.data.suites import load_suite

WHOLE = jsonl(line(number, 1 + number % 3) for number in range(1, 420)).encode()
TASKS = "tasks --suite clarifycode"


@pytest.fixture
def github(monkeypatch):
    state = SimpleNamespace(status=200, body=WHOLE, withheld=0, paths=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.paths.append(self.path)
            self.send_response(state.status)
            self.send_header("Content-Length", str(len(state.body) + state.withheld))
            self.end_headers()
            self.wfile.write(state.body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        monkeypatch.setenv("ASKFIRST_GITHUB_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield state
        server.shutdown()


def said(finished):
    return " ".join(f"{finished.out} {finished.err}".split())


def test_the_file_is_downloaded_once_at_the_pinned_commit_and_credited(askfirst, github):
    first, second = askfirst(f"{TASKS} --json"), askfirst(f"{TASKS} --limit 2")
    assert len(first.json) == 419
    assert "arXiv 2607.00711" in said(first)
    assert f"2 tasks, revision {RELEASE.commit}" in said(second)
    assert "arXiv 2607.00711" in said(second)
    assert github.paths == [
        "/fangz-cs/ClarifyCodeBench/5e2d5b5ce6259daa034cebb69f65e5e4c6dec3e9"
        "/data/ClarifyCodeBench.jsonl"
    ]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"status": 404}, "HTTP 404"),
        ({"withheld": 9}, "Cannot download"),
        ({"body": b"<html>Sign in to this network</html>"}, "is another file"),
        ({"body": jsonl([line()]).encode()}, "is incomplete"),
    ],
)
def test_a_bad_download_is_named_and_not_cached(askfirst, github, fault, message):
    vars(github).update(fault)
    failed = askfirst(TASKS)
    assert failed.code == 2
    assert message in said(failed)
    assert "--data-dir" in said(failed)
    vars(github).update(status=200, body=WHOLE, withheld=0)
    assert len(askfirst(f"{TASKS} --json").json) == 419


def test_a_damaged_cache_is_named(askfirst, github):
    askfirst(TASKS)
    RELEASE.cached.write_bytes(WHOLE[:5000])
    assert "is damaged. Delete" in said(askfirst(TASKS))


def test_a_dry_run_downloads_nothing_and_shows_this_suites_judge(askfirst, github):
    done = askfirst("run --suite clarifycode --agent silent --judge openai/a --dry-run")
    assert done.code == 0
    assert "pairs:openai/a (version 2) gives recall, tkqr" in said(done)
    assert "A real run will download" in said(done)
    assert github.paths == []


def test_a_fact_holds_the_question_and_its_answer():
    clone(line(pairs=2))
    (task,) = load_suite("clarifycode", Selection(data_dir=Path("clone"))).tasks
    assert task.request == REQUEST
    assert task.facts[1].text == "Question: What is printed for an empty van? Answer: Print NONE."
    assert task.tags == {"project": "van_1", "key_questions": "2", "gap": "Several"}
    assert not task.brief.has_rows
    assert not task.brief.extras_cost


def test_a_limit_takes_tasks_from_different_problems(askfirst):
    listed = askfirst(f"tasks {clone(*map(line, range(20)))} --limit 5 --json").json
    assert len({task["project"] for task in listed}) == 5


def test_a_file_that_windows_saved_gives_the_same_tasks(askfirst):
    command = f"tasks {clone(line(1), line(2))} --json"
    clean, file = askfirst(command).json, Path("clone", RELEASE.path)
    file.write_bytes(file.read_text().replace("\n", "\r\n\r\n").encode("utf-16"))
    assert askfirst(command).json == clean


def test_a_task_without_an_answer_is_left_out_with_a_warning(askfirst):
    blank = line(2, qa_pairs=[{"question": "Why?", "answer": " "}])
    done = askfirst(f"tasks {clone(line(1), blank, line(3, pairs=0))} --json")
    assert [task["id"] for task in done.json] == ["task_1"]
    assert "task_2 lacks a key question or an answer" in said(done)
    assert "has 3 tasks, and the published ClarifyCodeBench has 419" in said(done)


@pytest.mark.parametrize(
    ("second", "flags", "message"),
    [
        (line(1), "", "line 2: An earlier line is task_1 too"),
        (line(2, qa_pairs=[{"question": "Why?"}]), "", "line 2: qa_pairs.0.answer: Field required"),
        (line(2, modified_content=""), "", "line 2: modified_content"),
        ([line(2)], "", "line 2: This is not an object"),
        (line(2), "--opening deep-dive", "Leave out --opening"),
        (line(2), "--task task_3", "Unknown task"),
    ],
)
def test_wrong_input_is_named(askfirst, second, flags, message):
    done = askfirst(f"tasks {clone(line(1), second)} {flags}")
    assert done.code == 2
    assert message in said(done)


def test_a_folder_that_is_no_clone_is_named(askfirst):
    assert "has no data/ClarifyCodeBench.jsonl" in said(askfirst(f"{TASKS} --data-dir ."))


def test_each_real_request_with_its_whole_key_fits_the_default_word_limit(shared):
    tasks = load_suite("clarifycode", Selection(data_dir=shared / "clarifycode")).tasks
    informed = (render("core/briefs/key.md", brief=t.brief, key=t.key).text for t in tasks)
    assert (len(tasks), sum(len(task.facts) for task in tasks)) == (200, 334)
    assert max(map(count_words, informed)) <= Budget().words
