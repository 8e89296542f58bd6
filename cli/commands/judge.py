"""`askfirst judge`: scores a stored run again, or scores a spec that was written elsewhere."""

from pathlib import Path
from typing import Annotated

from askfirst.batch.execution.pending import Mode
from askfirst.batch.planning.options import JudgeOptions
from askfirst.batch.run import judge_run, judge_spec, preset_options
from askfirst.cli.output import transcript
from askfirst.cli.output.progress import Progress, exit_code
from askfirst.cli.output.tables import print_summary
from askfirst.cli.output.terminal import consent_prompt, show
from askfirst.cli.parsing import FLAGS
from askfirst.core.errors import UsageError
from askfirst.core.storage.run_folder import RunFolder
from askfirst.reports.report import report


def command(
    folder: Path | None = None,
    /,
    *,
    options: Annotated[JudgeOptions, FLAGS] = JudgeOptions(),
    spec: Path | None = None,
    preset: str | None = None,
    unjudged: bool = False,
    outdated: bool = False,
) -> int:
    """Score a run's stored episodes again, or score a spec that was written elsewhere.

    Args:
        folder: A run folder. Its newest judging is the one reported, and earlier ones are kept.
        spec: A spec to score against --suite and --task.
        preset: Use a paper's judges, and with --spec its suite. Flags override it.
        unjudged: Skip the episodes that these judges have already scored.
        outdated: Skip the episodes that the current version of these judges has already scored.
    """
    if preset:
        options = preset_options(options, preset, folder)
    if spec and not folder:
        episode = judge_spec(spec, options)
        for verdict in episode.judgings[-1].verdicts:
            transcript.print_verdict(verdict, show)
        transcript.print_outcome(episode, show)
        return int(episode.status != "scored")
    if spec or not folder:
        raise UsageError("Give either a run folder, or --spec FILE with --suite and --task.")
    mode: Mode = "judge outdated" if outdated else "judge" if unjudged else "judge again"
    outcome = judge_run(folder, options, Progress(), consent_prompt(), mode)
    print_summary(report([RunFolder(folder)]))
    return exit_code(outcome, "Add --unjudged to retry only those whose judge failed.")
