"""`askfirst demo`"""

from pathlib import Path

from askfirst.batch import runs
from askfirst.batch.options import RunOptions
from askfirst.cli.progress import Progress, exit_code
from askfirst.cli.tables import print_report
from askfirst.cli.terminal import show
from askfirst.reports.results import report


def command(*, out: Path = Path("runs/demo")) -> int:
    """Run two agents that need no model on the starter suite, then report.

    Args:
        out: The run folder.
    """
    options = RunOptions(suite="starter", agent=("silent", "questionnaire"), out=out)
    folder, tally = runs.run(options, Progress())
    print_report(report([folder]))
    task = next(iter(folder.plan().suites["starter"].tags))
    show(f"See what was asked and missed:  askfirst show {out} {task}")
    show("Then try a model:  askfirst run --suite starter --agent hybrid --model PROVIDER/NAME")
    return exit_code(tally, "Run the demo again.")
