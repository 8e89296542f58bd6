"""`askfirst run`"""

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
    # Only now, so that numpy and scipy take up no memory while the workers do.
    from askfirst.cli.output.tables import print_report
    from askfirst.reports.report import report

    print_report(report([folder]))
    say(f"To see why: askfirst show {shlex.quote(str(folder.path))}")
    return exit_code(outcome, "The same command takes up those that failed or were not judged.")
