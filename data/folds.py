"""Splits people into folds, so that an agent's priors never hold its own persona's answers."""

from collections.abc import Iterable, Mapping

from askfirst.core.types.record import digest

FOLDS = 5
MAX_LEAVE_ONE_OUT = 10
"""With this many people or fewer, each person has their own fold."""

Answers = dict[str, str]


def folds(people: Iterable[str]) -> dict[str, int]:
    """Each person's fold. It depends only on the people's ids."""
    order = sorted(set(people), key=digest)
    count = FOLDS if len(order) > MAX_LEAVE_ONE_OUT else len(order)
    return {person: index % count for index, person in enumerate(order)}


def priors(answers: Mapping[str, Answers]) -> dict[str, tuple[Answers, ...]]:
    """For each person, the answers of the other folds, as one shared tuple for each fold.

    Pass everyone, including people who are not selected or gave no answer. Leaving anyone out
    would move the others between folds.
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
