"""Decides which episodes of which folders belong in one mean."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.storage.spend_log import SpendLog
from askfirst.core.types.arm import Arm
from askfirst.core.types.plan import ArmPlan, Plan, SuiteRecord
from askfirst.core.types.summary import UNKNOWN, Summary
from askfirst.reports.bills import SpendTotal
from askfirst.reports.roster import TaskIndex
from askfirst.reports.tally import Tally

Slots = set[tuple[str, int]]


@dataclass
class Pool:
    """One arm in one folder, or in several that hold different shards of it."""

    arm: Arm
    suite: SuiteRecord
    rehearsal: bool
    judges: tuple[str, ...]
    runs: list[str] = field(default_factory=list)
    slots: Slots = field(default_factory=set)
    elsewhere: Slots = field(default_factory=set)
    """Those that its folders leave to other shards."""
    tallies: list[Tally] = field(default_factory=list)
    """One for each set of judges and prompts."""
    unjudged: list[Summary] = field(default_factory=list)
    killed: SpendTotal = field(default_factory=SpendTotal)
    """What was paid for episodes that were never stored."""
    untold: int = 0
    """Episodes whose agent has spent money and not said how much."""
    lost_calls: int = 0
    known_cost: float = 0
    spend_logs: list[SpendLog] = field(default_factory=list)

    def admits(self, other: "Pool") -> bool:
        return self._identity == other._identity and self.slots.isdisjoint(other.slots)

    @property
    def _identity(self) -> tuple[object, ...]:
        return self.arm.id, self.arm.version, self.rehearsal, self.suite.kind, self.suite.revision

    def add(self, summary: Summary, roster: TaskIndex) -> None:
        self.slots.add((summary.task, summary.repeat))
        self.lost_calls += summary.lost_calls
        self.known_cost += summary.known_cost
        if not summary.judges:
            self.unjudged.append(summary)
            return
        tally = next((tally for tally in self.tallies if tally.admits(summary)), None)
        if tally is None:
            self.tallies.append(tally := Tally(roster, self.arm.turns, summary.judges))
        tally.add(summary)

    def close(self, roster: TaskIndex) -> None:
        """The first tally, the largest of the planned judges, takes what no judge has seen."""
        if len(self.runs) > 1:
            # A shard whose folder is missing has not been run.
            self.slots |= self.elsewhere
        self.tallies.sort(key=lambda tally: (tally.judges != self.judges, -tally.statuses.total()))
        self.tallies = self.tallies or [Tally(roster, self.arm.turns, self.judges)]
        while self.unjudged:
            self.tallies[0].add(self.unjudged.pop())
        self.tallies[0].bill.add(self.killed.by_role)

    def planned(self, tally: Tally) -> int:
        if tally is not self.tallies[0]:
            return tally.statuses.total()
        return len(self.slots) - sum(other.statuses.total() for other in self.tallies[1:])


def distinct(folders: Iterable[RunFolder]) -> list[RunFolder]:
    """A folder that is named twice, in whatever way, counts once."""
    found: dict[object, RunFolder] = {}
    for folder in folders:
        found.setdefault(folder.path.resolve(), folder)
    return list(found.values())


def rosters_of(plans: Iterable[Plan]) -> dict[str, TaskIndex]:
    tags: dict[str, dict[str, dict[str, str]]] = defaultdict(dict)
    for plan in plans:
        for arm in plan.arms.values():
            known = plan.suites[arm.arm.suite].tags
            tags[arm.arm.suite] |= {task: known.get(task, {}) for task in (*known, *arm.repeats)}
    return {suite: TaskIndex(tasks) for suite, tasks in tags.items()}


def pools_of(folders: Sequence[RunFolder]) -> list[Pool]:
    plans = [(folder, folder.plan()) for folder in distinct(folders)]
    rosters = rosters_of(plan for _, plan in plans)
    pools: list[Pool] = []
    for folder, plan in plans:
        here = {id: _join(pools, _pool(arm, plan), folder) for id, arm in plan.arms.items()}
        _read(folder, here, rosters)
    for pool in pools:
        pool.close(rosters[pool.arm.suite])
    return pools


def _pool(arm: ArmPlan, plan: Plan) -> Pool:
    whole = {(task, n) for task, count in arm.repeats.items() for n in range(count)}
    slots = {slot for slot in whole if arm.has(*slot)}
    suite = plan.suites[arm.arm.suite]
    return Pool(arm.arm, suite, plan.rehearsal, arm.judges, slots=slots, elsewhere=whole - slots)


def _join(pools: list[Pool], new: Pool, folder: RunFolder) -> Pool:
    pool = next((pool for pool in pools if pool.admits(new)), new)
    if pool is new:
        pools.append(new)
    pool.slots |= new.slots
    pool.elsewhere |= new.elsewhere
    pool.runs.append(str(folder.path))
    pool.spend_logs.append(folder.spend_log)
    return pool


def _read(folder: RunFolder, pools: Mapping[str, Pool], rosters: Mapping[str, TaskIndex]) -> None:
    stored: dict[str, SpendTotal] = defaultdict(SpendTotal)
    for summary in folder.summaries():
        pool = pools.get(summary.arm)
        if pool and summary.task in (roster := rosters[pool.arm.suite]).places:
            pool.add(summary, roster)
            stored[summary.arm].add(summary.spend)
    for id, paid in folder.spend_log.by_arm().items():
        if id in pools:
            pools[id].killed.add(stored[id].short_of(paid))
    for id, count in folder.pending_costs.left_open().items():
        if id in pools:
            pools[id].untold += count
            pools[id].killed.add({"agent": UNKNOWN})
