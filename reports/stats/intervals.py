"""Computes means over tasks, with 95% intervals that allow for clustered tasks."""

from collections.abc import Mapping
from itertools import permutations
from math import frexp, inf, isfinite, ldexp, sqrt

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from askfirst.core.metrics import UNBOUNDED, Scale
from askfirst.reports.records import Estimate, TheseTasks

Values = NDArray[np.float64]
"""One number for each task of a suite, NaN where there is none."""
ByRepeat = NDArray[np.float64]
"""A row for each task and a column for each repeat, NaN where there is no score."""
Labels = NDArray[np.intp]
"""The cluster of each task."""
Clusters = Mapping[str, Labels]

TAIL = 0.025
RELATIVE_TOLERANCE = 1e-12


def tolerance(*arrays: Values) -> float:
    """The largest difference between such values that may be just a rounding error."""
    largest = max(np.nanmax(np.abs(values), initial=0) for values in arrays)
    return RELATIVE_TOLERANCE * float(largest)


def subtract(first: Values, second: Values) -> Values:
    """The difference on each task, with rounding errors set to exactly 0."""
    differences = first - second
    return np.where(np.abs(differences) <= tolerance(first, second), 0, differences)


def varies(present: Values) -> bool:
    return bool(np.ptp(present) > tolerance(present))


def magnitude(values: Values) -> float:
    """A power of two near the largest value. Divide by it so that squares cannot overflow."""
    return ldexp(1, frexp(np.nanmax(np.abs(values)))[1] - 1)


def estimate(values: Values, clusters: Clusters, scale: Scale = UNBOUNDED) -> Estimate:
    """The mean and its interval. At least one task must have a value."""
    present, groupings = without_missing(values, clusters)
    mean = float(present.mean())
    if varies(present):
        below, above = _margins(mean, half_width(present, groupings), scale)
    else:
        unseen = _unseen_share(present, groupings)
        below, above = unseen * (mean - scale.low), unseen * (scale.high - mean)
    return _estimate(present, groupings, mean - below, mean + above, scale)


def difference(differences: Values, clusters: Clusters, scale: Scale) -> Estimate:
    """The mean difference between two arms, and its interval. `scale` is the metric's."""
    present, groupings = without_missing(differences, clusters)
    mean = float(present.mean())
    if varies(present):
        reach = half_width(present, groupings)
    else:
        # All differences are equal. Other tasks might differ by 0 or, if these do, by any amount.
        possible = abs(mean) or scale.high - scale.low
        reach = _unseen_share(present, groupings) * possible
    return _estimate(present, groupings, mean - reach, mean + reach, scale.of_differences)


def task_means(table: ByRepeat) -> Values:
    counts = (~np.isnan(table)).sum(axis=1)
    means: Values = np.nansum(table, axis=1) / np.where(counts, counts, np.nan)
    return means


def with_repeats(
    found: Estimate, table: ByRepeat, scale: Scale, *, symmetric: bool = False
) -> Estimate:
    """Add the interval for these very tasks, in which only the repeats of a task vary.

    Each task has its own variance, and Satterthwaite's formula gives the degrees of freedom. A
    task with one score is taken to vary as the others do on average. The interval of a difference
    is `symmetric`, as in `difference`.
    """
    counts = (~np.isnan(table)).sum(axis=1)
    repeated, counts = table[counts > 1], counts[counts > 1]
    if 2 * len(repeated) < found.tasks:
        return found
    if (np.nanmax(repeated, axis=1) - np.nanmin(repeated, axis=1)).max() <= tolerance(repeated):
        return found.model_copy(update={"these_tasks": TheseTasks()})
    size = magnitude(repeated)
    weights = 1 / counts + (found.tasks - len(repeated)) / len(repeated)
    parts = np.nanvar(repeated / size, axis=1, ddof=1) * weights
    dof = float(parts.sum() ** 2 / (parts**2 / (counts - 1)).sum())
    reach = size * _t(dof) * sqrt(parts.sum()) / found.tasks
    below, above = (reach, reach) if symmetric else _margins(found.mean, reach, scale)
    low, high = max(found.mean - below, scale.low), min(found.mean + above, scale.high)
    return found.model_copy(update={"these_tasks": TheseTasks(low=low, high=high)})


def detectable(differences: Values, allowed: float) -> float | None:
    """The true drop that would be measured as significant and over `allowed` 80% of the time."""
    present = differences[~np.isnan(differences)]
    if not varies(present):
        return None
    size, dof = magnitude(present), len(present) - 1
    error = size * float((present / size).std(ddof=1)) / sqrt(len(present))
    return max(allowed, _t(dof) * error) + _t(dof, 0.8) * error


def _estimate(
    present: Values, groupings: Clusters, low: float, high: float, scale: Scale
) -> Estimate:
    mean = float(present.mean())
    if abs(mean) <= tolerance(present):
        mean = 0.0
    known = len(present) > 1 and isfinite(high - low)
    return Estimate(
        mean=mean,
        low=min(mean, max(low, scale.low)) if known else None,
        high=max(mean, min(high, scale.high)) if known else None,
        tasks=len(present),
        identical=len(present) > 1 and not varies(present),
        clusters={name: _count(labels) for name, labels in groupings.items()},
    )


def without_missing(values: Values, clusters: Clusters) -> tuple[Values, Clusters]:
    """The values that are not NaN, and the groupings of their tasks that affect the interval.

    A grouping is dropped if it has one cluster, if each task is its own cluster, or if it only
    subdivides another grouping, as personas do that each belong to one dataset.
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


def half_width(present: Values, groupings: Clusters) -> float:
    """Half the interval's width: at least that of independent tasks, or of any one grouping.

    What each grouping adds to the squared half-width of independent tasks is summed. Each uses its
    own degrees of freedom, since pooling them would overstate the evidence of, say, two projects.
    """
    count, size = len(present), magnitude(present)
    values = present / size
    independent = _t(count - 1) ** 2 * float(values.var(ddof=1)) / count
    squares = [_clustered_square(values - values.mean(), labels) for labels in groupings.values()]
    return size * sqrt(independent + sum(max(0, square - independent) for square in squares))


def _clustered_square(residuals: Values, labels: Labels) -> float:
    """The squared half-width, from the CR2 variance and Satterthwaite's degrees of freedom."""
    shares = np.bincount(labels) / len(labels)
    totals = np.bincount(labels, residuals) / len(labels)
    variance = float((totals**2 / (1 - shares)).sum())
    # Bell and McCaffrey's degrees of freedom, in closed form for a mean.
    odds = shares**2 / (1 - shares)
    dof = 1 / float((shares**2).sum() + odds.sum() ** 2 - (odds**2).sum())
    return _t(dof) ** 2 * variance


def _margins(mean: float, reach: float, scale: Scale) -> tuple[float, float]:
    """How far the interval extends below and above the mean.

    Scores vary less near the end of a scale, which makes a t interval too narrow there. Towards
    the middle of the scale, the interval therefore extends at least as far as Wilson's.
    """
    width = scale.high - scale.low
    if not (0 < width < inf and 0 < (share := (mean - scale.low) / width) < 1):
        return reach, reach
    relative = reach / width
    ratio = relative**2 / (share * (1 - share))
    shift = width * ratio * (0.5 - share) / (1 + ratio)
    wilson = width * sqrt(relative**2 + (ratio / 2) ** 2) / (1 + ratio)
    return max(reach, wilson - shift), max(reach, wilson + shift)


def _unseen_share(present: Values, groupings: Clusters) -> float:
    """The upper 95% bound on the share of tasks that differ, when none in the sample does."""
    return 1 - float(TAIL ** (1 / max(map(_count, groupings.values()), default=len(present))))


def _count(labels: Labels) -> int:
    return int(labels.max()) + 1


def _t(dof: float, level: float = 1 - TAIL) -> float:
    return float(stdtrit(dof, level))
