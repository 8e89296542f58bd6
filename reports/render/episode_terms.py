"""Plain words for the terms in an episode: its metrics, its status, its verdicts and its arm."""

from collections.abc import Mapping, Sequence
from math import inf

from askfirst.core.metrics import Scale, format_metric
from askfirst.core.types.ending import Status
from askfirst.core.types.score import Bin, Finding, MetricScale
from askfirst.core.types.task import Kind
from askfirst.reports.kinds import KINDS
from askfirst.reports.records import scale_of
from askfirst.reports.render.tables.terms import metric_terms

STATUSES: dict[Status, str] = {
    "scored": "it has a score, and counts in the mean",
    "unscored": "it was played, but is not fully judged yet",
    "failed": "something other than the agent broke, so it has no score",
    "void": "the agent broke the rules, so it has no score",
}
SOURCES = {
    "user_specified": "the user knows it",
    "data_specified": "the data shows it",
    "repo_specified": "the repository shows it",
    "request_specified": "the request says it",
    "want": "the user wants it",
    "dont_want": "the user does not want it",
}
"""By a finding's category."""
_IN_ONE_EPISODE = {
    "paper_f1": "f1 as the AREAs-Lab paper counts it",
    "solved": "1 if every hidden check passed",
    "asked_first": "1 if a question revealed a fact before the first change to the code",
    "needless_questions": "questions that revealed nothing new",
    "questions": "put to the user",
    "inspections": "looks at the user's material",
}
"""The metrics whose meaning in terms.toml fits only a mean, or is in a table's note."""
_VERDICTS = {
    "matched": "the spec agrees with the user",
    "missing": "the spec leaves it out",
    "contradicted": "the spec goes against the user",
    "invented": "the spec states it, but the user never wanted it",
}
_BINS: dict[Bin, str] = {
    "given": "it was in the request",
    "guessed": "the agent got it right without being told",
    "learnt_and_written": "a reply or the data revealed it, and the spec follows it",
    "learnt_not_written": "the agent was shown it, and left it out",
    "asked_not_told": "the agent asked about it, but the reply did not reveal it",
    "never_asked": "the agent neither asked about it nor saw it",
}


def metric_meaning(metric: str, kind: Kind, plugin_scales: Mapping[str, MetricScale]) -> str:
    """Empty for a plug-in's metric, even if a built-in one has the same name."""
    if metric in plugin_scales:
        return ""
    return (metric_terms(kind) | _IN_ONE_EPISODE).get(metric, "")


def out_of(scale: Scale) -> str:
    """What follows a rating, such as " of 5". A share or a count needs nothing."""
    return f" of {scale.high:g}" if scale.better > 0 and 2 < scale.high < inf else ""


def metric_value(
    metric: str, value: float, kind: Kind, plugin_scales: Mapping[str, MetricScale]
) -> str:
    scale = scale_of(metric, kind, plugin_scales)
    return format_metric(value, plugin_scales.get(metric)) + out_of(scale)


def verdict_terms(
    findings: Sequence[Finding], bins: Mapping[str, Bin], kind: Kind
) -> dict[str, str]:
    """The meaning of each verdict and bin that these findings have."""
    statuses, used = {each.status for each in findings}, {bins.get(each.id) for each in findings}
    verdicts = {status: meaning for status, meaning in _VERDICTS.items() if status in statuses}
    return verdicts | {KINDS[kind].bins[bin]: _BINS[bin] for bin in _BINS if bin in used}
