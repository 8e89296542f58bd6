"""Reads a task's [[fact]] tables, and checks their patterns against its text and rows."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Annotated, Literal

import regex
from pydantic import BeforeValidator, Field

from askfirst.core.errors import UsageError
from askfirst.core.matching.normalize import plain
from askfirst.core.matching.patterns import (
    SlowPattern,
    check_speed,
    matches,
    parts,
    row_pattern,
    shows,
)
from askfirst.core.matching.statements import stated, statements
from askfirst.core.text import split_words
from askfirst.core.types.task import Fact, Row
from askfirst.data.local.validation import ErrorCollector, Schema, validate
from askfirst.data.local.vocabulary import expand

MAX_WORDS = {"answer": 30, "why": 25}
"""These limits keep a scripted reply within the word limit of every style."""

Patterns = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
    Field(description="a pattern in quotes, or a list of them"),
]


class _FactTable(Schema):
    id: str = Field(min_length=1, description='a short name, such as "lost-after"')
    text: str = Field(min_length=1, description="the requirement, as one sentence in quotes")
    source: Literal["user", "data"] | None = Field(None, description='"user" or "data"')
    answer: str | None = Field(None, description="the fact in the persona's words, in quotes")
    why: str | None = Field(None, description="the persona's reason, in quotes")
    cues: Patterns = ()
    shown_by: Patterns = ()
    evidence: Patterns = ()
    conflicts: Patterns = ()


_CHECKING: ContextVar[bool] = ContextVar("checking", default=True)


@contextmanager
def without_pattern_checks() -> Iterator[None]:
    """For reading tasks that were checked before. The checks take most of the time."""
    token = _CHECKING.set(False)
    try:
        yield
    finally:
        _CHECKING.reset(token)


def read_facts(
    tables: object, request: str, rows: Sequence[Row] | None, task_errors: ErrorCollector
) -> tuple[Fact, ...]:
    """`rows` is None if they could not be read, and then no pattern is checked against them."""
    found: list[tuple[Fact, ErrorCollector]] = []
    for number, table in enumerate(tables if isinstance(tables, list) else (), 1):
        if isinstance(table, dict):
            errors = task_errors.at(f"fact {table.get('id') or number!r}")
            if parsed := validate(_FactTable, table, errors):
                found.append((_build_fact(parsed, errors), errors))
    facts = tuple(fact for fact, _ in found)
    for fact, errors in found if _CHECKING.get() else ():
        if sum(other.id == fact.id for other in facts) > 1:
            errors.at("id").report("Two facts have this id. Rename one.")
        with _reporting_slow_patterns(errors):
            _check_wording(fact, facts, request, errors)
        if rows is not None:
            with _reporting_slow_patterns(errors):
                _check_rows(fact, rows, errors)
    return facts


def _build_fact(table: _FactTable, errors: ErrorCollector) -> Fact:
    """Patterns that do not compile are reported and left out, so that the rest can be checked."""
    in_data = table.source == "data" or (table.source is None and bool(table.shown_by))
    for key in ("answer", "why", "cues") if in_data else ():
        if getattr(table, key):
            errors.at(key).report(
                "The persona never tells a fact that only the data shows. Remove this, or set "
                'source = "user".'
            )
    answer = None if in_data else table.answer or table.text
    for key, text in (("answer", answer), ("why", table.why)):
        if table.cues and text and (words := len(split_words(text))) > MAX_WORDS[key]:
            errors.at(key).report(
                f"{words} words are too many for a reply. "
                f"Write `{key}` in at most {MAX_WORDS[key]}."
            )
    return Fact(
        id=table.id,
        text=table.text,
        category="data_specified" if in_data else "user_specified",
        answer=answer,
        why=table.why,
        cues=_compiled(table.cues, errors.at("cues")),
        shown_by=_compiled(table.shown_by, errors.at("shown_by"), prose=False),
        evidence=_compiled(table.evidence, errors.at("evidence")),
        conflicts=_compiled(table.conflicts, errors.at("conflicts")),
    )


@contextmanager
def _reporting_slow_patterns(errors: ErrorCollector) -> Iterator[None]:
    try:
        yield
    except SlowPattern as error:
        errors.report(str(error))


def _check_wording(fact: Fact, facts: Sequence[Fact], request: str, errors: ErrorCollector) -> None:
    for cue in fact.cues:
        if found := matches(cue, plain(request)):
            errors.at("cues").report(
                f"{found[0][0][0]!r} is in the request, so any question could earn this fact. "
                "Remove it, or join it to another word with ` & `."
            )
    if _states(fact, fact.evidence, request):
        errors.at("evidence").report(
            "The request already satisfies it. Ask for something that the request does not say."
        )
    for text in dict.fromkeys(filter(None, (fact.text, fact.answer))):
        if fact.evidence and not _states(fact, fact.evidence, text):
            key = "text" if text == fact.text else "answer"
            errors.at("evidence").report(
                f"The fact's own {key} does not satisfy it. Make one pattern match a sentence of "
                f"{plain(text)!r}."
            )
    for other in facts:
        if any(
            _states(fact, fact.conflicts, t) for t in (other.text, other.answer, other.why) if t
        ):
            whose = "the fact's own words" if other is fact else f"the words of fact {other.id!r}"
            errors.at("conflicts").report(
                f"It matches {whose}, so a right spec would lose this fact. Narrow it."
            )


def _check_rows(fact: Fact, rows: Sequence[Row], errors: ErrorCollector) -> None:
    shown = [as_shown(row) for row in rows]
    for pattern in fact.shown_by:
        if not any(shows(pattern, text) for text in shown):
            errors.at("shown_by").report(
                f"{pattern!r} matches no row. Match a line of the form `column: value`, or add "
                "a row that shows the fact."
            )
    for number, text in enumerate(shown if fact.evidence else (), 1):
        if _states(fact, fact.evidence, text):
            errors.at("evidence").report(
                f"Row {number}, pasted into a spec, would satisfy it. Add ` & ` and words for "
                "what the value means or what to do about it."
            )
            return


def as_shown(row: Row) -> str:
    """A row as `inspect_data` shows it."""
    return "\n".join(
        f"{column}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for column, value in row.items()
    )


def _states(fact: Fact, patterns: Sequence[str], text: str) -> bool:
    possible = [pattern for pattern in patterns if matches(pattern, plain(text))]
    return bool(possible) and any(stated(possible, statements(text), fact.text))


def _compiled(
    patterns: Sequence[str], errors: ErrorCollector, prose: bool = True
) -> tuple[str, ...]:
    valid = []
    for pattern in patterns:
        try:
            expanded = expand(pattern) if prose else pattern
            if not _CHECKING.get():
                valid.append(expanded)
                continue
            pieces = parts(expanded) if prose else (row_pattern(expanded),)
            check_speed(expanded, prose)
        except regex.error as error:
            cause = error.msg  # type: ignore[attr-defined]
            errors.report(
                f"{pattern!r} is not a regular expression: {cause}. Put a backslash "
                "before a bracket or other sign that is meant literally."
            )
        except UsageError as error:
            errors.report(str(error))
        else:
            if "\b" in pattern:
                errors.report(f"{pattern!r} holds a backspace. Put `\\b` in single quotes.")
            elif any(piece.fullmatch("") for piece in pieces):
                errors.report(f"{pattern!r} matches any text. Remove the empty alternative.")
            else:
                valid.append(expanded)
    return tuple(valid)
