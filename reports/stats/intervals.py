"""Means over tasks, and 95% intervals that hold with few clusters."""

from collections.abc import Mapping
from itertools import permutations
from math import isfinite, sqrt

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from askfirst.core.metrics import UNBOUNDED, Scale
from askfirst.reports.records import Estimate

Values = NDArray[np.float64]
"""One number for each task of a suite, NaN where there is none."""
Labels = NDArray[np.intp]
"""The cluster of each task."""
Clusters = Mapping[str, Labels]

TAIL = 0.025
TIE = 1e-9


def estimate(values: Values, clusters: Clusters, scale: Scale = UNBOUNDED) -> Estimate:
    """At least one task must have a value."""
    present, groupings = _scored(values, clusters)
    mean = float(present.mean())
    if _varies(present):
        below, above = _skewed(mean, _half_width(present, groupings), scale)
    else:
        unseen = _unseen(present, groupings)
        below, above = unseen * (mean - scale.low), unseen * (scale.high - mean)
    return _estimate(present, groupings, mean - below, mean + above, scale)


def difference(differences: Values, clusters: Clusters, scale: Scale) -> Estimate:
    """Of two arms on the same tasks. `scale` is the metric's own."""
    present, groupings = _scored(differences, clusters)
    mean = float(present.mean())
    if _varies(present):
        half_width = _half_width(present, groupings)
    else:
        # Every task moved alike. The unseen ones may have stood still or, if these did, moved.
        half_width = _unseen(present, groupings) * (
            abs(mean) if abs(mean) > TIE else scale.high - scale.low
        )
    return _estimate(present, groupings, mean - half_width, mean + half_width, scale.of_differences)


def detectable(differences: Values, allowed: float) -> float | None:
    """The true drop that would be both above `allowed` and clear of 0 four times in five."""
    present = differences[~np.isnan(differences)]
    if not _varies(present):
        return None
    error, dof = float(present.std(ddof=1)) / sqrt(len(present)), len(present) - 1
    return max(allowed, _t(dof) * error) + _t(dof, 0.8) * error


def _estimate(
    present: Values, groupings: Clusters, low: float, high: float, scale: Scale
) -> Estimate:
    mean = float(present.mean())
    known = len(present) > 1 and isfinite(high - low)
    return Estimate(
        mean=mean,
        low=min(mean, max(low, scale.low)) if known else None,
        high=max(mean, min(high, scale.high)) if known else None,
        tasks=len(present),
        clusters={name: _count(labels) for name, labels in groupings.items()},
    )


def _scored(values: Values, clusters: Clusters) -> tuple[Values, Clusters]:
    """The tasks with a value, and the ways of grouping them that an interval must respect.

    One cluster shows no spread, so its tasks fall back on a finer grouping. Personas who belong to
    one dataset each add nothing to the grouping by dataset.
    """
    present = ~np.isnan(values)
    groupings = {
        name: np.unique(labels[present], return_inverse=True)[1]
        for name, labels in clusters.items()
    }
    groupings = {
        name: labels for name, labels in groupings.items() if 1 < _count(labels) < len(labels)
    }
    for fine, coarse in permutations(list(groupings), 2):
        if (
            fine in groupings
            and coarse in groupings
            and _nested(groupings[fine], groupings[coarse])
        ):
            del groupings[fine]
    return values[present], groupings


def _nested(fine: Labels, coarse: Labels) -> bool:
    parent = np.empty(_count(fine), dtype=np.intp)
    parent[fine] = coarse
    return bool((parent[fine] == coarse).all())


def _half_width(present: Values, groupings: Clusters) -> float:
    """Half the interval: never less than the tasks alone, or any one grouping, would give.

    Crossed groupings add up, less the tasks' own noise that each of them counts again. Each keeps
    its own t: with pooled degrees of freedom, two projects that happen to agree pass for many.
    """
    count = len(present)
    alone = _t(count - 1) ** 2 * float(present.var(ddof=1)) / count
    squares = [_clustered(present - present.mean(), labels) for labels in groupings.values()]
    return sqrt(alone + sum(max(0, square - alone) for square in squares))


def _clustered(residuals: Values, labels: Labels) -> float:
    """The squared reach, from the CR2 variance and Satterthwaite's degrees of freedom."""
    shares = np.bincount(labels) / len(labels)
    totals = np.bincount(labels, residuals) / len(labels)
    variance = float((totals**2 / (1 - shares)).sum())
    # Bell and McCaffrey's figure, in the closed form that it has for a plain mean.
    odds = shares**2 / (1 - shares)
    dof = 1 / float((shares**2).sum() + odds.sum() ** 2 - (odds**2).sum())
    return _t(dof) ** 2 * variance


def _skewed(mean: float, half_width: float, scale: Scale) -> tuple[float, float]:
    """The reach below and above. Scores spread less near the end of a scale, so a lucky sample
    also looks sure of itself: towards the middle, the interval goes as far as Wilson's.
    """
    room = (mean - scale.low) * (scale.high - mean)
    if not (isfinite(room) and room > 0):
        return half_width, half_width
    ratio, inwards = half_width**2 / room, (scale.low + scale.high) / 2 - mean
    shift = ratio * inwards / (1 + ratio)
    half = sqrt(half_width**2 + (ratio * (scale.high - scale.low) / 2) ** 2) / (1 + ratio)
    return max(half_width, half - shift), max(half_width, half + shift)


def _unseen(present: Values, groupings: Clusters) -> float:
    """The largest share of tasks that could differ, given that none of these does."""
    return 1 - float(TAIL ** (1 / max(map(_count, groupings.values()), default=len(present))))


def _varies(present: Values) -> bool:
    return bool(np.ptp(present) > TIE)


def _count(labels: Labels) -> int:
    return int(labels.max()) + 1


def _t(dof: float, level: float = 1 - TAIL) -> float:
    return float(stdtrit(dof, level))
