"""Builds the page's list of episodes, which its script filters and sorts."""

from collections.abc import Sequence
from typing import NamedTuple

from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.text import natural_order, printable
from askfirst.core.types.ending import Status
from askfirst.core.types.plan import Slot
from askfirst.reports.endings import reason_in_words
from askfirst.reports.records import ArmResult, Report
from askfirst.reports.render.episode_terms import metric_meaning, out_of
from askfirst.reports.render.tables.table import decimals_for
from askfirst.reports.render.tables.terms import agent_terms, name_terms
from askfirst.reports.report import arm_of

MAX_PROBLEM_LENGTH = 200


class Entry(NamedTuple):
    folder: RunFolder
    slot: Slot
    arm: ArmResult
    status: Status
    score: float | None
    questions: float | None
    problem: str


def entries_of(report: Report, folders: Sequence[RunFolder]) -> list[Entry]:
    entries = []
    for folder in folders:
        for summary in folder.summaries():
            if arm := arm_of(report, folder, summary):
                metrics = summary.metrics or {}
                figures = metrics.get(arm.headline or ""), metrics.get("questions")
                problem = _clipped(summary.problem) if summary.problem else ""
                if summary.ending == "stopped":
                    problem = f"It {reason_in_words(summary.problem)}. {problem}"
                entries.append(Entry(folder, summary.slot, arm, summary.status, *figures, problem))
    return sorted(entries, key=_order)


def _order(entry: Entry) -> tuple[str, str, str, int]:
    task, arm = natural_order(entry.slot.task), natural_order(entry.arm.name)
    return entry.arm.suite, task, arm, entry.slot.repeat


def listing(
    report: Report, folders: Sequence[RunFolder], entries: Sequence[Entry]
) -> dict[str, object]:
    """The data for episodes.js. Episodes refer to arms and tasks by index, to save space."""
    tags = {
        (name, task): own
        for folder in folders
        for name, suite in folder.plan().suites.items()
        for task, own in suite.tags.items()
    }
    arms = {(arm.suite, arm.name): index for index, arm in enumerate(report.arms)}
    played = dict.fromkeys((entry.arm.suite, entry.slot.task) for entry in entries)
    tasks = {task: index for index, task in enumerate(played)}
    decimals = {
        (arm.suite, arm.name): decimals_for([arm], arm.headline or "", 2) for arm in report.arms
    }
    return {
        "arms": [
            {
                "suite": printable(arm.suite),
                "name": printable(arm.name),
                "model": printable(arm.model or ""),
                "terms": name_terms([arm]) | agent_terms([arm]),
                "metric": _metric_label(arm),
                "outOf": out_of(arm.scale(arm.headline or "")),
                "decimals": decimals[arm.suite, arm.name],
                "rehearsal": arm.rehearsal,
            }
            for arm in report.arms
        ],
        "tasks": [
            {"id": printable(task), "tags": " ".join(tags.get((suite, task), {}).values())}
            for suite, task in tasks
        ],
        "episodes": [
            (
                arms[entry.arm.suite, entry.arm.name],
                tasks[entry.arm.suite, entry.slot.task],
                entry.slot.repeat,
                entry.status,
                entry.score and round(entry.score, decimals[entry.arm.suite, entry.arm.name] + 2),
                entry.questions,
                entry.problem,
            )
            for entry in entries
        ],
    }


def list_terms(report: Report) -> dict[str, str]:
    """The meanings of the metrics in the list, and of the terms in its arms' names."""
    metrics = {
        arm.headline: meaning
        for arm in report.arms
        if arm.headline and (meaning := metric_meaning(arm.headline, arm.kind, arm.scales))
    }
    return metrics | name_terms(report.arms) | agent_terms(report.arms)


def _metric_label(arm: ArmResult) -> str | None:
    if arm.headline is None:
        return None
    direction = " (lower is better)" if arm.scale(arm.headline).better < 0 else ""
    return printable(arm.headline) + direction


def _clipped(problem: str) -> str:
    ellipsis = "…" if len(problem) > MAX_PROBLEM_LENGTH else ""
    return printable(problem)[:MAX_PROBLEM_LENGTH] + ellipsis
