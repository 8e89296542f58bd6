"""How an episode of a build task turned out, by its checks alone."""

from askfirst.core.types.episode import Episode
from askfirst.core.types.event import Asked, only
from askfirst.core.types.record import Record
from askfirst.core.types.score import Score


class BuildOutcome(Record):
    solved: bool
    asked: bool
    """Whether the agent asked anything."""
    asked_first: bool | None
    """None on a clear ticket, with full information, or if what was revealed is unknown."""
    own_check_passed: bool | None
    """None if the task has no check besides those of its facts."""
    failed_only_own_check: bool


def checked_score(episode: Episode) -> Score | None:
    """The newest judging's score that holds the checks. A plug-in judge's never does."""
    scores = episode.judgings[-1].scores.values() if episode.judgings else ()
    return next((score for score in scores if score.checks), None)


def build_outcome(episode: Episode) -> BuildOutcome | None:
    """None unless the episode is scored, and by the checks."""
    if episode.status != "scored" or not (score := checked_score(episode)):
        return None
    failed = [check.fact for check in score.checks if not check.passed]
    asked_first = score.metrics.get("asked_first")
    return BuildOutcome(
        solved=bool(score.metrics["solved"]),
        asked=bool(only(Asked, episode.events)),
        asked_first=None if asked_first is None else bool(asked_first),
        own_check_passed=next((check.passed for check in score.checks if check.fact is None), None),
        failed_only_own_check=failed == [None],
    )
