"""The Table record, the Section that builds a suite's tables, and the formatting of numbers."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import floor, log10
from typing import TypeVar

from pydantic import Field

from askfirst.core.metrics import UNBOUNDED, Scale
from askfirst.core.types.record import Record
from askfirst.reports.arm_scores import arms_by_suite, ranked, ranking_metric
from askfirst.reports.kinds import KINDS, KindReport
from askfirst.reports.records import ArmResult, Comparison, Estimate, Pooled, Report
from askfirst.reports.render.tables.flags import flags
from askfirst.reports.render.tables.terms import terms
from askfirst.reports.stats.comparisons import excludes_zero

ABSENT = "-"
IDENTICAL = "(identical)"
CEILINGS = "Ceilings, not ranked"
FEW_CLUSTERS = 5
MAX_DECIMALS = 8
MAX_FIXED = 1e12
"""A number that needs more decimals, or is larger, is written with an exponent."""
_WITHOUT_FLAGS = (
    "answer",
    "tickets",
    "headline",
    "comparisons",
    "cost",
    "baseline",
    "worse",
    "facts",
)
"""The topics of tables that hold no arm's means, or that place their flags themselves."""
_MODEL_AT_URL = re.compile(r"([^\s=+]+)@https?://[^\s+]+")
OfSuite = TypeVar("OfSuite", Comparison, Pooled)


class Table(Record):
    """A table in no particular format. Every string is plain text that a renderer must escape."""

    topic: str
    """A fixed word for the sort of table, such as `headline`, `comparisons` or `cost`."""
    suite: str
    rehearsal: bool
    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    labels: int = 1
    """How many of the first columns name the row. The others hold numbers."""
    ceilings: int = 0
    """How many of the last rows are ceilings, to be set apart under the heading CEILINGS."""
    optional: tuple[str, ...] = ()
    """The columns that a narrow screen may leave out, the least useful first."""
    is_prose: bool = False
    """Whether each row is a name and a sentence, to be shown as a line of text."""
    warnings: tuple[str, ...] = ()
    """Shown above the table."""
    notes: tuple[str, ...] = ()
    """Shown below the table."""
    terms: dict[str, str] = Field(default_factory=dict)
    """The meaning of its words, also shown below."""

    @property
    def glossary(self) -> str:
        return " ".join(f"{word}: {meaning}." for word, meaning in self.terms.items())

    @property
    def full_title(self) -> str:
        return f"{self.suite}{' (rehearsal)' if self.rehearsal else ''}: {self.title}"


@dataclass(frozen=True)
class Section:
    """The part of a report that concerns one suite."""

    report: Report
    arms: Sequence[ArmResult]
    """The best first."""
    metric: str
    """What the arms are ranked by. Empty if none has a score."""

    @property
    def suite(self) -> str:
        return self.arms[0].suite

    @property
    def rehearsal(self) -> bool:
        return self.arms[0].rehearsal

    @property
    def kind(self) -> KindReport:
        return KINDS[self.arms[0].kind]

    @property
    def contenders(self) -> list[ArmResult]:
        """The arms that are ranked: all but the ceilings, unless there are no others."""
        return [arm for arm in self.arms if not arm.full_information] or list(self.arms)

    @property
    def comparisons(self) -> list[Comparison]:
        return self.own(self.report.comparisons)

    def arm(self, name: str) -> ArmResult:
        return next(arm for arm in self.arms if arm.name == name)

    def baseline_arm(self, name: str) -> ArmResult:
        """If each run has a single arm, the baseline's may be of a suite with another name."""
        named = [arm for arm in self.report.baseline_arms if arm.name == name]
        return next((arm for arm in named if arm.suite == self.suite), named[0])

    def match(self, one: str, other: str, metric: str | None = None) -> Comparison | None:
        """The comparison of two arms, in either order, by default on the ranking metric."""
        return self._matches.get((frozenset((one, other)), metric or self.metric))

    @cached_property
    def _matches(self) -> dict[tuple[frozenset[str], str], Comparison]:
        return {(frozenset((c.first, c.second)), c.metric): c for c in self.comparisons}

    def clusters(self, tag: str, count: int) -> str:
        """Such as "4 datasets"."""
        nouns = {
            "persona": "simulated users",
            "project": "repositories" if self.kind.builds else "",
        }
        return f"{count} {nouns.get(tag) or f'{tag}s'}"

    def short(self, name: str) -> str:
        """An arm's name without its models' URLs, unless they tell two models apart."""
        return name if self._needs_urls else _MODEL_AT_URL.sub(r"\1", name)

    @cached_property
    def _needs_urls(self) -> bool:
        words = {word for arm in self.arms for word in arm.name.split()}
        return len({_MODEL_AT_URL.sub(r"\1", word) for word in words}) < len(words)

    def own(self, records: Iterable[OfSuite]) -> list[OfSuite]:
        """Those of the report's records that belong to this section."""
        own = (self.suite, self.rehearsal)
        return [each for each in records if (each.suite, each.rehearsal) == own]

    @property
    def judge_notes(self) -> list[str]:
        return list(dict.fromkeys(arm.judge_note for arm in self.arms if arm.judge_note))

    def scale(self, metric: str) -> Scale:
        return next((arm.scale(metric) for arm in self.arms if metric in arm.metrics), UNBOUNDED)

    def decimals(self, metric: str, usual: int | None = None) -> int:
        return decimals_for(self.arms, metric, usual or self.kind.decimals)

    def built_in(self, metrics: Iterable[str]) -> list[str]:
        """Those of these built-in metrics that some arm has."""
        return [name for name in metrics if any(arm.built_in(name) for arm in self.arms)]

    def table(
        self,
        topic: str,
        title: str,
        columns: Iterable[str],
        rows: Iterable[Iterable[str]],
        *notes: str | None,
        labels: int = 1,
        warnings: Iterable[str] = (),
    ) -> list[Table]:
        """A list of one table without its empty rows and columns, or of none if all are empty."""
        filled = [row for row in map(tuple, rows) if set(row[labels:]) - {ABSENT}]
        shown = [
            column
            for index, column in enumerate(zip(columns, *filled, strict=True))
            if index < labels or set(column[1:]) - {ABSENT}
        ]
        headings, *cells = zip(*shown, strict=True)
        if topic not in _WITHOUT_FLAGS:
            notes = (*flags(self.arms, self.short), *notes)
        words = [*title.replace(",", "").split(), *headings]
        if any(cell.endswith(IDENTICAL) for row in cells for cell in row[labels:]):
            words.append(IDENTICAL)
        table = Table(
            topic=topic,
            suite=self.suite,
            rehearsal=self.rehearsal,
            title=title,
            columns=headings,
            rows=tuple(cells),
            labels=labels,
            warnings=tuple(warnings),
            notes=tuple(dict.fromkeys(filter(None, notes))),
            terms=terms(words, topic, self.arms),
        )
        return [table] if filled else []


def sections(report: Report) -> list[Section]:
    suites = ((arms, ranking_metric(arms)) for arms in arms_by_suite(report.arms))
    return [
        # Of arms with the same score, the one with fewer turns comes first.
        Section(report, ranked(sorted(arms, key=lambda arm: arm.turns), metric), metric or "")
        for arms, metric in suites
    ]


def decimals_for(arms: Iterable[ArmResult], metric: str, usual: int) -> int:
    """`usual`, or more if a plug-in's metric needs more to show two significant digits."""
    found = (arm.metrics.get(metric) for arm in arms if metric in arm.scales)
    largest = max((abs(each.mean) for each in found if each), default=0)
    return max(usual, 1 - floor(log10(largest))) if largest else usual


def few_repositories_note(section: Section, found: Iterable[Estimate]) -> str | None:
    """On build tasks, says what it costs that the tickets share a handful of repositories."""
    count = max(
        (each.clusters.get("project", 0) for each in found if not each.identical), default=0
    )
    if not (section.kind.builds and 0 < count <= FEW_CLUSTERS):
        return None
    return (
        f"Intervals allow for the tickets coming from only {count} repositories. That makes them "
        "wide, so a real lead can easily be missed."
    )


def number(value: float | None, decimals: int = 2, sign: str = "") -> str:
    if value is None:
        return ABSENT
    if decimals > MAX_DECIMALS or abs(value) >= MAX_FIXED:
        return f"{value:{sign}z.3g}"
    return f"{value:{sign}z.{decimals}f}"


def bound(value: float | None, decimals: int = 2, sign: str = "") -> str:
    """Like `number`, with more digits where it would round to 0: verdicts go by a bound's sign."""
    while value and not round(value, decimals) and decimals <= MAX_DECIMALS:
        decimals += 1
    return number(value, decimals, sign)


def middle(value: Estimate, decimals: int, sign: str = "") -> str:
    """The mean, which does not round to 0 if its interval or its identical values exclude 0."""
    is_not_zero = value.identical or excludes_zero(value)
    return (bound if is_not_zero else number)(value.mean, decimals, sign)


def mean(value: Estimate | None, decimals: int = 2) -> str:
    return number(value.mean if value else None, decimals)


def interval(value: Estimate | None, decimals: int = 2, sign: str = "") -> str:
    if value and value.identical:
        return f"{middle(value, decimals, sign)} {IDENTICAL}"
    if value is None or value.low is None:
        return number(value.mean if value else None, decimals, sign)
    low, high = (bound(x, decimals, sign) for x in (value.low, value.high))
    return f"{middle(value, decimals, sign)} [{low}, {high}]"


def score_in_full(value: Estimate | None, decimals: int) -> str:
    """Like `interval`, for a table that has room to say how many tasks were identical."""
    if value and value.identical:
        return f"{mean(value, decimals)} (identical on all {value.tasks:,} tasks)"
    return interval(value, decimals)


def difference_in_full(value: Estimate | None, decimals: int) -> str:
    """Like `score_in_full`, for the difference between two arms."""
    if value and value.identical:
        size = middle(value, decimals, "+") if value.mean else "identical"
        return f"{size} on all {value.tasks:,} tasks"
    return interval(value, decimals, "+")


def these_tasks(value: Estimate | None, decimals: int, sign: str = "") -> str:
    """The interval for these very tasks."""
    if not (value and (bounds := value.these_tasks)):
        return ABSENT
    if bounds.low is None:
        return "repeats identical"
    return f"[{bound(bounds.low, decimals, sign)}, {bound(bounds.high, decimals, sign)}]"


def percent(share: float | None) -> str:
    return ABSENT if share is None else f"{share:z.0%}"


def dollars(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    return "<$0.01" if 0 < cost < 0.005 else f"${cost:,.2f}"
