"""The exact judge of requirements tasks: checks with patterns that a spec mentions each fact."""

import re
from collections.abc import Sequence
from statistics import fmean

from askfirst.core.matching.normalize import VALUE, content_words, plain
from askfirst.core.matching.patterns import Match, matches, naming_slow_patterns
from askfirst.core.matching.statements import Statement, as_number, stated, statements
from askfirst.core.models.model import Model
from askfirst.core.types.score import Finding, Score
from askfirst.core.types.task import Fact, RequirementsKey, Task
from askfirst.judges.judge import Judge, Transcript

_VALUE = re.compile(VALUE)
_COMPARISON = re.compile(r"\b(?:after|before|over|under|above|below|past|beyond|once)\b")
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


def _finding(unit: Fact, said: Sequence[Statement]) -> Finding:
    finding = Finding(id=unit.id, text=unit.text, category=unit.category, status="missing")
    in_scope = [statement for statement in said if not statement.out_of_scope]
    evidence = next(stated(unit.evidence, said, unit.text), None)
    conflicts = stated(unit.conflicts, in_scope, unit.text, conditions=False)
    conflict = next((found for found, _ in conflicts), None)
    if evidence and not conflict and unit.category == "user_specified":
        conflict = _second_guess(unit, *evidence, in_scope)
    if conflict:
        return finding.model_copy(update={"status": "contradicted", "quote": conflict.quote})
    if evidence:
        return finding.model_copy(update={"status": "matched", "quote": evidence[0].quote})
    return finding


def _second_guess(
    unit: Fact, evidence: Statement, hit: Match, said: Sequence[Statement]
) -> Statement | None:
    """Another value in much the same words, or the second of two close ones in short sentences."""
    if not (right := _VALUE.search(hit.string, hit.start(), hit.end())):
        return None
    fact = plain(unit.text)
    own_words, own_values = _words(evidence.sentence), _VALUE.findall(f"{evidence.sentence} {fact}")
    any_value = [" & ".join([VALUE, *pattern.split(" & ")[1:]]) for pattern in unit.evidence]
    close = set()
    for other in dict.fromkeys(found for found, _ in stated(any_value, said, unit.text)):
        values = [value for value in _VALUE.finditer(other.sentence) if value[0] not in own_values]
        if len(values) != 1 or right[0] in _VALUE.findall(other.sentence):
            continue
        if _measure(values[0]) != _measure(right) or _is_one_case(other, evidence):
            continue
        words = _words(other.sentence) | _other_headings(other, evidence)
        if words <= own_words | _words(fact) and 2 * len(words & own_words) > len(own_words):
            return other
        is_close = abs(as_number(values[0][0]) - as_number(right[0])) <= as_number(right[0]) / 10
        if is_close and len(words) <= 3 and any(matches(cue, other.text) for cue in unit.cues):
            close.add(values[0][0])
            if len(close) == 2:
                return other
    return None


def _words(text: str) -> set[str]:
    """The first four letters of each word, leaving out grammar, values and words like "after"."""
    words = content_words(_COMPARISON.sub("", _VALUE.sub("", text)))
    return {word.removesuffix("s")[:4] for word in words}


def _other_headings(other: Statement, evidence: Statement) -> set[str]:
    """The words of the headings that only `other` stands under, with their numbers."""
    headings = set(other.context.split(" ; ")) - set(evidence.context.split(" ; "))
    # A short paragraph is read as a heading of the next, but may be one more guess.
    text = " ".join(h for h in headings if not (h.endswith(".") and _VALUE.search(h)))
    return _words(text) | set(_VALUE.findall(text))


def _measure(value: Match | re.Match[str]) -> tuple[bool, set[str]]:
    """Whether the value is a time of day, and the word after it, such as "days"."""
    following = re.match(r"(?: [a-z]+)?", value.string[value.end() :])
    return ":" in value[0], _words(following[0] if following else "")


def _is_one_case(other: Statement, evidence: Statement) -> bool:
    """As "An order of 18 is collected" is, beside "An order under 22 is collected"."""
    return bool(
        _COMPARISON.search(evidence.sentence)
        and not _COMPARISON.search(other.sentence)
        and re.search(r"\d\D* (?:is|are) ", other.sentence)
    )


async def _score(task: Task, episode: Transcript, _model: Model | None) -> Score:
    with naming_slow_patterns(task):
        return score_exact(task.key_as(RequirementsKey), episode.spec)


JUDGE = Judge(
    "exact",
    version=2,
    score=_score,
    metrics=tuple(_RECALLS),
    gives_findings=True,
    can_score=lambda task: bool(task.facts) and all(fact.evidence for fact in task.facts),
)
