"""Arms against each other, task by task."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from askfirst.core.metrics import headline, scale_of
from askfirst.reports.arm_scores import ArmScores
from askfirst.reports.naming import caveats, differing_settings
from askfirst.reports.records import Comparison, Estimate, Gap
from askfirst.reports.stats.intervals import TIE, difference, estimate

ALL_PAIRS_UP_TO = 8
"""Among more arms, each meets the leader and those that differ from it in one setting."""
_ALSO = ("unasked_accuracy",)
_MOOT = {"turns", "style", "user_model", "user_temperature", "full_information"}
"""Settings that do not matter to an agent that cannot ask, or need not."""


def comparisons(ranked: Sequence[ArmScores]) -> Iterator[Comparison]:
    """`ranked` has the arms of one suite, the leader first."""
    for first, second in combinations(ranked, 2):
        near = first is ranked[0] or len(differing_settings(first.result, second.result)) <= 1
        if near or len(ranked) <= ALL_PAIRS_UP_TO:
            for metric in (headline(first.result.kind, first.scores, second.scores), *_ALSO):
                if metric and (found := compare(first, second, metric)):
                    yield found


def compare(first: ArmScores, second: ArmScores, metric: str) -> Comparison | None:
    if metric not in first.scores or metric not in second.scores:
        return None
    scale = scale_of(metric, first.result.kind)
    differences = first.scores[metric] - second.scores[metric]
    leads = differences[~np.isnan(differences)] * scale.better
    if not len(leads):
        return None
    if leads.mean() < -TIE:
        return compare(second, first, metric)
    found = difference(differences, first.roster.clusters, scale)
    ahead, behind = first.result, second.result
    return Comparison(
        suite=ahead.suite,
        rehearsal=ahead.rehearsal,
        first=ahead.name,
        second=behind.name,
        metric=metric,
        difference=found,
        wins=(leads > TIE).mean(),
        ties=(abs(leads) <= TIE).mean(),
        losses=(leads < -TIE).mean(),
        winner=ahead.name if excludes_zero(found) else None,
        verdict=f"{ahead.name} beats {behind.name} on {metric}."
        if excludes_zero(found)
        else f"The data cannot tell {ahead.name} from {behind.name} on {metric}.",
        caveats=caveats(ahead, behind),
    )


def excludes_zero(found: Estimate) -> bool:
    return found.low is not None and found.high is not None and found.low * found.high > 0


def gap_closed(arm: ArmScores, peers: Sequence[ArmScores]) -> Gap | None:
    """Measured between the same agent with no questions and with full information."""
    own, metric = arm.result, arm.result.headline
    if not (metric and own.turns) or own.full_information:
        return None
    kin = [
        peer
        for peer in peers
        if metric in peer.scores
        and differing_settings(own, peer.result) <= _MOOT
        and own.version == peer.result.version
        and set(caveats(own, peer.result)) <= {"personas"}
    ]
    kin.sort(
        key=lambda peer: (len(differing_settings(own, peer.result)), peer.result.run != own.run)
    )
    floor = next((p for p in kin if not (p.result.turns or p.result.full_information)), None)
    ceiling = next((p for p in kin if p.result.full_information), None)
    if not (floor and ceiling):
        return None
    gains = arm.scores[metric] - floor.scores[metric]
    gaps = np.where(np.isnan(gains), np.nan, ceiling.scores[metric] - floor.scores[metric])
    if np.isnan(gaps).all() or (gap := np.nanmean(gaps)) <= TIE:
        return None
    share = np.mean(gains[~np.isnan(gaps)]) / gap
    # Each task's pull on the ratio of the two means: the delta method.
    closed = estimate(share + (gains - share * gaps) / gap, arm.roster.clusters)
    if not excludes_zero(difference(gaps, arm.roster.clusters, scale_of(metric, own.kind))):
        closed = closed.model_copy(update={"low": None, "high": None})
    return Gap(metric=metric, floor=floor.result.name, ceiling=ceiling.result.name, closed=closed)
