"""Puts counts and lists of arms into words."""

from collections.abc import Sequence

MAX_ARMS_NAMED = 3


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def arms_in_words(names: Sequence[str], most: int = MAX_ARMS_NAMED) -> str:
    """Such as "a and b and 4 more arms", in at most `most` parts."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more arms"]
    return " and ".join(names)
