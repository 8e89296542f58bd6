"""Builds each step of the AREAs-Lab pipeline: its prompt, checks and stand-in reply."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import partial

from pydantic import BaseModel

from askfirst.core.errors import UsageError
from askfirst.core.prompts import render
from askfirst.core.types.call import Prompt
from askfirst.core.types.task import Row, Rows
from askfirst.judges.atomic.units import TEMPLATE, Points
from askfirst.lab.make.areas import checks, replies, stand_ins
from askfirst.lab.make.step import Step

MAX_ROWS_CHARACTERS = 100_000
"""About the most that the defining rows may take of a prompt."""


class StepBuilder:
    def __init__(self, model: str, rows: Rows) -> None:
        self._model = model
        self._sampled = checks.SampledValues(rows.defining + rows.non_defining)
        self._shown = _shown(rows.defining)
        self._quote = _any_quote(self._sampled)

    def analysis(self) -> Step[replies.Analysis]:
        def complaints(reply: replies.Analysis) -> Iterator[str]:
            named = [column.column_name for column in reply.schema_analysis]
            return checks.check_columns(named, self._sampled)

        prompt, stand_in = self._prompt("analysis"), stand_ins.analysis(self._quote)
        return Step("analysis", self._model, prompt, stand_in, 800, 0, complaints)

    def features(self, analysis: replies.Analysis) -> Step[replies.Features]:
        def complaints(reply: replies.Features) -> Iterator[str]:
            quotes = [quote for feature in reply.features for quote in feature.examples]
            return checks.check_quotes(quotes, self._sampled)

        prompt, stand_in = self._prompt("features", analysis), stand_ins.features(self._quote)
        return Step("features", self._model, prompt, stand_in, 1800, 800, complaints)

    def personas(self, count: int, *known: BaseModel) -> Step[replies.Personas]:
        prompt = self._prompt("personas", *known, count=count)
        complaints = partial(checks.check_personas, count=count)
        stand_in = stand_ins.personas(count)
        return Step("personas", self._model, prompt, stand_in, 350 * count, 2600, complaints)

    def task(
        self, persona: replies.Persona, difficulty: replies.Difficulty, *known: BaseModel
    ) -> Step[replies.Assignment]:
        def complaints(task: replies.Assignment) -> list[str]:
            return [*checks.check_grounding(task, self._sampled), *checks.check_summaries(task)]

        prompt = self._prompt("task", *known, persona=_json(persona), difficulty=difficulty)
        stand_in = stand_ins.assignment(self._quote, f"A {difficulty} placeholder")
        return Step("task", self._model, prompt, stand_in, 1200, 3000, complaints)

    def validation(
        self, validator: str, persona: replies.Persona, task: replies.Assignment
    ) -> Step[replies.Verdict]:
        prompt = self._prompt("validation", persona=_json(persona), task=task.task_requirement)
        return Step("validation", validator, prompt, stand_ins.VERDICT, 400, 900)

    def units(self, task: replies.Assignment) -> Step[Points]:
        """Uses the judge's prompt, so that these units are similar in size to a spec's."""
        text = task.task_requirement
        prompt, complaints = (
            render(TEMPLATE, text=text),
            partial(checks.check_units, requirement=text),
        )
        return Step("units", self._model, prompt, stand_ins.units(text), 1200, 550, complaints)

    def _prompt(self, name: str, *known: BaseModel, **values: object) -> Prompt:
        notes = "\n".join(map(_json, known))
        return render(f"lab/make/areas/prompts/{name}.md", rows=self._shown, notes=notes, **values)


def _json(reply: BaseModel) -> str:
    return reply.model_dump_json()


def _shown(rows: Sequence[Row]) -> str:
    """The rows as JSON, one a line. If that is too long, the longest values are shortened."""
    max_length = MAX_ROWS_CHARACTERS
    while True:
        cut = [{name: _cut(value, max_length) for name, value in row.items()} for row in rows]
        text = "\n".join(json.dumps(row, ensure_ascii=False) for row in cut)
        if len(text) <= MAX_ROWS_CHARACTERS or max_length < 200:
            return text
        max_length = max_length * 2 // 3


def _cut(value: object, max_length: int) -> object:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return value if len(text) <= max_length else f"{text[:max_length]} [cut]"


def _any_quote(sampled: checks.SampledValues) -> replies.Quote:
    for column, cells in sampled.columns.items():
        for cell in cells:
            # A quote must hold a number whole, with its decimals.
            if word := re.search(r"[^\W_]+(\.[0-9][^\W_]*)*", cell):
                return replies.Quote(column=column, value=word[0])
    raise UsageError("The sampled rows hold no word or number. Name a file that holds data.")
