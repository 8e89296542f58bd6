import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from cases import BAKERY, ROOT, stored

from askfirst.core.storage.run_folder import RunFolder

pytestmark = pytest.mark.slow

BIN = Path(sys.executable).parent


def script(line, folder=ROOT / "batch", path=f"{BIN}:/usr/bin:/bin", **variables):
    name, *words = line.split() if isinstance(line, str) else line
    env = os.environ | {"PATH": path} | variables
    return subprocess.run([folder / name, *words], env=env, capture_output=True, text=True)


def test_the_scripts_pass_shellcheck():
    scripts = sorted(ROOT.glob("batch/*.sh"))
    checked = subprocess.run([BIN / "shellcheck", "-x", *scripts], cwd=ROOT, capture_output=True)
    assert (len(scripts), checked.returncode, checked.stdout) == (5, 0, b"")


def test_a_script_runs_its_preset_from_another_folder():
    done = script(f"areas.sh zero-shot {BAKERY} --model openai/x --rehearse", MAX_PARALLEL="3")
    assert done.returncode == 0, done.stderr
    (folder,) = Path("runs").iterdir()
    assert [(e.arm.agent, e.arm.words) for e in stored(folder)] == [("zero-shot", 350)]
    assert RunFolder(folder).plan().settings["parallel"] == 3


@pytest.mark.parametrize("name", ["areas", "task1", "task2"])
def test_without_askfirst_on_path_the_checkouts_own_gets_the_flags_whole(name):
    batch = Path("a checkout/batch").absolute()
    shutil.copytree(ROOT / "batch", batch)
    line = [f"{name}.sh", "ours", "--out", "my run", "--parallel=2"]
    assert "make demo" in script(line, batch, "/usr/bin:/bin").stderr
    own = batch.parent / ".venv/bin/askfirst"
    own.parent.mkdir(parents=True)
    own.write_text('#!/bin/sh\nprintf "%s|" "$@"\nexit 1')
    own.chmod(0o755)
    done = script(line, batch, "/usr/bin:/bin", MAX_PARALLEL="9")
    said = f"run|--preset|{name}-paper|--agent|ours|--out|my run|--parallel=2|"
    assert (done.returncode, done.stdout) == (1, said)


@pytest.mark.parametrize(
    ("line", "said"), [("task1.sh --limit 1", "AGENT"), ("judge.sh", "no run")]
)
def test_a_script_with_nothing_to_work_on_says_what_it_needs(line, said):
    done = script(line)
    assert (done.returncode, said in done.stderr) == (2, True)


def test_judging_takes_every_run_and_leaves_what_is_scored(askfirst):
    askfirst(f"run {BAKERY} --agent silent --judge none --out 'runs/not yet'")
    askfirst(f"run {BAKERY} --agent silent --out runs/scored")
    scored = stored("runs/scored")
    assert script("judge.sh --judge exact").returncode == 0
    assert (stored("runs/not yet")[0].status, stored("runs/scored")) == ("scored", scored)


def test_a_folder_that_cannot_be_judged_fails_the_script_and_spares_the_rest(askfirst):
    askfirst(f"run {BAKERY} --agent silent --judge none --out run")
    assert script("judge.sh absent run --judge exact").returncode == 2
    assert stored()[0].status == "scored"
