"""Scores an answer sheet, exactly."""

import json
from collections.abc import Mapping, Sequence
from statistics import fmean

from askfirst.core.events import Asked, Event, Submitted, only
from askfirst.core.scores import Finding, Score
from askfirst.core.tasks import Item, PreferencesKey, Task


def score_sheet(task: Task, events: Sequence[Event]) -> Score:
    """Items on which the person has no preference are left out. A missing answer is wrong."""
    answers = task.key_as(PreferencesKey).answers
    sheets = only(Submitted, events)
    sheet = json.loads(sheets[-1].spec) if sheets else {}
    revealed = {item for asked in only(Asked, events) for item in asked.reply.revealed or ()}
    metrics = {"accuracy": fmean(sheet.get(item) == answers[item] for item in answers)}
    if unasked := answers.keys() - revealed:
        metrics["unasked_accuracy"] = fmean(sheet.get(item) == answers[item] for item in unasked)
    items = [item for item in task.brief.checklist if item.id in answers]
    return Score(metrics=metrics, findings=tuple(_finding(i, answers, sheet) for i in items))


def _finding(item: Item, answers: Mapping[str, str], sheet: Mapping[str, str]) -> Finding:
    wanted, given = answers[item.id], sheet.get(item.id)
    return Finding(
        id=item.id,
        text=f"{item.title or item.question}: {wanted}",
        status="matched" if given == wanted else "contradicted" if given else "missing",
        quote=None if given == wanted else given,
    )
