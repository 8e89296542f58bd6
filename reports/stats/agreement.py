"""Measures how far the judges of a panel agree."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from askfirst.reports.records import Agreement
from askfirst.reports.stats.intervals import Values, magnitude, tolerance, varies


def agreement(ratings: Mapping[str, Values]) -> Agreement | None:
    """`ratings` has each judge's value by episode, or NaN. An episode needs two values to count."""
    table = np.array(list(ratings.values()))
    table = table[:, (~np.isnan(table)).sum(axis=0) > 1]
    if not table.size:
        return None
    gaps = np.abs([first - second for first, second in combinations(table, 2)])
    gaps = gaps[~np.isnan(gaps)]
    raters = (~np.isnan(table)).sum(axis=0)
    scaled = table / magnitude(table)
    within = np.average(np.nanvar(scaled, axis=0, ddof=1), weights=raters)
    overall = np.nanvar(scaled, ddof=1)
    return Agreement(
        means={
            judge: np.nanmean(row)
            for judge, row in zip(ratings, table, strict=True)
            if not np.isnan(row).all()
        },
        episodes=table.shape[1],
        alpha=1 - within / overall if varies(table[~np.isnan(table)]) else None,
        same=(gaps <= tolerance(table)).mean(),
        distance=gaps.mean(),
    )
