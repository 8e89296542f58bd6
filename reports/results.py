"""Run folders in, one result for each arm out."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from askfirst.core.arms import Arm
from askfirst.core.calls import Role
from askfirst.core.plans import ArmPlan, Plan
from askfirst.core.records import Record
from askfirst.core.store import RunFolder
from askfirst.core.summaries import Spend, Summary, added
from askfirst.reports.statistics import Estimate, estimate


class Counts(Record):
    planned: int
    submitted: int
    scored: int
    failed: int
    unscored: int
    void: int


class ArmResult(Arm):
    run: str
    rehearsal: bool
    unsupervised: bool
    judges: tuple[str, ...]
    episodes: Counts
    metrics: dict[str, Estimate]
    cost_usd: float | None
    spend: dict[Role, Spend]


class Report(Record):
    arms: tuple[ArmResult, ...]
    comparisons: tuple[Record, ...] = ()


def report(folders: Sequence[RunFolder]) -> Report:
    return Report(arms=tuple(arm for folder in folders for arm in _arms(folder)))


def _arms(folder: RunFolder) -> Iterator[ArmResult]:
    """An arm whose episodes were scored by different judges gives a result for each."""
    plan = folder.plan()
    groups: dict[str, dict[tuple[str, ...], list[Summary]]] = {
        id: defaultdict(list) for id in plan.arms
    }
    for summary in folder.summaries():
        if summary.arm in plan.arms:
            groups[summary.arm][summary.judges or plan.arms[summary.arm].judges].append(summary)
    paid = folder.ledger.by_arm()
    planned = Counter(slot.arm for slot in plan.slots())
    for id, arm in plan.arms.items():
        by_judges = groups[id] or {arm.judges: []}
        unplayed = planned[id] - sum(map(len, by_judges.values()))
        for judges, summaries in by_judges.items():
            yield _result(
                folder,
                plan,
                arm,
                judges,
                summaries,
                len(summaries) + unplayed,
                paid.pop(id, {}) if len(by_judges) == 1 else {},
            )
            unplayed = 0


def _result(
    folder: RunFolder,
    plan: Plan,
    arm: ArmPlan,
    judges: tuple[str, ...],
    summaries: Sequence[Summary],
    planned: int,
    paid: dict[Role, Spend],
) -> ArmResult:
    values: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    spends: dict[Role, list[Spend]] = defaultdict(list)
    for summary in summaries:
        for metric, value in (summary.metrics or {}).items():
            values[metric][summary.task].append(value)
        for role, spend in summary.spend.items():
            spends[role].append(spend)
    tags = plan.suites[arm.arm.suite].tags
    clusters = {task: tags[task].get("dataset", task) for task in arm.repeats}
    statuses = Counter(summary.status for summary in summaries)
    by_role = {role: added(parts) for role, parts in spends.items()}
    by_role |= {r: s for r, s in paid.items() if s.calls > by_role.get(r, Spend()).calls}
    return ArmResult(
        **arm.arm.model_dump(),
        run=str(folder.path),
        rehearsal=plan.rehearsal,
        unsupervised=any(summary.unsupervised for summary in summaries),
        judges=judges,
        episodes=Counts(
            planned=planned,
            submitted=sum(summary.ending == "submitted" for summary in summaries),
            scored=statuses["scored"],
            failed=statuses["failed"],
            unscored=statuses["unscored"],
            void=statuses["void"],
        ),
        metrics={
            metric: estimate({task: fmean(repeats) for task, repeats in by_task.items()}, clusters)
            for metric, by_task in values.items()
        },
        cost_usd=added(by_role.values()).cost_usd,
        spend=by_role,
    )
