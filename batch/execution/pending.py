"""Works out which of a plan's episodes are finished, and which must be played or judged."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from askfirst.batch.execution.cost_cap import CostHistory
from askfirst.batch.planning import resume_checks
from askfirst.batch.planning.judges import judges_of, prompt_hashes, versions
from askfirst.core.types.call import total_cost
from askfirst.core.types.ending import COUNTED
from askfirst.core.types.plan import Plan, Slot
from askfirst.core.types.summary import Summary

Mode = Literal["play", "judge", "judge outdated", "judge again"]
"""What a command does with a run's episodes.

`play` plays and judges those that are missing or failed. `judge` only adds missing scores. `judge
outdated` also replaces scores from another version of the judge or its prompts. `judge again`
replaces all scores.
"""


@dataclass(frozen=True)
class RunOutcome:
    """How a command that plays or judges a run ended."""

    unfinished: int
    """Planned episodes that are missing, failed, void or still without the score asked for."""
    halt: str | None = None
    """Why the run stopped early."""


class PendingWork:
    """Compares a plan with the stored episodes, and tracks which ones still need work."""

    def __init__(
        self, plan: Plan, stored: Iterable[Summary], mode: Mode, *, diagnose: bool
    ) -> None:
        self.plan = plan
        self.mode = mode
        self.judges = {arm: judges_of(plan, arm) for arm in plan.arms}
        self.costs = CostHistory()
        self.stored_calls = 0
        """How many model calls all of the folder's episodes hold."""
        self._diagnose = diagnose
        needs_work = dict.fromkeys(plan.slots(), mode == "play")
        self.unfinished = set(needs_work if mode == "play" else ())
        prompts: set[tuple[str, str]] = set()
        for summary in stored:
            self.stored_calls += sum(spend.calls for spend in summary.spend.values())
            if summary.arm in plan.arms and summary.status != "failed":
                prompts.update(summary.templates.items())
            if (slot := summary.slot) in needs_work:
                needs_work[slot] = self.needs_work(summary)
                self.update(summary)
        if mode == "play":
            resume_checks.check_prompts(prompts)
        self.planned = len(needs_work)
        self.to_do: list[Slot] = [slot for slot, needed in needs_work.items() if needed]

    def needs_work(self, summary: Summary) -> bool:
        if summary.status == "failed":
            return self.mode == "play"
        same_judges = summary.judges == self.plan.arms[summary.arm].judges
        undiagnosed = self._diagnose and same_judges and not summary.bins
        again = self.needs_rejudging(summary) or undiagnosed
        return summary.ending in COUNTED and (again or not self._is_finished(summary))

    def needs_rejudging(self, summary: Summary) -> bool:
        """Whether the episode is to be judged again, though these judges have scored it."""
        if self.mode != "judge outdated":
            return self.mode == "judge again"
        judges = self.judges[summary.arm]
        return summary.judges == self.plan.arms[summary.arm].judges and (
            summary.scorer_versions != versions(judges)
            or summary.judge_templates != prompt_hashes(judges)
        )

    def update(self, summary: Summary) -> bool:
        """Records an episode's state and cost, and returns whether it is finished."""
        if not self._is_finished(summary):
            self.unfinished.add(summary.slot)
            return False
        self.unfinished.discard(summary.slot)
        if (cost := self._cost(summary)) is not None:
            self.costs.record(summary.arm, cost)
        return True

    def _cost(self, summary: Summary) -> float | None:
        """The cost of the work that this mode does. Calls that askfirst cannot see are left out."""
        return total_cost(
            spend.cost_usd
            for role, spend in summary.spend.items()
            if (self.mode == "play" or role == "judge")
            and (spend.calls or not summary.unsupervised)
        )

    def _is_finished(self, summary: Summary) -> bool:
        judges = self.plan.arms[summary.arm].judges
        if summary.ending not in COUNTED:
            return False
        if self.mode == "play":
            return not judges or (summary.status == "scored" and judges in summary.scored_by)
        return not lacks_a_score(summary, judges)


def lacks_a_score(summary: Summary, judges: tuple[str, ...]) -> bool:
    """Whether an episode counts in the results, but its newest score is not from these judges."""
    return summary.ending in COUNTED and (summary.status != "scored" or summary.judges != judges)
