"""Has a model describe some people and fill in their answer sheets, and checks its replies.

Prompts number the items from 1, whatever their ids. Every answer carries its item's number, so one
slip cannot shift the others.
"""

import asyncio
import random
import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from math import ceil
from typing import TypeVar

from askfirst.core.models.model import Model
from askfirst.core.types.call import Prompt
from askfirst.core.types.record import Record, digest
from askfirst.core.types.task import Brief, Item
from askfirst.harnesses.agents.imagine.layout import MAX_ITEMS_PER_CALL, layout
from askfirst.harnesses.agents.spec_steps import prompt
from askfirst.harnesses.python.sharing import once

BLANK = "-"
MAX_FAULTY_SHARE = 0.05
"""This share of a sheet's answers may be missing or unreadable. They count as blank."""
MIN_DESCRIBED_SHARE = 0.75
_ANSWER = re.compile(rf"(?<![^\s,;])(\d{{1,4}})(?:[.:=] ?)?([A-Z]|{BLANK})(?![^\s,;.])")

Sheet = frozenset[tuple[str, str]]
"""One person's answers, as pairs of an item's id and a letter. Blanks are left out."""
R = TypeVar("R", bound=Record)


class People(Record):
    descriptions: list[str]


class WrittenSheet(Record):
    person: int
    answers: str


class WrittenSheets(Record):
    sheets: list[WrittenSheet]


async def imagine_sheets(brief: Brief, model: Model) -> tuple[Sheet, ...]:
    plan = layout(len(brief.checklist), model.max_tokens)
    people = await _describe(brief, model, plan.people)
    calls = [
        ({n + 1: people[n] for n in group if n < len(people)}, page)
        for group, page in product(plan.groups, plan.pages)
        if group.start < len(people)
    ]
    # When one call fails the others still finish, so that they are not paid for again.
    outcomes = await asyncio.gather(
        *(_answer(brief, model, group, page) for group, page in calls), return_exceptions=True
    )
    sheets: dict[int, Sheet] = {}
    for (group, _), outcome in zip(calls, outcomes, strict=True):
        if isinstance(outcome, BaseException):
            raise outcome
        for number, part in zip(group, outcome, strict=True):
            sheets[number] = sheets[number] | part if number in sheets else part
    return tuple(sheets.values())


async def _describe(brief: Brief, model: Model, count: int) -> list[str]:
    def check(people: People) -> None:
        if (found := len(_distinct(people))) < count * MIN_DESCRIBED_SHARE:
            raise ValueError(f"It describes {found} different people, and {count} are needed.")

    items = brief.checklist[:: ceil(len(brief.checklist) / MAX_ITEMS_PER_CALL)]
    request = prompt("imagine/people", brief, count=count, items=items)
    stand_in = People(descriptions=[f"Rehearsal {n + 1}." for n in range(count)])
    return _distinct(await _parse_once(model, request, People, lambda: stand_in, check))[:count]


def _distinct(people: People) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, people.descriptions))))


async def _answer(brief: Brief, model: Model, group: dict[int, str], page: range) -> list[Sheet]:
    items = brief.checklist[page.start : page.stop]

    def check(written: WrittenSheets) -> None:
        _read(written, list(group), items)

    request = prompt("imagine/sheets", brief, people=group, items=items)
    stand_in = partial(_rehearsed, list(group), items)
    written = await _parse_once(model, request, WrittenSheets, stand_in, check)
    return _read(written, list(group), items)


async def _parse_once(
    model: Model,
    request: Prompt,
    shape: type[R],
    stand_in: Callable[[], R],
    check: Callable[[R], None],
) -> R:
    async def ask() -> str:
        reply = await model.parse(request, shape, stand_in=stand_in(), check=check)
        return reply.model_dump_json()

    return shape.model_validate_json(await once(digest(request.model_dump_json()), ask))


def _read(written: WrittenSheets, people: Sequence[int], items: tuple[Item, ...]) -> list[Sheet]:
    """The sheets in the order of `people`. Raises ValueError with a complaint for the model."""
    numbers = [sheet.person for sheet in written.sheets]
    if lacking := [str(person) for person in people if numbers.count(person) != 1]:
        raise ValueError(f"Each of these people needs exactly one sheet: {', '.join(lacking)}.")
    texts = {sheet.person: sheet.answers for sheet in written.sheets}
    sheets = [_read_sheet(person, texts[person], items) for person in people]
    if not any(sheets):
        raise ValueError("Every answer is blank. Give an option wherever a person would pick one.")
    return sheets


def _read_sheet(person: int, text: str, items: tuple[Item, ...]) -> Sheet:
    marks: dict[int, set[str]] = {}
    for number, mark in _ANSWER.findall(text):
        marks.setdefault(int(number), set()).add(mark)
    answers, faulty = [], []
    for number, item in enumerate(items, start=1):
        given = marks.get(number, set())
        if len(given) != 1 or not given <= {BLANK, *item.lettered}:
            faulty.append(str(number))
        elif given != {BLANK}:
            answers.append((item.id, given.pop()))
    if len(faulty) > len(items) * MAX_FAULTY_SHARE:
        raise ValueError(
            f"The sheet of person {person} lacks one clear answer to these questions: "
            f"{', '.join(faulty)}. An answer is the question's number and then, with no space, the "
            f"capital letter of one of its options or {BLANK}, as in: 1B 2{BLANK} 3A"
        )
    return frozenset(answers)


def _rehearsed(people: Sequence[int], items: Sequence[Item]) -> WrittenSheets:
    def answers(person: int) -> str:
        pick = random.Random(person).choice
        return " ".join(f"{n}{pick(list(item.lettered))}" for n, item in enumerate(items, start=1))

    return WrittenSheets(sheets=[WrittenSheet(person=n, answers=answers(n)) for n in people])
