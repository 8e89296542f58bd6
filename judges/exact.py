"""The judge that needs no model. It checks that a spec mentions each fact, not that it is right."""

import re
from collections.abc import Sequence
from statistics import fmean

from askfirst.core.patterns import Match
from askfirst.core.scores import Finding, Score
from askfirst.core.spelling import VALUE
from askfirst.core.statements import Statement, stated, statements
from askfirst.core.tasks import RequirementsKey, Unit

_VALUE = re.compile(VALUE)
_RECALLS = {
    "recall": ("user_specified", "data_specified"),
    "recall_user": ("user_specified",),
    "recall_data": ("data_specified",),
}


def score_exact(key: RequirementsKey, spec: str) -> Score:
    """Patterns cannot see what a spec made up, so there is no precision or F1."""
    said = statements(spec)
    findings = tuple(_finding(unit, said) for unit in key.units)
    metrics = {
        name: fmean(matched)
        for name, categories in _RECALLS.items()
        if (matched := [f.status == "matched" for f in findings if f.category in categories])
    }
    return Score(metrics=metrics, findings=findings)


def _finding(unit: Unit, said: Sequence[Statement]) -> Finding:
    finding = Finding(id=unit.id, text=unit.text, category=unit.category, status="missing")
    in_scope = [statement for statement in said if not statement.out_of_scope]
    evidence = next(stated(unit.evidence, said, unit.text), None)
    conflict = next((found for found, _ in stated(unit.conflicts, in_scope, unit.text)), None)
    if evidence and not conflict and unit.category == "user_specified":
        conflict = _repeated_with_another_value(*evidence, in_scope)
    if conflict:
        return finding.model_copy(update={"status": "contradicted", "quote": conflict.quote})
    if evidence:
        return finding.model_copy(update={"status": "matched", "quote": evidence[0].quote})
    return finding


def _repeated_with_another_value(
    evidence: Statement, hit: Match, said: Sequence[Statement]
) -> Statement | None:
    """The same sentence under the same heading, with only the fact's value changed."""
    wording, values = _wording(evidence), _VALUE.findall(evidence.sentence)
    guessable = set(_VALUE.findall(hit[0]))
    for other in said if guessable else ():
        if _wording(other) == wording:
            pairs = zip(values, _VALUE.findall(other.sentence), strict=False)
            changed = {value for value, instead in pairs if value != instead}
            if changed and changed <= guessable:
                return other
    return None


def _wording(statement: Statement) -> set[str]:
    """Its sentence and headings, without the sentence's values."""
    sentence = _VALUE.sub("#", statement.sentence)
    headings = filter(None, statement.context.split(" ; "))
    # A short paragraph is read as a heading of the next, which may be its own repetition.
    return {sentence, *(heading for heading in headings if _VALUE.sub("#", heading) != sentence)}
