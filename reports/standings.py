"""Which arms stand in one table, and in what order."""

from collections.abc import Sequence
from math import inf

from askfirst.core.metrics import headline, scale_of
from askfirst.reports.records import ArmResult


def sections(arms: Sequence[ArmResult]) -> list[list[ArmResult]]:
    """The arms of each suite. A rehearsal never stands beside a result."""
    found: dict[object, list[ArmResult]] = {}
    for arm in arms:
        found.setdefault((arm.suite, arm.kind, arm.rehearsal), []).append(arm)
    return list(found.values())


def ranked_by(arms: Sequence[ArmResult]) -> str | None:
    scored = [arm.metrics for arm in arms if arm.headline]
    return (
        (headline(arms[0].kind, *scored) or headline(arms[0].kind, scored[0])) if scored else None
    )


def standing(arms: Sequence[ArmResult]) -> list[ArmResult]:
    """The best first. Arms with full information are a ceiling and not in the race."""
    metric = ranked_by(arms) or ""

    def rank(arm: ArmResult) -> tuple[bool, float]:
        found = arm.metrics.get(metric)
        return arm.full_information, -found.mean * scale_of(
            metric, arm.kind
        ).better if found else inf

    return sorted(arms, key=rank)
