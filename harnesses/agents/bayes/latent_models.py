"""Two accounts of why answers go together. Either ends as a crowd of typical people."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from askfirst.harnesses.agents.bayes.columns import Columns, Matrix, softmax

ROUNDS = 24
TYPES = 256


class Population(NamedTuple):
    """Types of people. Within a type, the answers are independent."""

    shares: Matrix
    chances: Matrix
    """For each type, the chance of each column."""


@dataclass(frozen=True)
class Classes:
    """People fall into a few classes. Fits from several random starts are pooled."""

    count: int
    blanks: float
    """How much it matters, beside the answers, which items a person left blank."""
    smoothing: float = 2
    """How many average people join each class."""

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
    """People differ by degrees, along a few traits on which each option's log-odds depend."""

    count: int
    blanks: float
    ordered: bool = False
    """Whether options are steps of a scale, so that a trait pushes an answer up or down it."""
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
    """Each column's place in its group, from -1 to 1."""
    place = (np.arange(len(columns.group_of)) - columns.starts[columns.group_of]).astype(np.float32)
    last = columns.totals(np.ones_like(place)) - 1
    steps: Matrix = (2 * place - last) / np.maximum(last, 1)
    return steps
