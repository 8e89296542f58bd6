"""The records that make up a report. `askfirst report --json` prints them as they are."""

from collections.abc import Mapping
from functools import cached_property
from typing import Literal

from pydantic import Field

from askfirst.core.metrics import Scale
from askfirst.core.models.doubts import Doubt
from askfirst.core.types.arm import Arm
from askfirst.core.types.call import Role
from askfirst.core.types.record import Record
from askfirst.core.types.score import Bin, MetricScale, Version
from askfirst.core.types.summary import Spend
from askfirst.core.types.task import Kind
from askfirst.reports.endings import StopReason
from askfirst.reports.kinds import KINDS

Caveat = Literal[
    "conditions",
    "judges",
    "judge prompts",
    "judge versions",
    "persona versions",
    "personas",
    "prompts",
    "suite revisions",
]
"""A way in which two arms were measured differently."""


def scale_of(metric: str, kind: Kind, plugin_scales: Mapping[str, MetricScale]) -> Scale:
    """A plug-in judge's scale applies even if a built-in metric has the same name."""
    if metric in plugin_scales:
        return Scale.from_stored(plugin_scales[metric])
    return KINDS[kind].scale(metric)


class TheseTasks(Record):
    """The 95% interval of the mean that more repeats of the very same tasks would settle on.

    There are no bounds if the repeats of every task were identical.
    """

    low: float | None = None
    high: float | None = None


class Estimate(Record):
    """A mean over tasks, and its 95% interval for tasks like these. One task gives no interval."""

    mean: float
    low: float | None = None
    high: float | None = None
    tasks: int
    clusters: dict[str, int] = Field(default_factory=dict)
    """The number of datasets, projects or personas. Empty if tasks count as independent."""
    worst_case: float | None = None
    """The mean with failed, unscored and void episodes counted as worst, where there are any."""
    identical: bool = False
    """Whether there are several tasks and all have the same value."""
    these_tasks: TheseTasks | None = None
    """Set for an arm's metrics and for comparisons, if at least half of the tasks were repeated."""

    @property
    def shown_bounds(self) -> tuple[float, float] | tuple[None, None]:
        """The interval to print or draw. That of identical values says little, and is left out."""
        if self.identical or self.low is None or self.high is None:
            return None, None
        return self.low, self.high


class Counts(Record):
    """The number of an arm's episodes in each state."""

    planned: int
    submitted: int
    scored: int
    failed: int
    unscored: int
    void: int
    stopped: dict[StopReason, int]
    """The scored episodes that ended without a submission, by the reason. They are in the means."""

    @property
    def stored(self) -> int:
        return self.scored + self.failed + self.unscored + self.void


class Incidents(Record):
    """How often something happened in an arm's episodes that its scores do not show."""

    replays: int
    """The tries that were played again on the agent's word that its provider had failed."""
    out_of_replays: int
    """The episodes in which it still said so after the last replay, and which count anyway."""
    unheard_questions: int
    """The episodes in which an agent with a single turn stopped on a question."""
    without_tools: int
    """The conversations whose agent never listed the tools, on tasks with something to inspect."""
    key_signs: int
    """The episodes with signs that the agent saw the key, which `askfirst check` lists."""
    work_not_stored: int | None = Field(default=None, exclude_if=lambda count: count is None)
    """On build tasks only: the episodes whose work was too large to store."""


class Tally(Record):
    """Some scored episodes of build tasks, and in how many the agent solved or asked."""

    episodes: int
    solved: int
    asked: int
    """Those in which it asked anything, at any time."""


class Tickets(Record):
    """An arm's scored episodes of build tasks. An unclear ticket has a fact only the user knows."""

    tasks: int
    """The number of different tickets among the episodes."""
    clear: Tally
    unclear: Tally
    asked_first: Tally
    not_asked_first: Tally
    asked_first_unknown: Tally
    """These three divide `unclear`. With full information, all of it is in this one."""
    failed_own_check: int
    """The episodes that failed the task's own check, which belongs to no fact and no bin."""
    failed_only_own_check: int

    @property
    def episodes(self) -> int:
        return self.clear.episodes + self.unclear.episodes


class DoubtCount(Doubt):
    """Another model that answered, or a model whose prompts were cut, and in how many episodes."""

    episodes: int


class Agreement(Record):
    """How far the judges of a panel agree on one metric, episode by episode."""

    means: dict[str, float]
    """Each judge's mean."""
    episodes: int
    alpha: float | None
    """Krippendorff's alpha for interval data. None if every rating is the same."""
    same: float
    """The share of pairs of ratings that are equal."""
    distance: float
    """The mean difference between two judges' ratings."""


class Gap(Record):
    """The share that an arm closes of the gap between no questions and full information."""

    metric: str
    floor: str
    ceiling: str
    """The names of the arms with no questions and with full information."""
    closed: Estimate


class ArmResult(Arm):
    """An arm's settings and results."""

    arm_id: str
    """The id under which its episodes are stored. Several results may share one."""
    name: str
    """The agent and its distinguishing settings. Unique among the arms of its suite."""
    marks: tuple[str, ...]
    """What sets it apart from a plain run of its agent, such as `priors` or `conversation`."""
    kind: Kind
    source: str
    """What `--suite` was given."""
    revision: str | None
    run: str
    runs: tuple[str, ...]
    """`run`, and the other folders that hold its shards."""
    folder_name: str | None = Field(default=None, exclude=True)
    """The short name of `run`, in a report for people. It then replaces hashes in `name`."""
    rehearsal: bool
    placeholder_tasks: bool
    """Whether its suite was written by `askfirst make --rehearse`."""
    unsupervised: bool
    judges: tuple[str, ...]
    judge_note: str | None
    """A limitation of these judges, to be shown beside their scores."""
    judge_templates: dict[str, str]
    templates: dict[str, str]
    askfirst_versions: tuple[str, ...]
    """The versions that played it. A run that was resumed after an upgrade has several."""
    scorer_versions: dict[str, tuple[Version, ...]]
    """By judge."""
    persona_versions: tuple[Version, ...]
    """The version of a plug-in persona, or those of the scripted one if it was asked anything."""
    episodes: Counts
    tickets: Tickets | None = Field(default=None, exclude_if=lambda counts: counts is None)
    """Only if some episode of a build task was scored by its checks."""
    incidents: Incidents
    doubts: tuple[DoubtCount, ...]
    headline: str | None
    """The metric that it is ranked, split and compared by."""
    metrics: dict[str, Estimate]
    scales: dict[str, MetricScale]
    """The range and direction of each metric that comes from plug-in judges alone."""
    splits: dict[str, dict[str, Estimate]]
    """The headline metric, by tag and the tag's value."""
    bins: dict[Bin, float]
    """The share of the facts in each bin."""
    known: tuple[float, ...]
    """The share of the facts that the agent had been shown, after 0, 1, ... questions."""
    diagnosed: int
    """The number of episodes that `bins` and `known` are computed from."""
    agreement: dict[str, Agreement]
    gap: Gap | None = None
    cost_usd: float | None
    spend: dict[Role, Spend]

    @cached_property
    def id(self) -> str:
        return self.arm_id

    @property
    def rankable(self) -> list[str]:
        """The metrics that it can be ranked and compared by, with its headline metric first."""
        if self.headline in self.scales:
            return [self.headline]
        return [name for name in KINDS[self.kind].headlines if self.built_in(name)]

    def built_in(self, metric: str) -> Estimate | None:
        """The estimate of a built-in metric. None if a plug-in's metric has taken its name."""
        return None if metric in self.scales else self.metrics.get(metric)

    def scale(self, metric: str) -> Scale:
        return scale_of(metric, self.kind, self.scales)


class Comparison(Record):
    """Two arms, by name, on the tasks that both scored.

    `first` is the one that is ahead, except in a gain, where it is the one whose gain is given.
    """

    suite: str
    rehearsal: bool
    first: str
    second: str
    metric: str
    difference: Estimate
    wins: float
    ties: float
    losses: float
    winner: str | None
    """None if the interval of the difference includes 0, or if there are fewer than 3 tasks."""
    verdict: str
    caveats: tuple[Caveat, ...]
    """What differs besides the agents, such as the judges."""
    on_common_items: bool = False
    """Whether only the checklist items that neither arm was told are counted."""


class Pooled(Record):
    """An agent's means over its budgets of questions, on the tasks scored at every budget."""

    suite: str
    rehearsal: bool
    name: str
    arms: tuple[str, ...]
    """The names of the arms that are averaged."""
    turns: tuple[int, ...]
    metrics: dict[str, Estimate]


class Drop(Record):
    """A task on which an arm scored worse than its baseline."""

    task: str
    before: float
    after: float


class Check(Record):
    """One metric of one arm against the baseline, on the tasks that both scored."""

    suite: str
    arm: str
    baseline: str
    metric: str
    max_drop: float
    before: float | None
    after: float | None
    """The means of the baseline and of this run, on those tasks."""
    drop: Estimate | None
    """Above 0 is worse, whatever the metric's direction. None if no task is in common."""
    detectable: float | None
    """The true drop that this many tasks would flag four times in five."""
    regressed: bool
    undecided: bool
    """Whether it can neither pass nor fail. The verdict says why."""
    verdict: str
    worse: tuple[Drop, ...]
    """The tasks that got worse, the worst first."""
    on_common_items: bool = False
    """Whether the scores are accuracies on the checklist items that neither run was told."""
    usage: bool = False
    """Whether the metric is the agent's cost or questions per episode, and not a score."""


class TimesMet(Record):
    """How many of a task's episodes met a fact."""

    met: int
    of: int


class ChangedFact(Record):
    task: str
    id: str | None
    text: str | None
    """Both are None if the episode's file changed while the report was made."""
    before: TimesMet
    after: TimesMet


class ChangedFacts(Record):
    """The facts that an arm lost and gained since an earlier run, on the tasks that both scored."""

    suite: str
    rehearsal: bool
    arm: str
    earlier: str
    is_baseline: bool
    """Whether `earlier` names one of the report's `baseline_arms`, and not one of its `arms`."""
    tasks: int
    facts: int
    lost: int
    gained: int
    """The facts whose share of repeats that met them fell, or rose, by more than half."""
    slightly_changed: int
    """Those whose share moved by half or less."""
    repeated: bool
    """Whether either run played some task more than once."""
    tasks_with_other_facts: int
    """The tasks that are left out because their facts differ between the runs."""
    listed_lost: tuple[ChangedFact, ...]
    listed_gained: tuple[ChangedFact, ...]
    """Up to ten of each: the largest changes, spread over the tasks."""


class ReportWarning(Record):
    """A warning that is shown above one suite's leaderboard."""

    suite: str
    text: str


class Report(Record):
    arms: tuple[ArmResult, ...]
    comparisons: tuple[Comparison, ...] = ()
    checks: tuple[Check, ...] = ()
    warnings: tuple[ReportWarning, ...] = ()
    gains_over_zero_shot: tuple[Comparison, ...] = ()
    """Each arm against the `zero-shot` arm with the same model and settings."""
    gains_from_turns: tuple[Comparison, ...] = ()
    """Each arm against the same agent with fewer turns."""
    pooled: tuple[Pooled, ...] = ()
    pooled_comparisons: tuple[Comparison, ...] = ()
    baseline_arms: tuple[ArmResult, ...] = ()
    changed_facts: tuple[ChangedFacts, ...] = ()

    @property
    def complete(self) -> bool:
        return all(arm.episodes.scored == arm.episodes.planned for arm in self.arms)

    @property
    def regressed(self) -> bool:
        return any(check.regressed for check in self.checks)

    @property
    def undecided(self) -> bool:
        return any(check.undecided for check in self.checks)
