"""`askfirst tasks --verify`, and the suites of ours that must pass it."""

import json
import shutil
from pathlib import Path

import pytest
from builds import LOANS, require_sandbox, sandbox_flag, suite, write


@pytest.fixture
def verify(askfirst):
    return lambda name="suite", flags="": askfirst(
        f"tasks --suite {name} --verify {flags} {sandbox_flag()}"
    )


def test_a_sound_task_is_verified_and_the_checks_that_fail_untouched_are_named(verify):
    done = verify(suite())
    assert done.code == 0
    assert done.out.splitlines() == [
        "late-fee: verified",
        "  The untouched repository fails: rate, cap, name.",
        "  The solution passes every check.",
        "Verified: 1 of 1. Unproved: 0. With a fault: 0.",
    ]


def test_a_wrong_solution_is_a_fault_shown_with_the_checks_output(verify):
    write({"solution/loans.py": f"{LOANS}def fee(days): return 37 * days\n"}, suite())
    done = verify()
    assert done.code == 1
    assert "The solution fails: cap." in done.out
    assert "got 3663" in done.out


def test_a_repository_that_is_solved_already_is_a_fault(verify):
    shutil.copy(f"{suite()}/solution/loans.py", "suite/repo")
    done = verify()
    assert done.code == 1
    assert "The untouched repository passes every check" in done.out


def test_a_fact_that_is_met_already_gets_a_warning(verify):
    write({"repo/loans.py": f"{LOANS}def fee(days): return 0\n"}, suite())
    done = verify()
    assert done.code == 0
    assert "Warning: The check of name passes untouched" in done.out


def test_a_task_with_no_solution_is_unproved(verify):
    file = Path(suite(), "late-fee.toml")
    file.write_text(file.read_text().replace('solution = "solution"', ""))
    done = verify()
    assert done.code == 0
    assert "late-fee: unproved" in done.out
    assert "Verified: 0 of 1. Unproved: 1." in done.out


def test_a_solution_cannot_rely_on_a_file_that_would_not_count_as_an_agents_work(verify):
    suite('[[fact]]\nid = "x"\ntext = "X."\ncheck = ["test", "-f", "out/fees"]')
    write({"repo/.gitignore": "out/", "solution/out/fees": ""}, "suite")
    done = verify()
    assert done.code == 1
    assert "The repository ignores out/fees" in done.out


def test_json_has_each_task_in_order_and_a_failed_setup_stops_no_other(verify):
    text = Path(suite(), "late-fee.toml").read_text()
    write({"broken.toml": f'setup = ["sh", "-c", "echo no disk; exit 3"]\n{text}'}, "suite")
    done = verify(flags="--json")
    broken, sound = json.loads(done.out)
    assert done.code == 1
    assert (broken["status"], sound["status"]) == ("fault", "verified")
    assert "no disk" in broken["faults"][0]
    assert [check["passed"] for check in sound["untouched"]] == [True, False, False, False]
    assert [check["fact"] for check in sound["solution"]] == [None, "rate", "cap", "name"]


def test_checks_are_in_the_sandbox_unless_it_is_turned_off(verify, tmp_path):
    require_sandbox()
    check = json.dumps(["cat", str(tmp_path / "suite/late-fee.toml")])
    suite(f'[[fact]]\nid = "x"\ntext = "X."\ncheck = {check}')
    assert verify().code == 1
    assert verify(flags="--no-sandbox").code == 0


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("tasks --suite starter --verify", "starter has requirements tasks"),
        ("tasks --suite suite --no-sandbox", "add --verify"),
        ("audit --suite suite --rehearse", "askfirst tasks --suite suite --verify"),
        ("audit --suite suite --user-model scripted", "an audit does not cover"),
        ("judge --suite suite --task late-fee --spec suite/repo/README.md", "build task"),
    ],
)
def test_a_command_that_does_not_fit_the_kind_of_task_says_so(askfirst, line, said):
    suite()
    done = askfirst(line)
    assert done.code == 2
    assert said in done.err


@pytest.mark.parametrize("name", ["example", pytest.param("starter-build", marks=pytest.mark.slow)])
def test_our_own_suites_verify(askfirst, verify, name):
    askfirst("make example example --kind build")
    results = json.loads(verify(name, "--json").out)
    assert len(results) >= (2 if name == "example" else 20)
    assert [it for it in results if it["status"] != "verified" or it["warnings"]] == []
