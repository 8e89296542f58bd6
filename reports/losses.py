"""Finds where an arm lost most of its points, and what it should change."""

from collections.abc import Iterator, Mapping
from math import isclose
from typing import NamedTuple

from askfirst.core.kinds import KINDS as TASK_KINDS
from askfirst.core.metrics import DIMENSIONS
from askfirst.reports.kinds import EARNING_BINS, KINDS
from askfirst.reports.records import ArmResult

MANY_STOPPED = 0.25
"""From this share on, episodes without a submission are a cause of their own."""
MANY_UNUSED = 0.25
"""From this share of the facts learnt on, leaving them out is a cause of its own."""


class Cause(NamedTuple):
    advice: str
    finding: str
    """The start of a sentence, which the arms' figures end."""
    unit: str = "of all facts"
    format: str = ".0%"


_UNASKED = "The score lost most on facts that were never asked about"
_NO_SUBMISSION = Cause("Get to a submission", "None was handed in", "of the episodes")
_NO_TURNS = Cause("Allow questions", f"None was allowed. {_UNASKED}")
_TOO_FEW = Cause("Ask more questions", f"Most questions went unused. {_UNASKED}")
_NONE_ASKED = Cause(
    "Ask questions",
    "None was asked. The score lost most by guessing wrongly",
    "of all items",
)
_OFF_TARGET = Cause("Ask about other things", _UNASKED)
_BUILT_UNASKED = Cause("Ask before building", _UNASKED)
_WRONG_GUESSES = Cause(
    "Infer more from what is known of the user",
    "The score lost most by guessing wrongly on items that were never asked about",
    "of all items",
)
_UNSEEN_DATA = Cause(
    "Look at the user's data",
    "It was never opened, so facts that show only there were missed",
    "of them",
)
_INVENTED = Cause(
    "Write only what the user wants",
    "The score lost most on unwanted statements",
    "of the spec",
)
_UNUSED = Cause("Use the answers", "Facts were learnt but not used")
_BUILT_WRONGLY = Cause(
    "Build what was asked for",
    "Checks failed on facts that the ticket or the user had given",
)
_BY_BIN = {
    "asked_not_told": Cause(
        "Ask more specifically",
        "The score lost most on facts that a question touched but did not get",
    ),
    "contradicted": Cause("Check with the user", "The score lost most by contradicting the user"),
    "missed_in_repo": Cause(
        "Read the repository first",
        "The score lost most on facts that the code or its docs show",
    ),
}
_BY_RATING = {
    "coverage": "Find out more of what the user wants",
    "precision": "Find out what the user rejects, and leave it out",
    "consistency": "Make the spec's sections agree",
    "insight": "Add useful things that the user did not think of",
    "readability": "Write a clearer, shorter spec",
}


def losses(arm: ArmResult) -> Iterator[tuple[Cause, float]]:
    """The arm's main causes of loss, each with its figure. There may be none."""
    stopped = sum(arm.episodes.stopped.values()) / arm.episodes.scored
    if stopped >= MANY_STOPPED:
        yield _NO_SUBMISSION, stopped
    # The bins of such episodes say little, and no bin explains a plug-in's metric.
    if stopped >= 0.5 or arm.headline in arm.scales:
        return
    means = {name: found.mean for name in arm.metrics if (found := arm.built_in(name))}
    lost = {name: share for name, share in arm.bins.items() if share and name not in EARNING_BINS}
    unused = arm.bins.get("learnt_not_written", 0)
    learnt, left_unused = unused + arm.bins.get("learnt_and_written", 0), _UNUSED
    if KINDS[arm.kind].builds:
        # A ticket's own facts are in the same bin when their checks fail.
        learnt, left_unused = learnt + arm.bins.get("given", 0), _BUILT_WRONGLY
    by_bin = _BY_BIN | {"learnt_not_written": left_unused}
    largest = None
    if arm.headline == "overall":
        yield from _lowest_ratings(means)
    elif arm.headline == "f1" and means.get("precision", 1) < means.get("recall", 0):
        yield _INVENTED, 1 - means["precision"]
    elif lost:
        largest = max(lost, key=lost.__getitem__)
        yield by_bin.get(largest) or _why_never_asked(arm), lost[largest]
    enquired = means.get("questions") or means.get("inspections")
    if enquired and unused and unused >= MANY_UNUSED * learnt and largest != "learnt_not_written":
        yield left_unused, unused
    if arm.inspections and not means.get("inspections") and means.get("recall_data", 1) < 0.5:
        yield _UNSEEN_DATA, 1 - means["recall_data"]


def _lowest_ratings(means: Mapping[str, float]) -> Iterator[tuple[Cause, float]]:
    """A cause for the lowest rating, or for each of several that tie."""
    ratings = {name: means[name] for name in DIMENSIONS if name in means}
    least = min(ratings.values(), default=5)
    lowest = [name for name, rating in ratings.items() if rating < 5 and isclose(rating, least)]
    finding = "The lowest rating" if len(lowest) == 1 else "One of the lowest ratings"
    for name in lowest:
        yield Cause(_BY_RATING[name], f"{finding} is for {name}", "of 5", ".1f"), ratings[name]


def _why_never_asked(arm: ArmResult) -> Cause:
    if TASK_KINDS[arm.kind].is_checklist:
        return _NONE_ASKED if arm.turns and not arm.metrics["questions"].mean else _WRONG_GUESSES
    if not arm.turns:
        return _NO_TURNS
    if KINDS[arm.kind].builds:
        unclear = arm.tickets.unclear if arm.tickets else None
        return _BUILT_UNASKED if unclear and unclear.asked < unclear.episodes / 2 else _OFF_TARGET
    return _TOO_FEW if arm.metrics["questions"].mean < arm.turns / 2 else _OFF_TARGET
