"""Decides which episodes of which folders belong in one mean."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import isnan
from operator import attrgetter
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.storage.spend_log import SpendLog
from askfirst.core.types.arm import Arm
from askfirst.core.types.call import Role
from askfirst.core.types.ending import Status
from askfirst.core.types.plan import ArmPlan, Plan, SuiteRecord
from askfirst.core.types.score import Bin, Version
from askfirst.core.types.summary import UNKNOWN, Spend, Summary
from askfirst.reports.stats.intervals import Clusters, Labels, Values

_FIELDS = tuple(Spend.model_fields)
_figures = attrgetter(*_FIELDS)
_BATCH = 500


class SpendTotal:
    def __init__(self) -> None:
        self._parts: dict[Role, list[Sequence[float | None]]] = defaultdict(list)

    def add(self, spend: Mapping[Role, Spend]) -> None:
        for role, part in spend.items():
            parts = self._parts[role]
            parts.append(_figures(part))
            if len(parts) > _BATCH:
                parts[:] = [_sum(parts).tolist()]

    @property
    def by_role(self) -> dict[Role, Spend]:
        roles = (role for role in get_args(Role) if role in self._parts)
        return {role: _spend(_sum(self._parts[role])) for role in roles}

    def short_of(self, paid: Mapping[Role, Spend]) -> dict[Role, Spend]:
        """What a ledger knows beyond this bill, in the roles for which it has more calls."""
        own = {role: self.by_role.get(role, Spend()) for role in paid}
        return {
            role: _spend(_sum([_figures(whole)]) - _sum([_figures(own[role])]))
            for role, whole in paid.items()
            if whole.calls > own[role].calls
        }


def _sum(parts: Sequence[Sequence[float | None]]) -> Values:
    """None becomes NaN, which no sum recovers from."""
    sums: Values = np.array(parts, dtype=float).sum(axis=0)
    return sums


def _spend(figures: Values) -> Spend:
    known = (None if isnan(figure) else figure for figure in figures.tolist())
    return Spend.model_validate(dict(zip(_FIELDS, known, strict=True)))


class Column(NamedTuple):
    """One figure of many episodes, each with its place: usually its task's in the roster."""

    places: Labels
    values: Values

    def by_place(self, places: int) -> Values:
        """Repeats are averaged, so that more of them never pass for more tasks."""
        counts = np.bincount(self.places, minlength=places)
        return np.bincount(self.places, self.values, places) / np.where(counts, counts, np.nan)

    def padded(self, places: Sequence[int], value: float) -> "Column":
        filling = np.full(len(places), value)
        return Column(np.append(self.places, places), np.append(self.values, filling))


class ColumnStore:
    def __init__(self) -> None:
        self._blocks: dict[tuple[str, ...], array[float]] = defaultdict(lambda: array("d"))
        """For each set of names, rows of a place and then the figures."""

    def add(self, place: int, figures: Mapping[str, float]) -> None:
        self._blocks[tuple(figures)].fromlist([place, *figures.values()])

    def columns(self) -> dict[str, Column]:
        parts = defaultdict(list)
        for names, block in self._blocks.items():
            places, *columns = np.array(block).reshape(-1, len(names) + 1).T
            for name, column in zip(names, columns, strict=True):
                parts[name].append((places.astype(np.intp), column))
        return {
            name: Column(*map(np.concatenate, zip(*found, strict=True)))
            for name, found in parts.items()
        }


CLUSTERING = ("dataset", "project", "persona")
MOST_VALUES = 60
"""A tag with more values than this names tasks rather than sorts them."""


class TaskIndex:
    def __init__(self, tags: Mapping[str, Mapping[str, str]]) -> None:
        self.ids = sorted(tags)
        self.places = {task: place for place, task in enumerate(self.ids)}
        self._tags = [tags[task] for task in self.ids]

    @cached_property
    def clusters(self) -> Clusters:
        """A task without the tag is a cluster of its own."""
        found = {}
        for name in CLUSTERING:
            if any(name in tags for tags in self._tags):
                numbers: dict[str | int, int] = {}
                values = (tags.get(name, place) for place, tags in enumerate(self._tags))
                found[name] = np.array([numbers.setdefault(v, len(numbers)) for v in values])
        return found

    @cached_property
    def splits(self) -> dict[str, dict[str, NDArray[np.bool_]]]:
        """Which tasks have each value of each tag."""
        return dict(self._splits())

    def _splits(self) -> Iterator[tuple[str, dict[str, NDArray[np.bool_]]]]:
        for name in sorted({name for tags in self._tags for name in tags} - {"persona"}):
            column = [tags.get(name, "") for tags in self._tags]
            values = sorted(set(column) - {""})
            if 1 < len(values) <= min(MOST_VALUES, len(column) - 1):
                cells = np.array(column)
                yield name, {value: cells == value for value in values}


BINS: tuple[Bin, ...] = get_args(Bin)


class EpisodeTotals:
    def __init__(self, roster: TaskIndex, turns: int, judges: tuple[str, ...]) -> None:
        self.roster, self.turns, self.judges = roster, turns, judges
        self.templates: dict[str, str] = {}
        self.judge_templates: dict[str, str] = {}
        self.askfirst_versions: set[str] = set()
        self.scorer_versions: set[tuple[str, Version]] = set()
        self.persona_versions: set[int] = set()
        self.statuses: Counter[Status] = Counter()
        self.submitted = 0
        self.unsupervised = False
        self.lost: list[int] = []
        """The place of the task of each failed or void episode."""
        self.metrics = ColumnStore()
        self.bins = ColumnStore()
        self.known: list[tuple[int, tuple[float, ...]]] = []
        self.ratings: dict[str, ColumnStore] = defaultdict(ColumnStore)
        """By judge, where there are several. Each scored episode has a place of its own."""
        self.bill = SpendTotal()

    def admits(self, summary: Summary) -> bool:
        return (
            sorted(summary.judges) == sorted(self.judges)
            and same_prompts(summary.judge_templates, self.judge_templates)
            and same_prompts(summary.templates, self.templates)
        )

    def add(self, summary: Summary) -> None:
        place = self.roster.places[summary.task]
        self.statuses[summary.status] += 1
        self.submitted += summary.ending == "submitted"
        self.unsupervised |= summary.unsupervised
        self.bill.add(summary.spend)
        if summary.judges:
            self.templates |= summary.templates
            self.judge_templates |= summary.judge_templates
        if summary.status in ("failed", "void"):
            self.lost.append(place)
        if summary.metrics is not None:
            self._add_scores(place, summary.metrics, summary)

    def _add_scores(self, place: int, metrics: Mapping[str, float], summary: Summary) -> None:
        self.metrics.add(place, metrics)
        self.askfirst_versions.add(summary.askfirst_version)
        self.scorer_versions.update(summary.scorer_versions.items())
        if metrics["questions"]:
            self.persona_versions.add(summary.persona_version)
        if self.turns:
            self.metrics.add(place, {"early_stop": metrics["questions"] < self.turns})
        for judge, ratings in summary.by_judge.items():
            self.ratings[judge].add(self.statuses["scored"] - 1, ratings)
        if items := sum((bins := summary.bins).values()):
            self.bins.add(place, {name: bins.get(name, 0) / items for name in BINS})
        if summary.known:
            self.known.append((place, summary.known))


def same_prompts(ours: Mapping[str, str], theirs: Mapping[str, str]) -> bool:
    """Whether no prompt has two hashes. An episode records only the prompts that it came to use."""
    return ours == theirs or all(theirs.get(name, hash) == hash for name, hash in ours.items())


Slots = set[tuple[str, int]]


@dataclass
class ArmGroup:
    """One arm in one folder, or in several that hold different shards of it."""

    arm: Arm
    suite: SuiteRecord
    rehearsal: bool
    judges: tuple[str, ...]
    runs: list[str] = field(default_factory=list)
    slots: Slots = field(default_factory=set)
    elsewhere: Slots = field(default_factory=set)
    """Those that its folders leave to other shards."""
    tallies: list[EpisodeTotals] = field(default_factory=list)
    """One for each set of judges and prompts."""
    unjudged: list[Summary] = field(default_factory=list)
    killed: SpendTotal = field(default_factory=SpendTotal)
    """What was paid for episodes that were never stored."""
    untold: int = 0
    """Episodes whose agent has spent money and not said how much."""
    lost_calls: int = 0
    known_cost: float = 0
    spend_logs: list[SpendLog] = field(default_factory=list)

    def admits(self, other: "ArmGroup") -> bool:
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
            self.tallies.append(tally := EpisodeTotals(roster, self.arm.turns, summary.judges))
        tally.add(summary)

    def close(self, roster: TaskIndex) -> None:
        """The first tally, the largest of the planned judges, takes what no judge has seen."""
        if len(self.runs) > 1:
            # A shard whose folder is missing has not been run.
            self.slots |= self.elsewhere
        self.tallies.sort(key=lambda tally: (tally.judges != self.judges, -tally.statuses.total()))
        self.tallies = self.tallies or [EpisodeTotals(roster, self.arm.turns, self.judges)]
        while self.unjudged:
            self.tallies[0].add(self.unjudged.pop())
        self.tallies[0].bill.add(self.killed.by_role)

    def planned(self, tally: EpisodeTotals) -> int:
        if tally is not self.tallies[0]:
            return tally.statuses.total()
        return len(self.slots) - sum(other.statuses.total() for other in self.tallies[1:])


def distinct_folders(folders: Iterable[RunFolder]) -> list[RunFolder]:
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


def group_episodes(folders: Sequence[RunFolder]) -> list[ArmGroup]:
    plans = [(folder, folder.plan()) for folder in distinct_folders(folders)]
    rosters = rosters_of(plan for _, plan in plans)
    pools: list[ArmGroup] = []
    for folder, plan in plans:
        here = {id: _join(pools, _pool(arm, plan), folder) for id, arm in plan.arms.items()}
        _read(folder, here, rosters)
    for pool in pools:
        pool.close(rosters[pool.arm.suite])
    return pools


def _pool(arm: ArmPlan, plan: Plan) -> ArmGroup:
    whole = {(task, n) for task, count in arm.repeats.items() for n in range(count)}
    slots = {slot for slot in whole if arm.has(*slot)}
    suite = plan.suites[arm.arm.suite]
    return ArmGroup(
        arm.arm, suite, plan.rehearsal, arm.judges, slots=slots, elsewhere=whole - slots
    )


def _join(pools: list[ArmGroup], new: ArmGroup, folder: RunFolder) -> ArmGroup:
    pool = next((pool for pool in pools if pool.admits(new)), new)
    if pool is new:
        pools.append(new)
    pool.slots |= new.slots
    pool.elsewhere |= new.elsewhere
    pool.runs.append(str(folder.path))
    pool.spend_logs.append(folder.spend_log)
    return pool


def _read(
    folder: RunFolder, pools: Mapping[str, ArmGroup], rosters: Mapping[str, TaskIndex]
) -> None:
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
