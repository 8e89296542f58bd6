"""The personas of preferences and drafting tasks, which pick an option and add a short remark."""

import re
from collections.abc import Sequence

from pydantic import BaseModel

from askfirst.core.models.model import Model
from askfirst.core.prompts import render
from askfirst.core.questions import find_questions
from askfirst.core.text import bare_words, tokens
from askfirst.core.types.event import Asked, Question, Reply
from askfirst.core.types.task import (
    DraftingKey,
    Item,
    Person,
    PreferencesKey,
    Style,
    Task,
    lettered,
)
from askfirst.servers.personas.key_answers import (
    ChoiceReply,
    bare_option,
    remark_from_key,
    true_to_key,
)
from askfirst.servers.personas.persona import PersonaFactory
from askfirst.servers.personas.simulated import public_text, question_text
from askfirst.servers.tools import Refusal

TEMPLATE = "servers/personas/prompts/choices.md"
REPLY_TOKENS = {"passive": 40, "moderate": 80, "high": 150}

_TOKEN = re.compile(r"[A-Za-z]{1,8}|\d{1,3}|\S")
"""Approximates the providers' tokenisers, and counts the same for every model."""


class ScriptedChooser:
    """Looks a checklist item up in the person's answers."""

    def __init__(self, task: Task) -> None:
        self._checklist = task.brief.checklist
        self._key = task.key_as(PreferencesKey)

    async def reply(self, question: Question, history: Sequence[Asked]) -> Reply:
        if not (item := item_meant(question, self._checklist)):
            raise Refusal(
                "This user answers only the checklist: name one as `item`. No question was used."
            )
        label = f"{item.id}: {self._key.answers.get(item.id, 'None')}."
        text = capped(label, remark_from_key(item, self._key), self._key.person)
        return Reply(text=text, revealed=(item.id,))


class Choice(BaseModel):
    basis: str
    options: list[str]
    remark: str
    revealed: list[str] = []


class SimulatedChooser:
    """Has a model choose the option that the person would."""

    def __init__(self, task: Task, model: Model) -> None:
        assert isinstance(task.key, PreferencesKey | DraftingKey)
        self._key = task.key
        self._brief = task.brief
        self._model = model

    async def reply(self, question: Question, history: Sequence[Asked]) -> Reply:
        item = item_meant(question, self._brief.checklist)
        verbatim = item if item and question.options in ((), item.options) else None
        offered = verbatim.lettered if verbatim else lettered(_options(question))

        def check(choice: Choice) -> None:
            if not set(choice.options) <= offered.keys():
                raise ValueError(f"`options` may hold only these letters: {list(offered)}.")
            if not choice.options and not public_text(choice.remark):
                raise ValueError("With no option chosen, `remark` must say why.")

        prompt = render(
            TEMPLATE,
            key=self._key,
            brief=self._brief,
            tokens=reply_tokens(self._key.person),
            history=[(question_text(turn.question), turn.reply.text) for turn in history],
            question=question_text(Question(text=verbatim.question if verbatim else question.text)),
            item=verbatim,
            offered="\n".join(f"{letter}. {option}" for letter, option in offered.items()),
        )
        stand_in = Choice(basis="Rehearsal.", options=list(offered)[:1], remark="That one.")
        choice = await self._model.parse(prompt, Choice, stand_in=stand_in, check=check)
        revealed_ids = {*choice.revealed, item and item.id}
        revealed = [entry for entry in self._brief.checklist if entry.id in revealed_ids]
        said = ChoiceReply(frozenset(choice.options), public_text(choice.remark), tuple(revealed))
        if isinstance(self._key, PreferencesKey):
            # The key is what is scored, so a model that misread it must not mislead the agent.
            said = true_to_key(said, item, offered, self._key)
        label = f"{verbatim.id}: {said.label}" if verbatim else said.label
        return Reply(
            text=capped(label, said.remark, self._key.person),
            revealed=tuple(entry.id for entry in said.revealed) if self._brief.checklist else None,
        )


def _options(question: Question) -> Sequence[str]:
    """The question's `options`, or else those that are written in its text."""
    if question.options or not (found := find_questions(question.text)):
        return question.options
    return found[0].options


def item_meant(question: Question, checklist: Sequence[Item]) -> Item | None:
    """The checklist item that a question names, quotes or copies the options of, if any."""
    if not checklist:
        return None
    by_id = {item.id.casefold(): item for item in checklist}
    if question.item:
        return by_id.get(question.item.casefold())
    text, words = bare_words(question.text), tokens(question.text)
    spaced = f" {' '.join(words)} "
    quoted = [item for item in checklist if f" {' '.join(tokens(item.question))} " in spaced]
    if quoted:
        # A survey may ask two questions in the same words, or tell C from C++.
        return max(
            quoted,
            key=lambda item: (
                len(bare_words(item.question)),
                item.id.casefold() in words,
                len(item.question) * (item.question in question.text),
            ),
        )
    named = [by_id[word] for word in words if word in by_id and not word.isdigit()]
    # With options of its own, a question that mentions an item in passing is not about it.
    if named and (
        question.options in ((), named[0].options) or text.startswith(named[0].id.casefold())
    ):
        return named[0]
    offered = _bare(_options(question))
    alike = [
        item
        for item in checklist
        if _bare(item.options) == offered or bare_words(item.title) == text != ""
    ]
    return alike[0] if len(alike) == 1 else None


def _bare(options: Sequence[str]) -> set[str]:
    return set(map(bare_option, options))


def reply_tokens(person: Person) -> int:
    engagement = person.traits.get("engagement", "moderate").lower()
    return next((n for level, n in REPLY_TOKENS.items() if level in engagement), 80)


def capped(choice: str, remark: str, person: Person) -> str:
    """The choice in full, then the remark, cut to fit the person's token limit."""
    tokens_left = max(reply_tokens(person) - len(_TOKEN.findall(choice)), 3)
    found = list(_TOKEN.finditer(remark))
    if len(found) > tokens_left:
        kept = remark[: found[tokens_left - 1].start()]
        remark = f"{kept.rpartition(' ')[0] or kept}…"
    return f"{choice} {remark}".strip()


def _create_simulated(task: Task, _style: Style, model: Model | None) -> SimulatedChooser:
    assert model
    return SimulatedChooser(task, model)


SCRIPTED = PersonaFactory(
    "scripted", version=3, create=lambda task, *_: ScriptedChooser(task), reveals="exactly"
)
SIMULATED = PersonaFactory(
    "simulated",
    version=3,
    create=_create_simulated,
    needs_model=True,
    prompts=(TEMPLATE,),
    reveals="by its own account",
)
