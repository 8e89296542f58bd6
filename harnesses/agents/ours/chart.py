"""The chart stage: lists the design decisions that are still open, each with four alternatives."""

from askfirst.core.briefing import count_words
from askfirst.core.models.model import Model
from askfirst.core.spec_sections import SECTIONS
from askfirst.core.types.record import Record
from askfirst.core.types.task import Brief, Item
from askfirst.harnesses.agents.ours.first_draft import (
    PRIORITY,
    REHEARSED_OPTIONS,
    Draft,
    check_question,
)
from askfirst.harnesses.agents.ours.profile import Profile
from askfirst.harnesses.agents.spec_steps import prompt

MIN_DIMENSIONS, MAX_DIMENSIONS = 8, 12
QUESTION_WORDS = 50


class Dimension(Record):
    key: str
    primary_section: str
    related_sections: list[str]
    description: str
    why_it_matters: str
    assumed_approach: str
    question: str
    alternatives: list[str]
    depends_on: list[str]

    @property
    def item(self) -> Item:
        return Item(id=self.key, question=self.question, options=tuple(self.alternatives))


class Chart(Record):
    dimensions: list[Dimension]


_REHEARSED = Chart(
    dimensions=[
        Dimension(
            key=f"rehearsal_{n}",
            primary_section="core_features",
            related_sections=[],
            description="Rehearsal.",
            why_it_matters="Rehearsal.",
            assumed_approach=REHEARSED_OPTIONS[0],
            question=f"Rehearsal question {n}?",
            alternatives=REHEARSED_OPTIONS,
            depends_on=[],
        )
        for n in range(1, MAX_DIMENSIONS + 1)
    ]
)


async def build_chart(brief: Brief, model: Model, profile: Profile, draft: Draft) -> Chart:
    limits = {"fewest": MIN_DIMENSIONS, "most": MAX_DIMENSIONS, "words": QUESTION_WORDS}
    request = prompt("ours/chart", brief, profile=profile, draft=draft, sections=SECTIONS, **limits)
    return await model.parse(request, Chart, stand_in=_REHEARSED, check=_check)


def _check(chart: Chart) -> None:
    keys = [dimension.key for dimension in chart.dimensions]
    if not MIN_DIMENSIONS <= len(keys) <= MAX_DIMENSIONS:
        raise ValueError(
            f"There are {len(keys)} dimensions. Give {MIN_DIMENSIONS} to {MAX_DIMENSIONS}."
        )
    if len(set(keys) - {PRIORITY}) < len(keys):
        raise ValueError(f"Each dimension needs a `key` of its own, other than {PRIORITY}.")
    for dimension in chart.dimensions:
        check_question(dimension.key, dimension.question, dimension.alternatives)
        if count_words(dimension.question) >= QUESTION_WORDS:
            raise ValueError(
                f"The question of {dimension.key} must be under {QUESTION_WORDS} words."
            )
        if unknown_keys := [key for key in dimension.depends_on if key not in keys]:
            raise ValueError(f"{dimension.key} depends on {unknown_keys}, which the chart lacks.")
