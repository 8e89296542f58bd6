"""The Python API: `askfirst.run` starts or resumes a run, and `askfirst.load_run` opens one."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from askfirst.batch.execution.listeners import ProgressListener
from askfirst.batch.planning.options import RunOptions, validated
from askfirst.batch.run import run_or_resume
from askfirst.cli.output.progress import Progress, exit_code
from askfirst.core.secrets import load_dotenv_file
from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.build_outcome import checked_score
from askfirst.core.types.episode import Episode
from askfirst.core.types.event import Said, only
from askfirst.core.types.unheard import unheard
from askfirst.reports.report import report


@dataclass(frozen=True)
class Run:
    """A run folder, whose report and episodes can be read as plain dictionaries."""

    path: Path
    halt: str | None = None
    """Why the call that returned this stopped early, such as a bad key or the cost cap."""

    def report(self) -> dict[str, Any]:
        """What `askfirst report --json` prints."""
        return report([RunFolder(self.path)]).model_dump(mode="json")

    def episodes(self) -> Iterator[dict[str, Any]]:
        """Each stored episode, with its `status`, `metrics`, `spec` and `messages` worked out.

        One with a build task's work also has its `diff`, and the newest judging's `checks`.
        """
        for episode in RunFolder(self.path).episodes():
            messages = [each.text for each in unheard(episode, episode.arm.conversation)]
            messages += [each.text for each in only(Said, episode.events)]
            yield episode.model_dump(mode="json") | {
                "status": episode.status,
                "metrics": episode.metrics,
                "spec": episode.spec,
                "messages": messages,
                **_work_of(episode),
            }


def _work_of(episode: Episode) -> dict[str, Any]:
    if not episode.work:
        return {}
    checks = score.checks if (score := checked_score(episode)) else ()
    return {
        "diff": episode.work.diff,
        "checks": [check.model_dump(mode="json") | {"passed": check.passed} for check in checks],
    }


def run(suite: str | os.PathLike[str] | None = None, *, quiet: bool = False, **options: Any) -> Run:
    """Run or resume. The keywords are the flags of `askfirst run`, with `_` for `-`.

    Wrong options raise UsageError. Failed episodes raise nothing: the report counts them.
    """
    load_dotenv_file()
    given = options | ({"suite": os.fspath(suite)} if suite else {})
    folder, outcome = run_or_resume(
        validated(RunOptions, given), ProgressListener() if quiet else Progress()
    )
    if not quiet:
        exit_code(outcome, "The same call retries those that failed or were not judged.")
    return Run(folder.path, outcome.halt)


def load_run(path: str | os.PathLike[str]) -> Run:
    RunFolder(Path(path)).plan()
    return Run(Path(path))
