"""Writes a CSV file with one row for each episode."""

import csv
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import get_args

from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.text import printable
from askfirst.core.types.arm import Arm
from askfirst.core.types.call import Role
from askfirst.core.types.score import Bin, Version
from askfirst.core.types.summary import Spend, Summary, sum_spend
from askfirst.reports.aggregate import distinct_folders
from askfirst.reports.kinds import KINDS
from askfirst.reports.records import ArmResult, Report
from askfirst.reports.report import arm_of
from askfirst.reports.tags import PERSONA_MODEL, PersonaModels, task_tags

_ORDER = ("suite", "arm", "task", "repeat")
_SETTING_COLUMNS = {
    "max_inspections" if name == "inspections" else name: name
    for name in Arm.model_fields
    if name not in ("path", "persona_plugin")
}
"""The arm's setting in each column. `inspections` is the name of a metric's column."""
_PROVENANCE: dict[str, Callable[[ArmResult, Summary], object]] = {
    "judges": lambda _, summary: " ".join(summary.judges),
    "rehearsal": lambda arm, _: arm.rehearsal,
    "unsupervised": lambda _, summary: summary.unsupervised,
    "judge_note": lambda arm, _: arm.judge_note,
    "askfirst_version": lambda _, summary: summary.askfirst_version,
    "scorer_versions": lambda _, summary: " ".join(map(str, summary.scorer_versions.values())),
    "persona_version": lambda arm, summary: _persona_version(arm, summary),
    "other_models": lambda _, summary: ", ".join(
        f"{doubt.role}: {doubt.answered_by}" for doubt in summary.doubts if doubt.answered_by
    ),
    "cut_prompts": lambda _, summary: ", ".join(
        f"{doubt.role}: {doubt.model}" for doubt in summary.doubts if not doubt.answered_by
    ),
    "replays": lambda _, summary: summary.replays,
    "blamed_provider": lambda _, summary: summary.blamed_provider,
    "unheard_question": lambda _, summary: summary.unheard_question,
}
"""The columns that say how an episode was made."""
_BUILD_COLUMNS: dict[str, Callable[[Summary], object]] = {
    "own_check_passed": lambda summary: summary.build and summary.build.own_check_passed,
    "work_stored": lambda summary: summary.work_stored,
}
_OUTCOME = ("task", "repeat", "status", "ending", "problem")
_FIXED_COLUMNS = {
    *_ORDER,
    *_OUTCOME,
    *get_args(Bin),
    *_BUILD_COLUMNS,
    *Spend.model_fields,
    *(f"{role}_cost_usd" for role in get_args(Role)),
    *_SETTING_COLUMNS,
    *_PROVENANCE,
    "run",
    PERSONA_MODEL,
}
_FORMULA = re.compile(r"(^|[;\t\n])(?=[\s\"]*[-=+@\uff1d\uff0b\uff0d\uff20])")
"""Where a formula could start. Some locales' spreadsheets begin a new cell at a semicolon."""

Row = dict[str, object]


def write_csv(report: Report, folders: Sequence[RunFolder], path: Path) -> None:
    """The file starts with a byte-order mark, which Excel needs to read it as UTF-8."""
    metrics = _metric_columns(report, folders)
    rows = sorted(_rows(report, folders, metrics), key=itemgetter(*_ORDER))
    columns = dict.fromkeys(chain(_ORDER, ["status"], metrics.values(), *rows))
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_cell, columns))
        writer.writerows([_cell(row.get(name)) for name in columns] for row in rows)


def _metric_columns(report: Report, folders: Sequence[RunFolder]) -> dict[str, str]:
    """Each metric's column. A plug-in's gets the prefix `metric_` if its name is taken."""
    columns = {
        name: name
        for arm in report.arms
        for name in arm.metrics
        if name != "early_stop" or name in arm.scales
    }
    if from_plugins := [name for name in columns if any(name in arm.scales for arm in report.arms)]:
        suites = (suite for folder in folders for suite in folder.plan().suites.values())
        taken = _FIXED_COLUMNS.union(
            *(tags for suite in suites for tags in task_tags(suite).values())
        )
        for name in from_plugins:
            while columns[name] in taken or (columns[name] != name and columns[name] in columns):
                columns[name] = f"metric_{columns[name]}"
            taken.add(columns[name])
    return columns


def _rows(
    report: Report, folders: Sequence[RunFolder], metrics: Mapping[str, str]
) -> Iterator[Row]:
    for folder in distinct_folders(folders):
        suites = {name: task_tags(suite) for name, suite in folder.plan().suites.items()}
        persona_models = PersonaModels(folder)
        for summary in folder.summaries():
            if arm := arm_of(report, folder, summary):
                tags = suites[arm.suite].get(summary.task, {})
                if model := persona_models.of(arm, summary.task, tags):
                    tags = tags | {PERSONA_MODEL: model}
                row = _row(arm, summary, metrics) | {"run": str(folder.path)}
                yield row | {name: value for name, value in tags.items() if name not in row}


def _row(arm: ArmResult, summary: Summary, metrics: Mapping[str, str]) -> Row:
    spend = sum_spend(summary.spend.values())
    build_columns = _BUILD_COLUMNS if KINDS[arm.kind].builds else {}
    return {
        "arm": arm.name,
        **{name: getattr(summary, name) for name in _OUTCOME},
        **{metrics.get(name, name): value for name, value in (summary.metrics or {}).items()},
        **{name: summary.bins.get(name, 0) if summary.bins else None for name in arm.bins},
        **{column: value_of(summary) for column, value_of in build_columns.items()},
        **spend.model_dump(),
        **{f"{role}_cost_usd": part.cost_usd for role, part in summary.spend.items()},
        **{column: getattr(arm, name) for column, name in _SETTING_COLUMNS.items()},
        **{column: value_of(arm, summary) for column, value_of in _PROVENANCE.items()},
    }


def _persona_version(arm: ArmResult, summary: Summary) -> Version | None:
    if arm.persona_plugin:
        return arm.persona_plugin.version
    return summary.persona_version if arm.user_model == "scripted" else None


def _cell(value: object) -> object:
    return _without_formulas(value) if isinstance(value, str) else value


@lru_cache(maxsize=4096)
def _without_formulas(text: str) -> str:
    return _FORMULA.sub(r"\1'", printable(text))
