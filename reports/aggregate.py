"""Groups the stored episodes of run folders by arm, and collects each group's numbers.

Episodes are read one at a time and only their numbers are retained, so large runs fit in memory.
"""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from math import isnan, nan
from operator import attrgetter
from sys import intern
from typing import NamedTuple, get_args

import numpy as np

from askfirst.core.errors import UsageError
from askfirst.core.models.doubts import Doubt
from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.storage.spend_log import SpendLog
from askfirst.core.types.arm import Arm
from askfirst.core.types.call import Role
from askfirst.core.types.ending import COUNTED, Status
from askfirst.core.types.plan import ArmPlan, Plan, SuiteRecord
from askfirst.core.types.score import MetricScale, Version
from askfirst.core.types.summary import UNKNOWN_SPEND, Spend, Summary
from askfirst.reports.caveats import same_prompts
from askfirst.reports.endings import StopReason, stop_reason
from askfirst.reports.kinds import KINDS, KindReport
from askfirst.reports.stats.intervals import ByRepeat, Labels, Values
from askfirst.reports.tags import PersonaModels, task_tags
from askfirst.reports.tickets import PlayedTicket

_SPEND_FIELDS = tuple(Spend.model_fields)
_spend_row = attrgetter(*_SPEND_FIELDS)
_MAX_SPEND_ROWS = 500


class TaskIndex:
    """A suite's tasks in a fixed order, so that all arms' arrays of scores line up."""

    def __init__(self, tags: Mapping[str, Mapping[str, str]]) -> None:
        self.ids = sorted(tags)
        self.positions = {task: position for position, task in enumerate(self.ids)}
        self.tags = [tags[task] for task in self.ids]


class Column(NamedTuple):
    """One metric's values, each with the position of its task (or episode) and its repeat."""

    positions: Labels
    repeats: Labels
    values: Values

    def means(self, size: int) -> Values:
        """The mean at each position, or NaN. This averages the repeats of a task."""
        counts = np.bincount(self.positions, minlength=size)
        return np.bincount(self.positions, self.values, size) / np.where(counts, counts, np.nan)

    def by_repeat(self, size: int) -> ByRepeat:
        table = np.full((size, self.repeats.max() + 1), np.nan)
        table[self.positions, self.repeats] = self.values
        return table

    def padded(self, slots: Sequence[tuple[int, int]], value: float) -> "Column":
        """With this value added at each of these positions and repeats."""
        positions, repeats = zip(*slots, strict=True)
        return Column(
            np.append(self.positions, positions),
            np.append(self.repeats, repeats),
            np.append(self.values, np.full(len(slots), value)),
        )


class ItemBits(NamedTuple):
    """An episode's `UnaskedItems`, with each string as the bits of one number."""

    checklist: str
    unasked: int
    right: int


class ColumnStore:
    """The named numbers of many episodes, in flat arrays."""

    def __init__(self) -> None:
        self._blocks: dict[tuple[str, ...], array[float]] = defaultdict(lambda: array("d"))
        """For each set of names, rows that hold a position, a repeat and then the values."""

    def add(self, position: int, values: Mapping[str, float], repeat: int = 0) -> None:
        self._blocks[tuple(values)].fromlist([position, repeat, *values.values()])

    def columns(self) -> dict[str, Column]:
        parts = defaultdict(list)
        for names, block in self._blocks.items():
            positions, repeats, *columns = np.array(block).reshape(-1, len(names) + 2).T
            for name, column in zip(names, columns, strict=True):
                parts[name].append((positions.astype(np.intp), repeats.astype(np.intp), column))
        return {
            name: Column(*map(np.concatenate, zip(*found, strict=True)))
            for name, found in parts.items()
        }


class SpendTotal:
    """Tokens and cost, summed by role. If one part is unknown, so is the sum."""

    def __init__(self) -> None:
        self._rows: dict[Role, list[Sequence[float | None]]] = defaultdict(list)

    def add(self, spend: Mapping[Role, Spend]) -> None:
        for role, part in spend.items():
            rows = self._rows[role]
            rows.append(_spend_row(part))
            if len(rows) > _MAX_SPEND_ROWS:
                rows[:] = [_sum(rows).tolist()]

    @property
    def by_role(self) -> dict[Role, Spend]:
        roles = (role for role in get_args(Role) if role in self._rows)
        return {role: _as_spend(_sum(self._rows[role])) for role in roles}

    def shortfall(self, logged: Mapping[Role, Spend]) -> dict[Role, Spend]:
        """What the spend log has beyond this total, in the roles for which it has more calls."""
        own = {role: self.by_role.get(role, Spend()) for role in logged}
        return {
            role: _as_spend(_sum([_spend_row(whole)]) - _sum([_spend_row(own[role])]))
            for role, whole in logged.items()
            if whole.calls > own[role].calls
        }


class EpisodeTotals:
    """The numbers of an arm's episodes that had the same judges and prompts."""

    def __init__(
        self, tasks: TaskIndex, kind: KindReport, turns: int, judges: tuple[str, ...]
    ) -> None:
        self.tasks, self.kind, self.turns, self.judges = tasks, kind, turns, judges
        self.templates: dict[str, str] = {}
        self.judge_templates: dict[str, str] = {}
        self.askfirst_versions: set[str] = set()
        self.scorer_versions: set[tuple[str, Version]] = set()
        self.persona_versions: set[Version] = set()
        self.scales: dict[tuple[str, ...], dict[str, MetricScale]] = {}
        """The scales of plug-in judges, once for each list of metrics that an episode had."""
        self.statuses: Counter[Status] = Counter()
        self.submitted = 0
        self.stopped: Counter[StopReason] = Counter()
        self.unsupervised = False
        self.by_cli = False
        self.chose_defining_rows = 0
        self.reused_replies = 0
        self.doubts: Counter[Doubt] = Counter()
        self.replays = self.out_of_replays = self.unheard_questions = self.without_tools = 0
        self.work_not_stored = self.key_signs = 0
        self.tickets: list[PlayedTicket] = []
        self.inspected = False
        self.usage_problems: set[str] = set()
        self.outages: list[tuple[int, int]] = []
        """The task's position and the repeat of each episode that was scored after an outage."""
        self.agent_costs = ColumnStore()
        """Of the scored episodes, with NaN for a cost that is unknown."""
        self.without_score: list[tuple[int, int]] = []
        """The task's position and the repeat of each failed, unscored or void episode."""
        self.metrics = ColumnStore()
        self.items: dict[tuple[str, int], ItemBits] = {}
        """By task and repeat."""
        self.met_facts: dict[tuple[str, int], tuple[str, str]] = {}
        """The two strings of each `MetFacts`, by task and repeat, unless an outage came first."""
        self.bins = ColumnStore()
        self.known: list[tuple[int, tuple[float, ...]]] = []
        self.by_judge: dict[str, ColumnStore] = defaultdict(ColumnStore)
        """Each judge's own scores, if there are several. Positions here number the episodes."""
        self.spend = SpendTotal()

    def accepts(self, summary: Summary) -> bool:
        return (
            sorted(summary.judges) == sorted(self.judges)
            and same_prompts(summary.judge_templates, self.judge_templates)
            and same_prompts(summary.templates, self.templates)
        )

    def add(self, summary: Summary) -> None:
        position = self.tasks.positions[summary.task]
        self.statuses[summary.status] += 1
        self.submitted += summary.ending == "submitted"
        self.unsupervised |= summary.unsupervised
        self.by_cli |= summary.by_cli
        self.chose_defining_rows += summary.chose_defining_rows
        self.reused_replies += summary.reused_replies
        self.spend.add(summary.spend)
        self.replays += summary.replays
        self.out_of_replays += summary.blamed_provider and summary.ending in COUNTED
        self.unheard_questions += summary.unheard_question
        self.without_tools += summary.without_tools
        self.work_not_stored += summary.work_stored is False
        self.key_signs += summary.key_signs
        self.inspected |= summary.inspected
        self.usage_problems.update(summary.usage_problems)
        if summary.doubts:
            self.doubts.update(summary.doubts)
        if summary.judges:
            self.templates |= summary.templates
            self.judge_templates |= summary.judge_templates
        if summary.metrics is None:
            self.without_score.append((position, summary.repeat))
        else:
            self._add_scores(position, summary.metrics, summary)

    def _add_scores(self, position: int, metrics: Mapping[str, float], summary: Summary) -> None:
        self.metrics.add(position, metrics, summary.repeat)
        cost = nan if summary.agent_cost is None else summary.agent_cost
        self.agent_costs.add(position, {"cost": cost}, summary.repeat)
        if summary.ending == "stopped":
            self.stopped[stop_reason(summary.problem)] += 1
        if summary.blamed_provider:
            self.outages.append((position, summary.repeat))
        if summary.build:
            is_clear = self.tasks.tags[position].get("ticket") == "clear"
            self.tickets.append(PlayedTicket(summary.task, is_clear, summary.build))
        if (facts_met := summary.met_facts) and not summary.blamed_provider:
            strings = intern(facts_met.facts), intern(facts_met.met)
            self.met_facts[self.tasks.ids[position], summary.repeat] = strings
        if items := summary.items:
            bits = ItemBits(intern(items.checklist), int(items.unasked, 2), int(items.right, 2))
            self.items[self.tasks.ids[position], summary.repeat] = bits
        self.scales[tuple(summary.scales)] = summary.scales
        self.askfirst_versions.add(summary.askfirst_version)
        self.scorer_versions.update(summary.scorer_versions.items())
        if metrics["questions"]:
            self.persona_versions.add(summary.persona_version)
        if self.turns and not self.kind.builds and "early_stop" not in summary.scales:
            stopped_early = metrics["questions"] < self.turns
            self.metrics.add(position, {"early_stop": stopped_early}, summary.repeat)
        for judge, scores in summary.by_judge.items():
            self.by_judge[judge].add(self.statuses["scored"] - 1, scores)
        if facts := sum((bins := summary.bins).values()):
            self.bins.add(position, {name: bins.get(name, 0) / facts for name in self.kind.bins})
        if summary.known:
            self.known.append((position, summary.known))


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
        totals = next((totals for totals in self.totals if totals.accepts(summary)), None)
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


def _sum(rows: Sequence[Sequence[float | None]]) -> Values:
    """Sum each column. None becomes NaN, which makes its column's sum NaN."""
    sums: Values = np.array(rows, dtype=float).sum(axis=0)
    return sums


def _as_spend(row: Values) -> Spend:
    values = (None if isnan(value) else value for value in row.tolist())
    return Spend.model_validate(dict(zip(_SPEND_FIELDS, values, strict=True)))
