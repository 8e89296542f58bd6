"""The exact judge of preferences tasks: the share of checklist items predicted correctly."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile
from statistics import fmean

from askfirst.core.majority import majority
from askfirst.core.models.model import Model
from askfirst.core.types.event import Asked, Event, Submitted, only
from askfirst.core.types.score import Finding, Score
from askfirst.core.types.task import Item, PreferencesKey, Task
from askfirst.core.types.unasked import revealed_items
from askfirst.judges.judge import Judge, Transcript


def score_sheet(task: Task, events: Sequence[Event]) -> Score:
    """Items on which the person has no preference are left out. A missing answer is wrong."""
    answers = task.key_as(PreferencesKey).answers
    sheets = only(Submitted, events)
    sheet = json.loads(sheets[-1].spec) if sheets else {}
    metrics = {"accuracy": fmean(sheet.get(item) == answers[item] for item in answers)}
    if unasked := answers.keys() - revealed_items(events):
        metrics["unasked_accuracy"] = fmean(sheet.get(item) == answers[item] for item in unasked)
        if task.priors:
            usual = _majority_answers(_Fold(task.priors))
            baseline = fmean(usual[item] == answers[item] for item in unasked)
            metrics["gain_over_majority"] = metrics["unasked_accuracy"] - baseline
        first = _first_guess(events)
        if guessed := unasked & first.keys():
            metrics["gain_over_first_guess"] = fmean(
                (sheet.get(item) == answers[item]) - (first[item] == answers[item])
                for item in guessed
            )
    items = [item for item in task.brief.checklist if item.id in answers]
    return Score(metrics=metrics, findings=tuple(_finding(i, answers, sheet) for i in items))


def _first_guess(events: Sequence[Event]) -> dict[str, str]:
    """The last sheet before any question. Empty unless a draft was saved by then."""
    sheets = only(Submitted, takewhile(lambda event: not isinstance(event, Asked), events))
    return json.loads(sheets[-1].spec) if any(not sheet.final for sheet in sheets) else {}


@dataclass(frozen=True)
class _Fold:
    """A cache key that compares by identity, since hashing 80,000 people's answers is slow."""

    others: Sequence[Mapping[str, str]]

    def __hash__(self) -> int:
        return id(self.others)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Fold) and other.others is self.others


@lru_cache(maxsize=16)
def _majority_answers(fold: _Fold) -> Mapping[str, str]:
    return majority(fold.others)


def _finding(item: Item, answers: Mapping[str, str], sheet: Mapping[str, str]) -> Finding:
    wanted, given = answers[item.id], sheet.get(item.id)
    return Finding(
        id=item.id,
        text=f"{item.title or item.question}: {wanted}",
        status="matched" if given == wanted else "contradicted" if given else "missing",
        quote=None if given == wanted else given,
    )


async def _score(task: Task, episode: Transcript, _model: Model | None) -> Score:
    return score_sheet(task, episode.events)


JUDGE = Judge(
    "exact",
    version=1,
    score=_score,
    metrics=("accuracy", "unasked_accuracy", "gain_over_majority", "gain_over_first_guess"),
    gives_findings=True,
)
