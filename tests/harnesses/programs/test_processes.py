"""Programs that hang, crash, flood, fork and pry."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from cases import ASKFIRST, BAKERY, KEY, ROWS, job, stored
from programs import agent_file, is_running, played

from askfirst.core.briefing import briefing
from askfirst.core.types.task import Brief, Task
from askfirst.harnesses.programs.process.launch import Launch
from askfirst.harnesses.programs.process.supervisor import (
    MAX_STDERR_CHARS,
    MAX_STDOUT_CHARS,
    Supervisor,
)

pytestmark = [pytest.mark.anyio, pytest.mark.slow]

# A daemon that ignores SIGTERM, in a session of its own, whose parent is gone.
DAEMON = """
connect()
daemon = "trap '' TERM; sleep 600 & echo $! > {folder}/daemon"
subprocess.run(["sh", "-c", daemon], start_new_session=True)
pathlib.Path("{folder}/ready.part").write_text(json.dumps([os.getpid(), os.getcwd()]))
os.rename("{folder}/ready.part", "{folder}/ready")
"""


def left_behind():
    pid, folder = json.loads(Path("ready").read_text())
    daemon = Path("daemon").read_text()
    return is_running(pid) or is_running(daemon) or Path(folder).exists()


def wait_until(condition):
    while not condition():
        time.sleep(0.02)


async def test_an_agent_that_exits_without_listing_our_tools_has_failed():
    episode = await played(agent_file("pass"))
    assert episode.ending == "failed" and episode.process.exit_code == 0


async def test_a_command_that_cannot_start_has_failed_and_says_why():
    Path("agent.toml").write_text('command = ["no-such-agent"]')
    episode = await played("agent.toml")
    assert episode.ending == "failed" and "Cannot start no-such-agent" in episode.cause


def test_an_agent_that_crashes_is_scored_on_its_draft_and_not_run_again(askfirst, tmp_path):
    file = agent_file(f"""
        open("{tmp_path}/starts", "a").write("x")
        connect(); submit("A draft.", final=False); sys.exit("Out of luck.")
    """)
    for _ in range(2):
        assert askfirst(f"run {BAKERY} --agent {file} --out run").code == 0
    (episode,) = stored()
    assert (episode.status, episode.spec) == ("scored", "A draft.")
    assert "code 1. Out of luck." in episode.cause
    assert Path("starts").read_text() == "x"
    assert episode.unsupervised and not episode.metered


def test_an_agent_that_hangs_is_stopped_at_the_time_limit_and_scored(askfirst, hold_clock):
    hold_clock()
    file = agent_file("connect(); print('Thinking.', flush=True); time.sleep(600)")
    assert askfirst(f"run {BAKERY} --agent {file} --out run --time-limit 4").code == 0
    (episode,) = stored()
    assert (episode.ending, episode.status) == ("stopped", "scored")
    assert episode.processes[0].stream == "Thinking.\n"


def test_an_agent_that_submits_and_hangs_is_stopped_and_scored(askfirst):
    file = agent_file("connect(); submit('Done.'); time.sleep(600)")
    assert askfirst(f"run {BAKERY} --agent {file} --out run --grace 0.1").code == 0
    (episode,) = stored()
    assert (episode.ending, episode.status) == ("submitted", "scored")
    assert episode.processes[0].exit_code is None


@pytest.mark.parametrize(("hangs", "tty"), [(False, "false"), (True, "false"), (True, "true")])
async def test_nothing_survives_an_agent_that_exits_or_is_stopped(hangs, tty, tmp_path):
    body = DAEMON.format(folder=tmp_path) + ("time.sleep(600)" if hangs else "")
    await played(agent_file(body, f"tty = {tty}"), until=hangs and Path("ready").exists)
    assert not left_behind()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_nothing_survives_when_askfirst_is_interrupted_or_killed(number, tmp_path):
    stop = f'stop = ["sh", "-c", "echo > {tmp_path}/stopped"]'
    file = agent_file(DAEMON.format(folder=tmp_path) + "time.sleep(600)", stop)
    command = [*ASKFIRST, "run", *BAKERY.split(), "--agent", file, "--out", "run"]
    with subprocess.Popen(command, start_new_session=True) as run:
        wait_until(lambda: Path("ready").exists() or run.poll() is not None)
        os.killpg(run.pid, number)
    if number == signal.SIGKILL:
        wait_until(lambda: not left_behind())
    assert not left_behind() and Path("stopped").exists()


async def test_floods_and_broken_text_are_kept_within_bounds():
    file = agent_file(r"""
        connect()
        sys.stdout.buffer.write(b"first \xff\xfe\n" + b"x" * 5_000_000 + b"\n")
        sys.stdout.buffer.write((b"y" * 999 + b"\n") * 5000 + b"last")
        sys.stderr.write("z" * 40_000_000 + "\nlast words")
        submit("Logs.")
    """)
    episode = await played(file)
    stream, stderr = episode.process.stream, episode.process.stderr
    assert episode.ending == "submitted"
    assert stream.startswith("first \ufffd\ufffd\n") and stream.endswith("last")
    assert stderr.endswith("last words") and "left out" in stream
    assert len(stream) < MAX_STDOUT_CHARS + 100 and len(stderr) < MAX_STDERR_CHARS + 100


@pytest.mark.parametrize("tty", [False, True])
async def test_a_long_prompt_that_looks_like_a_flag_arrives_whole(tty, tmp_path):
    prompt = "--help\r\n" + "é\x03\x13\x7f\x15 " * 30_000 + "\nend\n"
    agent_file("sys.stdout.buffer.write(b'%d ' % os.isatty(0) + sys.stdin.buffer.read())")
    launch = Launch((str(tmp_path / "agent.py"),), tty=tty)
    supervisor = Supervisor()
    await supervisor.run(lambda _: launch, prompt)
    assert supervisor.stdout.text == f"{tty:d} {prompt}"
    assert supervisor.exit_code == 0


async def test_an_agent_that_looks_around_finds_the_prompt_and_no_key(monkeypatch):
    monkeypatch.setenv("WANTED", "yes")
    monkeypatch.setenv("UNWANTED", "no")
    body = """
        files = [str(path) for path in pathlib.Path("..").rglob("*") if path.is_file()]
        say(dict(prompt=sys.stdin.read(), env=dict(os.environ), argv=sys.argv, files=files))
    """
    task = Task(id="t", brief=Brief(request="--tidy " * 30_000), key=KEY, rows=ROWS)
    episode = await played(agent_file(body, 'env = ["WANTED"]'), the_job=job(task=task))
    seen = json.loads(episode.process.stream)
    assert seen["prompt"] == episode.trace.calls[0].prompt.text
    assert seen["prompt"].endswith(briefing(task.brief).text[-100:])
    assert len(seen["argv"]) == 1
    assert seen["files"] == ["../usage.jsonl"]
    assert seen["env"]["WANTED"] == "yes" and "UNWANTED" not in seen["env"]
    assert "purple" not in episode.process.stream
    assert seen["env"]["ASKFIRST_MCP_TOKEN"] == "[redacted]"
