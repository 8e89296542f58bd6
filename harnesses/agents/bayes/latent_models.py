"""A latent class model and a latent trait model of how people's answers are correlated."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from askfirst.harnesses.agents.bayes.columns import Columns, Matrix, softmax

ROUNDS = 24
TYPES = 256


class Population(NamedTuple):
    """A fitted model, as a mixture of types of people. Within a type, answers are independent."""

    shares: Matrix
    chances: Matrix
    """For each type, the probability of each column."""


@dataclass(frozen=True)
class Classes:
    """A latent class model, fitted by EM. Fits from several random starts are pooled."""

    count: int
    blanks: float
    """The weight of whether an item was left blank, relative to the weight of an answer."""
    smoothing: float = 2
    """The pseudo-count: how many average people are added to each class."""

    def fit(self, people: Matrix, columns: Columns, random: Generator) -> Population:
        starts = min(TYPES // self.count, 8)
        average = _average(people, columns)
        weighted = people * columns.weights(self.blanks)
        member = random.dirichlet(np.ones(self.count), (len(people), starts)).astype(np.float32)
        for _ in range(ROUNDS):
            flat = member.reshape(len(people), -1)
            chances = columns.shares(flat.T @ people + self.smoothing * average)
            sizes = flat.sum(axis=0) + 0.5
            fit = weighted @ np.log(chances).T + np.log(sizes)
            member = softmax(fit.reshape(member.shape))
        return Population(sizes / sizes.sum(), chances)


@dataclass(frozen=True)
class Traits:
    """A latent trait model: each option's log-odds depend on a few continuous traits."""

    count: int
    blanks: float
    ordered: bool = False
    """Whether the options form an ordered scale, along which a trait shifts the answer."""
    ridge: float = 0.5
    jitter: float = 0.5

    def fit(self, people: Matrix, columns: Columns, random: Generator) -> Population:
        average, weights = _average(people, columns), columns.weights(self.blanks)
        steps = _steps(columns) if self.ordered else None
        scores = self._scores(people, average, steps, columns, random)
        places = scores[np.resize(random.permutation(len(people)), TYPES)]
        places += self.jitter * random.standard_normal(places.shape, dtype=np.float32)
        member = softmax((scores @ places.T - (places**2).sum(axis=1) / 2) * 2)
        traits = np.column_stack([np.ones(TYPES, dtype=np.float32), places])
        slopes = np.zeros((traits.shape[1], len(average)), dtype=np.float32)
        chances, weighted = np.tile(average, (TYPES, 1)), people * weights
        for round in range(ROUNDS):
            if round >= ROUNDS // 3:
                member = softmax(weighted @ np.log(chances).T)
            counts = member.T @ people
            expected = columns.totals(counts) * chances
            gradient = traits.T @ (counts - expected) - self.ridge * slopes
            curvature = (traits**2).T @ expected + self.ridge
            move = gradient / curvature
            if steps is not None:
                along = columns.totals(gradient * steps) / columns.totals(
                    curvature * steps**2 + 1e-6
                )
                move[1:] = (steps * along)[1:]
            slopes += move.clip(-1, 1)
            chances = columns.shares(average * np.exp((traits @ slopes).clip(-10, 10)))
        return Population(np.full(TYPES, 1 / TYPES, dtype=np.float32), chances)

    def _scores(
        self,
        people: Matrix,
        average: Matrix,
        steps: Matrix | None,
        columns: Columns,
        random: Generator,
    ) -> Matrix:
        """Each person's leading principal components, by subspace iteration."""
        residuals = (people - columns.totals(people) * average) * columns.weights(
            self.blanks
        ) ** 0.5
        if steps is not None:
            residuals = columns.totals(residuals * steps) * steps
        scores = random.standard_normal((len(people), self.count), dtype=np.float32)
        for _ in range(ROUNDS):
            scores = np.linalg.qr(residuals @ (residuals.T @ scores)).Q
        return scores * np.float32(len(people) ** 0.5)


def _average(people: Matrix, columns: Columns) -> Matrix:
    return columns.shares(people.sum(axis=0) + 0.5)


def _steps(columns: Columns) -> Matrix:
    """Each column's position in its group, scaled from -1 to 1."""
    place = (np.arange(len(columns.group_of)) - columns.starts[columns.group_of]).astype(np.float32)
    last = columns.totals(np.ones_like(place)) - 1
    steps: Matrix = (2 * place - last) / np.maximum(last, 1)
    return steps
