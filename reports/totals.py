"""Adds up the scores, endings and spend of episodes, keeping only their numbers."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from math import isnan, nan
from operator import attrgetter
from sys import intern
from typing import NamedTuple, get_args

import numpy as np

from askfirst.core.models.doubts import Doubt
from askfirst.core.types.call import Role
from askfirst.core.types.ending import COUNTED, Status
from askfirst.core.types.score import MetricScale, Version
from askfirst.core.types.summary import Spend, Summary
from askfirst.reports.caveats import same_prompts
from askfirst.reports.columns import ColumnStore, TaskIndex
from askfirst.reports.endings import StopReason, stop_reason
from askfirst.reports.kinds import KindReport
from askfirst.reports.records import ArmResult
from askfirst.reports.stats.intervals import Values
from askfirst.reports.tickets import PlayedTicket

_SPEND_FIELDS = tuple(Spend.model_fields)
_spend_row = attrgetter(*_SPEND_FIELDS)
_MAX_SPEND_ROWS = 500


class ItemBits(NamedTuple):
    """An episode's `UnaskedItems`, with each string as the bits of one number."""

    checklist: str
    unasked: int
    right: int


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


def judged_alike(summary: Summary, others: "EpisodeTotals | ArmResult") -> bool:
    """Whether an episode had the same judges and prompts as these others."""
    return (
        sorted(summary.judges) == sorted(others.judges)
        and same_prompts(summary.judge_templates, others.judge_templates)
        and same_prompts(summary.templates, others.templates)
    )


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


def _sum(rows: Sequence[Sequence[float | None]]) -> Values:
    """Sum each column. None becomes NaN, which makes its column's sum NaN."""
    sums: Values = np.array(rows, dtype=float).sum(axis=0)
    return sums


def _as_spend(row: Values) -> Spend:
    values = (None if isnan(value) else value for value in row.tolist())
    return Spend.model_validate(dict(zip(_SPEND_FIELDS, values, strict=True)))
