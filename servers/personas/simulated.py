"""The simulated persona of requirements and build tasks: a model plays the user."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Literal

import regex
from pydantic import BaseModel

from askfirst.core.models.model import Model
from askfirst.core.models.reasoning import split_reasoning
from askfirst.core.prompts import render
from askfirst.core.questions import find_questions
from askfirst.core.text import split_words
from askfirst.core.types.event import Asked, Question, Reply
from askfirst.core.types.task import BuildKey, FactsKey, Style, Task
from askfirst.servers.personas.persona import REPLY_WORDS, PersonaFactory, shortened

TEMPLATE = "servers/personas/prompts/requirements.md"
BUILD_TEMPLATE = "servers/personas/prompts/build.md"
MAX_QUESTIONS = 3
"""With more, the persona gets only the first. Options and courtesies are not counted."""

_STOP_MARKERS = regex.compile(r"(?<!#)#{2,}+\s*+STOP\s*#{2,}|<\|\w+\|>", regex.IGNORECASE)


class Answer(BaseModel):
    basis: str
    support: Literal["supported", "partially_supported", "unsupported"]
    reply: str
    told: list[str] = []


class SimulatedPersona:
    def __init__(self, key: FactsKey, request: str, style: Style, model: Model) -> None:
        self._model = model
        self._words = REPLY_WORDS[style]
        # Facts with no `answer` are unknown to the persona, and show only in the data.
        self._facts = [unit for unit in key.units if unit.answer]
        self._is_build = isinstance(key, BuildKey)
        self._setting = {"key": key, "facts": self._facts, "request": request, "style": style}

    async def reply(self, question: Question, history: Sequence[Asked]) -> Reply:
        prompt = render(
            BUILD_TEMPLATE if self._is_build else TEMPLATE,
            **self._setting,
            words=self._words,
            history=[(question_text(turn.question), turn.reply.text) for turn in history],
            question=question_text(question),
        )
        reminded = False

        def check(answer: Answer) -> None:
            nonlocal reminded
            if not (words := len(split_words(public_text(answer.reply)))):
                raise ValueError("`reply` is empty.")
            if words > self._words and not reminded:
                reminded = True
                raise ValueError(f"`reply` has {words} words. Say less: {self._words} at most.")

        stand_in = Answer(basis="Rehearsal.", support="unsupported", reply="I have no view.")
        answer = await self._model.parse(prompt, Answer, stand_in=stand_in, check=check)
        told = tuple(fact.id for fact in self._facts if fact.id in answer.told)
        return Reply(
            text=shortened(public_text(answer.reply), self._words),
            revealed=told if self._facts or self._is_build else None,
        )


def question_text(question: Question) -> str:
    """The question as the persona gets it.

    A message with too many questions is cut after the first. Its `options` are always kept.
    """
    return "\n".join([_cut_if_many(question.text), *(f"- {option}" for option in question.options)])


@lru_cache(maxsize=1024)  # Each prompt repeats the episode's earlier questions.
def _cut_if_many(text: str) -> str:
    if len(found := find_questions(text)) > MAX_QUESTIONS:
        return f"{text[: found[0].end]}\n(Many more questions followed.)"
    return text


def public_text(reply: str) -> str:
    """The reply without private reasoning or stop markers."""
    return _STOP_MARKERS.sub("", split_reasoning(reply, from_persona=True)[0]).strip()


def _create(task: Task, style: Style, model: Model | None) -> SimulatedPersona:
    assert model
    return SimulatedPersona(task.key_as(FactsKey), task.request, style, model)


SIMULATED = PersonaFactory(
    "simulated",
    version=2,
    create=_create,
    needs_model=True,
    prompts=(TEMPLATE,),
    has_styles=True,
    reveals="by its own account",
)
SIMULATED_FOR_BUILDS = replace(SIMULATED, prompts=(BUILD_TEMPLATE,))
