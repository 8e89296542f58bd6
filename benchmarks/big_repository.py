"""The time that a large repository adds to each episode of a build task.

Usage: python benchmarks/big_repository.py [--files N] [--episodes N] [--no-sandbox]

An agent asks three questions and edits one file, and one check runs. Episodes are played one at a
time, on a repository of one file and on the large one. CPU time includes all child processes.
"""

import argparse
import random
import resource
import subprocess
import tempfile
import time
from pathlib import Path

from askfirst.batch.execution.listeners import ProgressListener
from askfirst.batch.planning.options import RunOptions
from askfirst.batch.run import run_or_resume

TASK = """
request = "Charge a late fee."
persona = "Odile runs a tool library."
repo = "repo"

[[fact]]
id = "rate"
text = "The fee is 37 cents a day."
cues = ["how much"]
check = ["grep", "-q", "37", "fee.py"]
"""
AGENT = """
async def run(brief, tools, model):
    for question in ("Who pays?", "From when?", "How much?"):
        answer = await tools.ask_user(question)
    await tools.shell(f"echo {answer!r} >> fee.py")
"""
IGNORED = [form.format(n) for form in ("*.e{}", "/top{}", "out{}/", "a/**/b{}") for n in range(25)]


def make_suite(folder: Path, files: int, *, commit: bool) -> Path:
    """Files of 8 KB, 20 to a folder, and a .gitignore of 100 patterns."""
    dice = random.Random(0)
    lines = [f"value_{n} = compute({dice.random():.12f}, {n:5})\n" for n in range(5_000)]
    contents = {"fee.py": ""}
    if files > 1:
        contents[".gitignore"] = "\n".join(IGNORED)
    for n in range(files - len(contents)):
        contents[f"src/p{n // 400}/q{n // 20}/m{n}.py"] = "".join(dice.choices(lines, k=186))
    repo = folder / "repo"
    for name, text in contents.items():
        (repo / name).parent.mkdir(parents=True, exist_ok=True)
        (repo / name).write_text(text)
    git = ["git", "-C", repo, "-c", "user.name=A", "-c", "user.email=a@example.com"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]) if commit else ():
        subprocess.run([*git, "-c", "commit.gpgSign=false", *command], check=True)
    (folder / "suite.toml").write_text('kind = "build"')
    (folder / "fee.toml").write_text(('commit = "HEAD"' if commit else "") + TASK)
    return folder


def clock() -> tuple[float, float]:
    """Wall time and CPU time."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return time.perf_counter(), sum(usage.ru_utime + usage.ru_stime for usage in usages)


def play(suite: Path, agent: Path, episodes: int, no_sandbox: bool) -> tuple[float, float]:
    """The wall time and the CPU time of a whole run."""
    with tempfile.TemporaryDirectory() as out:
        options = RunOptions(
            suite=str(suite),
            agent=(str(agent),),
            user_model=("scripted",),
            repeats=episodes,
            parallel=1,
            no_sandbox=no_sandbox,
            out=Path(out),
        )
        start = clock()
        folder = run_or_resume(options, ProgressListener())[0]
        end = clock()
        if [episode.metrics.get("solved") for episode in folder.episodes()] != [1] * episodes:
            raise SystemExit("An episode was not solved, so its time says nothing.")
    return end[0] - start[0], end[1] - start[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=5_000)
    parser.add_argument("--episodes", type=int, default=20)
    parser.add_argument("--no-sandbox", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (agent := Path(scratch, "agent.py")).write_text(AGENT)

        def each_episode(name: str, files: int, *, commit: bool = False) -> list[float]:
            suite = make_suite(Path(scratch, name), files, commit=commit)
            times = play(suite, agent, options.episodes, options.no_sandbox)
            return [seconds / options.episodes for seconds in times]

        play(make_suite(Path(scratch, "warm-up"), 1, commit=False), agent, 1, options.no_sandbox)
        small = each_episode("small", 1)
        print(f"| {options.files:,} files add to an episode | time | CPU |\n|---|---:|---:|")
        for name, commit in (("as a folder", False), ("at a commit", True)):
            wall, cpu = each_episode(name, options.files, commit=commit)
            print(f"| {name} | {wall - small[0]:.2f} s | {cpu - small[1]:.2f} s |", flush=True)
        print("Reading and storing the repository, which a run does once, is included. Aim: 2 s.")


if __name__ == "__main__":
    main()
