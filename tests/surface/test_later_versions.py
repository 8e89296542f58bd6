"""A copy of the package, edited as a later version might be, finishes runs that were begun."""

import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from any_role import any_role
from cases import ASKFIRST, Finished, stored
from fake_models import Fault, threaded_model
from released_runs import fingerprints

import askfirst as package

pytestmark = pytest.mark.slow

RELEASED = Path(__file__).parent / "0.1.0"
NEW_WORDS = "Reworded in a later version."


@pytest.fixture(scope="module")
def later(tmp_path_factory):
    """Runs a command with every prompt reworded and moved, and a preset changed."""
    root = tmp_path_factory.mktemp("later")
    copy = shutil.copytree(Path(package.__file__).parent, root / "askfirst")
    for number, prompt in enumerate(list(copy.rglob("*.md"))):
        prompt.write_text(f"{prompt.read_text()}\n{NEW_WORDS}\n")
        prompt.rename(copy / "core" / f"{number}.md")
    preset = next(copy.rglob("areas-paper.toml"))
    preset.write_text(preset.read_text().replace("words = 350", "words = 99"))

    def run(line):
        env = os.environ | {"PYTHONPATH": str(root)}
        done = subprocess.run([*ASKFIRST, *shlex.split(line)], env=env, capture_output=True)
        return Finished(done.returncode, done.stdout.decode(), done.stderr.decode())

    return run


@pytest.fixture
def provider(monkeypatch):
    """Refuses the key once it has answered `limit` requests."""
    with threaded_model(
        lambda request: any_role(request) if len(fake.requests) <= fake.limit else Fault(401)
    ) as fake:
        fake.limit = 10**6
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        monkeypatch.setenv("OPENAI_BASE_URL", f"{fake.url}/v1")
        yield fake


def released(name):
    return json.loads((RELEASED / name / "expected.json").read_text())


def test_a_new_run_takes_the_new_prompts_and_preset(later, provider):
    assert later(released("requirements")["command"]).code == 0
    assert all(NEW_WORDS in json.dumps(request) for request in provider.requests)
    assert {episode.arm.words for episode in stored()} == {99}


@pytest.mark.parametrize("name", ["requirements", "preferences", "drafting"])
def test_a_released_run_finishes_with_the_released_prompts_and_preset(later, provider, name):
    shutil.copytree(RELEASED / name / "run", "run")
    done = later(released(name)["command"])
    assert done.code == 0, done.err
    assert fingerprints(provider.requests) == released(name)["requests"]
    assert "begun by askfirst version 0.1.0" in done.err


@pytest.mark.parametrize("alone", [False, True], ids=["same command", "--out alone"])
def test_a_run_of_today_finishes_with_its_own_prompts_and_preset(askfirst, later, provider, alone):
    command, provider.limit = released("requirements")["command"], 11
    assert askfirst(command).code == 1
    provider.limit = 10**6
    done = later("run --out run" if alone else command)
    assert done.code == 0, done.err
    assert NEW_WORDS not in json.dumps(provider.requests)
    assert "keeps the prompts that it began with" in done.err
    arms = askfirst("report run --json").json["arms"]
    assert [(arm["words"], arm["episodes"]["scored"]) for arm in arms] == [(350, 3)] * 2


def test_the_version_is_printed_last_on_its_line_and_stored(askfirst):
    version = askfirst("--version").out.split()[-1]
    askfirst("run --suite starter --limit 1 --agent silent --out run")
    assert stored()[0].askfirst_version == version != "0.1.0"


def test_an_old_run_resumes_as_one_arm_and_its_report_names_the_cure(askfirst, provider):
    shutil.copytree(RELEASED / "exact" / "run", "run")
    askfirst("run --out run")
    report = askfirst("report run --json").json
    assert len(report["arms"]) == 1
    assert "askfirst judge run" in json.dumps(report)
    askfirst("judge run")
    assert "askfirst judge run" not in askfirst("report run --json").out


def test_a_fall_under_another_version_of_the_judge_is_no_regression_until_judged_again(askfirst):
    askfirst("run --suite starter --agent silent --out new")
    shutil.copytree("new", "old")
    for file in Path("old/episodes").iterdir():
        episode = json.loads(file.read_text())
        judging = episode["judgings"][0]
        del judging["versions"]
        judging["verdicts"][0]["score"]["metrics"]["recall"] = 0.5
        file.write_text(json.dumps(episode))
    check = "report new --baseline old --max-drop recall=0.05"
    done = askfirst(check)
    assert done.code == 1
    assert "REGRESSION" not in done.out
    assert "askfirst judge old" in " ".join(done.out.split())
    askfirst("judge old")
    assert askfirst(check).code == 0


def test_a_paid_verdict_of_an_older_version_is_kept_when_its_judging_is_finished(
    askfirst, provider
):
    line = released("drafting")["command"].replace("--limit 3", "--limit 1")
    assert askfirst(line).code == 0
    (file,) = Path("run/episodes").iterdir()
    episode = json.loads(file.read_text())
    judging = episode["judgings"][0]
    del judging["versions"]
    judging["verdicts"] = [v for v in judging["verdicts"] if v["judge"].startswith("atomic:")]
    file.write_text(json.dumps(episode))
    provider.requests.clear()
    assert askfirst("run --out run").code == 0
    assert len(provider.requests) == 1
    assert stored()[0].judgings[-1].scorer_versions["atomic:openai/gpt-4.1"] == 1


def test_judging_again_pays_only_for_the_outdated_scores(askfirst, provider):
    shutil.copytree(RELEASED / "requirements" / "run", "run")
    released_files = {file: file.read_bytes() for file in Path("run/episodes").glob("*.json")}
    askfirst("run --out run")
    assert askfirst("judge run --outdated").code == 0
    file, content = min(released_files.items())
    file.write_bytes(content)
    before = stored()
    assert askfirst("judge run --outdated").code == 0
    assert sum(episode not in before for episode in stored()) == 1
    assert len({e.judgings[-1].scorer_versions["openai/gpt-4.1"] for e in stored()}) == 1


def test_an_agent_file_that_the_release_misread_still_resumes(askfirst):
    """The version is the one that 0.1.0 stored for this file."""
    text = 'command = ["true"]\n[files]\n"n.txt" = "The storage fee is €12."\n'
    Path("agent.toml").write_text(text)
    line = "run --suite starter --limit 1 --agent agent.toml --out run"
    askfirst(line)
    plan = Path("run/run.json")
    plan.write_text(plan.read_text().replace(stored()[0].arm.version, "2c019c2a"))
    assert askfirst("run --out run").code == askfirst(line).code == 1
    assert len(stored()[0].attempts) == 2


def test_judging_again_keeps_a_prompt_that_the_persona_uses_too(askfirst, later, provider):
    command = released("drafting")["command"]
    askfirst(command.replace("--limit 3", "--limit 1"))
    assert later("judge run").code == 0
    assert NEW_WORDS in json.dumps(provider.requests[-1])
    assert later(command).code == 0
