"""`askfirst report`: prints or writes the results of runs, and checks them against a baseline."""

from collections.abc import Callable, Sequence
from pathlib import Path

from askfirst.cli.output.tables import print_report
from askfirst.cli.output.terminal import say
from askfirst.core.errors import UsageError
from askfirst.core.storage.run_folder import RunFolder
from askfirst.reports.records import Report
from askfirst.reports.render.csv import write_csv
from askfirst.reports.render.markdown import markdown as as_markdown
from askfirst.reports.render.tables import tables
from askfirst.reports.report import report
from askfirst.reports.stats.regression import read_max_drops

Writer = Callable[[Report, Sequence[RunFolder], Path], None]


def command(
    *folders: Path,
    json: bool = False,
    markdown: bool = False,
    brief: bool = False,
    html: Path | None = None,
    csv: Path | None = None,
    baseline: list[Path] | None = None,
    max_drop: list[str] | None = None,
) -> int:
    """Print the results of one or more runs.

    Args:
        folders: Run folders. Shards of one arm are reported as one.
        json: Print JSON in place of tables.
        markdown: Print the tables as Markdown.
        brief: Print only the answer, the leaderboard, the gains over zero-shot, plug-in judges'
            metrics and the main comparisons.
        html: Write a page that works offline to this file.
        csv: Write a row for each episode to this file.
        baseline: An earlier run. Say first whether this one is significantly worse, and if so
            exit with 3.
        max_drop: METRIC=X tolerates a drop of X. By default the headline metric may not drop.
            cost=X and questions=X tolerate a rise of X in the agent's dollars or questions per
            episode.
    """
    if not folders:
        raise UsageError("Name a run folder: askfirst report DIR.")
    if json and markdown:
        raise UsageError("--json and --markdown both go to standard output. Choose one.")
    if max_drop and not baseline:
        raise UsageError("--max-drop needs a run to compare with. Add --baseline DIR.")
    runs = [RunFolder(folder) for folder in folders]
    earlier = [RunFolder(folder) for folder in baseline or ()]
    if {run.path.resolve() for run in runs} & {run.path.resolve() for run in earlier}:
        say("Warning: the baseline is this run's own folder. Give each run a new --out.", "yellow")
    drops = read_max_drops(max_drop or ())
    for_people = bool(html) or not json
    results = exported = report(runs, earlier, drops, for_export=not for_people)
    if for_people and (json or csv) and len(runs) + len(earlier) > 1:
        # With several folders, exports name the arms differently from the tables.
        exported = report(runs, earlier, drops, for_export=True)
    if html:
        from askfirst.reports.render.html import write_page

        _write(write_page, results, runs, html)
    if csv:
        _write(write_csv, exported, runs, csv)
    if json:
        print(exported.model_dump_json(indent=1))
    elif markdown:
        print(as_markdown(tables(results, brief=brief)))
    else:
        print_report(results, brief=brief)
    return 3 if results.regressed else int(results.undecided or not results.complete)


def _write(write: Writer, results: Report, runs: Sequence[RunFolder], path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write(results, runs, path)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}. Name another file.") from None
    say(f"Wrote {path}")
