"""Placeholder replies for rehearsals and dry runs of the SpecBench pipeline.

They pass the same checks as real replies.
"""

import random
from collections.abc import Sequence

from askfirst.core.spec_sections import SECTIONS
from askfirst.core.types.task import Item
from askfirst.lab.make.specbench import replies

_BLANK = "A rehearsal placeholder."

PROSE = replies.Prose(text=_BLANK)
REQUIREMENTS = replies.Requirements(
    sections=[replies.Section(section=name, want=_BLANK, do_not_want=_BLANK) for name in SECTIONS]
)


def questions(before: int, count: int) -> replies.Questions:
    return replies.Questions(
        questions=[
            replies.Question(
                title=f"Rehearsal {n}",
                question=f"Rehearsal question {n}?",
                options=[f"Choice {n}{letter}" for letter in "wxyz"],
            )
            for n in range(before + 1, before + count + 1)
        ]
    )


def characters(before: int, count: int) -> replies.Characters:
    return replies.Characters(
        personas=[
            replies.Character(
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


def history(name: str) -> replies.History:
    return replies.History(exchanges=[replies.Exchange(user=f"I am {name}.", assistant=_BLANK)] * 6)


def answers(name: str, checklist: Sequence[Item]) -> replies.Answers:
    generator = random.Random(name)
    return replies.Answers(
        answers=[
            replies.Answer(id=item.id, reason=_BLANK, answer=generator.choice(("A", "B", "C", "D")))
            for item in checklist
        ]
    )
