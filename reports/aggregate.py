"""Groups the stored episodes of run folders by arm, and collects each group's numbers.

Episodes are read one at a time and only their numbers are retained, so large runs fit in memory.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from sys import intern

from askfirst.core.errors import UsageError
from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.storage.spend_log import SpendLog
from askfirst.core.types.arm import Arm
from askfirst.core.types.plan import ArmPlan, Plan, SuiteRecord
from askfirst.core.types.summary import UNKNOWN_SPEND, Summary
from askfirst.reports.columns import TaskIndex
from askfirst.reports.kinds import KINDS
from askfirst.reports.tags import PersonaModels, task_tags
from askfirst.reports.totals import EpisodeTotals, SpendTotal, judged_alike


@dataclass
class ArmGroup:
    """One arm's episodes in one folder, or in several folders that hold different shards."""

    arm: Arm
    suite: SuiteRecord
    tasks: TaskIndex
    rehearsal: bool
    judges: tuple[str, ...]
    slots: set[tuple[str, int]]
    """The task and repeat of each episode that its folders plan or hold."""
    other_shards: set[tuple[str, int]]
    """The slots that its folders leave to other shards."""
    runs: list[str] = field(default_factory=list)
    totals: list[EpisodeTotals] = field(default_factory=list)
    """One for each set of judges and prompts. After `finish`, the main one is first."""
    persona_models: dict[int, str] = field(default_factory=dict)
    """The model of each task's persona, by the task's position. Empty if all have the same."""
    unjudged: list[Summary] = field(default_factory=list)
    unstored_spend: SpendTotal = field(default_factory=SpendTotal)
    """What was paid for episodes that were never stored."""
    unreported: int = 0
    """How many episodes' agents spent money and did not report how much."""
    lost_calls: int = 0
    known_cost: float = 0
    spend_logs: list[SpendLog] = field(default_factory=list)

    def is_shard_of(self, other: "ArmGroup") -> bool:
        return self._identity == other._identity and self.slots.isdisjoint(other.slots)

    @property
    def _identity(self) -> tuple[object, ...]:
        arm, suite = self.arm, self.suite
        persona_version = arm.persona_plugin and arm.persona_plugin.version
        return arm.id, arm.version, persona_version, self.rehearsal, suite.kind, suite.revision

    def add(self, summary: Summary) -> None:
        self.slots.add((summary.task, summary.repeat))
        self.lost_calls += summary.lost_calls
        self.known_cost += summary.known_cost
        if not summary.judges:
            self.unjudged.append(summary)
            return
        totals = next((totals for totals in self.totals if judged_alike(summary, totals)), None)
        if totals is None:
            self.totals.append(totals := self._new_totals(summary.judges))
        totals.add(summary)

    def _new_totals(self, judges: tuple[str, ...]) -> EpisodeTotals:
        return EpisodeTotals(self.tasks, KINDS[self.suite.kind], self.arm.turns, judges)

    def finish(self) -> None:
        """Add unjudged episodes and unstored spend to the planned judges' largest totals."""
        if len(self.runs) > 1:
            # A shard whose folder is missing counts as not run.
            self.slots |= self.other_shards
        self.totals.sort(key=lambda each: (each.judges != self.judges, -each.statuses.total()))
        self.totals = self.totals or [self._new_totals(self.judges)]
        while self.unjudged:
            self.totals[0].add(self.unjudged.pop())
        self.totals[0].spend.add(self.unstored_spend.by_role)

    def planned(self, totals: EpisodeTotals) -> int:
        """Episodes that are not yet run count towards the main totals."""
        if totals is not self.totals[0]:
            return totals.statuses.total()
        return len(self.slots) - sum(other.statuses.total() for other in self.totals[1:])


def group_episodes(folders: Sequence[RunFolder]) -> list[ArmGroup]:
    plans = [(folder, folder.plan()) for folder in distinct_folders(folders)]
    tasks = _tasks_by_suite(plan for _, plan in plans)
    groups: list[ArmGroup] = []
    for folder, plan in plans:
        by_id = {
            id: _merge(groups, _new_group(arm, plan, tasks[arm.arm.suite]), folder)
            for id, arm in plan.arms.items()
        }
        _read_folder(folder, by_id)
    for group in groups:
        group.finish()
    return groups


def distinct_folders(folders: Iterable[RunFolder]) -> list[RunFolder]:
    """A folder that is named twice, even through a link, counts once."""
    found: dict[object, RunFolder] = {}
    for folder in folders:
        found.setdefault(folder.path.resolve(), folder)
    return list(found.values())


def _tasks_by_suite(plans: Iterable[Plan]) -> dict[str, TaskIndex]:
    tags: dict[str, dict[str, dict[str, str]]] = defaultdict(dict)
    for plan in plans:
        by_suite = {name: task_tags(suite) for name, suite in plan.suites.items()}
        for arm in plan.arms.values():
            known = by_suite[arm.arm.suite]
            tags[arm.arm.suite] |= {task: known.get(task, {}) for task in (*known, *arm.repeats)}
    return {suite: TaskIndex(tasks) for suite, tasks in tags.items()}


def _new_group(arm: ArmPlan, plan: Plan, tasks: TaskIndex) -> ArmGroup:
    every_slot = {(task, n) for task, count in arm.repeats.items() for n in range(count)}
    slots = {slot for slot in every_slot if arm.has(*slot)}
    suite = plan.suites[arm.arm.suite]
    return ArmGroup(arm.arm, suite, tasks, plan.rehearsal, arm.judges, slots, every_slot - slots)


def _merge(groups: list[ArmGroup], new: ArmGroup, folder: RunFolder) -> ArmGroup:
    """Merge `new` into the group that it is a shard of, or else append it to `groups`."""
    group = next((group for group in groups if new.is_shard_of(group)), new)
    if group is new:
        groups.append(new)
    group.slots |= new.slots
    group.other_shards |= new.other_shards
    group.runs.append(str(folder.path))
    group.spend_logs.append(folder.spend_log)
    return group


def _read_folder(folder: RunFolder, groups: Mapping[str, ArmGroup]) -> None:
    stored: dict[str, SpendTotal] = defaultdict(SpendTotal)
    persona_models = PersonaModels(folder)
    for summary in folder.summaries():
        group = groups.get(summary.arm)
        if group and summary.task in group.tasks.positions:
            if summary.without_tools and not _can_inspect(folder, group.arm, summary.task):
                group.add(summary.model_copy(update={"without_tools": False}))
            else:
                group.add(summary)
            stored[summary.arm].add(summary.spend)
            position = group.tasks.positions[summary.task]
            if model := persona_models.of(group.arm, summary.task, group.tasks.tags[position]):
                group.persona_models[position] = intern(model)
    for id, logged in folder.spend_log.by_arm().items():
        if id in groups:
            groups[id].unstored_spend.add(stored[id].shortfall(logged))
    for id, count in folder.pending_costs.left_open().items():
        if id in groups:
            groups[id].unreported += count
            groups[id].unstored_spend.add({"agent": UNKNOWN_SPEND})


def _can_inspect(folder: RunFolder, arm: Arm, task: str) -> bool:
    """Whether the tools would have shown the agent anything. Assumed if the task's file is gone."""
    with suppress(UsageError):
        return arm.inspections > 0 and folder.tasks.get(arm, task).brief.has_rows
    return True
