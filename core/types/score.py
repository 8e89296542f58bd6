"""The records of judging an episode: scores, findings, verdicts and diagnoses."""

from collections.abc import Collection
from datetime import datetime
from statistics import fmean
from typing import Literal

from pydantic import Field

from askfirst.core.types.build import CheckResult
from askfirst.core.types.call import Call
from askfirst.core.types.record import Record
from askfirst.core.types.task import Category, Wish

Metrics = dict[str, float]
"""A metric that is undefined for an episode is absent, never 0."""
Version = int | str
"""A number for a built-in judge or persona, and a hash of the code for a plug-in."""


class Finding(Record):
    """Whether a spec states, omits or contradicts one fact, or one statement that it invented."""

    id: str
    text: str
    status: Literal["matched", "missing", "contradicted", "invented"]
    category: Category | Wish | None = None
    quote: str | None = None
    """The passage of the spec that supports the status."""


class MetricScale(Record):
    """The range of a metric that a judge adds. A bound of None means no limit."""

    low: float | None = None
    high: float | None = None
    better: Literal["higher", "lower"] = "higher"


class Score(Record):
    metrics: Metrics
    scales: dict[str, MetricScale] = Field(default_factory=dict)
    """For a plug-in judge, the scale of each of its metrics, with its headline metric first."""
    findings: tuple[Finding, ...] = ()
    reasons: dict[str, str] = Field(default_factory=dict)
    """The judge's explanation of each metric, if it gave one."""
    checks: tuple[CheckResult, ...] = ()

    def without(self, metric: str) -> "Score":
        metrics = {name: value for name, value in self.metrics.items() if name != metric}
        reasons = {name: reason for name, reason in self.reasons.items() if name != metric}
        return self.model_copy(update={"metrics": metrics, "reasons": reasons})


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
    "found_in_repo",
    "missed_in_repo",
]


class Diagnosis(Record):
    """Explains a score: how each fact reached the spec, or why it did not."""

    bins: dict[str, Bin]
    """The bin of each fact, by the fact's id."""
    known: tuple[float, ...]
    """The share of the facts that had been revealed before each question, and at the end."""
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
    """Failed attempts at a diagnosis, with their errors and costs. They do not affect the score."""
    key_signs: bool = False
    """Whether the episode shows signs that its agent saw the key. Early versions did not look."""

    @property
    def scorer_versions(self) -> dict[str, Version]:
        """Each judge's version. It is 1 where none was stored."""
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
    """A caveat to show beside these judges' scores, if any. On a checklist, `exact` needs none."""
    if "exact" in judges and "recall" in metrics:
        return "The exact judge checks mentions, not correctness: it looks for each fact's words."
    return None
