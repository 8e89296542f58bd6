"""A row for each episode, as CSV."""

import csv
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from operator import itemgetter
from pathlib import Path

from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.text import printable
from askfirst.core.types.arm import Arm
from askfirst.core.types.summary import Summary, added
from askfirst.reports.aggregate import BINS, distinct_folders
from askfirst.reports.records import ArmResult, Report
from askfirst.reports.report import arm_of

_ORDER = ("suite", "arm", "task", "repeat")
_SETTINGS = [name for name in Arm.model_fields if name != "path"]
_FORMULA = re.compile(r"(^|[;\t\n])(?=[\s\"]*[-=+@\uff1d\uff0b\uff0d\uff20])")
"""Where a formula could start. Some locales' spreadsheets begin a new cell at a semicolon."""

Row = dict[str, object]


def write_csv(report: Report, folders: Sequence[RunFolder], path: Path) -> None:
    """With a byte-order mark, without which Excel garbles all but ASCII."""
    rows = sorted(_rows(report, folders), key=itemgetter(*_ORDER))
    metrics = (name for arm in report.arms for name in arm.metrics if name != "early_stop")
    columns = dict.fromkeys(chain(_ORDER, ["status"], metrics, *rows))
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_cell, columns))
        writer.writerows([_cell(row.get(name)) for name in columns] for row in rows)


def _rows(report: Report, folders: Sequence[RunFolder]) -> Iterator[Row]:
    for folder in distinct_folders(folders):
        suites = folder.plan().suites
        for summary in folder.summaries():
            if arm := arm_of(report, folder, summary):
                tags = suites[arm.suite].tags.get(summary.task, {})
                row = _row(arm, summary) | {"run": str(folder.path)}
                yield row | {name: value for name, value in tags.items() if name not in row}


def _row(arm: ArmResult, summary: Summary) -> Row:
    spend = added(summary.spend.values())
    return {
        "arm": arm.name,
        "task": summary.task,
        "repeat": summary.repeat,
        "status": summary.status,
        "ending": summary.ending,
        "problem": summary.problem,
        **(summary.metrics or {}),
        **{name: summary.bins.get(name, 0) if summary.bins else None for name in BINS if arm.bins},
        **spend.model_dump(),
        **{f"{role}_cost_usd": part.cost_usd for role, part in summary.spend.items()},
        **{_setting(name): getattr(arm, name) for name in _SETTINGS},
        "judges": " ".join(summary.judges),
        "rehearsal": arm.rehearsal,
        "unsupervised": summary.unsupervised,
        "judge_note": arm.judge_note,
        "askfirst_version": summary.askfirst_version,
        "scorer_versions": " ".join(map(str, summary.scorer_versions.values())),
        "persona_version": summary.persona_version if arm.user_model == "scripted" else None,
    }


def _setting(name: str) -> str:
    """The budget must not take the column of the metric."""
    return "max_inspections" if name == "inspections" else name


def _cell(value: object) -> object:
    return _as_text(value) if isinstance(value, str) else value


@lru_cache(maxsize=4096)
def _as_text(text: str) -> str:
    return _FORMULA.sub(r"\1'", printable(text))
