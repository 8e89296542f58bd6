import subprocess
import sys

import pytest
from builds import sandbox_flag
from cases import ROOT


@pytest.mark.slow
def test_it_solves_its_episodes_and_prints_a_row_for_each_sort_of_repository():
    script = ROOT / "benchmarks/big_repository.py"
    command = [sys.executable, script, "--files", "30", "--episodes", "1", *sandbox_flag().split()]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "| as a folder | " in printed
    assert "| at a commit | " in printed
