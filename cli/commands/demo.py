"""`askfirst demo`: runs the starter suites with no API key, and writes a report."""

import shlex
from pathlib import Path

from askfirst.batch.planning.options import RunOptions, validated
from askfirst.batch.run import run_or_resume
from askfirst.cli.output.progress import Progress, exit_code
from askfirst.cli.output.tables import print_summary
from askfirst.cli.output.terminal import consent_prompt, show
from askfirst.reports.render.html import write_page
from askfirst.reports.report import report

RUNS_WITHOUT_MODELS: list[dict[str, object]] = [
    {"suite": "starter", "agent": "silent,questionnaire"},
    {"suite": "starter-preferences", "agent": "silent,questionnaire,majority"},
]
SHORT_RUN: dict[str, object] = {"suite": "starter", "limit": 3, "turns": "0,5", "parallel": 3}


def command(
    *,
    agent: str | None = None,
    model: str | None = None,
    rehearse: bool = False,
    out: Path | None = None,
) -> int:
    """Run agents that need no model on the starter suites, then report.

    Args:
        agent: Run this agent instead, on three tasks, with and without questions.
        model: That agent's model.
        rehearse: Replace its model with a scripted API, to test the set-up for free.
        out: The run folder. The default is under runs/.
    """
    name = ["demo", *([Path(agent).stem] if agent else []), *(["rehearsal"] if rehearse else [])]
    out = out or Path("runs", "-".join(name))
    code = 0
    for settings in [SHORT_RUN | {"agent": agent}] if agent else RUNS_WITHOUT_MODELS:
        given = {"model": model or (), "rehearse": rehearse, "out": out}
        options = validated(RunOptions, settings | given)
        folder, outcome = run_or_resume(options, Progress(), consent_prompt())
        code |= exit_code(outcome, "Run the same command to retry them.")
    results = report([folder])
    print_summary(results)
    task = next(iter(folder.plan().suites["starter"].tags))
    show(f"\nSee what was asked and missed: {shlex.join(['askfirst', 'show', str(out), task])}")
    next_command = (
        f"run --suite starter --agent {shlex.quote(agent)}" if agent else "demo --agent claudecode"
    )
    show(f"Try next: askfirst {next_command}")
    write_page(results, [folder], out / "report.html")
    show(f"Wrote {out / 'report.html'}. Open it in a browser for the charts and every episode.")
    return code
