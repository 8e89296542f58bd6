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
    """Scores recall only.

    Patterns cannot find what a spec invented, so there is no precision or F1.
    """
    spec_statements = statements(spec)
    findings = tuple(_finding(fact, spec_statements) for fact in key.units)
    metrics = {
        name: fmean(matched)
        for name, categories in _RECALLS.items()
        if (matched := [f.status == "matched" for f in findings if f.category in categories])
    }
    return Score(metrics=metrics, findings=findings)


def _finding(fact: Fact, spec_statements: Sequence[Statement]) -> Finding:
    finding = Finding(id=fact.id, text=fact.text, category=fact.category, status="missing")
    in_scope = [statement for statement in spec_statements if not statement.out_of_scope]
    evidence = next(stated(fact.evidence, spec_statements, fact.text), None)
    conflicts = stated(fact.conflicts, in_scope, fact.text, conditions=False)
    conflict = next((found for found, _ in conflicts), None)
    if evidence and not conflict and fact.category == "user_specified":
        conflict = _competing_value(fact, *evidence, in_scope)
    if conflict:
        return finding.model_copy(update={"status": "contradicted", "quote": conflict.quote})
    if evidence:
        return finding.model_copy(update={"status": "matched", "quote": evidence[0].quote})
    return finding


def _competing_value(
    fact: Fact, evidence: Statement, hit: Match, spec_statements: Sequence[Statement]
) -> Statement | None:
    """A statement that gives the fact another value, so that listing several guesses earns nothing.

    It either uses much the same words as the evidence, or is the second of two short sentences
    whose values are close to the right one.
    """
    if not (right := _VALUE.search(hit.string, hit.start(), hit.end())):
        return None
    fact_text = plain(fact.text)
    own_words, own_values = (
        _words(evidence.sentence),
        _VALUE.findall(f"{evidence.sentence} {fact_text}"),
    )
    any_value = [" & ".join([VALUE, *pattern.split(" & ")[1:]]) for pattern in fact.evidence]
    close = set()
    for other in dict.fromkeys(found for found, _ in stated(any_value, spec_statements, fact.text)):
        values = [value for value in _VALUE.finditer(other.sentence) if value[0] not in own_values]
        if len(values) != 1 or right[0] in _VALUE.findall(other.sentence):
            continue
        if _quantity_type(values[0]) != _quantity_type(right) or _is_example(other, evidence):
            continue
        words = _words(other.sentence) | _other_headings(other, evidence)
        if words <= own_words | _words(fact_text) and 2 * len(words & own_words) > len(own_words):
            return other
        is_close = abs(as_number(values[0][0]) - as_number(right[0])) <= as_number(right[0]) / 10
        if is_close and len(words) <= 3 and any(matches(cue, other.text) for cue in fact.cues):
            close.add(values[0][0])
            if len(close) == 2:
                return other
    return None


def _words(text: str) -> set[str]:
    """The first four letters of each word, except function words, values and words like "after"."""
    words = content_words(_COMPARISON.sub("", _VALUE.sub("", text)))
    return {word.removesuffix("s")[:4] for word in words}


def _other_headings(other: Statement, evidence: Statement) -> set[str]:
    """The words of the headings that only `other` stands under, with their numbers."""
    headings = set(other.context.split(" ; ")) - set(evidence.context.split(" ; "))
    # A short paragraph counts as the next one's heading, unless it may be another guess.
    text = " ".join(h for h in headings if not (h.endswith(".") and _VALUE.search(h)))
    return _words(text) | set(_VALUE.findall(text))


def _quantity_type(value: Match | re.Match[str]) -> tuple[bool, set[str]]:
    """Whether the value is a time of day, and the word after it, such as "days"."""
    following = re.match(r"(?: [a-z]+)?", value.string[value.end() :])
    return ":" in value[0], _words(following[0] if following else "")


def _is_example(other: Statement, evidence: Statement) -> bool:
    """Whether `other` only gives an example of the rule in `evidence`.

    For instance, "An order of 18 is collected" beside "An order under 22 is collected".
    """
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
