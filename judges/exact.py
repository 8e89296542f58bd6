"""The judge that needs no model: it tests the patterns that a task's author wrote."""

import re
from collections.abc import Mapping, Sequence
from statistics import fmean

from askfirst.core.patterns import VALUE, matches, plain
from askfirst.core.scores import Finding, Score
from askfirst.core.statements import Statement, stated, statements
from askfirst.core.tasks import RequirementsKey, Unit

_EXAMPLE = re.compile(r"\b(?:examples?|e\.g|tests?|acceptance|scenarios?)\b")
_BOUNDARY = re.compile(r"\b(?:not|no|still|already|onwards?|from|until|up to|or (?:more|less))\b")
_Place = tuple[Statement, re.Match[str]]
_RECALLS = {
    "recall": ("user_specified", "data_specified"),
    "recall_user": ("user_specified",),
    "recall_data": ("data_specified",),
}


def score_exact(key: RequirementsKey, spec: str) -> Score:
    """Patterns cannot see what a spec made up, so there is no precision or F1."""
    said = statements(spec)
    places = {unit.id: list(stated(unit.evidence, said, unit.text)) for unit in key.units}
    findings = tuple(_finding(unit, said, places) for unit in key.units)
    metrics = {
        name: fmean(matched)
        for name, categories in _RECALLS.items()
        if (matched := [f.status == "matched" for f in findings if f.category in categories])
    }
    return Score(metrics=metrics, findings=findings)


def _finding(unit: Unit, said: Sequence[Statement], places: Mapping[str, list[_Place]]) -> Finding:
    finding = Finding(id=unit.id, text=unit.text, category=unit.category, status="missing")
    evidence = min(places[unit.id], key=lambda place: _is_example(place[0]), default=None)
    wanted = [statement for statement in said if not statement.excluded]
    conflict = next((place for place, _ in stated(unit.conflicts, wanted, unit.text)), None)
    if evidence and not conflict and unit.category == "user_specified":
        others = [place for fact in places if fact != unit.id for place in places[fact]]
        conflict = _rival(unit, evidence, wanted, others)
    if conflict:
        return finding.model_copy(update={"status": "contradicted", "quote": conflict.quote})
    if evidence:
        return finding.model_copy(update={"status": "matched", "quote": evidence[0].quote})
    return finding


def _rival(
    unit: Unit, right: _Place, said: Sequence[Statement], others: Sequence[_Place]
) -> Statement | None:
    """Where the spec also tries other values: one in the same words, or two in any.

    `others` state the task's other facts, whose values are no guesses at this one.
    """
    if not re.fullmatch(VALUE, right[1][0]):
        return None
    own = re.findall(VALUE, plain(f"{unit.text} {unit.answer} {unit.why}"))
    tried = set()
    for place in _other_values(unit, right, said):
        statement, hit = place
        if _same_sentence(place, right):
            return statement
        beside = [other.span() for where, other in others if where == statement]
        if hit[0] in own or any(start <= hit.start() < end for start, end in beside):
            continue
        if _next_to(hit[0], right[1][0]):
            if _BOUNDARY.search(statement.text):
                continue
        elif _before(hit) == _before(right[1]):
            return statement
        if not beside and _on_topic(unit, statement):
            tried.add(hit[0])
        if len(tried) > 1:
            return statement
    return None


def _other_values(unit: Unit, right: _Place, said: Sequence[Statement]) -> list[_Place]:
    """Values of the same kind in the evidence's place. Examples of a stated rule hold none."""
    value = right[1][0]
    any_value = [" & ".join([VALUE, *pattern.split(" & ")[1:]]) for pattern in unit.evidence]
    return [
        (statement, hit)
        for statement, hit in stated(any_value, said, unit.text)
        if hit[0] != value
        and (":" in hit[0]) == (":" in value)
        and _after(hit) == _after(right[1])
        and (_is_example(right[0]) or not _is_example(statement))
        and not any(matches(pattern.split(" & ")[0], hit[0]) for pattern in unit.evidence)
    ]


def _is_example(statement: Statement) -> bool:
    return bool(_EXAMPLE.search(statement.text))


def _same_sentence(one: _Place, other: _Place) -> bool:
    """Whether two sentences differ only in the value, and not in what they stand under."""
    pair = (one, other)
    first, second = (plain(statement.quote).replace(hit[0], "#") for statement, hit in pair)
    here, there = (set(re.sub(VALUE, "#", statement.text).split(" ; ")) for statement, _ in pair)
    return one[0].quote != other[0].quote and first == second and (here <= there or there <= here)


def _next_to(value: str, right: str) -> bool:
    """A neighbour of the right value may be a boundary case: "at 44 days, not yet"."""
    near, exact = (float(number.replace(":", "")) for number in (value, right))
    return exact >= 10 and abs(near - exact) <= 1


def _on_topic(unit: Unit, statement: Statement) -> bool:
    """Evidence that is only a value names no topic, so the fact's first cue stands in."""
    if any(" & " in pattern for pattern in unit.evidence):
        return True
    return any(matches(cue, statement.text) for cue in unit.cues[:1])


def _before(hit: re.Match[str]) -> list[str]:
    return re.findall(r"\w+", hit.string[: hit.start()])[-3:]


def _after(hit: re.Match[str]) -> list[str]:
    return re.findall(r"^ ([a-z]{1,3})", hit.string[hit.end() :])
