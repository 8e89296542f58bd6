"""Fits `bayes`'s models to imagined people, and widens them to allow for a real one.

Imagined people are more alike than real ones, by an unknown amount. So each fitted type is changed
by a random amount, from none to much, and the user's replies then favour the types that were
changed by the right amount.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.random import Generator

from askfirst.core.types.task import Item
from askfirst.harnesses.agents.bayes.belief import Belief
from askfirst.harnesses.agents.bayes.columns import Columns, Matrix
from askfirst.harnesses.agents.bayes.ensemble import learn

Answers = Mapping[str, str]

TYPES = 2048
MAX_STRETCH = 0.75
"""A type's distance from the average person, in log-odds, grows by up to this share."""
MAX_STYLE = 1.0
"""The largest standard deviation, in log-odds, of a liking for one label, or for blanks."""
NOISE = 0.02
"""The share of answers that are taken to be random, so that none is impossible."""


def prior(imagined: Sequence[Answers], real: Sequence[Answers], items: Sequence[Item]) -> Belief:
    """Each person counts once, imagined or real. Widening shrinks with the imagined share."""
    fitted = learn([*imagined, *real], [item.id for item in items])
    return _widened(fitted, items, len(imagined) / (len(imagined) + len(real)))


def _widened(fitted: Belief, items: Sequence[Item], strength: float) -> Belief:
    random = np.random.default_rng(0)

    def up_to(most: float) -> Matrix:
        return random.random((TYPES, 1), dtype=np.float32) * np.float32(most * strength)

    # A real person may choose an option that no imagined one did.
    every_option = [{item.id: letter} for item in items for letter in item.lettered]
    columns = Columns(every_option, [item.id for item in items])
    drawn = np.searchsorted(fitted.types.cumsum(), (np.arange(TYPES) + 0.5) / TYPES)
    log_odds = np.log(_chances(fitted, drawn, columns))
    log_odds += up_to(MAX_STRETCH) * (log_odds - log_odds.mean(axis=0))
    log_odds += up_to(MAX_STYLE) * _styles(items, columns, random)
    chances = columns.shares(np.exp(log_odds.clip(-30, 30)))
    answering = chances[:, columns.answered].copy()
    return Belief(
        columns,
        chosen=chances[:, columns.choices] * answering[:, columns.item_of],
        answering=answering,
        model_of=np.unique(fitted.model_of[drawn], return_inverse=True)[1],
        types=np.full(TYPES, 1 / TYPES),
    )


def _chances(fitted: Belief, drawn: np.typing.NDArray[np.intp], columns: Columns) -> Matrix:
    """The drawn types' probabilities in these columns, with a small one for what nobody chose."""
    chances = np.zeros((TYPES, len(columns.group_of)), dtype=np.float32)
    options = [columns.column[option] for option in fitted.columns.options]
    answered = [columns.number[item] for item in fitted.columns.items]
    answering = fitted.answering[drawn]
    chances[:, options] = fitted.chosen[drawn] / answering[:, fitted.columns.item_of]
    chances[:, columns.answered][:, answered] = answering
    chances[:, columns.blank] = 1 - chances[:, columns.answered]
    return columns.shares(chances + np.float32(NOISE) * columns.shares(np.ones_like(chances[0])))


def _styles(items: Sequence[Item], columns: Columns, random: Generator) -> Matrix:
    """Each type's liking for blanks, and for each label that several items have, such as Agree."""
    labels = {
        columns.column[item.id, letter]: option.casefold()
        for item in items
        for letter, option in item.lettered.items()
    }
    likings = {
        label: random.standard_normal(TYPES, dtype=np.float32)
        for label, count in Counter(labels.values()).items()
        if count > 1
    }
    styles = np.zeros((TYPES, len(columns.group_of)), dtype=np.float32)
    for column, label in labels.items():
        styles[:, column] = likings.get(label, 0)
    styles[:, columns.blank] = random.standard_normal((TYPES, 1), dtype=np.float32)
    return styles
