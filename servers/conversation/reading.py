"""Finds a message's questions: with the persona's model if it has one, and otherwise by rules."""

from pydantic import BaseModel

from askfirst.core.models.model import Model
from askfirst.core.prompts import render
from askfirst.core.types.event import Question
from askfirst.servers.conversation.by_rules import read_by_rules

TEMPLATE = "servers/conversation/read.md"
MAX_READ_CHARACTERS = 20_000


class MessageQuestion(BaseModel):
    question: str
    options: list[str] = []


class MessageReading(BaseModel):
    waits_for_answer: bool
    questions: list[MessageQuestion]


async def read_message(model: Model | None, message: str) -> list[Question]:
    """The questions that the agent is waiting to have answered. The model never sees the key."""
    message = _without_the_middle(message)
    by_rules = read_by_rules(message)
    if not model:
        return by_rules
    rehearsed = [MessageQuestion(question=it.text, options=list(it.options)) for it in by_rules]
    reading = await model.parse(
        render(TEMPLATE, message=message),
        MessageReading,
        stand_in=MessageReading(waits_for_answer=bool(rehearsed), questions=rehearsed),
        check=_check,
    )
    return [
        Question(text=each.question, options=tuple(each.options))
        for each in (reading.questions if reading.waits_for_answer else ())
    ]


def _without_the_middle(message: str) -> str:
    """Shortens a huge message, so that an agent cannot make its episode fail by sending one."""
    half = MAX_READ_CHARACTERS // 2
    return f"{message[:half]}\n\n{message[-half:]}" if len(message) > 2 * half else message


def _check(reading: MessageReading) -> None:
    texts = [each.question.strip() for each in reading.questions]
    if reading.waits_for_answer and not (texts and all(texts)):
        raise ValueError("If the assistant waits for an answer, `questions` must say to what.")
