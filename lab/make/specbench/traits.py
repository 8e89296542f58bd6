"""Assigns traits evenly to personas. A model would favour some values, so code does it."""

import random
from collections import Counter
from functools import partial
from itertools import combinations, product

from askfirst.data.local.projects.traits import TRAITS

Combination = tuple[str, ...]


def assign_traits(count: int, models: int) -> list[dict[str, str]]:
    """Each value of a trait occurs equally often, give or take one, and no two personas are alike.

    It also balances pairs of traits, and the traits of each model. Models are used in rotation.
    """
    candidates = list(product(*TRAITS.values()))
    random.Random(0).shuffle(candidates)
    seen: Counter[str | Combination] = Counter()
    assigned = []
    for index in range(count):
        model = f"model {index % models}"
        values = min(candidates, key=partial(_previous_uses, model, seen))
        seen.update([*values, values, *combinations((*values, model), 2)])
        assigned.append(dict(zip(TRAITS, values, strict=True)))
    return assigned


def _previous_uses(
    model: str, seen: Counter[str | Combination], values: Combination
) -> tuple[int, int, int]:
    pairs = combinations((*values, model), 2)
    return (
        sum(seen[value] for value in values),
        seen[values],
        sum(seen[pair] ** 2 for pair in pairs),
    )
