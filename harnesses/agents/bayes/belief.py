"""The posterior over types of people for one user: updates it and picks the next question."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from askfirst.harnesses.agents.bayes.columns import Columns, Matrix
from askfirst.harnesses.agents.bayes.latent_models import Population

DRAWS = 256
"""How many types are sampled to compare questions."""
TARGETS = 256
"""How many of the most uncertain options are used to measure a question's value."""


@dataclass(frozen=True)
class Belief:
    columns: Columns
    chosen: Matrix
    """For each type, the probability that it chooses each option."""
    answering: Matrix
    """For each type, the probability that it answers each item at all."""
    model_of: NDArray[np.intp]
    types: NDArray[np.float64]
    """Each type's probability. The types of one model always sum to that model's weight."""
    asked: tuple[int, ...] = ()

    @classmethod
    def of(cls, columns: Columns, populations: Sequence[tuple[float, Population]]) -> "Belief":
        nobody = np.zeros((0, len(columns.group_of)), dtype=np.float32)
        chances = np.concatenate([nobody, *(population.chances for _, population in populations)])
        answering = chances[:, columns.answered].copy()
        types = np.array(
            [w * share for w, population in populations for share in population.shares], dtype=float
        )
        return cls(
            columns,
            chosen=chances[:, columns.choices] * answering[:, columns.item_of],
            answering=answering,
            model_of=np.repeat(
                range(len(populations)), [len(population.shares) for _, population in populations]
            ),
            types=types / types.sum(),
        )

    def after(self, item: str, letter: str | None) -> "Belief":
        """The belief after an answer. None means no opinion, which is evidence too."""
        if (number := self.columns.number.get(item)) is None:
            return self
        if letter is None:
            likelihood = (1 - self.answering[:, number]).clip(1e-6)
        elif (item, letter) in self.columns.column:
            likelihood = self.chosen[:, self.columns.column[item, letter]]
        else:
            likelihood = self.answering[:, number]
        types = self.types * likelihood
        scale = np.bincount(self.model_of, self.types) / np.bincount(self.model_of, types)
        return replace(self, types=types * scale[self.model_of], asked=(*self.asked, number))

    def likeliest(self) -> dict[str, str]:
        """The most likely letter for each item that anyone else answered."""
        rising = np.argsort(self.types @ self.chosen, kind="stable")
        return dict(self.columns.options[column] for column in rising)

    def best_question(self) -> str | None:
        """The item whose reply should most reduce the squared error on the other items."""
        if len(self.asked) == len(self.columns.items):
            return None
        return self.columns.items[int(self._information_gain.argmax())]

    @cached_property
    def _information_gain(self) -> NDArray[np.float64]:
        item_of, count = self.columns.item_of, len(self.columns.items)
        evenly = np.searchsorted(self.types.cumsum(), (np.arange(DRAWS) + 0.5) / DRAWS)
        drawn, times = np.unique(evenly, return_counts=True)
        shares = (times / DRAWS).astype(np.float32)
        chosen, answering = self.chosen[drawn], self.answering[drawn]
        # Each type's deviation from the current prediction, on the items that it would answer.
        scored = (shares @ answering)[item_of]
        errors = (chosen - answering[:, item_of] * (shares @ chosen / scored)) / np.sqrt(scored)
        errors[:, np.isin(item_of, self.asked)] = 0
        targets = np.argsort(-(shares @ errors**2), kind="stable")[:TARGETS]
        replies = np.hstack([chosen, (1 - answering).clip(1e-6)]) * shares[:, None]
        reply_to = np.concatenate([item_of, np.arange(count)])
        shifts = replies.T @ errors[:, targets]
        shifts[reply_to[:, None] == item_of[targets]] = 0
        gains = np.einsum("rt,rt->r", shifts, shifts) / replies.sum(axis=0)
        information_gain = np.bincount(reply_to, gains).astype(np.float64)
        information_gain[list(self.asked)] = -1
        return information_gain
