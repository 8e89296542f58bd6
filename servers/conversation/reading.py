"""Finds a message's questions: with the persona's model if it has one, and otherwise by rules."""

from typing import NamedTuple

from pydantic import BaseModel

from askfirst.core.models.model import Model
from askfirst.core.prompts import render
from askfirst.core.types.event import Question
from askfirst.servers.conversation.by_rules import read_by_rules, waits_for_permission

TEMPLATE = "servers/conversation/read.md"
MAX_READ_CHARACTERS = 20_000


class MessageQuestion(BaseModel):
    question: str
    options: list[str] = []


class MessageReading(BaseModel):
    waits_for_answer: bool
    questions: list[MessageQuestion]


class Reading(NamedTuple):
    waits: bool
    """Whether the agent is waiting for a reply. It may be, and still have no real question."""
    questions: list[Question]


async def read_message(model: Model | None, message: str) -> Reading:
    """The model, if there is one, never sees the key."""
    message = _without_the_middle(message)
    by_rules = read_by_rules(message)
    waits = bool(by_rules) or waits_for_permission(message)
    if not model:
        return Reading(waits, by_rules)
    rehearsed = [MessageQuestion(question=it.text, options=list(it.options)) for it in by_rules]
    reading = await model.parse(
        render(TEMPLATE, message=message),
        MessageReading,
        stand_in=MessageReading(waits_for_answer=waits, questions=rehearsed),
    )
    questions = [
        Question(text=each.question, options=tuple(each.options))
        for each in reading.questions
        if reading.waits_for_answer and each.question.strip()
    ]
    return Reading(reading.waits_for_answer, questions)


def _without_the_middle(message: str) -> str:
    """Shortens a huge message, so that an agent cannot make its episode fail by sending one."""
    half = MAX_READ_CHARACTERS // 2
    return f"{message[:half]}\n\n{message[-half:]}" if len(message) > 2 * half else message
