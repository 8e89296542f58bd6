"""Reads the gold units of each AREAs-Lab task, and checks that they fit its requirement.

The file is keyed by task id alone, and every generation of the benchmark reuses the ids.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from pydantic import Field, model_validator

from askfirst.core.types.record import Record
from askfirst.core.types.task import Category, Fact
from askfirst.data.areas.release import read_json, validate_content

MIN_OVERLAP = 0.6
"""Units overlap more with their own requirement than with another: see docs/measurements.md."""

CATEGORIES: tuple[Category, ...] = ("user_specified", "data_specified")


class UnusableGold(Exception):
    """The message completes a sentence that starts with "its released units"."""


class Gold(Record):
    """One task's units, in any of the three forms that the authors' code reads."""

    overall: tuple[str, ...] = ()
    user_specified: tuple[str, ...] = ()
    data_specified: tuple[str, ...] = ()

    units: tuple[str, ...] = ()
    categories: dict[str, str | None] = Field(default_factory=dict)

    pairs: tuple[dict[str, str | None], ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _name_the_bare_list(cls, entry: object) -> object:
        return {"pairs": entry} if isinstance(entry, list) else entry

    @property
    def labels(self) -> list[tuple[str, str | None]]:
        return [
            *((text, "user_specified") for text in self.user_specified),
            *((text, "data_specified") for text in self.data_specified),
            *self.categories.items(),
            *((pair.get("unit") or "", pair.get("category")) for pair in self.pairs),
        ]

    @property
    def texts(self) -> list[str]:
        listed = self.overall or self.units or [text for text, _ in self.labels]
        return list(dict.fromkeys(text.strip() for text in listed if text.strip()))


def read_gold(path: Path) -> dict[str, Gold | None]:
    return validate_content(dict[str, Gold | None], read_json(path), path)


def units_of(gold: Gold, requirement: str) -> tuple[Fact, ...]:
    if not gold.texts:
        raise UnusableGold("are an empty list")
    if (share := overlap(gold.texts, requirement)) < MIN_OVERLAP:
        raise UnusableGold(
            f"were written for another text (only {share:.0%} of their words are in this one)"
        )
    # A model copied each unit into its category, and may have changed a quote mark on the way.
    exact, loose = defaultdict(set), defaultdict(set)
    for text, label in gold.labels:
        exact[text.strip()].add(label)
        loose[_words(text)].add(label)
    units = []
    for number, text in enumerate(gold.texts, start=1):
        labels = exact[text] or loose[_words(text)]
        categories = [category for category in CATEGORIES if category in labels]
        if len(categories) != 1:
            raise UnusableGold(
                f"give {'both categories' if categories else 'no category'} to {text!r}"
            )
        units.append(Fact(id=f"U{number}", text=text, category=categories[0]))
    return tuple(units)


def overlap(units: Iterable[str], requirement: str) -> float:
    """The share of the units' distinct words that the requirement also uses."""
    used = _stems(" ".join(units))
    return len(used & _stems(requirement)) / len(used) if used else 0


def _stems(text: str) -> set[str]:
    """The first five letters of each longer word, so that `amended` matches `amendment`."""
    return {word[:5] for word in _words(text) if len(word) > 3}


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", text.lower().replace("\\n", " ")))
