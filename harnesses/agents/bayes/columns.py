"""Encodes people's checklist answers as a one-hot matrix."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]


class Columns:
    """The matrix layout: a column per option, then two per item (answered, and left blank).

    An item's options form a group, and so do its answered and blank columns. Probabilities sum to 1
    within a group. Only options that another person chose get a column, since any other option may
    be on the checklist only because this user chose it.
    """

    def __init__(self, others: Sequence[Mapping[str, str]], items: Sequence[str]) -> None:
        seen = {pair for answers in others for pair in answers.items()}
        place = {item: n for n, item in enumerate(items)}
        self.options = sorted(seen, key=lambda pair: (place[pair[0]], pair[1]))
        self.column = {pair: n for n, pair in enumerate(self.options)}
        self.items = list(dict.fromkeys(item for item, _ in self.options))
        self.number = {item: n for n, item in enumerate(self.items)}
        self.item_of = np.array([self.number[item] for item, _ in self.options], dtype=int)
        count = len(self.items)
        self.group_of = np.concatenate([self.item_of, count + np.arange(2 * count) // 2])
        self.starts = np.flatnonzero(np.diff(self.group_of, prepend=-1))
        self.choices = slice(0, len(self.options))
        self.answered = slice(len(self.options), None, 2)
        self.blank = slice(len(self.options) + 1, None, 2)

    def encode(self, people: Sequence[Mapping[str, str]]) -> Matrix:
        table = np.zeros((len(people), len(self.group_of)), dtype=np.float32)
        for row, answers in zip(table, people, strict=True):
            row[[self.column[pair] for pair in answers.items()]] = 1
            row[self.answered][[self.number[item] for item in answers]] = 1
        table[:, self.blank] = 1 - table[:, self.answered]
        return table

    def totals(self, table: Matrix) -> Matrix:
        """For each column, the sum over its group."""
        return np.add.reduceat(table, self.starts, axis=-1).take(self.group_of, axis=-1)

    def shares(self, table: Matrix) -> Matrix:
        shares: Matrix = table / self.totals(table)
        return shares

    def weights(self, blanks: float) -> Matrix:
        """A weight per column: 1 for options, and `blanks` for the answered and blank columns."""
        return np.where(self.group_of < len(self.items), 1, blanks).astype(np.float32)


def softmax(scores: Matrix) -> Matrix:
    # The lower bound avoids subnormal numbers, which are very slow to multiply.
    powers: Matrix = np.exp(np.maximum(scores - scores.max(axis=-1, keepdims=True), -30))
    powers /= powers.sum(axis=-1, keepdims=True, dtype=np.float32)
    return powers
