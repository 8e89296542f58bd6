"""Defines and validates the keys of persona, project and answer files."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from pydantic import Field

from askfirst.core.errors import unknown
from askfirst.core.types.task import Item, Person
from askfirst.data.local.projects.pairs import AnswerSheet, Profile
from askfirst.data.local.projects.traits import TRAITS, normalize_trait
from askfirst.data.local.validation import ErrorCollector, Schema, Table, validate

_ANSWER = re.compile(r"(?is)(none|option [a-z]|[a-z])\s*(?::\s*(.*))?")


class _PersonaFile(Schema):
    name: str = Field("", description="their name, in quotes")
    age: int | None = Field(None, ge=0, description="a whole number")
    occupation: str = Field("", description="their work, in quotes")
    location: str = Field("", description="where they live, in quotes")
    backstory: str = Field("", description="a few sentences, in quotes")
    behavioral_notes: tuple[str, ...] = Field((), description="a list of sentences in quotes")
    example_phrases: tuple[str, ...] = Field((), description="a list of phrases in quotes")
    history: str = Field("", description="an earlier conversation, in triple quotes")
    history_summary: str = Field("", description="what that conversation showed, in quotes")
    traits: dict[str, str] = Field({}, description="a [traits] table, with values in quotes")


class ProjectFile(Schema):
    proposal: str = Field("", description="what is to be built, in quotes")
    question: list[Table] = Field([], description="a [[question]] table for each question")


class _Question(Schema):
    id: str = Field(min_length=1, description='a short name, such as "Q1"')
    title: str = Field("", description="a few words, in quotes")
    question: str = Field(min_length=1, description="the question, in quotes")
    options: tuple[str, ...] = Field(
        min_length=2, max_length=26, description="a list of 2 to 26 options, each in quotes"
    )


class PairFile(Schema):
    proposal: str = Field("", description="the project in this persona's words, in quotes")
    requirements: str = Field("", description="what they want and do not want, in triple quotes")
    answers: Table = Field({}, description='an [answers] table, such as Q1 = "B: why"')


class PluginTask(ProjectFile, PairFile):
    persona: Table = Field({}, description="a dict with the keys of a persona's file")


@dataclass(frozen=True)
class Checklist:
    by_id: dict[str, Item | None]
    """A question with a mistake is None, so that the answers to the others can still be checked."""

    @cached_property
    def items(self) -> tuple[Item, ...]:
        """One tuple, which all tasks with this checklist share."""
        return tuple(filter(None, self.by_id.values()))


def read_profile(id: str, table: Table, errors: ErrorCollector) -> Profile | None:
    traits = _traits(table.get("traits"), errors.at("traits"))
    if not (parsed := validate(_PersonaFile, table, errors)):
        return None
    person = Person.model_validate(parsed.model_dump() | {"id": id, "traits": traits})
    return Profile(person=person, summary=parsed.history_summary, history=parsed.history)


def read_checklist(tables: object, project_errors: ErrorCollector) -> Checklist:
    items: dict[str, Item | None] = {}
    if not tables:
        project_errors.at("question").report(
            "There is nothing to predict. Add [[question]] tables."
        )
    for number, table in enumerate(tables if isinstance(tables, list) else (), 1):
        if not isinstance(table, dict):
            continue
        id = str(table.get("id", "")).strip()
        errors = project_errors.at(f"question {id or number!r}")
        if id and id.casefold() in map(str.casefold, items):
            errors.at("id").report("Two questions have this id. Rename one.")
        parsed = validate(_Question, table, errors)
        if parsed and len(set(filter(None, parsed.options))) < len(parsed.options):
            errors.at("options").report("An option is empty or repeated. Reword or remove it.")
        if id:
            items.setdefault(id, Item.model_validate(parsed.model_dump()) if parsed else None)
    return Checklist(items)


def read_answers(
    table: object, items: Mapping[str, Item | None], errors: ErrorCollector
) -> AnswerSheet:
    given = table if isinstance(table, dict) else {}
    if missing := [id for id in items if id not in given]:
        errors.report(
            f"There is no answer to {', '.join(missing[:10])}{', ...' if missing[10:] else ''}. "
            f'Under [answers], add lines such as {missing[0]} = "B: why", or "N" for no preference.'
        )
    answers, reasons = {}, {}
    for id, value in given.items():
        if id not in items:
            errors.at(id).report(str(unknown("question", id, items)))
        elif not (found := isinstance(value, str) and _ANSWER.fullmatch(value.strip())):
            errors.at(id).report(
                f"{value!r} is not an answer. Write one letter in quotes, with any reason after "
                'a colon, as in "B: why". "N" means no preference.'
            )
        elif item := items[id]:
            if letter := _letter(found[1].upper(), item, errors.at(id)):
                answers[id] = letter
            if found[2]:
                reasons[id] = found[2]
    return AnswerSheet(answers=answers, reasons=reasons)


def _letter(given: str, item: Item, errors: ErrorCollector) -> str | None:
    if given == "N" and "N" in item.lettered:
        errors.report(
            'Here "N" could be the 14th option or no preference. Write "option N" or "none".'
        )
    elif given not in ("N", "NONE"):
        if given[-1] in item.lettered:
            return given[-1]
        errors.report(
            f"The question has no option {given[-1]}. Write a letter from A to "
            f'{max(item.lettered)}, or "N" for no preference.'
        )
    return None


def _traits(table: object, errors: ErrorCollector) -> dict[str, str]:
    given = table if isinstance(table, dict) else {}
    traits = {name: normalize_trait(str(value)) for name, value in given.items()}
    for name, value in traits.items():
        if name not in TRAITS:
            hint = "Other keys of the file go above [traits]."
            errors.at(name).report(str(unknown("trait", name, TRAITS, hint)))
        elif value not in TRAITS[name]:
            errors.at(name).report(str(unknown("value", value, TRAITS[name])))
    return traits
