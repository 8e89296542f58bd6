"""Fits several latent models, and weights each by how well it predicts held-out people."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.random import Generator

from askfirst.harnesses.agents.bayes.belief import Belief
from askfirst.harnesses.agents.bayes.columns import Columns, Matrix, softmax
from askfirst.harnesses.agents.bayes.latent_models import Classes, Population, Traits

MODELS: tuple[Classes | Traits, ...] = (
    *(Classes(count, blanks) for count in (3, 8, 24) for blanks in (0.1, 1)),
    *(Traits(count, blanks) for count in (2, 5) for blanks in (0.1, 1)),
    *(Traits(count, 0.1, ordered=True) for count in (3, 8)),
)
MAX_PEOPLE = 4000
MAX_CELLS = 2_000_000
"""The limit on people times items. Above this or MAX_PEOPLE, a random sample is fitted."""
TRIALS = 400
"""How many interviews of held-out people are simulated."""
MAX_SHOWN = 10
"""The most answers that a simulated interview reveals, on average."""
MIN_WEIGHT = 0.02


def learn(others: Sequence[Mapping[str, str]], items: Sequence[str], seed: int = 0) -> Belief:
    """The prior belief about a user, before any question is asked."""
    random = np.random.default_rng(seed)
    most = min(MAX_PEOPLE, MAX_CELLS // len(items))
    sample = [others[n] for n in random.permutation(len(others))[:most]]
    columns = Columns(sample, items)
    if not columns.items:
        return Belief.of(columns, [])
    people = columns.encode(sample)
    weighed = zip(MODELS, _weights(people, columns, random), strict=True)
    return Belief.of(
        columns,
        [(w, model.fit(people, columns, random)) for model, w in weighed if w >= MIN_WEIGHT],
    )


def _weights(people: Matrix, columns: Columns, random: Generator) -> list[float]:
    """Stacking weights, which maximise the likelihood of hidden answers of a held-out quarter."""
    weights = np.full(len(MODELS), 1 / len(MODELS))
    held_out, rest = np.split(people, [len(people) // 4])
    if len(held_out) < 5:
        return list(weights)
    count = len(columns.items)
    trials = held_out[np.arange(TRIALS) % len(held_out)]
    asked = random.random((TRIALS, count)) < min(MAX_SHOWN / count, 0.5)
    shown = trials * asked[:, np.concatenate([columns.item_of, np.arange(2 * count) // 2])]
    hidden = (trials - shown)[:, columns.choices]
    rows, options = np.nonzero(hidden)
    if not len(rows):
        return list(weights)
    populations = (model.fit(rest, columns, random) for model in MODELS)
    chance = np.array(
        [_predicted(population, shown, columns)[rows, options] for population in populations]
    )
    # Each person counts once, however many answers they gave.
    row_weights = 1 / hidden.sum(axis=1)[rows]
    chance, row_weights = chance[:, : 100 * TRIALS], row_weights[: 100 * TRIALS]
    for _ in range(60):
        weights *= chance @ (row_weights / (weights @ chance)) / row_weights.sum()
    return list(weights)


def _predicted(population: Population, shown: Matrix, columns: Columns) -> Matrix:
    types = softmax(shown @ np.log(population.chances).T + np.log(population.shares))
    chances = population.chances.copy()
    chances[:, columns.choices] *= chances[:, columns.answered][:, columns.item_of]
    return columns.shares(types @ chances)
