import subprocess
import sys

import pytest
from cases import ROOT
from fake_models import threaded_model
from imagined import in_two_camps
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


def test_with_a_model_it_measures_imagine_and_counts_its_calls():
    with threaded_model(in_two_camps) as fake:
        printed = run(save(two_camps(6)), "--turns", "0,1", "--model", fake.name)
    assert "| gain over its first guess |" in printed
    assert "| `imagine` | 1 | 0." in printed
    assert "made 2 model calls" in printed
