import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import pytest
from cases import ASKFIRST, BAKERY, ROOT, python_agent, stored
from fake_models import Fault, threaded_model

from askfirst.batch.ray.bundle import pack

pytestmark = pytest.mark.slow

# On the doomed node the first episode hangs after submitting, and the second before.
AGENT = """
from wording import SPEC
marks, node = pathlib.Path(os.environ["MARKS"]), os.environ.get("NODE")
await tools.ask_user("What should it never do?")
key, drivers = os.environ.get("NODE_KEY"), os.environ.get("DRIVER_ONLY")
tools.note("node", f"{node} {key} {drivers} {__file__}")
async def hang(mark):
    (marks / mark).write_text(str(os.getpid()))
    await asyncio.sleep(600)
if (marks / "hang").exists():
    await hang("hanging")
if node == "doomed":
    try:
        (marks / "first").mkdir()
    except FileExistsError:
        await hang("asked")
await tools.submit_spec(SPEC)
if node == "doomed":
    await hang("submitted")
"""


@pytest.fixture
def cluster(monkeypatch, tmp_path):
    # Ray's socket paths must be short.
    with TemporaryDirectory(dir="/tmp") as short:
        monkeypatch.setenv("RAY_TMPDIR", short)
        monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        monkeypatch.setenv("MARKS", str(tmp_path))
        command = [sys.executable, "-P", ROOT / "tests/support/ray_nodes.py"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as nodes:
            yield json.loads(nodes.stdout.readline())


def kill_tree(pid):
    processes = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def results(folder):
    return [(e.task, e.ending, e.spec, e.metrics) for e in stored(folder)]


@pytest.mark.timeout(480)
def test_a_cluster_that_loses_a_node_gives_a_local_runs_results(askfirst, cluster):
    Path("wording.py").write_text("SPEC = 'Keep the orders for 45 days.'")
    line = f"run --suite starter --limit 6 --agent {python_agent(AGENT)} --grace 60"
    assert askfirst(f"{line} --parallel 1 --out local").code == 0

    def start(flags, until):
        command = [*ASKFIRST, *f"{line} --ray {cluster['address']} {flags}".split()]
        env = os.environ | {"DRIVER_ONLY": "travelled"}
        driver = subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True)
        while not until():
            assert driver.poll() is None, driver.stderr.read()
            time.sleep(0.1)
        return driver

    def only_the_hung_are_left():
        return Path("asked").exists() and len(stored()) == 5 and Path("submitted").exists()

    driver = start("--parallel 4 --out run", only_the_hung_are_left)
    kill_tree(cluster["doomed"])
    assert ("was lost" in driver.communicate()[1], driver.returncode) == (True, 0)
    assert results("run") == results("local")
    (replayed,) = [episode for episode in stored() if episode.attempts]
    assert "was lost" in replayed.attempts[0].cause
    notes = [note.text for episode in stored() for note in episode.notes]
    assert sum(note.startswith("steady [redacted] None") for note in notes) == 5
    assert not any(str(Path.cwd()) in note for note in notes)

    def is_hanging():
        return hanging.exists() and hanging.read_text()

    Path("hang").touch()
    hanging = Path("hanging")
    driver = start("--parallel 1 --out more", is_hanging)
    driver.send_signal(signal.SIGINT)
    driver.communicate()
    assert (driver.returncode, psutil.pid_exists(int(hanging.read_text()))) == (130, False)

    hanging.unlink()
    driver = start("--parallel 1 --out more", is_hanging)
    kill_tree(psutil.Process(int(hanging.read_text())).ppid())
    assert ("no working node" in driver.communicate()[1], driver.returncode) == (True, 1)


def test_a_persona_and_a_judge_in_files_work_on_a_cluster(askfirst, cluster):
    Path("wording.py").write_text("REPLY = 'Keep them for 45 days.'")
    Path("persona.py").write_text(
        "import wording\nasync def reply(task, question, history): return wording.REPLY + __file__"
    )
    Path("judge.py").write_text("async def score(task, episode, model): return {'fit': 1}")
    roles = "--agent questionnaire --turns 1 --user-model persona.py --judge judge.py"
    command = f"run {BAKERY} {roles} --ray {cluster['address']} --out run"
    assert subprocess.run([*ASKFIRST, *command.split()]).returncode == 0
    (episode,) = stored()
    assert "45 days" in episode.spec
    assert str(Path.cwd()) not in episode.spec
    assert episode.metrics["fit"] == 1


def test_a_rate_limit_on_a_node_is_shown_by_the_driver(cluster):
    agent = python_agent("await tools.submit_spec(await model.text('Write.'))")
    with threaded_model([Fault(429, headers={"Retry-After": "1"}), "Bake."]) as fake:
        command = f"run {BAKERY} --agent {agent} --model {fake.name} --ray {cluster['address']}"
        done = subprocess.run([*ASKFIRST, *command.split()], capture_output=True, text=True)
    assert done.returncode == 0
    assert done.stderr.count(f"Warning: {fake.name} has reached its rate limit") == 1


def test_without_ray_the_install_command_is_given(askfirst, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    done = askfirst(f"run {BAKERY} --agent silent --ray")
    assert (done.code, "pip install" in done.err) == (2, True)


def test_an_agent_file_travels_with_what_it_names_and_without_hidden_files():
    for name in ("agent.py", "wording.py", "unrelated.py", ".env"):
        Path(name).write_text("import json, wording")
    Path("mine.toml").write_text('command = ["{python}", "{here}/agent.py", "--keys", ".env"]')
    assert set(pack(str(Path("mine.toml").resolve()))) == {
        "mine.toml",
        "agent.py",
        "wording.py",
    }


def test_a_cluster_finishes_the_run_of_an_earlier_version_of_a_built_in_agent(askfirst, cluster):
    askfirst(f"run {BAKERY} --agent zero-shot --rehearse --out run")
    shutil.rmtree("run/episodes")
    plan = json.loads(Path("run/run.json").read_text())
    for each in plan["arms"].values():
        each["arm"]["version"] = None
    Path("run/run.json").write_text(json.dumps(plan))
    resume = ["run", "--out", "run", "--ray", cluster["address"]]
    assert subprocess.run([*ASKFIRST, *resume]).returncode == 0
    assert [(episode.arm.version, episode.ending) for episode in stored()] == [(None, "submitted")]
