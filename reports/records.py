"""What a report holds. `askfirst report --json` prints these records as they are."""

from functools import cached_property

from pydantic import Field

from askfirst.core.types.arm import Arm
from askfirst.core.types.call import Role
from askfirst.core.types.record import Record
from askfirst.core.types.score import Bin, Version
from askfirst.core.types.summary import Spend
from askfirst.core.types.task import Kind


class Estimate(Record):
    """A mean over tasks and its 95% interval, which one task alone cannot give."""

    mean: float
    low: float | None = None
    high: float | None = None
    tasks: int
    clusters: dict[str, int] = Field(default_factory=dict)
    """How many datasets, projects or personas the interval rests on. Empty: on the tasks."""
    worst_case: float | None = None
    """The mean with failed and void episodes counted as worst, where there are any."""


class Counts(Record):
    planned: int
    submitted: int
    scored: int
    failed: int
    unscored: int
    void: int


class Agreement(Record):
    """How far the judges of a panel agree on one metric, episode by episode."""

    means: dict[str, float]
    """Each judge's own."""
    episodes: int
    alpha: float | None
    """Krippendorff's, for interval data. None if every rating is the same."""
    same: float
    """The share of pairs of ratings that are equal."""
    distance: float
    """The mean difference between two judges' ratings."""


class Gap(Record):
    """How much of the way from no questions to full information an arm gets."""

    metric: str
    floor: str
    ceiling: str
    """The names of those two arms."""
    closed: Estimate


class ArmResult(Arm):
    arm_id: str
    """The id under which its episodes are stored. Several results may share one."""
    name: str
    """The agent and whatever sets it apart. No other arm of its suite in the report has it."""
    marks: tuple[str, ...]
    """Its advantages: priors, full history, full information, unsupervised."""
    kind: Kind
    source: str
    """What `--suite` was given."""
    revision: str | None
    run: str
    runs: tuple[str, ...]
    """`run`, and the other folders that hold its shards."""
    rehearsal: bool
    unsupervised: bool
    judges: tuple[str, ...]
    judge_note: str | None
    """What a reader must know of these judges' scores."""
    judge_templates: dict[str, str]
    templates: dict[str, str]
    askfirst_versions: tuple[str, ...]
    """Those that played its episodes. A run that was resumed after an upgrade has several."""
    scorer_versions: dict[str, tuple[Version, ...]]
    """By judge."""
    persona_versions: tuple[int, ...]
    """Of the scripted persona. Empty where that was never asked anything."""
    episodes: Counts
    headline: str | None
    """The metric that it is ranked, split and compared by."""
    metrics: dict[str, Estimate]
    splits: dict[str, dict[str, Estimate]]
    """The headline metric, by tag and the tag's value."""
    bins: dict[Bin, float]
    """The share of the hidden items in each bin."""
    known: tuple[float, ...]
    """The share of the hidden items that the agent had been shown, after 0, 1, ... questions."""
    diagnosed: int
    """The episodes behind `bins` and `known`."""
    agreement: dict[str, Agreement]
    gap: Gap | None = None
    cost_usd: float | None
    spend: dict[Role, Spend]

    @cached_property
    def id(self) -> str:
        return self.arm_id


class Comparison(Record):
    """Two arms, by name, on the tasks that both scored. `first` is the one that is ahead."""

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
    """None if the data cannot tell them apart."""
    verdict: str
    caveats: tuple[str, ...]
    """What differs besides the agents, such as the judges."""


class Drop(Record):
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
    drop: Estimate | None
    """Above 0 is worse, whichever way the metric runs. None without a task in common."""
    detectable: float | None
    """The true drop that this many tasks would flag four times in five."""
    regressed: bool
    undecided: bool
    """The drop would be a regression, but the two runs were measured differently."""
    verdict: str
    worse: tuple[Drop, ...]
    """The tasks that got worse, the worst first."""


class ReportWarning(Record):
    """Something that a reader of one suite's figures must know."""

    suite: str
    text: str


class Report(Record):
    arms: tuple[ArmResult, ...]
    comparisons: tuple[Comparison, ...] = ()
    checks: tuple[Check, ...] = ()
    warnings: tuple[ReportWarning, ...] = ()

    @property
    def complete(self) -> bool:
        return all(arm.episodes.scored == arm.episodes.planned for arm in self.arms)

    @property
    def regressed(self) -> bool:
        return any(check.regressed for check in self.checks)

    @property
    def undecided(self) -> bool:
        return any(check.undecided for check in self.checks)
