"""Builds each step of the SpecBench pipeline: its prompt, checks and stand-in reply."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from askfirst.core.prompts import render
from askfirst.core.spec_sections import SECTIONS
from askfirst.core.types.call import Prompt
from askfirst.core.types.task import Item
from askfirst.lab.make.specbench import checks, replies, stand_ins
from askfirst.lab.make.step import Step

QUESTION_TOKENS = 130
PERSONA_TOKENS = 300


def questions(
    model: str, proposal: str, count: int, earlier: Sequence[replies.Question]
) -> Step[replies.Questions]:
    asked = "\n".join(f"{question.title}: {question.question}" for question in earlier)
    return Step(
        "questions",
        model,
        _prompt("questions", proposal=proposal, count=count, asked=asked),
        stand_ins.questions(len(earlier), count),
        output_tokens=QUESTION_TOKENS * count,
        extra_input_tokens=20 * len(earlier),
        complaints=partial(checks.check_questions, count=count, earlier=tuple(earlier)),
    )


def characters(
    model: str, traits: Sequence[dict[str, str]], earlier: Sequence[replies.Character]
) -> Step[replies.Characters]:
    created = "\n".join(f"{it.name}, {it.occupation}, {it.location}" for it in earlier)
    taken = [character.name for character in earlier]
    return Step(
        "personas",
        model,
        _prompt("personas", hands=traits, cast=created),
        stand_ins.characters(len(earlier), len(traits)),
        output_tokens=PERSONA_TOKENS * len(traits),
        complaints=partial(checks.check_characters, count=len(traits), taken=taken),
    )


@dataclass(frozen=True)
class PersonaSteps:
    """Builds the steps of one persona, which one model plays in all of them."""

    id: str
    model: str
    traits: dict[str, str]
    character: replies.Character

    def history(self) -> Step[replies.History]:
        return Step(
            "history",
            self.model,
            self._prompt("history"),
            stand_ins.history(self.character.name),
            output_tokens=1800,
            extra_input_tokens=PERSONA_TOKENS,
            complaints=lambda history: checks.check_trait_labels(history.transcript),
        )

    def summary(self, history: replies.History) -> Step[replies.Prose]:
        """The summary is written from the conversation alone, like an assistant's memory."""
        prompt = _prompt("summary", history=history.transcript)
        return Step(
            "summary",
            self.model,
            prompt,
            stand_ins.PROSE,
            output_tokens=300,
            extra_input_tokens=1800,
        )

    def proposal(self, base: str, checklist: Sequence[Item]) -> Step[replies.Prose]:
        """The model does not see the checklist. The reply must not give away its answers."""
        return Step(
            "proposal",
            self.model,
            self._prompt("proposal", proposal=base),
            stand_ins.PROSE,
            output_tokens=len(base) // 3 + 50,
            extra_input_tokens=PERSONA_TOKENS,
            complaints=partial(checks.check_proposal, base=base, checklist=checklist),
        )

    def answers(self, proposal: str, checklist: Sequence[Item]) -> Step[replies.Answers]:
        listed = "\n\n".join(
            "\n".join([f"{it.id}. {it.question}", *map(". ".join, it.lettered.items())])
            for it in checklist
        )
        return Step(
            "answers",
            self.model,
            self._prompt("answers", proposal=proposal, checklist=listed),
            stand_ins.answers(self.id, checklist),
            output_tokens=45 * len(checklist),
            extra_input_tokens=2 * PERSONA_TOKENS + QUESTION_TOKENS * len(checklist),
            complaints=partial(checks.check_answers, checklist=checklist),
        )

    def requirements(
        self, proposal: str, checklist: Sequence[Item], sheet: replies.Answers
    ) -> Step[replies.Requirements]:
        said = {answer.id: answer.answer for answer in sheet.answers}
        choices = "\n".join(
            f"{it.question} {it.lettered.get(said[it.id], 'No preference.')}" for it in checklist
        )
        return Step(
            "requirements",
            self.model,
            self._prompt("requirements", proposal=proposal, choices=choices, sections=SECTIONS),
            stand_ins.REQUIREMENTS,
            output_tokens=1300,
            extra_input_tokens=2 * PERSONA_TOKENS + 45 * len(checklist),
            complaints=checks.check_requirements,
        )

    def _prompt(self, name: str, **values: object) -> Prompt:
        return _prompt(name, persona=self.character.model_dump_json(), traits=self.traits, **values)


def _prompt(name: str, **values: object) -> Prompt:
    return render(f"lab/make/specbench/prompts/{name}.md", **values)
