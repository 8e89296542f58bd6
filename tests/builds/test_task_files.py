"""How build tasks are read from files and from plug-ins, and what is said of their mistakes."""

import json
import tomllib
from pathlib import Path

import pytest
from builds import LOANS, sandbox_flag, suite, write
from cases import stored

from askfirst.core.workspace.archive import entries_of
from askfirst.data.selection import Selection
from askfirst.data.suites import load_suite

RATE = '["python3", "-I", "checks/fee.py", "2", "74"]'


def edit(old, new):
    file = Path(suite(), "late-fee.toml")
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new, 1))


def plugin(**changes):
    task = tomllib.loads(Path(suite(), "late-fee.toml").read_text()) | {"id": "fee"} | changes
    write({"suite/mine.py": f'KIND = "build"\ndef tasks():\n    yield {task!r}\n'})
    return "suite/mine.py"


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (RATE, '"python3 checks/fee.py"', "fact 'rate': check: Input should be a list. Write: a"),
        (RATE, '["python3 checks/fee.py"]', "check: The first item should be the program alone"),
        (RATE, '["", "a"]', "check: The first item should be the program alone"),
        (RATE, '["sleep", 2]', "fact 'rate': check: Input should be a valid string"),
        (RATE, "[]", "fact 'rate': check: "),
        (f"check = {RATE}", "", "fact 'rate': check: Field required. Add it: a program"),
        ("persona =", 'setup = "npm ci"\npersona =', "setup: Input should be a list"),
        ("persona =", "commit = 1234567\npersona =", "commit: Input should be a valid string"),
        ("persona =", "check_time_limit = nan\npersona =", "check_time_limit: "),
        ('repo = "repo"', "", "repo: Field required"),
        ('"repo"', '"rep"', "suite/rep is not a folder"),
        ('"repo"', '"~no-such-user/repo"', "is not a folder"),
        ('"repo"', r'"a\u0000"', "repo: "),
        ('"hidden"', '"hidden/checks/fee.py"', "fee.py is not a folder"),
        ('"solution"', '"solved"', "suite/solved is not a folder"),
        ('"repo"', '"."', "repo: The agent would see the hidden files"),
        ('"hidden"', '"repo"', "repo: The agent would see the hidden files"),
        ("tests =", "test =", "tests"),
        ('source = "repo"', 'source = "data"', 'Write: "user", "repo" or "request"'),
        ('source = "repo"', 'source = "repo"\ncues = "cap"', "The persona never tells"),
        ('id = "cap"', 'id = "rate"', "Two facts have this id"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_key(askfirst, old, new, said):
    edit(old, new)
    done = askfirst("tasks --suite suite")
    assert done.code == 2
    assert "late-fee.toml: " in done.err
    assert said in done.err


def test_a_task_must_check_something(askfirst):
    write({"late-fee.toml": 'request = "A."\npersona = "B."\nrepo = "repo"'}, suite())
    assert "Nothing is checked" in askfirst("tasks --suite suite").err


def test_the_spaces_in_an_argument_are_kept():
    edit(RATE, '["grep", " fee ", "loans.py"]')
    assert load_suite("suite", Selection()).tasks[0].key.units[0].check[1] == " fee "


def test_the_suite_and_its_runs_are_left_out_of_a_repository_that_holds_them(askfirst):
    edit('"repo"', '".."')
    write({"loans.py": LOANS, "app/run.json": "{}"})
    line = f"run --suite suite --agent silent --out runs/first {sandbox_flag()}"
    assert askfirst(line).code == 0
    (task,) = load_suite("suite", Selection()).tasks
    assert list(entries_of(task.key.repo)) == ["app/run.json", "loans.py"]
    assert askfirst(line).code == 0


def test_a_plugin_yields_build_tasks_whose_folders_lie_beside_it(askfirst):
    done = askfirst(f"tasks --suite {plugin()} --verify --json {sandbox_flag()}")
    assert [it["status"] for it in json.loads(done.out)] == ["verified"]
    askfirst(f"run --suite suite/mine.py --agent silent --out run {sandbox_flag()}")
    assert [(it.task, it.metrics["solved"]) for it in stored()] == [("fee", 0)]


def test_a_plugins_mistake_is_named_with_its_task(askfirst):
    done = askfirst(f"tasks --suite {plugin(check='make test', tests='nowhere')}")
    assert done.code == 2
    assert "task 'fee': check: Input should be a list" in done.err


@pytest.mark.parametrize("script", ["hidden/check.sh", "hidden/bin/check", "check.sh"])
def test_a_check_whose_program_would_show_the_agent_the_suite_is_refused(askfirst, script):
    edit(RATE, f'["{Path("suite", script).absolute()}"]')
    done = askfirst("tasks --suite suite")
    assert done.code == 2
    assert "is a file of the suite" in " ".join(done.err.split())


def test_a_check_may_name_a_program_that_is_installed_in_the_suites_folder(askfirst):
    edit(RATE, f'["{Path("suite/.venv/bin/pytest").absolute()}"]')
    assert askfirst("tasks --suite suite").code == 0
