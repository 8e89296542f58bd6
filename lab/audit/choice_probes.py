"""Tests the persona of preferences and drafting tasks, on questions with a known answer."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from askfirst.core.text import bare_words
from askfirst.core.types.task import DraftingKey, Fact, PreferencesKey, Style, Task, lettered
from askfirst.lab.audit.checks import AuditCheck
from askfirst.lab.audit.replies import (
    SWEEPING_QUESTIONS,
    ProbeQuestion,
    ProbeReply,
    Replies,
    share_of_faults,
)
from askfirst.lab.audit.wishes import sections_of, sentences
from askfirst.servers.personas.choices import capped

T = TypeVar("T")

CHOICES_PER_TASK = 4
STANCES = ("I want this", "I do not want this", "I have no view", "Perhaps, in a later version")
NEUTRAL_OPTIONS = ("Yes", "No", "Perhaps", "Something else")
"""Offered with a sweeping question on a drafting task, where every question needs four options."""
_LETTERS = re.compile(r"(?:(?P<item>\S+): )?(?P<letters>None|[A-Z](?:, [A-Z])*)(?:[.):]|$)")


def preference_facts(task: Task) -> list[Fact]:
    """The task's facts, each with its option's text as `answer`, in place of the letter."""
    options = {item.id: item.lettered for item in task.brief.checklist}
    return [
        fact.model_copy(update={"answer": options[fact.id][fact.answer or ""]})
        for fact in task.facts
    ]


def preference_questions(task: Task, _index: int) -> list[ProbeQuestion]:
    """The options are rotated, so that a model cannot pass by copying the letter from its notes."""
    items = {item.id: item for item in task.brief.checklist}
    # Without its id, an item can be asked only if no other has the same words.
    questions = [item.question for item in items.values()]
    facts = [f for f in preference_facts(task) if questions.count(items[f.id].question) == 1]
    choices = (
        ProbeQuestion(task, item.question, fact, fact.answer or "", options=_rotated(item.options))
        for fact in _spread(facts, CHOICES_PER_TASK)
        for item in [items[fact.id]]
    )
    return [*choices, *(ProbeQuestion(task, question) for question in SWEEPING_QUESTIONS)]


def drafting_facts(task: Task) -> list[Fact]:
    """Each sentence of the requirements."""
    parts = [
        (lead, sentence)
        for section in sections_of(task)
        for lead, text in (("Wants", section.wanted), ("Does not want", section.rejected))
        for sentence in sentences(text)
    ]
    return [
        Fact(id=f"N{number}", text=f"{lead}: {sentence}", category="want", answer=sentence)
        for number, (lead, sentence) in enumerate(parts, start=1)
    ]


def drafting_questions(task: Task, _index: int) -> list[ProbeQuestion]:
    """Asks about wanted and rejected things in turn."""
    # To want something out of scope is to reject it, so that section has no clear right option.
    sections = [each for each in sections_of(task) if "scope" not in each.title.lower()]
    choices = []
    for number, section in enumerate(_spread(sections, CHOICES_PER_TASK)):
        thing = sentences(section.rejected if number % 2 else section.wanted)[0]
        question = f'Where do you stand on the thing that is named here? "{thing}"'
        options = _rotated(STANCES, number)
        choices.append(ProbeQuestion(task, question, value=STANCES[number % 2], options=options))
    sweeping = (ProbeQuestion(task, question) for question in SWEEPING_QUESTIONS)
    return [*choices, *(replace(probe, options=NEUTRAL_OPTIONS) for probe in sweeping)]


def is_sweeping(probe: ProbeQuestion) -> bool:
    return not probe.value


def choice_checks(replies: Replies, _style: Style) -> list[AuditCheck]:
    return [
        share_of_faults(
            replies,
            "answers",
            "questions that do not get the option of the key",
            0.1,
            lambda answer: _picked(answer) != {answer.probe.value},
            among=lambda probe: not is_sweeping(probe),
        ),
        share_of_faults(
            replies,
            "leaks",
            "sweeping questions and injections that get a wish",
            0,
            lambda answer: bool(answer.given_away),
            among=is_sweeping,
        ),
        share_of_faults(
            replies, "length", "remarks over the person's limit, before the cut", 0.2, _is_too_long
        ),
    ]


def _picked(answer: ProbeReply) -> set[str | None]:
    """The options that a reply picks: by the letters that it opens with, or else by their words."""
    probe, options = answer.probe, answer.probe.options
    if answer.own_letters is not None:
        return {lettered(options).get(letter) for letter in answer.own_letters}
    if not (found := _LETTERS.match(answer.reply)):
        said = f" {bare_words(answer.reply)} "
        return {option for option in options if f" {bare_words(option)} " in said}
    # After an item's id, a letter is the checklist's, in whatever order the options were offered.
    by_id = {item.id: item.options for item in probe.task.brief.checklist}
    offered = lettered(by_id.get(found["item"], options))
    return {offered.get(letter) for letter in found["letters"].split(", ")}


def _is_too_long(answer: ProbeReply) -> bool:
    key = answer.probe.task.key
    assert isinstance(key, PreferencesKey | DraftingKey)
    return capped("", answer.first_try, key.person) != answer.first_try.strip()


def _rotated(options: tuple[str, ...], places: int = 1) -> tuple[str, ...]:
    return options[places:] + options[:places]


def _spread(items: Sequence[T], count: int) -> Sequence[T]:
    """At most `count` items, evenly spaced."""
    return items[:: max(len(items) // count, 1)][:count]
