"""Relates an agent's arms that differ only in turns: their mean, and what more turns gain."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np

from askfirst.reports.arm_scores import ArmScores
from askfirst.reports.caveats import caveats
from askfirst.reports.kinds import KINDS
from askfirst.reports.naming import differing_settings, have_equal_steps, names_of
from askfirst.reports.records import ArmResult, Comparison, Pooled
from askfirst.reports.stats.comparisons import compare, compared_metrics, gain
from askfirst.reports.stats.intervals import estimate, with_repeats


def gains_from_turns(arms: Sequence[ArmScores]) -> Iterator[Comparison]:
    """Each budget against the next smaller one, and the largest against the smallest."""
    for series in _series(arms):
        for fewer, more in dict.fromkeys([*pairwise(series), (series[0], series[-1])]):
            for metric in compared_metrics(more.result, fewer.result):
                if found := gain(more, fewer, metric):
                    yield found


def pooled_over_turns(arms: Sequence[ArmScores]) -> tuple[list[Pooled], list[Comparison]]:
    """Each agent's means over its budgets, and the comparisons of those with the same budgets."""
    all_series = _series(arms) if KINDS[arms[0].result.kind].pools_turns else []
    names = names_of([series[0].result for series in all_series], without=["turns"])
    pools = {
        _mean_of(series, name): Pooled(
            suite=series[0].result.suite,
            rehearsal=series[0].result.rehearsal,
            name=name,
            arms=tuple(arm.result.name for arm in series),
            turns=tuple(arm.result.turns for arm in series),
            metrics={},
        )
        for series, name in zip(all_series, names, strict=True)
    }
    found = (
        compare(first, second, metric)
        for first, second in combinations(pools, 2)
        if pools[first].turns == pools[second].turns
        and (metric := next(compared_metrics(first.result, second.result), None))
    )
    return (
        [pool.model_copy(update={"metrics": arm.result.metrics}) for arm, pool in pools.items()],
        [comparison for comparison in found if comparison],
    )


def _series(arms: Sequence[ArmScores]) -> list[list[ArmScores]]:
    """The groups of scored arms that differ only in turns, each with the fewest turns first."""
    groups: list[list[ArmScores]] = []
    # Sorted by folder, so that two runs of the same grid are not mixed.
    for arm in sorted((arm for arm in arms if arm.scores), key=lambda arm: arm.result.run):
        fitting = [
            group
            for group in groups
            if all(_differ_only_in_turns(arm.result, other.result) for other in group)
        ]
        if fitting:
            fitting[-1].append(arm)
        else:
            groups.append([arm])
    return [sorted(group, key=lambda arm: arm.result.turns) for group in groups if len(group) > 1]


def _differ_only_in_turns(first: ArmResult, second: ArmResult) -> bool:
    return (
        differing_settings(first, second) == {"turns"}
        and have_equal_steps([first, second])
        and first.version == second.version
        and not caveats(first, second)
    )


def _mean_of(series: Sequence[ArmScores], name: str) -> ArmScores:
    """The series as one arm. A task counts only if it has a score at every budget."""
    last = series[-1]
    scores, by_repeat, metrics = {}, {}, {}
    for metric in last.scores:
        if not all(metric in arm.scores for arm in series):
            continue
        means = np.mean([arm.scores[metric] for arm in series], axis=0)
        if np.isnan(means).all():
            continue
        width = min(arm.by_repeat[metric].shape[1] for arm in series)
        repeats = np.mean([arm.by_repeat[metric][:, :width] for arm in series], axis=0)
        scale = last.result.scale(metric)
        scores[metric], by_repeat[metric] = means, repeats
        metrics[metric] = with_repeats(estimate(means, last.clusters, scale), repeats, scale)
    result = last.result.model_copy(update={"name": name, "metrics": metrics})
    return replace(last, result=result, scores=scores, by_repeat=by_repeat, items={})
