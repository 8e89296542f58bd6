"""Compares the arms of a suite in pairs, task by task."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from askfirst.core.metrics import Scale
from askfirst.reports.arm_scores import ArmScores, common_headline
from askfirst.reports.caveats import caveats
from askfirst.reports.kinds import KINDS
from askfirst.reports.naming import differing_settings
from askfirst.reports.records import ArmResult, Comparison, Estimate, Gap
from askfirst.reports.stats.intervals import (
    Values,
    difference,
    estimate,
    subtract,
    tolerance,
    with_repeats,
)
from askfirst.reports.stats.pairing import Paired, paired

ALL_PAIRS_UP_TO = 8
"""With more arms, each meets the leader, those with as many turns, and those a setting away."""
MIN_TASKS_FOR_WINNER = 3
ZERO_SHOT = "zero-shot"
_ASKING_SETTINGS = {"turns", "style", "user_model", "user_temperature", "user_effort"}
"""The settings that make no difference to an agent that asks nothing."""
_QUESTION_SETTINGS = _ASKING_SETTINGS | {"full_information"}
"""The settings in which an arm may differ from its floor and its ceiling."""
_STRATEGY_SETTINGS = _ASKING_SETTINGS | {
    "agent",
    "label",
    "inspections",
    "rows",
    "iterations",
    "conversation",
}
"""The settings in which an arm may differ from its `zero-shot` arm, which uses none of them."""


def comparisons(ranked: Sequence[ArmScores]) -> Iterator[Comparison]:
    """`ranked` has the arms of one suite, the leader first."""
    for first, second in combinations(ranked, 2):
        if (
            len(ranked) <= ALL_PAIRS_UP_TO
            or first is ranked[0]
            or first.result.turns == second.result.turns
            or len(differing_settings(first.result, second.result)) <= 1
        ):
            for metric in compared_metrics(first.result, second.result):
                if found := compare(first, second, metric):
                    yield found


def gains_over_zero_shot(arms: Sequence[ArmScores]) -> Iterator[Comparison]:
    """Each arm against the `zero-shot` arm with its model, settings and judges, if there is one."""
    zero_shots = [arm for arm in arms if arm.result.agent == ZERO_SHOT and arm.scores]
    for arm in arms:
        own = arm.result
        alike = [
            other
            for other in zero_shots
            if differing_settings(own, other.result) <= _STRATEGY_SETTINGS
            and set(caveats(own, other.result)) <= {"personas"}
        ]
        if own.agent == ZERO_SHOT or not alike:
            continue
        base = min(alike, key=lambda other: _distance(own, other.result))
        for metric in own.rankable:
            if metric in base.result.rankable and (found := gain(arm, base, metric)):
                yield found


def compared_metrics(first: ArmResult, second: ArmResult) -> Iterator[str]:
    if headline := common_headline([first, second]):
        yield headline
    for metric in KINDS[first.kind].also_compared:
        if metric != headline and first.built_in(metric) and second.built_in(metric):
            yield metric


def compare(first: ArmScores, second: ArmScores, metric: str) -> Comparison | None:
    """Compare on a metric, with the arm that is ahead first. None if no task is in common."""
    pair = paired(first, second, metric)
    leads = _leads(pair, first.result.scale(metric))
    if len(leads) and leads.mean() < -tolerance(leads):
        return gain(second, first, metric)
    return _comparison(first, second, metric, pair)


def gain(arm: ArmScores, base: ArmScores, metric: str) -> Comparison | None:
    """Compare on a metric, with `arm` first even if it is behind."""
    return _comparison(arm, base, metric, paired(arm, base, metric))


def _comparison(
    first: ArmScores, second: ArmScores, metric: str, pair: Paired
) -> Comparison | None:
    scale = first.result.scale(metric)
    if not len(leads := _leads(pair, scale)):
        return None
    found = difference(subtract(pair.first, pair.second), first.clusters, scale)
    names = [first.result.name, second.result.name]
    ahead, behind = names if leads.mean() > 0 else names[::-1]
    decided = found.tasks >= MIN_TASKS_FOR_WINNER and excludes_zero(found)
    return Comparison(
        suite=first.result.suite,
        rehearsal=first.result.rehearsal,
        first=names[0],
        second=names[1],
        metric=metric,
        difference=with_repeats(
            found, pair.differences_by_repeat, scale.of_differences, symmetric=True
        ),
        wins=(leads > 0).mean(),
        ties=(leads == 0).mean(),
        losses=(leads < 0).mean(),
        winner=ahead if decided else None,
        verdict=f"{ahead} beats {behind} on {metric}."
        if decided
        else f"The data cannot tell {names[0]} from {names[1]} on {metric}.",
        caveats=caveats(first.result, second.result),
        on_common_items=pair.on_common_items,
    )


def _leads(pair: Paired, scale: Scale) -> Values:
    """How much better the first arm did on each task that both scored."""
    differences = subtract(pair.first, pair.second)
    return differences[~np.isnan(differences)] * scale.better


def _distance(arm: ArmResult, other: ArmResult) -> tuple[int, bool]:
    """A sort key that prefers the arm with the closest settings, and then the same folder."""
    return len(differing_settings(arm, other)), other.run != arm.run


def excludes_zero(found: Estimate) -> bool:
    return found.low is not None and found.high is not None and (found.low > 0 or found.high < 0)


def gap_closed(arm: ArmScores, peers: Sequence[ArmScores]) -> Gap | None:
    """The floor is the same agent with no questions, and the ceiling with full information."""
    own, metric = arm.result, arm.result.headline
    if not (metric and own.turns) or own.full_information:
        return None
    same_agent = [
        peer
        for peer in peers
        if metric in peer.scores
        and differing_settings(own, peer.result) <= _QUESTION_SETTINGS
        and own.version == peer.result.version
        and set(caveats(own, peer.result)) <= {"personas"}
    ]
    same_agent.sort(key=lambda peer: _distance(own, peer.result))
    floor = next((p for p in same_agent if not (p.result.turns or p.result.full_information)), None)
    ceiling = next((p for p in same_agent if p.result.full_information), None)
    if not (floor and ceiling):
        return None
    scale = own.scale(metric)
    gains = subtract(arm.scores[metric], floor.scores[metric])
    gaps = np.where(np.isnan(gains), np.nan, subtract(ceiling.scores[metric], floor.scores[metric]))
    if np.isnan(gaps).all() or (gap := np.nanmean(gaps)) * scale.better <= tolerance(gaps):
        return None
    share = np.mean(gains[~np.isnan(gaps)]) / gap
    # The delta method: each task's contribution to the ratio of the two means.
    closed = estimate(share + (gains - share * gaps) / gap, arm.clusters)
    if not excludes_zero(difference(gaps, arm.clusters, scale)):
        closed = closed.model_copy(update={"low": None, "high": None})
    return Gap(metric=metric, floor=floor.result.name, ceiling=ceiling.result.name, closed=closed)
