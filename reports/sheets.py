"""Named figures of many episodes, kept as flat arrays so that adding one costs next to nothing."""

from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from askfirst.reports.stats.intervals import Labels, Values


class Column(NamedTuple):
    """One figure of many episodes, each with its place: usually its task's in the roster."""

    places: Labels
    values: Values

    def by_place(self, places: int) -> Values:
        """Repeats are averaged, so that more of them never pass for more tasks."""
        counts = np.bincount(self.places, minlength=places)
        return np.bincount(self.places, self.values, places) / np.where(counts, counts, np.nan)

    def padded(self, places: Sequence[int], value: float) -> "Column":
        filling = np.full(len(places), value)
        return Column(np.append(self.places, places), np.append(self.values, filling))


class Sheet:
    def __init__(self) -> None:
        self._blocks: dict[tuple[str, ...], array[float]] = defaultdict(lambda: array("d"))
        """For each set of names, rows of a place and then the figures."""

    def add(self, place: int, figures: Mapping[str, float]) -> None:
        self._blocks[tuple(figures)].fromlist([place, *figures.values()])

    def columns(self) -> dict[str, Column]:
        parts = defaultdict(list)
        for names, block in self._blocks.items():
            places, *columns = np.array(block).reshape(-1, len(names) + 1).T
            for name, column in zip(names, columns, strict=True):
                parts[name].append((places.astype(np.intp), column))
        return {
            name: Column(*map(np.concatenate, zip(*found, strict=True)))
            for name, found in parts.items()
        }
