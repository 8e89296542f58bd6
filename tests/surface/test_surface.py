"""What users' scripts and stored runs rely on. Things may be added here, and never taken away."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from cases import ROOT, stored
from programs import own_path
from released_runs import within

import askfirst as package
from askfirst.batch.serve.suite import NONE_LEFT
from askfirst.data.suites import SUITES
from askfirst.harnesses.agents.registry import BUILT_IN_AGENTS
from askfirst.harnesses.programs.registry import ADAPTERS
from askfirst.servers.mcp_server import NEXT_TASK
from askfirst.servers.tools import schema

HERE = Path(__file__).parent
SURFACE = json.loads((HERE / "surface.json").read_text())


@pytest.fixture
def old_run():
    return shutil.copytree(HERE / "format-1", "run")


@pytest.mark.parametrize("command", SURFACE["flags"])
def test_each_command_keeps_its_flags(askfirst, command):
    done = askfirst(f"{command} --help")
    assert done.code == 0
    assert set(SURFACE["flags"][command].split()) <= set(re.findall(r"--[a-z-]+", done.out))


@pytest.mark.parametrize("tool", SURFACE["tools"])
def test_each_tool_keeps_its_arguments(tool):
    assert within(SURFACE["tools"][tool], schema(tool))


def test_serve_keeps_its_own_tool_and_the_words_that_scripts_look_for():
    assert NEXT_TASK.name == SURFACE["served_tools"]
    assert NEXT_TASK.input_schema["required"] == []
    assert NONE_LEFT == "No task is left."


def test_suites_agents_and_python_names_are_kept():
    assert set(SURFACE["suites"].split()) <= SUITES.keys()
    assert set(SURFACE["agents"].split()) <= {*BUILT_IN_AGENTS, *ADAPTERS}
    assert all(callable(getattr(package, name)) for name in SURFACE["python"].split())


def test_a_run_of_format_1_reports_the_same_figures_under_the_same_keys(askfirst, old_run):
    now = askfirst("report run --json").json
    by_name = {f"{arm['suite']} {arm['agent']}": arm for arm in now["arms"]}
    assert within(SURFACE["report"], by_name)
    assert isinstance(now["comparisons"], list)


def test_a_run_of_format_1_opens_whole(old_run):
    files = sorted(Path("run/episodes").iterdir())
    for file, episode in zip(files, stored(), strict=True):
        assert within(json.loads(file.read_text()), episode.model_dump(mode="json"))
        assert episode.arm.id in file.name


def test_a_run_of_format_1_can_be_shown_checked_and_judged_again(askfirst, old_run):
    for line in ("show run * --raw", "check run", "judge run"):
        assert askfirst(line).code == 0
    assert {len(episode.judgings) for episode in stored()} == {2}


@pytest.mark.parametrize("line", ["report run", "run --out run", "judge run", "show run"])
def test_a_run_of_a_newer_format_is_refused(askfirst, old_run, line):
    Path("run/run.json").write_text('{"format": 2}')
    done = askfirst(line)
    assert (done.code, "Upgrade askfirst" in done.err) == (2, True)


def test_the_readmes_keyless_commands_work(askfirst, monkeypatch, tmp_path):
    own_path(monkeypatch, tmp_path)
    block = (ROOT / "README.md").read_text().split("no key either")[1].split("```")[1]
    lines = [shlex.split(line, comments=True) for line in block.splitlines()[1:]]
    assert len(lines) >= 5
    for program, *arguments in lines:
        assert (program, askfirst(shlex.join(arguments)).code) == ("askfirst", 0)
