"""Checks a model's alignment of a spec with the facts, and computes precision, recall and F1."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

import regex
from pydantic import BaseModel

from askfirst.core.text import normalized
from askfirst.core.types.score import Finding, Metrics, Score
from askfirst.core.types.task import Category, Fact

SUFFIXES: dict[Category, str] = {"user_specified": "_user", "data_specified": "_data"}

_TOKEN = regex.compile(
    r"""[\p{LC}\p{N}] [\p{LC}\p{N}\p{M}]*          # a number, or a word in a script with capitals
    | [\p{L}\p{M}]                                 # one letter of any other script
    | [<>≤≥] (?=[ ]?=?[ ]?-?\d)                    # a comparison
    | (?<![\p{LC}\p{N}_]) - (?=\d)                 # a minus sign
    """,
    regex.VERBOSE,
)
_OPTIONAL_MARKS = regex.compile(r"(?=\p{M})[\p{scx=Arabic}\p{scx=Hebrew}\p{VS}]|[\u0640\u20e3]")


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


def check(alignment: Alignment, gold: Sequence[Fact], said: Sequence[Fact], spec: str) -> None:
    """Raise a ValueError that names every fault, for the judge to mend."""
    given = Counter(match.id for match in alignment.reference)
    order = {unit.id: place for place, unit in enumerate(said)}
    faults = [f"{unit.id} has {given[unit.id]} verdicts." for unit in gold if given[unit.id] != 1]
    faults += [f"{id} is no reference unit." for id in given.keys() - {unit.id for unit in gold}]
    for match in alignment.reference:
        if match.status == "missing":
            continue
        if not match.spec_units or not set(match.spec_units) <= order.keys():
            faults.append(f"{match.id} needs `spec_units` from the list, at least one.")
        if not quotes(match.quote, spec):
            faults.append(f"The quote for {match.id} is not in the specification, word for word.")
    faults += [
        f"The repeat {repeat.id} must be a spec unit, and `same_as` an earlier one."
        for repeat in alignment.repeats
        if order.get(repeat.id, -1) <= order.get(repeat.same_as, len(order))
    ]
    if faults:
        raise ValueError(" ".join(faults))


def quotes(quote: str, spec: str) -> bool:
    """Whether the spec has these words and signs. Markup, stops and case do not matter.

    Numbers, and words in scripts with capitals, must be whole. Other scripts have no spaces or
    attach particles to their words, so there a quotation may begin and end at any letter.
    """
    return bool(words := _tokens(quote)) and f" {words} " in f" {_tokens(spec)} "


@lru_cache(maxsize=8)
def _tokens(text: str) -> str:
    return " ".join(_TOKEN.findall(_OPTIONAL_MARKS.sub("", normalized(text).casefold())))


def score(alignment: Alignment, gold: Sequence[Fact], said: Sequence[Fact]) -> Score:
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
    contradicting = cited("contradicted", gold)

    def shares(units: Sequence[Fact], wrong: int, suffix: str) -> Metrics:
        right = len(cited("matched", units) - contradicting)
        covered = sum(matches[unit.id].status == "matched" for unit in units)
        return _shares(right, right + wrong, covered, len(units), suffix)

    right = cited("matched", gold) - contradicting
    wrong = [unit for unit in distinct if unit.id not in right]
    metrics = shares(gold, len(wrong), "")
    for category, suffix in SUFFIXES.items():
        # A spec unit that matched takes its category from the reference, a wrong one its own.
        errors = sum(unit.category == category for unit in wrong)
        metrics |= shares([unit for unit in gold if unit.category == category], errors, suffix)
    covered = sum(match.status == "matched" for match in matches.values())
    metrics |= {
        "paper_f1": _harmonic(covered / len(said), covered / len(gold)),
        "reference_units": len(gold),
        "spec_units": len(said),
    }
    findings = [_finding(unit, matches[unit.id]) for unit in gold] + [
        Finding(id=unit.id, text=unit.text, category=unit.category, status="invented")
        for unit in wrong
        if unit.id not in contradicting
    ]
    return Score(metrics=metrics, findings=tuple(findings))


def _shares(right: int, said: int, covered: int, wanted: int, suffix: str) -> Metrics:
    """A share of nothing is undefined, and is left out."""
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
