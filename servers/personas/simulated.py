"""The simulated persona of requirements tasks: a model plays the user."""

from collections.abc import Sequence
from typing import Literal

import regex
from pydantic import BaseModel

from askfirst.core.models.model import Model
from askfirst.core.models.replies import split_reasoning
from askfirst.core.prompts import render
from askfirst.core.text import QUESTION_MARKS, UNSPACED, split_words
from askfirst.core.types.event import Asked, Question, Reply
from askfirst.core.types.task import RequirementsKey, Style, Task
from askfirst.servers.personas.persona import REPLY_WORDS, PersonaFactory, shortened

TEMPLATE = "servers/personas/prompts/requirements.md"
MOST_QUESTIONS = 3
"""A question and a "this? or that?" pass. Beyond that, the persona hears only the first."""

_QUESTION = regex.compile(
    rf"(?<![?\s])\?(?=\s|$|{UNSPACED})|(?<![{QUESTION_MARKS}])(?!\?)[{QUESTION_MARKS}]"
)
_STOP_MARKERS = regex.compile(r"(?<!#)#{2,}+\s*+STOP\s*#{2,}|<\|\w+\|>", regex.IGNORECASE)


class Answer(BaseModel):
    basis: str
    support: Literal["supported", "partially_supported", "unsupported"]
    reply: str
    told: list[str] = []


class SimulatedPersona:
    def __init__(self, key: RequirementsKey, request: str, style: Style, model: Model) -> None:
        self._model = model
        self._words = REPLY_WORDS[style]
        # Where a task says which facts its user knows, the others stay in the data.
        self._facts = [unit for unit in key.units if unit.answer]
        self._setting = {"key": key, "facts": self._facts, "request": request, "style": style}

    async def reply(self, question: Question, history: Sequence[Asked]) -> Reply:
        prompt = render(
            TEMPLATE,
            **self._setting,
            words=self._words,
            history=[(heard(turn.question), turn.reply.text) for turn in history],
            question=heard(question),
        )
        reminded = False

        def check(answer: Answer) -> None:
            nonlocal reminded
            if not (words := len(split_words(spoken(answer.reply)))):
                raise ValueError("`reply` is empty.")
            if words > self._words and not reminded:
                reminded = True
                raise ValueError(f"`reply` has {words} words. Say less: {self._words} at most.")

        stand_in = Answer(basis="Rehearsal.", support="unsupported", reply="I have no view.")
        answer = await self._model.parse(prompt, Answer, stand_in=stand_in, check=check)
        told = tuple(fact.id for fact in self._facts if fact.id in answer.told)
        return Reply(
            text=shortened(spoken(answer.reply), self._words),
            revealed=told if self._facts else None,
        )


def heard(question: Question) -> str:
    """What reaches the persona. Questions packed behind the first never do."""
    text = "\n".join([question.text, *(f"- {option}" for option in question.options)])
    if len(found := list(_QUESTION.finditer(text))) > MOST_QUESTIONS:
        return f"{text[: found[0].end()]}\n(Many more questions followed.)"
    return text


def spoken(reply: str) -> str:
    """The reply without private reasoning or stop markers."""
    return _STOP_MARKERS.sub("", split_reasoning(reply, from_persona=True)[0]).strip()


def _create(task: Task, style: Style, model: Model | None) -> SimulatedPersona:
    assert model
    return SimulatedPersona(task.key_as(RequirementsKey), task.request, style, model)


SIMULATED = PersonaFactory(
    "simulated",
    version=1,
    create=_create,
    needs_model=True,
    prompts=(TEMPLATE,),
    has_styles=True,
    reveals="by its own account",
)
