"""Where a plan stands: which of its episodes are finished, and which need work."""

from collections.abc import Iterable
from typing import Literal

from askfirst.batch.execution.cost_cap import CostHistory
from askfirst.batch.planning import resolve, resume_checks
from askfirst.core.types.call import total_cost
from askfirst.core.types.ending import COUNTED
from askfirst.core.types.plan import Plan, Slot
from askfirst.core.types.summary import Summary

Mode = Literal["play", "judge", "judge outdated", "judge again"]
"""`judge` gives the scores that are missing, `judge outdated` also replaces those of another
version of the scorer or its prompts, and `judge again` replaces all."""


class PendingWork:
    def __init__(
        self, plan: Plan, stored: Iterable[Summary], mode: Mode, *, diagnose: bool
    ) -> None:
        self.plan = plan
        self.mode = mode
        self.costs = CostHistory()
        self.stored_calls = 0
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
                self.settle(summary)
        if mode == "play":
            resume_checks.check_prompts(prompts)
        self.planned = len(needs_work)
        self.to_do: list[Slot] = [slot for slot, needed in needs_work.items() if needed]

    def needs_work(self, summary: Summary) -> bool:
        if summary.status == "failed":
            return self.mode == "play"
        theirs = summary.judges == self.plan.arms[summary.arm].judges
        undiagnosed = self._diagnose and theirs and not summary.bins
        again = self.replaces_score(summary) or undiagnosed
        return summary.ending in COUNTED and (again or not self._finished(summary))

    def replaces_score(self, summary: Summary) -> bool:
        """Whether the episode is to be judged afresh, though these judges have scored it."""
        if self.mode != "judge outdated":
            return self.mode == "judge again"
        arm = self.plan.arms[summary.arm]
        kind = self.plan.suites[arm.arm.suite].kind
        return summary.judges == arm.judges and (
            summary.scorer_versions != resolve.scorer_versions(arm.judges, kind)
            or summary.judge_templates != resolve.judge_templates(arm.judges, kind)
        )

    def settle(self, summary: Summary) -> bool:
        """Take note of where an episode stands, and say whether it is finished."""
        if not self._finished(summary):
            self.unfinished.add(summary.slot)
            return False
        self.unfinished.discard(summary.slot)
        if (cost := self._cost(summary)) is not None:
            self.costs.learn(summary.arm, cost)
        return True

    def _cost(self, summary: Summary) -> float | None:
        """What an agent spends without our knowing the calls is outside the cap altogether."""
        return total_cost(
            spend.cost_usd
            for role, spend in summary.spend.items()
            if (self.mode == "play" or role == "judge")
            and (spend.calls or not summary.unsupervised)
        )

    def _finished(self, summary: Summary) -> bool:
        judges = self.plan.arms[summary.arm].judges
        if summary.ending not in COUNTED:
            return False
        if self.mode == "play":
            return not judges or (summary.status == "scored" and judges in summary.scored_by)
        return not owes_a_score(summary, judges)


def owes_a_score(summary: Summary, judges: tuple[str, ...]) -> bool:
    """Whether an episode counts, and its newest judging is not a whole one by these judges."""
    return summary.ending in COUNTED and (summary.status != "scored" or summary.judges != judges)
