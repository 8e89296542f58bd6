"""The range and direction of each built-in metric, and how a metric's value is written."""

from math import inf
from typing import NamedTuple

from askfirst.core.types.score import MetricScale


class Scale(NamedTuple):
    """A metric's range and direction, as numbers to compute with."""

    low: float = -inf
    high: float = inf
    better: int = 1
    """1 if higher is better, -1 if lower is, and 0 for a count that is neither good nor bad."""

    @classmethod
    def from_stored(cls, stored: MetricScale) -> "Scale":
        return cls(
            -inf if stored.low is None else stored.low,
            inf if stored.high is None else stored.high,
            1 if stored.better == "higher" else -1,
        )

    @property
    def worst(self) -> float:
        return self.high if self.better < 0 else self.low

    @property
    def of_differences(self) -> "Scale":
        """The scale of the difference between two values."""
        return Scale(self.low - self.high, self.high - self.low, self.better)


SHARE = Scale(0, 1)
RATING = Scale(1, 5)
COUNT = Scale(0, inf, 0)
UNBOUNDED = Scale(-inf, inf, 0)

DIMENSIONS = ("coverage", "precision", "consistency", "insight", "readability")
"""What judges rate a drafted spec on."""
MATCH_METRICS = tuple(
    metric + part for part in ("", "_user", "_data") for metric in ("precision", "recall", "f1")
)
"""Precision, recall and F1: over all facts, over the user's, and over the data's."""
EVENT_COUNTS = ("questions", "inspections")
"""The metrics that are counted from an episode's events, whatever the judge."""

SCALES = {
    **dict.fromkeys((*MATCH_METRICS, "accuracy", "unasked_accuracy", "wants_covered"), SHARE),
    **dict.fromkeys((*EVENT_COUNTS, "spec_units", "reference_units"), COUNT),
    "ask_f1": SHARE,
    "tkqr": SHARE,
    "solved": SHARE,
    "asked_first": SHARE,
    "needless_questions": Scale(0, inf, -1),
    "early_stop": Scale(0, 1, 0),
    "dont_wants_violated": Scale(0, 1, -1),
    "gain_over_majority": Scale(-1, 1),
    "gain_over_first_guess": Scale(-1, 1),
    # The paper's precision can exceed 1, and so can its F1.
    "paper_f1": Scale(0, 2),
}


def format_metric(value: float, scale: MetricScale | None = None) -> str:
    """One episode's value. `scale` is given for a plug-in's metric, which may be of any size."""
    if scale is None:
        return f"{round(value, 3):g}"
    text = f"{value:.3g}" if abs(value) < 1 else f"{round(value, 3):.12g}"
    return f"{text} (lower is better)" if scale.better == "lower" else text
