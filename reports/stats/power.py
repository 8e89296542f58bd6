"""Estimates what difference between two arms a plan can detect, before any episode is played."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from askfirst.reports.stats.intervals import Clusters, Values, half_width, without_missing

CLUSTER_SHARE = 0.1
"""The assumed share of the variance that comes from each grouping, such as the datasets."""
NOISE_SHARE = 0.5
"""The assumed share of the variance that is chance within a task, which repeats average out."""
POWER = 0.8
TRIALS = 1000


class Detectable(NamedTuple):
    difference: float
    """In standard deviations of the difference between two arms' episodes of one task."""
    clusters: Mapping[str, int]
    """The number of datasets, projects or personas that it allows for."""


def detectable_difference(repeats: Values, clusters: Clusters) -> Detectable:
    """The true difference for which the report would name the winner four times in five.

    `repeats` has the number of each task's episodes. The report's own interval is computed on
    simulated runs of two equal arms, and each run shows how large a lead it would have needed.
    """
    groupings = without_missing(repeats, clusters)[1]
    counts = {name: int(labels.max()) + 1 for name, labels in groupings.items()}
    own_variance = 1 - CLUSTER_SHARE * len(groupings) - NOISE_SHARE + NOISE_SHARE / repeats
    random, needed = np.random.default_rng(0), []
    for _ in range(TRIALS):
        differences = random.standard_normal(len(repeats)) * own_variance**0.5
        for name, labels in groupings.items():
            differences += random.normal(0, CLUSTER_SHARE**0.5, counts[name])[labels]
        needed.append(half_width(differences, groupings) - differences.mean())
    return Detectable(float(np.quantile(needed, POWER)), counts)
