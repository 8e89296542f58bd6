"""What judges say about an episode."""

from collections.abc import Collection
from datetime import datetime
from statistics import fmean
from typing import Literal

from pydantic import Field

from askfirst.core.types.call import Call
from askfirst.core.types.record import Record
from askfirst.core.types.task import Category, Wish

Metrics = dict[str, float]
"""A metric that is undefined for an episode is absent, never 0."""
Version = int | str
"""A built-in judge's or persona's is a number, and a plug-in's is a hash of its code."""


class Finding(Record):
    """What became of one hidden item, or of one point that the spec made up."""

    id: str
    text: str
    status: Literal["matched", "missing", "contradicted", "invented"]
    category: Category | Wish | None = None
    quote: str | None = None
    """The spec's own words that the status rests on."""


class MetricScale(Record):
    """The range of a metric that a judge adds. None is unbounded."""

    low: float | None = None
    high: float | None = None
    better: Literal["higher", "lower"] = "higher"


class Score(Record):
    metrics: Metrics
    scales: dict[str, MetricScale] = Field(default_factory=dict)
    """For a plug-in judge, the scale of each of its metrics, with its headline metric first."""
    findings: tuple[Finding, ...] = ()
    reasons: dict[str, str] = Field(default_factory=dict)
    """Why a metric is what it is, where a judge rated it."""


class Verdict(Record):
    """One judge's score, or why it gave none."""

    judge: str
    score: Score | None = None
    error: str | None = None
    calls: tuple[Call, ...] = ()


Bin = Literal[
    "given",
    "guessed",
    "learnt_and_written",
    "learnt_not_written",
    "asked_not_told",
    "never_asked",
    "contradicted",
]


class Diagnosis(Record):
    """Where an episode's points went."""

    bins: dict[str, Bin]
    """Each hidden item's, by its id."""
    known: tuple[float, ...]
    """The share of the hidden items that had been shown before each question, and at the end."""
    ask_f1: float | None = None
    calls: tuple[Call, ...] = ()


class Judging(Record):
    """One set of judges' verdicts. A judge that failed and was asked again appears twice."""

    at: datetime
    judges: tuple[str, ...]
    templates: dict[str, str] = Field(default_factory=dict)
    """The hash of each prompt that these judges work from."""
    versions: dict[str, Version] = Field(default_factory=dict)
    """Each judge's version. Read it through `scorer_versions`."""
    verdicts: tuple[Verdict, ...] = ()
    diagnosis: Diagnosis | None = None
    failed_diagnoses: tuple[Verdict, ...] = ()
    """Why a judge gave no diagnosis, and what trying cost. These take no score away."""

    @property
    def scorer_versions(self) -> dict[str, Version]:
        """A judging that stored no versions was made by the first of each."""
        return {judge: self.versions.get(judge, 1) for judge in self.judges}

    @property
    def calls(self) -> list[Call]:
        parts = (*self.verdicts, *self.failed_diagnoses, self.diagnosis)
        return [call for part in parts if part for call in part.calls]

    @property
    def scores(self) -> dict[str, Score]:
        return {verdict.judge: verdict.score for verdict in self.verdicts if verdict.score}

    @property
    def scales(self) -> dict[str, MetricScale]:
        """The scales that the judges gave, with the first judge's headline metric first."""
        scores = (self.scores[judge] for judge in self.judges if judge in self.scores)
        return {name: scale for score in scores for name, scale in score.scales.items()}

    @property
    def errors(self) -> str:
        latest = {verdict.judge: verdict.error for verdict in self.verdicts}
        return " ".join(f"Judge {judge}: {error}" for judge, error in latest.items() if error)

    @property
    def complete(self) -> bool:
        """Whether every judge has given a score."""
        return self.scores.keys() >= set(self.judges)

    @property
    def metrics(self) -> Metrics | None:
        """Means over the judges, once it is complete."""
        if not self.complete:
            return None
        scores = self.scores
        names = dict.fromkeys(name for score in scores.values() for name in score.metrics)
        return {
            name: fmean(s.metrics[name] for s in scores.values() if name in s.metrics)
            for name in names
        }


def judge_note(judges: Collection[str], metrics: Collection[str]) -> str | None:
    """What must be said beside these judges' scores. On a checklist, `exact` needs no note."""
    if "exact" in judges and "recall" in metrics:
        return "The exact judge checks mentions, not correctness: it looks for each fact's words."
    return None
