"""What each metric's numbers mean: their range, and which end is the good one."""

from collections.abc import Container
from math import inf
from typing import NamedTuple

from askfirst.core.types.task import Kind


class Scale(NamedTuple):
    """The range of a metric, and which end is the good one."""

    low: float = -inf
    high: float = inf
    better: int = 1
    """1 if more is better, -1 if less is, and 0 for a mere count."""

    @property
    def worst(self) -> float:
        return self.high if self.better < 0 else self.low

    @property
    def of_differences(self) -> "Scale":
        return Scale(self.low - self.high, self.high - self.low, self.better)


SHARE = Scale(0, 1)
RATING = Scale(1, 5)
COUNT = Scale(0, inf, 0)
UNBOUNDED = Scale(-inf, inf, 0)

DIMENSIONS = ("coverage", "precision", "consistency", "insight", "readability")
CATEGORIES = tuple(
    metric + part for part in ("", "_user", "_data") for metric in ("precision", "recall", "f1")
)

_SCALES = {
    **dict.fromkeys((*CATEGORIES, "accuracy", "unasked_accuracy", "wants_covered"), SHARE),
    **dict.fromkeys(("questions", "inspections", "spec_units", "reference_units"), COUNT),
    "ask_f1": SHARE,
    "early_stop": Scale(0, 1, 0),
    "dont_wants_violated": Scale(0, 1, -1),
    "gain_over_majority": Scale(-1, 1),
    # The paper's precision can pass 1, and its F1 with it.
    "paper_f1": Scale(0, 2),
}

HEADLINES: dict[Kind, tuple[str, ...]] = {
    "requirements": ("f1", "recall", "precision"),
    "preferences": ("accuracy", "unasked_accuracy", "gain_over_majority"),
    "drafting": ("overall", "wants_covered", "dont_wants_violated"),
}
"""The metrics of the first table. Arms are ranked by the first one that they have."""


def scale_of(metric: str, kind: Kind) -> Scale:
    if kind == "drafting" and metric in (*DIMENSIONS, "overall"):
        return RATING
    return _SCALES.get(metric, UNBOUNDED)


def headline(kind: Kind, *arms: Container[str]) -> str | None:
    """The foremost metric that each of these arms has."""
    return next((name for name in HEADLINES[kind] if all(name in arm for arm in arms)), None)
