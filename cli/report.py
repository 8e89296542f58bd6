"""`askfirst report`"""

from pathlib import Path

from askfirst.cli.tables import print_report
from askfirst.core.errors import UsageError
from askfirst.core.store import RunFolder
from askfirst.reports.results import report


def command(*folders: Path, json: bool = False) -> int:
    """Print the results of one or more runs.

    Args:
        folders: Run folders.
        json: Print JSON in place of tables.
    """
    if not folders:
        raise UsageError("Name a run folder: askfirst report DIR.")
    results = report([RunFolder(folder) for folder in folders])
    if json:
        print(results.model_dump_json(indent=1))
    else:
        print_report(results)
    return int(any(arm.episodes.scored < arm.episodes.planned for arm in results.arms))
