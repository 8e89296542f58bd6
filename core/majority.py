"""Finds the most common answer to each checklist item."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping


def majority(others: Iterable[Mapping[str, str]]) -> dict[str, str]:
    """Each item's most frequent letter. A tie goes to the earliest letter, and no answers to A."""
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for answers in others:
        for item, letter in answers.items():
            votes[item][letter] += 1
    winners = {item: max(sorted(count), key=count.__getitem__) for item, count in votes.items()}
    return defaultdict(lambda: "A", winners)
