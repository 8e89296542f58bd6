"""What the server does differently for each kind of task: its personas and its checks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from askfirst.core.briefing import count_words
from askfirst.core.types.episode import Job
from askfirst.core.types.event import Event, Inspected, Question, Read
from askfirst.core.types.task import Brief, Kind
from askfirst.servers.inspection.documents import DocumentInspector
from askfirst.servers.inspection.repository import RepositoryInspector
from askfirst.servers.inspection.rows import RowInspector
from askfirst.servers.personas import choices, scripted, simulated
from askfirst.servers.personas.persona import PersonaFactory
from askfirst.servers.submissions.answer_sheet import accept_sheet
from askfirst.servers.submissions.nine_sections import accept_sections
from askfirst.servers.tools import Inspect, Refusal

MAX_CHARACTERS_PER_WORD = 50
"""Limits a spec's length too, since markup is not counted as words and could overflow a judge."""


class Inspector(Protocol):
    def inspect(self, request: Inspect, events: Sequence[Event]) -> Inspected | Read: ...


@dataclass(frozen=True)
class Rules:
    """The server's rules for one kind of task.

    `question` and `submission` check what the agent sent, and return what is to be stored. They
    raise a Refusal if it is not allowed.
    """

    personas: tuple[PersonaFactory, ...]
    """The built-in personas. `--user-model MODEL` means the first that needs a model."""
    inspector: Callable[[Job], Inspector] | None
    question: Callable[[Brief, Question], Question]
    submission: Callable[[Brief, str, bool], str] | None
    after_reply: str = (
        "[Questions left: {left}. Your first message that asks nothing is your last.]"
    )
    """Follows the persona's replies in a conversation, while questions are left."""
    no_more_questions: str = (
        "I can answer no more questions. Your next message is your last, so finish with what you "
        "know."
    )


def _within_the_word_limit(brief: Brief, spec: str, final: bool) -> str:
    words, limit = count_words(spec), brief.budget.words
    if words > limit:
        raise Refusal(
            f"Not accepted: the spec has {words} words, and the limit is {limit}. "
            "Shorten it and send it again."
        )
    if len(spec) > (most := max(limit * MAX_CHARACTERS_PER_WORD, 20_000)):
        raise Refusal(
            f"Not accepted: the spec has {len(spec)} characters, and the limit is {most}. "
            "Shorten it and send it again."
        )
    return spec


def _on_the_checklist(brief: Brief, question: Question) -> Question:
    copied = any(question.options == item.options for item in brief.checklist)
    if len(question.options) > 4 and not copied:
        raise Refusal("A question of your own has four `options` at most. No question was used.")
    if question.item is None:
        return question
    for item in brief.checklist:
        if item.id.casefold() == question.item.casefold():
            return question.model_copy(update={"item": item.id})
    raise Refusal(
        f"{question.item!r} is not on the checklist. Give one id, such as "
        f"{brief.checklist[0].id}, or leave out `item`. No question was used."
    )


def _with_four_options(brief: Brief, question: Question) -> Question:
    if len(question.options) != 4 or not all(question.options):
        raise Refusal("Give exactly four `options`, as a list. No question was used.")
    return question


RULES: dict[Kind, Rules] = {
    "requirements": Rules(
        (scripted.SCRIPTED, simulated.SIMULATED),
        lambda job: RepositoryInspector(job) if job.repository else RowInspector(job),
        lambda _, question: question,
        _within_the_word_limit,
    ),
    "preferences": Rules(
        (choices.SCRIPTED, choices.SIMULATED), DocumentInspector, _on_the_checklist, accept_sheet
    ),
    "drafting": Rules((choices.SIMULATED,), DocumentInspector, _with_four_options, accept_sections),
    "build": Rules(
        (scripted.SCRIPTED_FOR_BUILDS, simulated.SIMULATED_FOR_BUILDS),
        None,
        lambda _, question: question,
        None,
        after_reply="",
        no_more_questions="I cannot answer any more questions. Use your own judgement.",
    ),
}
