"""Checks the replies in the AREAs-Lab pipeline. Each complaint is sent back to the model."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence

from pydantic import JsonValue

from askfirst.core.text import bare_words, split_words
from askfirst.core.types.task import Row
from askfirst.data.areas.gold import MIN_OVERLAP, overlap
from askfirst.judges.atomic.units import Points
from askfirst.lab.make.areas.replies import Assignment, Personas, Quote

SUMMARIES = {"elevator_pitch_summary": (45, 0.2), "deep_dive_summary": (130, 0.45)}
"""The most words in each, and the largest share of the requirement's words that it may use."""


class SampledValues:
    """The sampled rows as text, by column."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.columns: dict[str, list[str]] = {}
        for row in rows:
            for name, value in row.items():
                self.columns.setdefault(name, []).extend(map(_spaced, _texts(value)))

    def holds(self, value: str, column: str | None = None) -> bool:
        columns = self.columns.values() if column is None else [self.columns[column]]
        return any(_occurs(_spaced(value), cell) for cells in columns for cell in cells)


def check_columns(names: Iterable[str], sampled: SampledValues) -> Iterator[str]:
    for name in names:
        if name not in sampled.columns:
            yield f"There is no column {name!r}."


def check_quotes(quotes: Iterable[Quote], sampled: SampledValues) -> Iterator[str]:
    for quote in quotes:
        yield from check_columns([quote.column], sampled)
        if quote.column in sampled.columns and not sampled.holds(quote.value, quote.column):
            yield f"No row has {quote.value!r} in {quote.column!r}: copy values exactly."


def check_personas(written: Personas, count: int) -> Iterator[str]:
    if len(written.personas) != count:
        yield f"Write exactly {count} personas, not {len(written.personas)}."
    if len({bare_words(persona.role) for persona in written.personas}) < len(written.personas):
        yield "Two personas have the same role."


def check_grounding(task: Assignment, sampled: SampledValues) -> Iterator[str]:
    yield from check_columns(task.data_columns, sampled)
    yield from check_quotes(task.data_values, sampled)
    for quote in task.data_values:
        if _spaced(quote.value) not in _spaced(task.task_requirement):
            yield f"`data_values` lists {quote.value!r}, which the requirement does not quote."
    for span in re.findall(r"`+([^`]+)`+", task.task_requirement):
        if span not in sampled.columns and not sampled.holds(span):
            yield f"The requirement puts {span!r} in backticks, but it is no column and in no row."


def check_summaries(task: Assignment) -> Iterator[str]:
    requirement = task.task_requirement
    for answer in task.hidden_answers:
        if not _says(requirement, answer):
            yield f"The hidden answer {answer!r} is not a phrase of the requirement: copy it."
    for secret in [*task.hidden_answers, *(quote.value for quote in task.data_values)]:
        if _says(task.elevator_pitch_summary, secret):
            yield f"`elevator_pitch_summary` gives away {secret!r}."
    # Single digits number the requirement's steps.
    for number in re.findall(r"\d[\d.,:]*\d", task.elevator_pitch_summary):
        if _occurs(number, requirement):
            yield f"`elevator_pitch_summary` gives away the figure {number}."
    revealed = [answer for answer in task.hidden_answers if _says(task.deep_dive_summary, answer)]
    if 2 * len(revealed) > len(task.hidden_answers):
        yield f"`deep_dive_summary` gives away most of the hidden answers: {revealed}."
    for name, (max_words, max_shared) in SUMMARIES.items():
        summary = getattr(task, name)
        if (words := len(split_words(summary))) > max_words:
            yield f"`{name}` has {words} words, and may have {max_words}."
        elif (share := overlap([requirement], summary)) > max_shared:
            yield f"`{name}` gives away {share:.0%} of the requirement's words. Make it vaguer."


def check_units(points: Points, requirement: str) -> Iterator[str]:
    texts = [bare_words(point.text) for point in points.units]
    if not texts or not all(texts):
        yield "`units` needs at least one unit, and none may be blank."
    elif overlap(texts, requirement) < MIN_OVERLAP:
        yield "The units stray from the text. Keep to its own words."


def _says(text: str, phrase: str) -> bool:
    if words := bare_words(phrase):
        return f" {words} " in f" {bare_words(text)} "
    return len(phrase) > 1 and phrase in text


def _occurs(value: str, text: str) -> bool:
    """Whether the whole value occurs: 45 is not in 450 or 45.7. Spaces around it are not needed."""
    edge = "[A-Za-z0-9]"
    inside = f"(?!(?<={edge}){edge}|(?<=[0-9])[.][0-9]|(?<=[0-9][.])[0-9])"
    return value in text and bool(re.search(f"{inside}{re.escape(value)}{inside}", text))


def _spaced(text: str) -> str:
    return " ".join(text.replace("\\n", " ").split())


def _texts(value: JsonValue) -> Iterator[str]:
    """A value as a model saw it, and each text in it without its escapes."""
    yield value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts(inner)
