"""The time and memory of a report on a large run, whose episodes are made up.

Usage: python benchmarks/big_report.py [--episodes N] [--keep DIR]
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from itertools import islice, product
from pathlib import Path

from askfirst.core.metrics import DIMENSIONS
from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.arm import Arm
from askfirst.core.types.call import Call, Message, Prompt, Usage
from askfirst.core.types.episode import Episode
from askfirst.core.types.event import Asked, Question, Reply, Submitted
from askfirst.core.types.plan import ArmPlan, Plan, SuiteRecord
from askfirst.core.types.score import Diagnosis, Judging, Score, Verdict
from askfirst.reports.kinds import KINDS

JUDGES = ("openai/a", "openai/b", "openai/c")
TASKS = {
    f"p{project}/u{persona}": {
        "project": f"p{project}",
        "persona": f"u{persona}",
        "engagement": f"level{persona % 3}",
    }
    for project, persona in product(range(50), range(48))
}
TEXT = "A sentence of the length that people and agents write. " * 4
PROMPT = Prompt(messages=(Message(role="user", content=TEXT),))
CALL = Call(role="agent", model="m", prompt=PROMPT, usage=Usage(input=900), cost_usd=0.001)


def make_run(path: Path, episodes: int) -> None:
    limits = {"inspections": 5, "steps": 40, "words": 600, "time_limit": 600}
    plans = {}
    for number, start in enumerate(range(0, episodes, len(TASKS))):
        settings = {"agent": f"agent{number // 3}", "turns": number % 3 * 5} | limits
        arm = Arm(suite="big", user_model="openai/u", style="normal", **settings)
        repeats = dict.fromkeys(islice(TASKS, episodes - start), 1)
        plans[arm.id] = ArmPlan(arm=arm, judges=JUDGES, repeats=repeats)
    suite = SuiteRecord(source="big", kind="drafting", tags=TASKS)
    folder = RunFolder(path)
    folder.extend(plan := Plan(suites={"big": suite}, arms=plans))
    (path / "episodes").mkdir()
    dice = random.Random(0)
    for slot in plan.slots():
        episode = make_episode(plans[slot.arm].arm, slot.task, dice)
        folder.episode_file(*slot).write_text(episode.model_dump_json(indent=1))


def make_episode(arm: Arm, task: str, dice: random.Random) -> Episode:
    def verdict(judge: str) -> Verdict:
        ratings = {name: dice.randint(2, 5) for name in DIMENSIONS}
        overall = sum(ratings.values()) / len(ratings)
        return Verdict(judge=judge, score=Score(metrics=ratings | {"overall": overall}))

    now = datetime.now(UTC)
    asked = Asked(question=Question(text=TEXT), reply=Reply(text=TEXT))
    diagnosis = Diagnosis(
        bins={f"R{n}": dice.choice(list(KINDS["drafting"].bins)) for n in range(20)},
        known=tuple(turn / 20 for turn in range(arm.turns + 1)),
    )
    verdicts = tuple(map(verdict, JUDGES))
    return Episode(
        task=task,
        arm=arm,
        repeat=0,
        request=TEXT,
        started=now,
        seconds=1,
        ending="submitted",
        events=(*[asked] * arm.turns, Submitted(spec=TEXT * 10, final=True)),
        calls=(CALL,) * (arm.turns + 1),
        judgings=(Judging(at=now, judges=JUDGES, verdicts=verdicts, diagnosis=diagnosis),),
    )


def measure(what: str, *arguments: str | Path) -> None:
    start = time.perf_counter()
    command = [sys.executable, "-m", "askfirst", "report", *arguments]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"The report failed: {what}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    seconds, busy = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    print(f"| {what} | {seconds:.1f} s | {busy:.1f} s | {megabytes:.0f} MB |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=50_000)
    parser.add_argument("--keep", type=Path, help="make the run here, or use the one that is")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        run = options.keep or Path(scratch, "run")
        if not RunFolder(run).exists:
            make_run(run, options.episodes)
        for index in run.glob(".index-*"):
            index.unlink()
        print("| report | time | CPU | memory |\n|---|---:|---:|---:|")
        measure("all tables, with the index deleted", run)
        measure("all tables", run)
        measure("`--brief`, as `run` prints it", run, "--brief")
        measure("`--json --csv`", run, "--json", "--csv", Path(scratch, "episodes.csv"))


if __name__ == "__main__":
    main()
