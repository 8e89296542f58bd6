import subprocess
import sys

import pytest
from cases import ROOT
from surveys import save, two_camps

pytestmark = pytest.mark.slow


def run(*arguments):
    command = [sys.executable, ROOT / "benchmarks" / "survey.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_it_prints_a_row_for_each_arm():
    printed = run(save(two_camps(12)), "--turns", "1")
    assert "| `majority` | 0 | 0." in printed
    assert "| `bayes` | 1 | 0." in printed
    assert "12 people" in printed


def test_it_is_skipped_with_a_reason_where_the_survey_is_absent():
    assert "nowhere.csv is absent" in run("nowhere.csv")
