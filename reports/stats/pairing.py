"""Lines up two arms' scores by task and repeat, for comparisons and checks against a baseline."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from askfirst.reports.arm_scores import ArmScores
from askfirst.reports.stats.intervals import ByRepeat, Values, subtract, task_means

UNASKED_METRICS = ("unasked_accuracy", "gain_over_majority")
"""Each arm has these over different items, so two arms' own values must not be subtracted.

An arm that asks about the hard items would lead just because those items leave its mean. On the
same items the majority's score cancels, so the two metrics have the same difference.
"""


class Paired(NamedTuple):
    """Two arms' scores, in the order of the first arm's tasks."""

    first: Values
    second: Values
    differences_by_repeat: ByRepeat
    on_common_items: bool
    """Whether the scores are accuracies on the checklist items that neither arm was told."""


def paired(first: ArmScores, second: ArmScores, metric: str) -> Paired:
    scores, repeats = _scores_on(first.tasks, first, metric)
    other_scores, other_repeats = _scores_on(first.tasks, second, metric)
    width = min(repeats.shape[1], other_repeats.shape[1])
    repeats, other_repeats = repeats[:, :width], other_repeats[:, :width]
    on_common_items = metric in UNASKED_METRICS and not any(
        metric in arm.result.scales for arm in (first, second)
    )
    if on_common_items:
        in_both = ~np.isnan(repeats + other_repeats)
        repeats, other_repeats = _accuracies_on_common_items(first, second, in_both)
        scores, other_scores = task_means(repeats), task_means(other_repeats)
    return Paired(scores, other_scores, subtract(repeats, other_repeats), on_common_items)


def _scores_on(tasks: Sequence[str], arm: ArmScores, metric: str) -> tuple[Values, ByRepeat]:
    """The arm's mean on each of these tasks, and its score on each repeat."""
    if metric not in arm.scores:
        return np.full(len(tasks), np.nan), np.full((len(tasks), 1), np.nan)
    scores, repeats = arm.scores[metric], arm.by_repeat[metric]
    if tasks is arm.tasks:
        return scores, repeats
    positions = {task: position for position, task in enumerate(arm.tasks)}
    rows = np.array([positions.get(task, -1) for task in tasks])
    absent = rows < 0
    return np.where(absent, np.nan, scores[rows]), np.where(absent[:, None], np.nan, repeats[rows])


def _accuracies_on_common_items(
    first: ArmScores, second: ArmScores, in_both: np.typing.NDArray[np.bool_]
) -> tuple[ByRepeat, ByRepeat]:
    """NaN where no item is left, or where the task had different items in the two runs."""
    ours, theirs = np.full(in_both.shape, np.nan), np.full(in_both.shape, np.nan)
    for position, repeat in np.argwhere(in_both).tolist():
        slot = first.tasks[position], repeat
        one, other = first.items.get(slot), second.items.get(slot)
        if not (one and other and one.checklist == other.checklist):
            continue
        if common := one.unasked & other.unasked:
            ours[position, repeat] = (one.right & common).bit_count() / common.bit_count()
            theirs[position, repeat] = (other.right & common).bit_count() / common.bit_count()
    return ours, theirs
