"""Drops AREAs-Lab tasks that the validator models scored too low, as the paper does."""

from collections.abc import Sequence
from statistics import fmean
from typing import Annotated

from pydantic import Field

from askfirst.core.errors import unknown
from askfirst.core.types.record import Record
from askfirst.data.selection import Selection

DIMENSIONS = (
    "role_schema_alignment",
    "task_feasibility",
    "task_significance",
    "persona_consistency",
    "reasoning_depth",
    "empirical_grounding",
)


class Validation(Record):
    """One validator's scores. Its `overall_score` is rounded, so it is not used."""

    scores: dict[str, Annotated[float, Field(ge=0, le=5)] | None] | None = None


def check_critical(selection: Selection) -> None:
    for name in selection.critical:
        if name not in DIMENSIONS:
            raise unknown("critical dimension", name, DIMENSIONS)


def scores(validations: Sequence[Validation], only: str | None = None) -> list[float]:
    """All validators' scores pooled, on every dimension or `only` one."""
    return [
        score
        for validation in validations
        for dimension, score in (validation.scores or {}).items()
        if score is not None and only in (None, dimension)
    ]


def reason_to_drop(validations: Sequence[Validation], selection: Selection) -> str | None:
    """Why the filter drops a task, if it does."""
    thresholds = [("score", scores(validations), selection.min_score)]
    thresholds += [
        (name, scores(validations, name), selection.min_critical) for name in selection.critical
    ]
    for name, given, minimum in thresholds:
        if given and fmean(given) < minimum:
            return f"its mean {name} is {fmean(given):.2f}, under {minimum:g}"
    return None
