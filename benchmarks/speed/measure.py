"""What an episode costs the harness, beside Inspect: measure.py INSPECTS_PYTHON [PART...]

An episode is 12 calls in a row (6 agent, 5 persona, 1 judge) through the OpenAI SDK to a loopback
server. The parts are instant, slow, help, growth and resume.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx2
import psutil

from askfirst.core.store import RunFolder

HERE = Path(__file__).resolve().parent
ASKFIRST = [sys.executable, "-m", "askfirst"]
CALLS = 12
TASKS = 10


@dataclass
class Measured:
    seconds: float
    """From the first model call to the last."""
    megabytes: float
    """The peak of all its processes' resident memory together."""


def watched(command):
    """Run to the end, and return the wall time and the peak memory."""
    peak, began = 0, time.monotonic()
    clean = {"HOME": str(Path.cwd()), "PATH": os.environ["PATH"]}
    with Path("output.txt").open("w") as output:
        process = psutil.Popen(command, env=clean, stdout=output, stderr=output)
        while True:
            with suppress(psutil.TimeoutExpired):
                if process.wait(0.2):
                    sys.exit(Path("output.txt").read_text())
                return time.monotonic() - began, peak / 1e6
            with suppress(psutil.Error):
                # Between fork and exec, a child only mirrors its parent's memory.
                children = process.children(recursive=True)
                family = [process, *(c for c in children if c.cmdline() != process.cmdline())]
                peak = max(peak, sum(member.memory_info().rss for member in family))


@contextmanager
def model(seconds):
    command = [sys.executable, HERE / "model.py", str(seconds)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()


def measured(command, url, episodes):
    _, megabytes = watched(command)
    span = httpx2.get(f"{url}/span", trust_env=False).json()
    assert span["calls"] == episodes * CALLS, span
    return Measured(span["seconds"], megabytes)


def run_line(url, episodes, at_once, out):
    line = (
        f"run --suite starter-drafting --limit {TASKS} --repeats {episodes // TASKS} "
        f"--agent native --model openai/agent@{url} --user-model openai/persona@{url} "
        f"--judge openai/judge@{url} --parallel {at_once} --out {out}"
    )
    return [*ASKFIRST, *line.split()]


def ours(url, episodes, at_once):
    out = Path(tempfile.mkdtemp(dir="."))
    result = measured(run_line(url, episodes, at_once, out), url, episodes)
    calls = next(RunFolder(out).episodes()).all_calls
    Path("prompts.json").write_text(json.dumps({c.role: c.prompt.text for c in reversed(calls)}))
    return result


def theirs(url, episodes, at_once):
    command = [INSPECT, HERE / "with_inspect.py", url, str(episodes), str(at_once), "prompts.json"]
    return measured(command, url, episodes)


def instant():
    with model(0) as url:
        us, them = ours(url, 1000, 40), theirs(url, 200, 40)
    rate, their_rate = 1000 / us.seconds, 200 / them.seconds
    yield (
        "episodes a second, instant model, 40 at once",
        (f"{rate:.1f}; Inspect {their_rate:.1f}: {rate / their_rate:.1f}x"),
    )
    yield "peak memory at 40", f"{us.megabytes:.0f} MB; Inspect {them.megabytes:.0f} MB"


def slow():
    """Inspect is limited by the CPU here, as above, and so is not run again."""
    with model(0.2) as url:
        for at_once in (40, 200):
            ideal = 400 / at_once * CALLS * 0.2
            us = ours(url, 400, at_once).seconds
            measure = f"400 episodes, 200 ms a call, {at_once} at once"
            yield measure, f"{us:.1f} s, {us / ideal:.2f}x the calls alone"


def help():
    def once():
        began = time.monotonic()
        subprocess.run([*ASKFIRST, "--help"], check=True, capture_output=True)
        return time.monotonic() - began

    yield "askfirst --help", f"{sorted(once() for _ in range(5))[2]:.2f} s"


def growth():
    with model(0) as url:
        few, many = ours(url, 1_000, 40), ours(url, 10_000, 40)
    yield (
        "10,000 episodes against 1,000",
        (
            f"time per episode {many.seconds / few.seconds / 10:.2f}x, "
            f"peak memory {many.megabytes / few.megabytes:.2f}x"
        ),
    )


def resume():
    """The 50,000 are copies of ten real episodes, stored as the pool stores them."""
    with model(0) as url:
        watched(run_line(url, TASKS, 10, "large"))
        folder = RunFolder(Path("large"))
        for episode in list(folder.episodes()):
            for repeat in range(1, 50_000 // TASKS):
                folder.save(episode.model_copy(update={"repeat": repeat}))
        line = run_line(url, 50_000, 40, "large")
        (without_index, _), (seconds, _) = watched(line), watched(line)
    yield (
        "resuming a finished run of 50,000",
        (f"{seconds:.1f} s; {without_index:.1f} s when its index has to be rebuilt"),
    )


if __name__ == "__main__":
    INSPECT = str(Path(sys.argv[1]).absolute())
    parts = {part.__name__: part for part in (instant, slow, help, growth, resume)}
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in sys.argv[2:] or parts:
            for measure, figure in parts[name]():
                print(f"| {measure} | {figure} |", flush=True)
