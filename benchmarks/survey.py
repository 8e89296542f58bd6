"""How well `bayes` or `imagine` predicts the answers that it did not ask for, beside `majority`.

    python benchmarks/survey.py [SURVEY] [--turns 0,5,10] [--model MODEL] [--out DIR]

It plays real runs with `askfirst run`, and prints Markdown. With --model it measures `imagine`,
whose calls are paid for. With --out the run is kept, and the same command resumes it.
"""

import argparse
import resource
import subprocess
import sys
import time
from contextlib import nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil

import askfirst

HASKELL = Path(__file__).resolve().parents[2] / "shared" / "data" / "survey" / "haskell-2022.csv"
CREDIT = "Data: Taylor Fausak, State of Haskell Survey 2022, ODbL 1.0."
HEADINGS = {
    "unasked_accuracy": "accuracy on unasked items",
    "gain_over_majority": "gain over the majority",
    "gain_over_first_guess": "gain over its first guess",
}


def play(
    survey: Path, out: str, agent: str, turns: list[int], model: str | None = None
) -> tuple[float, float]:
    """The seconds that it took, on the clock and of CPU."""
    flags = ["--suite", str(survey), "--agent", agent, "--turns", ",".join(map(str, turns))]
    flags += ["--model", model] if model else []
    start, before, workers = time.monotonic(), _cpu_of_children(), {}
    command = [sys.executable, "-m", "askfirst", "run", *flags, "--out", out]
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as run:
        while run.poll() is None:
            # The system counts a worker's time only if the run waits for it before ending.
            with suppress(psutil.NoSuchProcess):
                for process in (run, *run.children(recursive=True)):
                    workers[process.pid] = sum(process.cpu_times()[:2])
            time.sleep(0.2)
    if run.returncode:
        sys.exit(run.returncode)
    return time.monotonic() - start, max(sum(workers.values()), _cpu_of_children() - before)


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cell(arm: dict[str, Any], metric: str) -> str:
    if not (value := arm["metrics"].get(metric)):
        return "none"
    interval = f" ({value['low']:.3f} to {value['high']:.3f})" if value["low"] is not None else ""
    return f"{value['mean']:.3f}{interval}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("survey", nargs="?", type=Path, default=HASKELL)
    parser.add_argument("--turns", default=",".join(map(str, range(11))))
    parser.add_argument("--model", help="measure `imagine` with this model, in place of `bayes`")
    parser.add_argument("--out", help="the run folder; by default a temporary one")
    given = parser.parse_args()
    if not given.survey.exists():
        print(
            f"The survey benchmark is skipped: {given.survey} is absent. See docs/measurements.md."
        )
        return
    *fewer, most = sorted({int(turns) for turns in given.turns.split(",")})
    agent = "imagine" if given.model else "bayes"
    with nullcontext(given.out) if given.out else TemporaryDirectory() as out:
        wall, cpu = play(given.survey, out, agent, [most], given.model)
        play(given.survey, out, "majority", [0])
        if fewer:
            play(given.survey, out, agent, fewer, given.model)
        arms = askfirst.load_run(out).report()["arms"]
    metrics = [name for name in HEADINGS if any(name in arm["metrics"] for arm in arms)]
    print(f"| agent | questions | {' | '.join(HEADINGS[name] for name in metrics)} |")
    print("|---|---|" + "---|" * len(metrics))
    for arm in sorted(
        arms, key=lambda arm: (arm["agent"] != "majority", arm["agent"], arm["turns"])
    ):
        scores = " | ".join(cell(arm, name) for name in metrics)
        print(f"| `{arm['agent']}` | {arm['turns']} | {scores} |")
    people = arms[0]["episodes"]["scored"]
    print(f"\n{people} people with {most} questions took {wall:.0f} s, and {cpu:.0f} s of CPU.")
    if given.model:
        calls = sum(arm["spend"].get("agent", {}).get("calls", 0) for arm in arms)
        print(f"The whole run made {calls} model calls.")
    if given.survey == HASKELL:
        print(CREDIT)


if __name__ == "__main__":
    main()
