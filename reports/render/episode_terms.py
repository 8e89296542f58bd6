"""Plain words for the terms in an episode: its metrics, its status, its verdicts and its arm."""

from collections.abc import Mapping, Sequence
from math import inf

from askfirst.core.metrics import RATING, Scale, format_metric
from askfirst.core.types.ending import Status
from askfirst.core.types.score import Bin, Finding, MetricScale
from askfirst.core.types.task import Kind
from askfirst.reports.kinds import KINDS
from askfirst.reports.records import ArmResult, scale_of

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
_SHARES = {
    "recall": "share of the hidden facts that the agent got right",
    "precision": "share of the spec's statements that the user wanted",
    "f1": "recall (nothing left out) and precision (nothing made up) in one figure",
}
_METRICS = {
    **_SHARES,
    **{f"{name}_user": f"{name}, for what the user knows" for name in _SHARES},
    **{f"{name}_data": f"{name}, for what the data shows" for name in _SHARES},
    "paper_f1": "f1 as the AREAs-Lab paper counts it",
    "spec_units": "separate statements in the spec",
    "reference_units": "separate hidden facts",
    "tkqr": "how early the key questions were asked, from 0 to 1",
    "ask_f1": "from 0 to 1: high if few questions were wasted and many facts came out",
    "accuracy": "share of the checklist predicted right",
    "unasked_accuracy": "accuracy on the items that no reply revealed",
    "gain_over_majority": "unasked_accuracy, less what others' most common answers score",
    "wants_covered": "share of the user's wishes that the spec meets",
    "dont_wants_violated": "share of what the user rejects that the spec includes",
    "solved": "1 if every hidden check passed",
    "asked_first": "1 if a question revealed a fact before the first change to the code",
    "needless_questions": "questions that revealed nothing new",
    "questions": "put to the user",
    "inspections": "looks at the user's material",
}
_RATINGS = {
    "overall": "mean of the five ratings",
    "coverage": "has what the user wants",
    "precision": "is free of what the user rejects",
    "consistency": "agrees with itself",
    "insight": "adds useful ideas",
    "readability": "is clear and short",
}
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
_MARKS = {
    "conversation": "the user also answers its plain messages",
    "sample rows": "it is handed rows of the data without asking",
    "priors": "it is given other people's answers",
    "full history": "it reads a whole earlier conversation with this user",
    "full information": "it is told all that the user wants, to show the most that asking can earn",
    "scoring advice": "its prompts follow the judges' criteria",
    "unsandboxed": "it ran outside the sandbox, and could have read the hidden checks",
    "unsupervised": "askfirst could not see or limit what else it did, such as reading files",
}


def metric_meaning(metric: str, kind: Kind, plugin_scales: Mapping[str, MetricScale]) -> str:
    """Empty for a plug-in's metric, even if a built-in one has the same name."""
    if metric in plugin_scales:
        return ""
    return (_RATINGS if KINDS[kind].scale(metric) == RATING else _METRICS).get(metric, "")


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


def arm_terms(arm: ArmResult) -> dict[str, str]:
    """The meaning of those parts of an arm's name that do not explain themselves."""
    settings = {
        "turns": "the most questions that the agent may ask",
        "style": "how forthcoming the simulated user is",
        "user_model": "what plays the simulated user",
        "effort": "how hard the agent's model reasons",
    }
    named = {name: meaning for name, meaning in settings.items() if f" {name}=" in arm.name}
    return named | {mark: _MARKS[mark] for mark in arm.marks if mark in _MARKS}
