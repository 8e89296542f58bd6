"""Replies for rehearsals and dry runs. They pass the same checks as real ones."""

import random
from collections.abc import Sequence

from askfirst.core.spec_sections import SECTIONS
from askfirst.core.types.task import Item
from askfirst.lab.make.specbench import forms

_BLANK = "A rehearsal placeholder."

PROSE = forms.Prose(text=_BLANK)
REQUIREMENTS = forms.Requirements(
    sections=[forms.Section(section=name, want=_BLANK, do_not_want=_BLANK) for name in SECTIONS]
)


def questions(before: int, count: int) -> forms.Questions:
    return forms.Questions(
        questions=[
            forms.Question(
                title=f"Rehearsal {n}",
                question=f"Rehearsal question {n}?",
                options=[f"Choice {n}{letter}" for letter in "wxyz"],
            )
            for n in range(before + 1, before + count + 1)
        ]
    )


def characters(before: int, count: int) -> forms.Characters:
    return forms.Characters(
        personas=[
            forms.Character(
                name=f"Rehearsal {n}",
                age=40,
                occupation=_BLANK,
                location=_BLANK,
                backstory=_BLANK,
                behavioral_notes=[_BLANK],
                example_phrases=[_BLANK],
            )
            for n in range(before + 1, before + count + 1)
        ]
    )


def history(name: str) -> forms.History:
    return forms.History(exchanges=[forms.Exchange(user=f"I am {name}.", assistant=_BLANK)] * 6)


def answers(name: str, checklist: Sequence[Item]) -> forms.Answers:
    dice = random.Random(name)
    return forms.Answers(
        answers=[
            forms.Answer(id=item.id, reason=_BLANK, answer=dice.choice(("A", "B", "C", "D")))
            for item in checklist
        ]
    )
