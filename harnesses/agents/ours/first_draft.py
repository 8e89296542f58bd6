"""The draft stage: writes a first spec, its assumptions, and one question about priorities."""

from collections.abc import Sequence
from typing import Literal

from askfirst.core.models.model import Model
from askfirst.core.spec_sections import SECTIONS
from askfirst.core.types.record import Record
from askfirst.core.types.task import Brief, Item
from askfirst.harnesses.agents.ours.profile import Profile
from askfirst.harnesses.agents.spec_steps import prompt

PRIORITY = "first_version_priority"
REHEARSED_OPTIONS = ["The first way.", "The second way.", "The third way.", "The fourth way."]


class Spec(Record):
    project_overview: str
    core_features: str
    non_functional_requirements: str
    technical_decisions: str
    user_experience: str
    out_of_scope: str
    success_metrics: str
    milestones_and_priorities: str
    constraints: str


class Doubt(Record):
    id: str
    text: str
    sections: list[str]
    importance: Literal["high", "medium", "low"]


class Priority(Record):
    question: str
    options: list[str]

    @property
    def item(self) -> Item:
        return Item(id=PRIORITY, question=self.question, options=tuple(self.options))


class Draft(Record):
    spec: Spec
    assumptions: list[Doubt]
    open_questions: list[Doubt]
    priority: Priority


_REHEARSED = Draft(
    spec=Spec(**dict.fromkeys(SECTIONS, "Rehearsal.")),
    assumptions=[],
    open_questions=[],
    priority=Priority(question="What matters most at first?", options=REHEARSED_OPTIONS),
)


async def write_draft(brief: Brief, model: Model, profile: Profile) -> Draft:
    def check(draft: Draft) -> None:
        check_filled(draft.spec)
        check_question("`priority`", draft.priority.question, draft.priority.options)

    request = prompt("ours/draft", brief, profile=profile, sections=SECTIONS)
    return await model.parse(request, Draft, stand_in=_REHEARSED, check=check)


def check_filled(spec: Spec) -> None:
    if empty := [name for name, text in spec if not any(map(str.isalnum, text))]:
        raise ValueError(f"These sections are empty: {', '.join(empty)}.")


def check_question(name: str, question: str, options: Sequence[str]) -> None:
    if not question.strip():
        raise ValueError(f"{name} has no question.")
    if len(options) != 4 or len({option.strip() for option in options} - {""}) != 4:
        raise ValueError(f"{name} must offer exactly four different alternatives.")
