"""`askfirst run`: plays and judges episodes, or resumes a run, and prints the report."""

import shlex
from typing import Annotated

from askfirst.batch.planning.agents import HUMAN
from askfirst.batch.planning.options import RunOptions
from askfirst.batch.run import run_or_resume
from askfirst.cli.output.progress import Progress, exit_code
from askfirst.cli.output.terminal import consent_prompt, say, show
from askfirst.cli.parsing import FLAGS


def command(*, options: Annotated[RunOptions, FLAGS] = RunOptions(), dry_run: bool = False) -> int:
    """Run one episode or a grid. The same command resumes, and so does --out alone.

    Most runs need only --suite and --agent, and perhaps --model, --user-model and --judge:
    askfirst run --suite starter --agent claudecode --turns 0,5 --limit 3

    Args:
        dry_run: Show the prompts, tools, budgets, models and missing set-up. Spend nothing.
    """
    if dry_run:
        from askfirst.batch.dry_run import dry_run as describe

        for title, text in describe(options, consent_prompt()):
            show(f"# {title}", "bold")
            show(f"{text}\n")
        return 0
    folder, outcome = run_or_resume(
        options, Progress(echo=HUMAN not in options.agent), consent_prompt()
    )
    # Imported late, so that numpy and scipy use no memory while the workers run.
    from askfirst.cli.output.tables import print_summary
    from askfirst.reports.report import report

    print_summary(report([folder]))
    path = shlex.quote(str(folder.path))
    say(f"\nEvery table: askfirst report {path}\nTo see why: askfirst show {path}")
    return exit_code(outcome, "The same command retries those that failed or were not judged.")
