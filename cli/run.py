"""`askfirst run`"""

import shlex
from typing import Annotated

from askfirst.batch import runs
from askfirst.batch.agents import HUMAN
from askfirst.batch.options import RunOptions
from askfirst.cli.parsing import FLAGS
from askfirst.cli.progress import Progress, exit_code
from askfirst.cli.terminal import consent_prompt, say, show


def command(*, options: Annotated[RunOptions, FLAGS] = RunOptions(), dry_run: bool = False) -> int:
    """Run one episode or a grid. The same command resumes, and so does --out alone.

    Most runs need only --suite and --agent, and perhaps --model, --user-model and --judge:
    askfirst run --suite starter --agent claudecode --turns 0,5 --limit 3

    Args:
        dry_run: Show the prompts, tools, budgets, models and missing set-up. Spend nothing.
    """
    if dry_run:
        from askfirst.batch.preview import preview

        for title, text in preview(options, consent_prompt()):
            show(f"# {title}", "bold")
            show(f"{text}\n")
        return 0
    folder, tally = runs.run(options, Progress(echo=HUMAN not in options.agent), consent_prompt())
    # Only now, so that numpy and scipy take up no memory while the workers do.
    from askfirst.cli.tables import print_report
    from askfirst.reports.results import report

    print_report(report([folder]))
    say(f"To see why: askfirst show {shlex.quote(str(folder.path))}")
    return exit_code(tally, "The same command takes up those that failed or were not judged.")
