"""Kills a run with SIGKILL at random moments, and compares its end with a clean run's.

python benchmarks/kills.py [--kills 20] [--seed 0]
"""

import argparse
import json
import random
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from askfirst.core.storage.run_folder import RunFolder

RUN = [sys.executable, "-m", "askfirst", "run"]
GRID = ["--suite", "starter", "--limit", "6", "--agent", "questionnaire", "--turns", "2,5"]
ARMS_AND_TASKS = 12
EPISODES_A_KILL = 24


def started(folder: Path) -> dict[str, str]:
    """When each episode in the folder began. A file that is cut short raises."""
    files = folder.glob("episodes/[!.]*.json")
    return {file.name: json.loads(file.read_bytes())["started"] for file in files}


def results(folder: Path) -> list[tuple[object, ...]]:
    return [
        (e.task, e.arm.id, e.repeat, e.ending, e.spec, e.metrics, len(e.judgings), e.attempts)
        for e in RunFolder(folder).episodes()
    ]


def trial(where: Path, kills: int, seed: int) -> dict[str, int]:
    """Each kill waits for a random number of new episodes, and then a random few milliseconds."""
    chance, clean, killed = random.Random(seed), where / "clean", where / "killed"
    grid = [*GRID, "--repeats", str((kills + 1) * EPISODES_A_KILL // ARMS_AND_TASKS)]
    subprocess.run([*RUN, *grid, "--out", clean], check=True, capture_output=True)
    seen: set[tuple[str, str]] = set()
    landed = unjudged = 0
    for _ in range(kills):
        enough = len(started(killed)) + chance.randint(1, EPISODES_A_KILL // 2)
        command = [*RUN, *([] if (killed / "run.json").exists() else grid), "--out", killed]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
            while run.poll() is None and len(list(killed.glob("episodes/[!.]*"))) < enough:
                time.sleep(0.002)
            time.sleep(chance.uniform(0, 0.02))
            run.kill()
        landed += run.returncode == -9
        seen |= started(killed).items()
        unjudged += sum(e.status == "unscored" for e in RunFolder(killed).episodes())
    subprocess.run([*RUN, "--out", killed], check=True, capture_output=True)
    expected, found = results(clean), results(killed)
    return {
        "episodes": len(expected),
        "kills": landed,
        "caught between storing and judging": unjudged,
        "results that differ": sum(a != b for a, b in zip(expected, found, strict=True)),
        "stored episodes played again": len(seen - started(killed).items()),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    with TemporaryDirectory() as folder:
        figures = trial(Path(folder), given.kills, given.seed)
    print(json.dumps(figures, indent=1))
    sys.exit(bool(figures["results that differ"] or figures["stored episodes played again"]))
