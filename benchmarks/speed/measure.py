"""What an episode costs the harness, beside Inspect: measure.py INSPECTS_PYTHON [PART...]

An episode is 12 calls in a row (6 agent, 5 persona, 1 judge) through the OpenAI SDK to a loopback
server. The parts are instant, slow, help, growth and resume. The last needs 5 GB of disk.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import httpx2
import psutil

from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.summary import summarise

HERE = Path(__file__).resolve().parent
ASKFIRST = [sys.executable, "-m", "askfirst"]
CALLS = 12
TASKS = 10
RUNS = 3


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
    shutil.rmtree(out)
    return result


def theirs(url, episodes, at_once):
    command = [INSPECT, HERE / "with_inspect.py", url, str(episodes), str(at_once), "prompts.json"]
    return measured(command, url, episodes)


def spread(figures, digits, unit):
    figures = sorted(figures)
    middle, low, high = (f"{x:.{digits}f}" for x in (median(figures), figures[0], figures[-1]))
    return f"{middle}{unit} ({low} to {high})"


def instant():
    """The two take turns, so that a change in the machine's speed meets both."""
    with model(0) as url:
        pairs = [(ours(url, 1000, 40), theirs(url, 200, 40)) for _ in range(RUNS)]
    rates = [(1000 / us.seconds, 200 / them.seconds) for us, them in pairs]
    yield "episodes a second, instant model, 40 at once", spread((r for r, _ in rates), 1, "")
    yield "the same in Inspect", spread((r for _, r in rates), 1, "")
    yield "ours against Inspect's", spread((us / them for us, them in rates), 1, " times")
    yield "peak memory at 40", spread((us.megabytes for us, _ in pairs), 0, " MB")
    yield "the same in Inspect", spread((them.megabytes for _, them in pairs), 0, " MB")


def slow():
    """Inspect is limited by the CPU here, as above, and so is not run again."""
    with model(0.2) as url:
        for at_once in (40, 200):
            ideal = 400 / at_once * CALLS * 0.2
            times = [ours(url, 400, at_once).seconds / ideal for _ in range(RUNS)]
            measure = f"200 ms a call, {at_once} at once, against the calls alone"
            yield measure, spread(times, 2, " times")


def help():
    def once():
        began = time.monotonic()
        subprocess.run([*ASKFIRST, "--help"], check=True, capture_output=True)
        return time.monotonic() - began

    yield "askfirst --help", spread((once() for _ in range(RUNS)), 2, " s")


def growth():
    """The long run lies between two short ones, and is set against their mean."""
    with model(0) as url:
        before, many, after = (ours(url, episodes, 40) for episodes in (1_000, 10_000, 1_000))
    time_each = many.seconds / 10 / ((before.seconds + after.seconds) / 2)
    memory = many.megabytes / ((before.megabytes + after.megabytes) / 2)
    yield "10,000 episodes against 1,000: time per episode", f"{time_each:.2f} times"
    yield "the same, peak memory", f"{memory:.2f} times"


def resume():
    """The 50,000 are copies of ten real episodes, stored, indexed and billed as a run does it."""
    folder = RunFolder(Path("large"))
    with model(0) as url:
        watched(run_line(url, TASKS, 10, folder.path))
        for episode in list(folder.episodes()):
            for repeat in range(1, 50_000 // TASKS):
                copy = episode.model_copy(update={"repeat": repeat})
                folder.save(copy)
                summary = summarise(copy)
                folder.index.add(folder.episode_file(*summary.slot), summary)
                for call in copy.all_calls:
                    folder.spend_log.add(copy.arm.id, call)
        os.sync()
        line = run_line(url, 50_000, 40, folder.path)
        times = [watched(line)[0] for _ in range(RUNS)]
        yield "resuming a finished run of 50,000, with its report", spread(times, 1, " s")
        for index in folder.path.glob(".index-*"):
            index.unlink()
        yield "the same, once, when its index is lost", f"{watched(line)[0]:.0f} s"


if __name__ == "__main__":
    INSPECT = str(Path(sys.argv[1]).absolute())
    parts = {part.__name__: part for part in (instant, slow, help, growth, resume)}
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in sys.argv[2:] or parts:
            for measure, figure in parts[name]():
                print(f"| {measure} | {figure} |", flush=True)
