"""`askfirst judge`"""

from pathlib import Path
from typing import Annotated

from askfirst.batch import runs
from askfirst.batch.options import JudgeOptions
from askfirst.batch.stock import Mode
from askfirst.cli import transcript
from askfirst.cli.parsing import FLAGS
from askfirst.cli.progress import Progress, exit_code
from askfirst.cli.tables import print_report
from askfirst.cli.terminal import consent_prompt, show
from askfirst.core.errors import UsageError
from askfirst.core.store import RunFolder
from askfirst.reports.results import report


def command(
    folder: Path | None = None,
    /,
    *,
    options: Annotated[JudgeOptions, FLAGS] = JudgeOptions(),
    spec: Path | None = None,
    unjudged: bool = False,
    outdated: bool = False,
) -> int:
    """Score a run again without running it again, or score a spec made elsewhere.

    Args:
        folder: A run folder. Its newest judging is the one reported, and earlier ones are kept.
        spec: A spec to score against --suite and --task.
        unjudged: Leave alone what these judges have already scored.
        outdated: Leave alone what today's version of these judges has already scored.
    """
    if spec and not folder:
        episode = runs.judge_spec(spec, options)
        for verdict in episode.judgings[-1].verdicts:
            transcript.tell_verdict(verdict, show)
        transcript.tell_outcome(episode, show)
        return int(episode.status != "scored")
    if spec or not folder:
        raise UsageError("Give either a run folder, or --spec FILE with --suite and --task.")
    mode: Mode = "judge outdated" if outdated else "judge" if unjudged else "judge again"
    tally = runs.judge_run(folder, options, Progress(), consent_prompt(), mode)
    print_report(report([RunFolder(folder)]))
    return exit_code(tally, "Add --unjudged to take up only those whose judge failed.")
