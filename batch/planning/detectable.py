"""Tells the dry run how large a difference between two arms a plan can detect."""

from collections.abc import Iterator, Sequence

import numpy as np

from askfirst.batch.planning.judges import judges_of
from askfirst.core.metrics import SHARE
from askfirst.core.types.plan import ArmPlan, Plan
from askfirst.reports.arm_scores import clusters_of
from askfirst.reports.columns import TaskIndex
from askfirst.reports.kinds import KINDS, USUAL_SPREAD
from askfirst.reports.stats.comparisons import MIN_TASKS_FOR_WINNER
from askfirst.reports.stats.power import CLUSTER_SHARE, NOISE_SHARE, detectable_difference


def describe_detectable(plan: Plan) -> Iterator[str]:
    """A paragraph for each suite whose episodes are judged."""
    for suite in plan.suites:
        if arms := [each for each in plan.arms.values() if each.arm.suite == suite and each.judges]:
            yield (f"{suite}: " if len(plan.suites) > 1 else "") + _describe(plan, arms)


def _describe(plan: Plan, arms: Sequence[ArmPlan]) -> str:
    suite = plan.suites[arms[0].arm.suite]
    common = set(arms[0].repeats).intersection(*(each.repeats for each in arms))
    if len(common) < MIN_TASKS_FOR_WINNER:
        return f"None: the report names no winner on fewer than {MIN_TASKS_FOR_WINNER} tasks."
    tasks = TaskIndex({task: suite.tags.get(task, {}) for task in common})
    repeats = np.array([min(each.repeats[task] for each in arms) for task in tasks.ids], float)
    found = detectable_difference(repeats, clusters_of(tasks))

    kind = KINDS[suite.kind]
    built_in = [each.judge for each in judges_of(plan, arms[0].arm.id) if not each.plugin]
    metric = next((m for m in kind.headlines if any(m in each.metrics for each in built_in)), None)
    scale = kind.scale(metric) if metric else SHARE
    spread = kind.spread if metric == kind.headlines[0] else USUAL_SPREAD
    size, score = found.difference * spread, metric or "a score from 0 to 1"
    shards = ", over all shards," if arms[0].shards else ""
    result = (
        f"About {size:.2g} in {score}. If two arms truly differ by that much, these "
        f"{len(common)} tasks{shards} name the winner four times in five."
        if size < scale.high - scale.low
        else f"None: on these {len(common)} tasks{shards} even the largest difference in {score} "
        "would often show no winner."
    )
    shared = "".join(
        f" {CLUSTER_SHARE:.0%} of it is shared by the tasks of one {name} (there are {count})."
        for name, count in found.clusters.items()
    )
    return (
        f"{result}\nThis is a rough guess. It assumes that the difference between two arms' "
        f"episodes of one task has a standard deviation of {spread:g}; twice that would double "
        f"the figure. {NOISE_SHARE:.0%} of that variance is taken to be chance, which --repeats "
        f"averages out.{shared}"
    )
