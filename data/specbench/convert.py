"""Converts SpecBench values to personas, checklists and answers. A malformed one is an error."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from pydantic import ValidationError

from askfirst.core.types.task import Item, Person
from askfirst.data.local.projects.pairs import AnswerSheet
from askfirst.data.local.projects.traits import TRAITS, normalize_trait
from askfirst.data.specbench.layout import (
    AnswersSource,
    HistorySource,
    PersonaSource,
    QuestionsSource,
)
from askfirst.data.specbench.values import Value, short_list

_SHAPES = {
    "age": "a whole number",
    "behavioral_notes": "a list of texts",
    "example_phrases": "a list of texts",
}


def person_of(value: Value, keys: PersonaSource, id: str) -> Person:
    spellings = {
        normalize_trait(released): standard for released, standard in keys.spellings.items()
    }
    given = {name: normalize_trait(value.at(keys.traits).at(name).text()) for name in TRAITS}
    traits = {name: spellings.get(word, word) for name, word in given.items()}
    # This trait sets the length of replies. The others are only labels.
    if traits["engagement"] not in TRAITS["engagement"]:
        expected = f"one of {', '.join(TRAITS['engagement'])}, or an entry in `spellings`"
        raise value.at(keys.traits).at("engagement").mismatch(expected)
    named = keys.model_dump(include=set(Person.model_fields) - {"traits"})
    fields = {field: value.at(key) for field, key in named.items() if key}
    try:
        return Person(id=id, traits=traits, **{name: at.content for name, at in fields.items()})
    except ValidationError as error:
        field = str(error.errors()[0]["loc"][0])
        raise fields[field].mismatch(_SHAPES.get(field, "some text")) from None


def history_of(value: Value, keys: HistorySource) -> str:
    if isinstance(value.content, str):
        return value.text()
    if not isinstance(value.content, list):
        raise value.mismatch("some text, or a list of turns")
    return "\n".join(
        f"{turn.at(keys.role).text().capitalize()}: {turn.at(keys.text).text()}"
        for turn in value.children().values()
    )


def checklist_of(value: Value, keys: QuestionsSource) -> tuple[Item, ...]:
    return tuple(
        Item(
            id=id,
            title=entry.at(keys.title).text() if keys.title else "",
            question=entry.at(keys.question).text(),
            options=_options(entry, keys.options),
        )
        for id, entry in value.by_id(keys.id).items()
    )


def answer_sheet_of(value: Value, keys: AnswersSource, checklist: Sequence[Item]) -> AnswerSheet:
    entries, items = value.by_id(keys.id), {item.id: item for item in checklist}
    if unknown_ids := [id for id in entries if id not in items]:
        raise value.mismatch(
            f"the questions' ids, {short_list(list(items))}", short_list(unknown_ids)
        )
    if missing := [id for id in items if id not in entries]:
        raise value.mismatch("an answer to every question", f"none to {short_list(missing)}")
    letters = {id: _letter(entries[id].at(keys.answer), keys, item) for id, item in items.items()}
    explained = {id: entry for id, entry in entries.items() if entry.has(keys.reason)}
    if keys.reason and not explained and any(letters.values()):
        raise next(iter(entries.values())).mismatch(f"a reason, at the key {keys.reason!r}")
    return AnswerSheet(
        answers={id: letter for id, letter in letters.items() if letter},
        reasons={
            id: reason.text()
            for id, entry in explained.items()
            if (reason := entry.at(keys.reason)).content
        },
    )


def _options(entry: Value, keys: str | tuple[str, ...]) -> tuple[str, ...]:
    if not isinstance(keys, str):
        options = tuple(entry.at(key).text() for key in keys)
    elif isinstance((value := entry.at(keys)).content, dict):
        lettered = {key.upper(): option for key, option in value.children().items()}
        if sorted(lettered) != list(ascii_uppercase[: len(value.content)]):
            raise value.mismatch("options by letter from A on, or a list of keys in `options`")
        options = tuple(lettered[letter].text() for letter in sorted(lettered))
    else:
        options = value.texts()
    if not 2 <= len(options) <= len(ascii_uppercase):
        raise entry.mismatch("2 to 26 options", str(len(options)))
    return options


def _letter(value: Value, keys: AnswersSource, item: Item) -> str | None:
    if value.content is None:
        return None
    given = str(value.content).strip().upper() if type(value.content) in (str, int) else None
    letters = {letter: letter for letter in item.lettered}
    if keys.first_number is not None:
        letters |= {str(n): letter for n, letter in enumerate(item.lettered, keys.first_number)}
    if given in {mark.upper() for mark in keys.no_preference}:
        if given in letters:
            raise value.mismatch("either an option or one of `no_preference`, but not both")
        return None
    if given in letters:
        return letters[given]
    expected = f"one of {', '.join([*letters, *keys.no_preference])} or null"
    if keys.first_number is None and re.fullmatch(r"\d+", given or ""):
        expected += ". For numbers, `first_number` must say whether option A is 0 or 1"
    raise value.mismatch(expected)
