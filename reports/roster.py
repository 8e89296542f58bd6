"""A suite's tasks in one order, so that arms can be laid side by side as arrays."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from askfirst.reports.stats.intervals import Clusters

CLUSTERING = ("dataset", "project", "persona")
MOST_VALUES = 60
"""A tag with more values than this names tasks rather than sorts them."""


class TaskIndex:
    def __init__(self, tags: Mapping[str, Mapping[str, str]]) -> None:
        self.ids = sorted(tags)
        self.places = {task: place for place, task in enumerate(self.ids)}
        self._tags = [tags[task] for task in self.ids]

    @cached_property
    def clusters(self) -> Clusters:
        """A task without the tag is a cluster of its own."""
        found = {}
        for name in CLUSTERING:
            if any(name in tags for tags in self._tags):
                numbers: dict[str | int, int] = {}
                values = (tags.get(name, place) for place, tags in enumerate(self._tags))
                found[name] = np.array([numbers.setdefault(v, len(numbers)) for v in values])
        return found

    @cached_property
    def splits(self) -> dict[str, dict[str, NDArray[np.bool_]]]:
        """Which tasks have each value of each tag."""
        return dict(self._splits())

    def _splits(self) -> Iterator[tuple[str, dict[str, NDArray[np.bool_]]]]:
        for name in sorted({name for tags in self._tags for name in tags} - {"persona"}):
            column = [tags.get(name, "") for tags in self._tags]
            values = sorted(set(column) - {""})
            if 1 < len(values) <= min(MOST_VALUES, len(column) - 1):
                cells = np.array(column)
                yield name, {value: cells == value for value in values}
