"""Measures how well a judge's verdicts agree with a set of labelled specs."""

from collections import Counter
from collections.abc import Hashable, Sequence
from statistics import fmean
from typing import get_args

from askfirst.core.errors import ModelError
from askfirst.core.types.record import Record
from askfirst.core.types.score import Score
from askfirst.lab.audit.checks import AuditCheck
from askfirst.lab.audit.labels import Label, LabelledSet

KAPPA = AuditCheck(
    name="labels", measures="Cohen's kappa with the labels", bound="at least", limit=0.6
)
_LABELS: dict[str, Label] = {
    "matched": "covered",
    "missing": "missing",
    "contradicted": "contradicted",
}


class Disagreement(Record):
    task: str
    spec: str
    unit: str
    label: Label
    verdict: Label
    quote: str | None


class Agreement(Record):
    labelled_by: str
    labels: int
    judged: int
    """How many labels got a verdict. It is fewer than `labels` if calls failed."""
    agreement: float | None
    kappa: float | None
    kappa_covered: float | None
    """Kappa for covered versus not covered, the only distinction that affects recall."""
    confusion: dict[Label, dict[Label, int]]
    """For each label, how often the judge gave each verdict."""
    disagreements: tuple[Disagreement, ...]


def compare(
    labelled: LabelledSet, scores: Sequence[Score | ModelError]
) -> tuple[Agreement, AuditCheck]:
    """Compares the judge's scores with the labels.

    `scores` are in the order of `labelled.specs`.
    """
    pairs, disagreements = [], []
    for (task, spec), score in zip(labelled.specs, scores, strict=True):
        if isinstance(score, ModelError):
            continue
        findings = [finding for finding in score.findings if finding.status != "invented"]
        for label, finding in zip(spec.labels, findings, strict=True):
            pairs.append((label, verdict := _LABELS[finding.status]))
            if label != verdict:
                disagreements.append(
                    Disagreement(
                        task=task.task,
                        spec=spec.name,
                        unit=finding.text,
                        label=label,
                        verdict=verdict,
                        quote=finding.quote,
                    )
                )
    counts, kinds = Counter(pairs), get_args(Label)
    result = Agreement(
        labelled_by=labelled.labelled_by,
        labels=sum(len(spec.labels) for _, spec in labelled.specs),
        judged=len(pairs),
        agreement=fmean(label == verdict for label, verdict in pairs) if pairs else None,
        kappa=kappa(pairs),
        kappa_covered=kappa([(one == "covered", other == "covered") for one, other in pairs]),
        confusion={label: {said: counts[label, said] for said in kinds} for label in kinds},
        disagreements=tuple(disagreements),
    )
    differing = f"{len(disagreements)} of {len(pairs)} verdicts differ. --json lists them."
    measured = [] if result.kappa is None else [(result.kappa, differing)]
    check = KAPPA.over([*measured, *(score for score in scores if isinstance(score, ModelError))])
    return result, check.model_copy(update={"cases": len(pairs)})


def kappa(pairs: Sequence[tuple[Hashable, Hashable]]) -> float | None:
    """Cohen's kappa. It is undefined if both sides always give the same single answer."""
    ones, others = Counter(one for one, _ in pairs), Counter(other for _, other in pairs)
    by_chance = sum(ones[answer] * others[answer] for answer in ones)
    agreed, count = sum(one == other for one, other in pairs), len(pairs)
    return (count * agreed - by_chance) / (count**2 - by_chance) if count**2 > by_chance else None
