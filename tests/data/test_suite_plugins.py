"""A suite in a Python file or an installed package works wherever `--suite` does."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from cases import ASKFIRST, ROOT, ToolCaller
from mcp import Client, StdioServerParameters

import askfirst as api
from askfirst.core import plugins

EXAMPLE = ROOT / "examples/plugins/suite.py"
PLAY = "--agent questionnaire --out run"
FACT = {"id": "tone", "text": "Notices are cheerful.", "cues": "{tone}", "evidence": "cheerful"}
TASK = {"id": "a", "request": "Write our notices.", "persona": "A librarian.", "fact": [FACT]}
QUESTION = {"id": "Q1", "question": "Which colour?", "options": ["Red", "Blue"]}
NOISE = """
import os, subprocess, sys
print("noise on import")
def noise():
    print("noise from print")
    sys.__stdout__.write("noise from the original stream")
    subprocess.run(["echo", "noise from a child"])
"""


def write(*tasks, path="mine.py", top="", first="pass"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(f"{top}\ndef tasks():\n    {first}\n    yield from {list(tasks)!r}\n")


def listed(askfirst, flags="--suite mine.py"):
    done = askfirst(f"tasks {flags} --json")
    assert done.code == 0, done.err
    return [task["id"] for task in json.loads(done.out)]


def revision(askfirst, flags=""):
    return askfirst(f"tasks --suite mine.py {flags}").out.split("revision ")[1].strip()


def recorded_suites():
    return json.loads(Path("run/run.json").read_text())["suites"]


def stored_task(id):
    tasks = (json.loads(file.read_text()) for file in Path("run/tasks").glob("*.json"))
    task = next(task for task in tasks if task["id"] == id)
    shared = task.pop("shared").items()
    return task | {
        part: json.loads(Path(f"run/tasks/shared/{part}-{name}.json").read_text())
        for part, name in shared
    }


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """A package that offers the suites `acme` and `acme.hard`, and tries to replace `starter`."""
    site = tmp_path / "site"
    write(TASK | {"rows": "loans.csv"}, path=site / "acme_suites/__init__.py")
    (site / "acme_suites/loans.csv").write_text("title,days\nEmma,3\n")
    (site / "acme_suites/more.py").write_text(f"def hard():\n    return [{TASK | {'id': 'b'}}]\n")
    (info := site / "acme_suites-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: acme-suites\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "[askfirst.suites]\nacme = acme_suites\nacme.hard = acme_suites.more:hard\n"
        "starter = acme_suites\n"
    )
    monkeypatch.syspath_prepend(site)
    yield
    plugins.load.cache_clear()
    for name in ("acme_suites", "acme_suites.more"):
        sys.modules.pop(name, None)


def test_the_example_is_played_and_scored_with_no_model(askfirst):
    done = askfirst(f"run --suite {EXAMPLE} {PLAY}")
    assert done.code == 0, done.err
    episodes = list(api.load_run("run").episodes())
    assert [episode["status"] for episode in episodes] == ["scored"] * 3
    assert all(episode["metrics"]["recall"] > 0 for episode in episodes)
    assert recorded_suites()["suite"]["source"] == str(EXAMPLE)


def test_the_other_commands_take_a_plugin(askfirst):
    write(TASK, path="sub/mine.py")
    Path("sub/run.toml").write_text('suite = "mine.py"\nagent = "questionnaire"\n')
    Path("spec.md").write_text("Notices are cheerful.")
    assert "episodes: 1" in askfirst("run --config sub/run.toml --dry-run").out
    assert not Path("runs").exists()
    assert askfirst("judge --spec spec.md --suite sub/mine.py").code == 0
    assert [e["metrics"]["recall"] for e in api.load_run("runs/mine-specs").episodes()] == [1]
    run = api.run(Path("sub/mine.py"), agent="questionnaire", quiet=True)
    assert [(e["arm"]["suite"], e["status"]) for e in run.episodes()] == [("mine", "scored")]
    audit = askfirst(f"audit --suite {EXAMPLE} --judge exact")
    assert audit.code == 0, audit.err


def test_selection_flags_work(askfirst):
    Path("loans.csv").write_text("title,days\nEmma,3\n")
    write(TASK | {"id": "z"}, TASK | {"id": "b1", "rows": "loans.csv"}, TASK | {"id": "b2"})
    assert listed(askfirst) == ["z", "b1", "b2"]
    assert listed(askfirst, "--suite mine.py --task 'b*'") == ["b1", "b2"]
    assert listed(askfirst, "--suite mine.py --project loans") == ["b1"]
    assert len(listed(askfirst, "--suite mine.py --limit 2")) == 2
    for flag in ("--kind drafting", "--data-dir .", "--sheet 1"):
        done = askfirst(f"tasks --suite mine.py {flag}")
        assert done.code == 2
        assert flag.split()[0] in done.err


def test_rows_are_a_file_beside_the_plugin_or_a_list(askfirst):
    rows = [{"title": "Emma"}, {"title": "Kim"}]
    write(TASK | {"rows": "loans.csv"}, TASK | {"id": "b", "rows": rows}, path="sub/mine.py")
    Path("sub/loans.csv").write_text("title\nEmma\nKim\n")
    assert askfirst(f"run --suite sub/mine.py {PLAY}").code == 0
    assert stored_task("a")["rows"] == {"defining": rows[:1], "non_defining": rows[1:]}
    assert stored_task("b")["rows"] == stored_task("a")["rows"]


def test_a_dict_that_is_changed_and_yielded_again_makes_two_tasks(askfirst):
    write(first=f"task = {TASK}; yield task; task['id'] = 'b'; yield task")
    assert listed(askfirst) == ["a", "b"]


def test_the_revision_follows_the_tasks_and_their_rows_and_nothing_else(askfirst):
    Path("loans.csv").write_text("title\nEmma\n")
    first, second = TASK | {"rows": "loans.csv"}, TASK | {"id": "b"}
    write(first, second)
    original = revision(askfirst)
    assert revision(askfirst, "--task b") == original
    write(second, first, top="UNUSED = 1")
    assert revision(askfirst) == original
    write(first, second | {"persona": "A clerk."})
    assert revision(askfirst) != original
    write(first, second)
    Path("loans.csv").write_text("title\nKim\n")
    assert revision(askfirst) != original


def test_a_run_refuses_a_changed_task_and_resumes_without_the_plugin(askfirst):
    write(TASK)
    assert askfirst(f"run --suite mine.py {PLAY}").code == 0
    assert recorded_suites()["mine"]["revision"] == revision(askfirst)
    write(TASK | {"request": "Write our letters."})
    assert "The task a has changed" in askfirst(f"run --suite mine.py {PLAY}").err
    Path("mine.py").unlink()
    assert askfirst("run --out run").code == 0


def test_mistakes_are_listed_as_for_a_folder(askfirst):
    Path("folder").mkdir()
    Path("folder/suite.toml").write_text('kind = "requirements"')
    Path("folder/a.toml").write_text(
        'request = "Be cheerful."\npersonna = "A clerk."\n'
        '[[fact]]\nid = "tone"\ntext = "Be cheerful."\ncues = "("\nevidence = "cheerful"'
    )
    fact = {"id": "tone", "text": "Be cheerful.", "cues": "(", "evidence": "cheerful"}
    write({"id": "a", "request": "Be cheerful.", "personna": "A clerk.", "fact": [fact]})
    from_folder = askfirst("tasks --suite folder").err.replace("a.toml", "task 'a'").splitlines()
    assert "4 mistakes" in from_folder[0]
    assert askfirst("tasks --suite mine.py").err.splitlines()[1:] == from_folder[1:]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import absent_module\ndef tasks(): ...", "line 1, raised ModuleNotFoundError"),
        ("def tasks():\n    yield TASK\n    1 / 0", "line 3, raised ZeroDivisionError"),
        ("def tasks(): raise SystemExit(0)", "raised SystemExit"),
        ("def tasks(:", "SyntaxError"),
        ("def task(): ...", "needs the function `def tasks()`"),
        ("async def other(): ...\ntasks = other", "type coroutine"),
        ("def tasks(): ...", "type NoneType"),
        ("def tasks(): return TASK", "type dict"),
        ("def tasks(): return []", "has no tasks"),
        ("def tasks(): yield 'a'", "task 1: It is of type str"),
        ("def tasks(): yield TASK | {'id': 7}", "task 1: id: It is missing or is not text"),
        ("def tasks(): yield TASK | {'id': ' '}", "task 1: id: It is missing or is not text"),
        ("def tasks(): return [TASK, TASK]", "task 2: id: Task 1 has the id 'a' too"),
        ("def tasks(): yield TASK | {'rows': [{'x': {1}}]}", "rows: This cannot be stored as JSON"),
        ("def tasks(): yield TASK | {'rows': [{'x': 1e999}]}", "cannot be stored as JSON"),
        ("def tasks(): yield TASK | {'id': '\\ud83d'}", "id: This cannot be stored as JSON"),
        ("def tasks(): yield TASK | {'rows': [1]}", "or a list of dicts"),
        ("def tasks(): yield TASK | {'rows': 'absent.csv'}", "absent.csv: No such file"),
        ("KIND = 'draft'\ndef tasks(): yield TASK", "Did you mean 'drafting'?"),
        ("def tasks():\n    while True: yield TASK", "more than 100,000 tasks"),
    ],
)
def test_a_faulty_plugin_gets_a_clear_error(askfirst, code, message):
    Path("mine.py").write_text(f"{code}\nTASK = {TASK}\n")
    done = askfirst("tasks --suite mine.py")
    assert done.code == 2
    assert message in done.err
    assert "Traceback" not in done.err


def test_what_a_plugin_prints_goes_to_stderr():
    write(TASK, top=NOISE, first="noise()")
    command = [*ASKFIRST, "tasks", "--suite", "mine.py", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert [task["id"] for task in json.loads(done.stdout)] == ["a"]
    assert done.stderr.count("noise") == 4


@pytest.mark.anyio
async def test_a_plugin_that_prints_is_served_on_stdio(caplog):
    write(TASK, top=NOISE, first="noise()")
    arguments = [*ASKFIRST[1:], "serve", "--suite", "mine.py", "--out", "run"]
    server = StdioServerParameters(command=ASKFIRST[0], args=arguments, env=dict(os.environ))
    async with Client(server) as client:
        await ToolCaller(client)("submit_spec", spec="Notices are cheerful.")
    assert [episode["metrics"]["recall"] for episode in api.load_run("run").episodes()] == [1]
    assert "noise" not in caplog.text


def test_an_installed_suite_is_found_and_recorded_by_name(askfirst, installed):
    Path("acme").mkdir()
    assert askfirst(f"run --suite acme {PLAY}").code == 0
    assert recorded_suites()["acme"]["source"] == "acme"
    assert stored_task("a")["rows"]["defining"] == [{"title": "Emma", "days": "3"}]
    assert listed(askfirst, "--suite acme.hard") == ["b"]
    assert "holds no suite.toml" in askfirst("tasks --suite ./acme").err
    assert "Did you mean 'acme'?" in askfirst("tasks --suite acmee").err


def test_an_installed_suite_cannot_replace_a_built_in_one(askfirst, installed):
    assert "bakery-orders" in listed(askfirst, "--suite starter")


def test_a_folder_whose_name_ends_in_py_is_still_a_folder(askfirst):
    assert askfirst("make example mine.py").code == 0
    assert listed(askfirst)


def preferences(id, answer, question=QUESTION):
    return {"id": id, "proposal": "A website.", "question": [question], "answers": {"Q1": answer}}


def test_priors_come_from_other_tasks_with_the_same_project_and_questions(askfirst):
    write(
        preferences("site/ann", "A: it is warm") | {"persona": {"name": "Ann"}},
        preferences("site/bo", "B"),
        preferences("site/cy", "A", QUESTION | {"options": ["Green", "Grey"]}),
        preferences("dee", "A"),
        top="KIND = 'preferences'",
    )
    assert listed(askfirst, "--suite mine.py --project site --persona bo") == ["site/bo"]
    done = askfirst("run --suite mine.py --agent majority --priors --out run")
    assert done.code == 0, done.err
    ann = stored_task("site/ann")
    assert ann["priors"] == [{"Q1": "B"}]
    assert ann["key"]["person"]["name"] == "Ann"
    assert ann["key"]["reasons"] == {"Q1": "it is warm"}
    assert stored_task("dee")["priors"] == []
    assert [e["status"] for e in api.load_run("run").episodes()] == ["scored"] * 4


def test_mistakes_in_a_preferences_task_are_listed(askfirst):
    wrong = preferences("ann", "C") | {"proposal": "", "persona": {"traits": {"engagement": "x"}}}
    write(wrong, preferences("site/", "A") | {"persona": "Bo"}, top="KIND = 'preferences'")
    error = askfirst("tasks --suite mine.py").err
    assert "task 'ann': answers: Q1: The question has no option C" in error
    assert "task 'ann': proposal:" in error
    assert "task 'ann': persona: traits: engagement: Unknown value" in error
    assert "task 'site/': id:" in error
    assert "task 'site/': persona:" in error


def test_a_drafting_plugin_is_rehearsed(askfirst):
    task = {"id": "rota/ann", "proposal": "A rota.", "requirements": "Want: one page."}
    write(task | {"persona": {"history_summary": "Likes paper."}}, top="KIND = 'drafting'")
    done = askfirst("run --suite mine.py --agent native --rehearse --out run")
    assert done.code == 0, done.err
    assert stored_task("rota/ann")["brief"]["summary"] == "Likes paper."
    assert stored_task("rota/ann")["key"]["requirement"] == "Want: one page."
