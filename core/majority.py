"""What most other people answered."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping


def majority(others: Iterable[Mapping[str, str]]) -> dict[str, str]:
    """Each item's most frequent letter; of a tie, the first. With no answers at all, A."""
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for answers in others:
        for item, letter in answers.items():
            votes[item][letter] += 1
    winners = {item: max(sorted(count), key=count.__getitem__) for item, count in votes.items()}
    return defaultdict(lambda: "A", winners)
