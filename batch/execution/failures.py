"""Stops a run after many failures in a row, since the set-up is the likely cause."""

from askfirst.core.models.provider_errors import MODERATION_ADVICE
from askfirst.core.types.episode import Episode

MAX_FAILURES_IN_A_ROW = 25


def count_failures(before: int, episode: Episode, *, as_planned: bool) -> tuple[int, str | None]:
    """The failures in a row after this episode, and the reason to stop if they are too many."""
    # A broken rule, or a prompt that moderation has blocked, says nothing about the set-up.
    counts = episode.status != "void" and MODERATION_ADVICE not in (episode.problem or "")
    failures = 0 if as_planned else before + counts
    if failures < MAX_FAILURES_IN_A_ROW:
        return failures, None
    return failures, f"{failures} episodes in a row went wrong. {episode.problem}"
