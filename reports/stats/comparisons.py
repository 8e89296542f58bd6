"""Compares the arms of a suite in pairs, task by task."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from askfirst.reports.arm_scores import ArmScores, common_headline
from askfirst.reports.caveats import caveats
from askfirst.reports.kinds import KINDS
from askfirst.reports.naming import differing_settings
from askfirst.reports.records import ArmResult, Comparison, Estimate, Gap
from askfirst.reports.stats.intervals import difference, estimate, subtract, tolerance

ALL_PAIRS_UP_TO = 8
"""With more arms, each is compared only with the leader and with arms one setting away."""
_QUESTION_SETTINGS = {"turns", "style", "user_model", "user_temperature", "full_information"}
"""The settings in which an arm may differ from its floor and its ceiling."""


def comparisons(ranked: Sequence[ArmScores]) -> Iterator[Comparison]:
    """`ranked` has the arms of one suite, the leader first."""
    for first, second in combinations(ranked, 2):
        near = first is ranked[0] or len(differing_settings(first.result, second.result)) <= 1
        if near or len(ranked) <= ALL_PAIRS_UP_TO:
            for metric in _compared_metrics(first.result, second.result):
                if found := compare(first, second, metric):
                    yield found


def _compared_metrics(first: ArmResult, second: ArmResult) -> Iterator[str]:
    if headline := common_headline([first, second]):
        yield headline
    for metric in KINDS[first.kind].also_compared:
        if metric != headline and first.built_in(metric) and second.built_in(metric):
            yield metric


def compare(first: ArmScores, second: ArmScores, metric: str) -> Comparison | None:
    """Compare on a metric that both have. None if they scored no task in common."""
    scale = first.result.scale(metric)
    differences = subtract(first.scores[metric], second.scores[metric])
    leads = differences[~np.isnan(differences)] * scale.better
    if not len(leads):
        return None
    if leads.mean() < -tolerance(leads):
        return compare(second, first, metric)
    found = difference(differences, first.clusters, scale)
    ahead, behind = first.result, second.result
    return Comparison(
        suite=ahead.suite,
        rehearsal=ahead.rehearsal,
        first=ahead.name,
        second=behind.name,
        metric=metric,
        difference=found,
        wins=(leads > 0).mean(),
        ties=(leads == 0).mean(),
        losses=(leads < 0).mean(),
        winner=ahead.name if excludes_zero(found) else None,
        verdict=f"{ahead.name} beats {behind.name} on {metric}."
        if excludes_zero(found)
        else f"The data cannot tell {ahead.name} from {behind.name} on {metric}.",
        caveats=caveats(ahead, behind),
    )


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
    same_agent.sort(
        key=lambda peer: (len(differing_settings(own, peer.result)), peer.result.run != own.run)
    )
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
