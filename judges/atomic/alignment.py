"""Checks a model's alignment of a spec with the facts, and computes precision, recall and F1."""

from collections.abc import Iterable, Sequence
from typing import Literal

from pydantic import BaseModel

from askfirst.core.types.score import Finding, Metrics, Score
from askfirst.core.types.task import Category, Fact
from askfirst.judges.atomic import quotations
from askfirst.judges.atomic.quotations import Claim
from askfirst.judges.verdicts import Faults

SUFFIXES: dict[Category, str] = {"user_specified": "_user", "data_specified": "_data"}


class Match(BaseModel):
    id: str
    quote: str
    spec_units: list[str]
    status: Literal["matched", "missing", "contradicted"]


class Repeat(BaseModel):
    id: str
    same_as: str


class Alignment(BaseModel):
    reference: list[Match]
    repeats: list[Repeat]


def faults(
    matches: Iterable[Match],
    facts: Sequence[Fact],
    said: Sequence[Fact],
    spec: str,
    request: str = "",
    *,
    asked_again: bool = False,
    most_reuses: int | None = None,
) -> Faults:
    """What is wrong with the quotation or the spec units of each faulty verdict."""
    texts, spec_ids = {unit.id: unit.text for unit in facts}, {unit.id for unit in said}
    cited = [match for match in matches if match.status != "missing"]
    claims = [Claim(m.id, texts[m.id], m.quote, m.status == "contradicted") for m in cited]
    return {
        match.id: "It needs `spec_units` from the list, at least one."
        for match in cited
        if not match.spec_units or not set(match.spec_units) <= spec_ids
    } | quotations.faults(claims, spec, request, asked_again=asked_again, most_reuses=most_reuses)


def check_repeats(alignment: Alignment, said: Sequence[Fact]) -> None:
    order = {unit.id: place for place, unit in enumerate(said)}
    if wrong := [
        f"The repeat {repeat.id} must be a spec unit, and `same_as` an earlier one."
        for repeat in alignment.repeats
        if order.get(repeat.id, -1) <= order.get(repeat.same_as, len(order))
    ]:
        raise ValueError(" ".join(wrong))


def score(alignment: Alignment, facts: Sequence[Fact], said: Sequence[Fact]) -> Score:
    matches = {match.id: match for match in alignment.reference}
    first = {unit.id: unit.id for unit in said}
    repeats = {repeat.id: repeat.same_as for repeat in alignment.repeats}
    for unit in said:
        first[unit.id] = first[repeats.get(unit.id, unit.id)]
    distinct = [unit for unit in said if first[unit.id] == unit.id]

    def cited(status: str, units: Sequence[Fact]) -> set[str]:
        found = (matches[unit.id] for unit in units)
        return {first[id] for match in found if match.status == status for id in match.spec_units}

    # A unit that contradicts one requirement is wrong, whatever else it matches.
    contradicting = cited("contradicted", facts)

    def shares(units: Sequence[Fact], wrong: int, suffix: str) -> Metrics:
        right = len(cited("matched", units) - contradicting)
        covered = sum(matches[unit.id].status == "matched" for unit in units)
        return _precision_recall_f1(right, right + wrong, covered, len(units), suffix)

    right = cited("matched", facts) - contradicting
    wrong = [unit for unit in distinct if unit.id not in right]
    metrics = shares(facts, len(wrong), "")
    for category, suffix in SUFFIXES.items():
        # A matched unit counts in its fact's category, and a wrong unit in its own.
        errors = sum(unit.category == category for unit in wrong)
        metrics |= shares([unit for unit in facts if unit.category == category], errors, suffix)
    covered = sum(match.status == "matched" for match in matches.values())
    metrics |= {
        "paper_f1": _harmonic(covered / len(said), covered / len(facts)),
        "reference_units": len(facts),
        "spec_units": len(said),
    }
    findings = [_finding(unit, matches[unit.id]) for unit in facts] + [
        Finding(id=unit.id, text=unit.text, category=unit.category, status="invented")
        for unit in wrong
        if unit.id not in contradicting
    ]
    return Score(metrics=metrics, findings=tuple(findings))


def _precision_recall_f1(right: int, said: int, covered: int, wanted: int, suffix: str) -> Metrics:
    """A metric whose denominator is zero is undefined, and is left out."""
    if not wanted:
        return {}
    precision = {f"precision{suffix}": right / said} if said else {}
    return precision | {
        f"recall{suffix}": covered / wanted,
        f"f1{suffix}": _harmonic(right / said if said else 0, covered / wanted),
    }


def _harmonic(one: float, other: float) -> float:
    return 2 * one * other / (one + other) if one + other else 0.0


def _finding(unit: Fact, match: Match) -> Finding:
    quote = None if match.status == "missing" else match.quote
    return Finding(
        id=unit.id, text=unit.text, category=unit.category, status=match.status, quote=quote
    )
