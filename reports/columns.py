"""Holds the numbers of many episodes in flat arrays, by task and repeat."""

from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from askfirst.reports.stats.intervals import ByRepeat, Labels, Values


class TaskIndex:
    """A suite's tasks in a fixed order, so that all arms' arrays of scores line up."""

    def __init__(self, tags: Mapping[str, Mapping[str, str]]) -> None:
        self.ids = sorted(tags)
        self.positions = {task: position for position, task in enumerate(self.ids)}
        self.tags = [tags[task] for task in self.ids]


class Column(NamedTuple):
    """One metric's values, each with the position of its task (or episode) and its repeat."""

    positions: Labels
    repeats: Labels
    values: Values

    def means(self, size: int) -> Values:
        """The mean at each position, or NaN. This averages the repeats of a task."""
        counts = np.bincount(self.positions, minlength=size)
        return np.bincount(self.positions, self.values, size) / np.where(counts, counts, np.nan)

    def by_repeat(self, size: int) -> ByRepeat:
        table = np.full((size, self.repeats.max() + 1), np.nan)
        table[self.positions, self.repeats] = self.values
        return table

    def padded(self, slots: Sequence[tuple[int, int]], value: float) -> "Column":
        """With this value added at each of these positions and repeats."""
        positions, repeats = zip(*slots, strict=True)
        return Column(
            np.append(self.positions, positions),
            np.append(self.repeats, repeats),
            np.append(self.values, np.full(len(slots), value)),
        )


class ColumnStore:
    """The named numbers of many episodes, in flat arrays."""

    def __init__(self) -> None:
        self._blocks: dict[tuple[str, ...], array[float]] = defaultdict(lambda: array("d"))
        """For each set of names, rows that hold a position, a repeat and then the values."""

    def add(self, position: int, values: Mapping[str, float], repeat: int = 0) -> None:
        self._blocks[tuple(values)].fromlist([position, repeat, *values.values()])

    def columns(self) -> dict[str, Column]:
        parts = defaultdict(list)
        for names, block in self._blocks.items():
            positions, repeats, *columns = np.array(block).reshape(-1, len(names) + 2).T
            for name, column in zip(names, columns, strict=True):
                parts[name].append((positions.astype(np.intp), repeats.astype(np.intp), column))
        return {
            name: Column(*map(np.concatenate, zip(*found, strict=True)))
            for name, found in parts.items()
        }
