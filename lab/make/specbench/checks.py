"""Checks the replies in the SpecBench pipeline. Each complaint is sent back to the model."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from askfirst.core.spec_sections import SECTIONS
from askfirst.core.text import bare_words, split_words, word_runs
from askfirst.core.types.task import Item
from askfirst.data.local.projects.traits import TRAITS
from askfirst.lab.make.specbench import replies

MIN_DUPLICATE_OVERLAP = 0.8
"""Two texts are the same question if this share of all their words is in both."""
MAX_ADDED_WORDS = 150
"""How many words a persona may add to a proposal."""
COPIED_WORDS = 6

_DEPENDS_ON_ORDER = re.compile(r"(?i:(all|none|both|any) of the above)|\b[Oo]ption [A-D]\b")


def check_questions(
    batch: replies.Questions, count: int, earlier: Sequence[replies.Question]
) -> Iterator[str]:
    if len(batch.questions) != count:
        yield f"Write exactly {count} questions, not {len(batch.questions)}."
    for number, new in enumerate(batch.questions):
        if len(set(map(bare_words, new.options))) < len(new.options):
            yield f"Two options of {new.title!r} are the same."
        if any(map(_DEPENDS_ON_ORDER.search, new.options)):
            yield f"An option of {new.title!r} refers to others. Each must stand alone."
        for old in [*earlier, *batch.questions[:number]]:
            if bare_words(old.title) == bare_words(new.title) or _alike(_words(old), _words(new)):
                yield f"{new.title!r} repeats {old.title!r}. Ask about another decision."
            elif bare_words(old.question) == bare_words(new.question):
                yield f"{new.title!r} repeats the question of {old.title!r}."


def check_characters(batch: replies.Characters, count: int, taken: Sequence[str]) -> Iterator[str]:
    if len(batch.personas) != count:
        yield f"Write exactly {count} personas, not {len(batch.personas)}."
    names = Counter(map(bare_words, [*taken, *(persona.name for persona in batch.personas)]))
    for persona in batch.personas:
        if names[bare_words(persona.name)] > 1:
            yield f"The name {persona.name!r} is used twice."


def check_trait_labels(text: str) -> Iterator[str]:
    """Agents read this text and must infer the traits, so it may not name them."""
    for values in TRAITS.values():
        for value in values:
            if "_" in value and value in text:
                yield f"The label {value!r} gives a trait away. Show it, and do not name it."


def check_proposal(own: replies.Prose, base: str, checklist: Sequence[Item]) -> Iterator[str]:
    yield from check_trait_labels(own.text)
    if (words := len(split_words(own.text))) > (limit := len(split_words(base)) + MAX_ADDED_WORDS):
        yield f"It has {words} words, and may have {limit}."
    added = _runs(own.text) - _runs(base)
    for item in checklist:
        copied = [found for option in item.options if (found := added & _runs(option))]
        if len(copied) == 1:
            yield f"{min(copied[0])!r} gives away a decision that is asked later. Leave it out."


def check_answers(sheet: replies.Answers, checklist: Sequence[Item]) -> Iterator[str]:
    given, asked = Counter(it.id for it in sheet.answers), Counter(item.id for item in checklist)
    if missing := asked - given:
        yield f"There is no answer to {', '.join(missing)}."
    if extra := given - asked:
        yield f"These ids are unknown or answered twice: {', '.join(extra)}."
    if all(it.answer == "N" for it in sheet.answers):
        yield "Every answer is N. Choose wherever you would lean one way."


def check_requirements(document: replies.Requirements) -> Iterator[str]:
    if sorted(part.section for part in document.sections) != sorted(SECTIONS):
        yield f"Give each of these sections once, spelt exactly so: {', '.join(SECTIONS)}."


def _words(question: replies.Question) -> set[str]:
    return set(bare_words(" ".join([question.question, *question.options])).split())


def _alike(one: set[str], other: set[str]) -> bool:
    return len(one & other) >= MIN_DUPLICATE_OVERLAP * len(one | other)


def _runs(text: str) -> set[str]:
    return word_runs([text], COPIED_WORDS)
