"""Words what a reader must know before trusting a mean: endings, signs of the key, placeholders."""

from collections.abc import Callable, Iterator, Sequence

from askfirst.reports.endings import reasons_in_words
from askfirst.reports.records import ArmResult

MAX_ARMS_FLAGGED = 8
PLACEHOLDERS = (
    "This suite was made in a rehearsal. Its tasks are placeholders, and measure nothing."
)


def flags(
    arms: Sequence[ArmResult], short: Callable[[str], str], *, by_arm: bool = True
) -> Iterator[str]:
    """`short` shortens an arm's name. Without `by_arm`, the table counts each arm's endings."""
    if any(arm.placeholder_tasks for arm in arms):
        yield PLACEHOLDERS
    if stopped := [
        f"{short(arm.name)} in {sum(reasons.values()):,} of {arm.episodes.scored:,} "
        f"({reasons_in_words(reasons)})"
        for arm in arms
        if (reasons := arm.episodes.stopped)
    ]:
        total = sum(sum(arm.episodes.stopped.values()) for arm in arms)
        detail = _few(stopped) if by_arm else f"{total:,} in all"
        yield f"Episodes that ended without a submission are scored on the work so far: {detail}."
    if signs := [
        f"{short(arm.name)} in {count:,} of {arm.episodes.stored:,}"
        for arm in arms
        if (count := arm.incidents.key_signs)
    ]:
        yield (
            "Episodes show signs that the agent saw the key (the user's hidden requirements): "
            f"{_few(signs)}. They are in the means, and askfirst check lists them."
        )


def _few(parts: Sequence[str]) -> str:
    rest = len(parts) - MAX_ARMS_FLAGGED
    more = [f"{rest} more, which --json lists"] if rest > 0 else []
    return "; ".join([*parts[:MAX_ARMS_FLAGGED], *more])
