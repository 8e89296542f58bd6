"""Deals traits to personas. Code does this, since a model would favour some over others."""

import random
from collections import Counter
from functools import partial
from itertools import combinations, product

from askfirst.data.local.projects.traits import TRAITS

Hand = tuple[str, ...]


def spread(count: int, models: int) -> list[dict[str, str]]:
    """Each value of a trait occurs equally often, give or take one, and no two personas are alike.

    Pairs of values are spread too, and so is each value over the models, which take turns.
    """
    hands = list(product(*TRAITS.values()))
    random.Random(0).shuffle(hands)
    seen: Counter[str | Hand] = Counter()
    dealt = []
    for seat in range(count):
        model = f"model {seat % models}"
        hand = min(hands, key=partial(_wear, model, seen))
        seen.update([*hand, hand, *combinations((*hand, model), 2)])
        dealt.append(dict(zip(TRAITS, hand, strict=True)))
    return dealt


def _wear(model: str, seen: Counter[str | Hand], hand: Hand) -> tuple[int, int, int]:
    pairs = combinations((*hand, model), 2)
    return sum(seen[value] for value in hand), seen[hand], sum(seen[pair] ** 2 for pair in pairs)
