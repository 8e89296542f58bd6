"""Means and their intervals."""

from collections import defaultdict
from collections.abc import Mapping
from math import sqrt
from statistics import fmean

from askfirst.core.records import Record


class Estimate(Record):
    """A mean over tasks and its 95% interval, which one cluster alone cannot give."""

    mean: float
    low: float | None = None
    high: float | None = None
    tasks: int


def estimate(values: Mapping[str, float], clusters: Mapping[str, str]) -> Estimate:
    """`values` has one number for each task. Tasks of one cluster are not independent."""
    from scipy.special import stdtrit

    mean = fmean(values.values())
    residuals: dict[str, float] = defaultdict(float)
    for task, value in values.items():
        residuals[clusters.get(task, task)] += value - mean
    if (count := len(residuals)) < 2:
        return Estimate(mean=mean, tasks=len(values))
    error = sqrt(count / (count - 1) * sum(r * r for r in residuals.values())) / len(values)
    reach = float(stdtrit(count - 1, 0.975)) * error
    return Estimate(mean=mean, low=mean - reach, high=mean + reach, tasks=len(values))
