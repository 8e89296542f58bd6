"""Priors without leaks: each person's agent may learn from the people in the other folds."""

from collections.abc import Iterable, Mapping

from askfirst.core.types.record import digest

FOLDS = 5
MAX_LEAVE_ONE_OUT = 10
"""With this many people or fewer, each is a fold of their own."""

Answers = dict[str, str]


def folds(people: Iterable[str]) -> dict[str, int]:
    """Each person's fold. They are dealt out in an order that only their ids decide."""
    order = sorted(set(people), key=digest)
    count = FOLDS if len(order) > MAX_LEAVE_ONE_OUT else len(order)
    return {person: index % count for index, person in enumerate(order)}


def priors(answers: Mapping[str, Answers]) -> dict[str, tuple[Answers, ...]]:
    """For each person, the answers of the other folds, as one shared tuple for each fold.

    Pass everyone, selected or not, and those without any answer too: else the selection, or one
    person's answers, would move people between folds.
    """
    fold_of = folds(answers)
    outside = {
        fold: tuple(
            answers[who]
            for who, their_fold in fold_of.items()
            if their_fold != fold and answers[who]
        )
        for fold in set(fold_of.values())
    }
    return {person: outside[fold] for person, fold in fold_of.items()}
