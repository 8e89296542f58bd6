"""The judge that needs no model: it tests the patterns that a task's author wrote."""

import re
from collections.abc import Sequence
from statistics import fmean

from askfirst.core.patterns import plain
from askfirst.core.scores import Finding, Score
from askfirst.core.statements import Statement, stated, statements
from askfirst.core.tasks import RequirementsKey, Unit

_NUMBER = r"\d+(?:\.\d+)?"
_RECALLS = {
    "recall": ("user_specified", "data_specified"),
    "recall_user": ("user_specified",),
    "recall_data": ("data_specified",),
}


def score_exact(key: RequirementsKey, spec: str) -> Score:
    """Patterns cannot see what a spec made up, so there is no precision or F1."""
    said = statements(spec)
    told = " ".join(f"{unit.text} {unit.answer} {unit.why}" for unit in key.units)
    numbers = set(re.findall(_NUMBER, plain(told)))
    findings = tuple(_finding(unit, said, numbers) for unit in key.units)
    metrics = {
        name: fmean(matched)
        for name, categories in _RECALLS.items()
        if (matched := [f.status == "matched" for f in findings if f.category in categories])
    }
    return Score(metrics=metrics, findings=findings)


def _finding(unit: Unit, said: Sequence[Statement], numbers: set[str]) -> Finding:
    finding = Finding(id=unit.id, text=unit.text, category=unit.category, status="missing")
    evidence = next(stated(unit.evidence, said, unit.text), None)
    conflict = next((place for place, _ in stated(unit.conflicts, said, unit.text)), None)
    if evidence and not conflict and unit.category == "user_specified":
        conflict = _rival(unit, evidence[1], said, numbers)
    if conflict:
        return finding.model_copy(update={"status": "contradicted", "quote": conflict.quote})
    if evidence:
        return finding.model_copy(update={"status": "matched", "quote": evidence[0].quote})
    return finding


def _rival(
    unit: Unit, right: re.Match[str], said: Sequence[Statement], numbers: set[str]
) -> Statement | None:
    """Where the spec also tries other numbers: one in the same words, or two in any.

    `numbers` belong to the task's own facts, and a number next to the right one is a boundary
    case ("at 44 days, do nothing"), so neither is a guess.
    """
    if not re.fullmatch(_NUMBER, right[0]):
        return None
    value = float(right[0])
    any_number = [" & ".join([_NUMBER, *pattern.split(" & ")[1:]]) for pattern in unit.evidence]
    rivals = {
        hit[0]: (statement, hit)
        for statement, hit in stated(any_number, said, unit.text)
        if hit[0] not in {*numbers, right[0]}
        and _after(hit) == _after(right)
        and (value < 10 or abs(float(hit[0]) - value) > 1)
    }
    for statement, hit in rivals.values():
        if len(rivals) > 1 or _before(hit) == _before(right):
            return statement
    return None


def _before(hit: re.Match[str]) -> list[str]:
    return re.findall(r"\w+", hit.string[: hit.start()])[-3:]


def _after(hit: re.Match[str]) -> list[str]:
    return re.findall(r"^ ([a-z]{1,3})", hit.string[hit.end() :])
