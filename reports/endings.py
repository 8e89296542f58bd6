"""Says why scored episodes ended without a submission, and counts them in words."""

import re
from collections.abc import Mapping
from typing import Literal

from askfirst.core.types.ending import NO_SUBMISSION

StopReason = Literal["crashed", "out_of_time", "out_of_steps", "gave_up", "provider", "other"]

_REASONS: dict[StopReason, tuple[str, str]] = {
    "provider": (r"(?s:.*) replays, it is scored as it stands\.$", "blamed the provider"),
    "crashed": (r"The agent( raised| exited| closed its output|'s process ended)", "crashed"),
    "out_of_time": ("The agent ran out of time", "ran out of time"),
    "out_of_steps": ("The agent ran out of steps", "ran out of steps"),
    "gave_up": (re.escape(NO_SUBMISSION), "gave up"),
    "other": ("", "had another error"),
}
"""How each reason's cause begins, and the reason in words. An episode stores only the cause."""


def stop_reason(cause: str | None) -> StopReason:
    return next(name for name, (start, _) in _REASONS.items() if re.match(start, cause or ""))


def reasons_in_words(counts: Mapping[StopReason, int]) -> str:
    """Such as "9 crashed, 3 ran out of time", with the most frequent first."""
    ordered = sorted(counts, key=lambda reason: (-counts[reason], reason))
    return ", ".join(f"{counts[reason]:,} {_REASONS[reason][1]}" for reason in ordered)


def reason_in_words(cause: str | None) -> str:
    """Such as "crashed"."""
    return _REASONS[stop_reason(cause)][1]
