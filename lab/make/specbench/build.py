"""Runs the SpecBench steps in order: personas, checklists, histories, answers and requirements."""

import random
import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from askfirst.batch.planning.models import MissingModels
from askfirst.core.types.task import Item
from askfirst.lab.make.options import SpecbenchOptions, checked_models
from askfirst.lab.make.pipeline import GeneratedSuite, Pipeline
from askfirst.lab.make.specbench import replies, steps
from askfirst.lab.make.specbench.output import PairOutput, PersonaOutput, Project, suite_files
from askfirst.lab.make.specbench.proposals import read_proposals
from askfirst.lab.make.specbench.steps import PersonaSteps
from askfirst.lab.make.specbench.traits import assign_traits
from askfirst.lab.make.step import Ask, Rejected, gather

QUESTIONS_PER_CALL = 20
PERSONAS_PER_CALL = 8


def specbench_pipeline(files: Sequence[Path], options: SpecbenchOptions) -> Pipeline:
    missing_models = MissingModels(options.rehearse)
    models = checked_models(
        options.model, "--model", "Models must write the suite.", missing_models
    )
    build = partial(_build, read_proposals(files), options.model_copy(update={"model": models}))
    return Pipeline("specbench", options, options.model, missing_models.problems, build)


async def _build(
    proposals: Mapping[str, str], options: SpecbenchOptions, ask: Ask
) -> GeneratedSuite:
    personas = await _create_personas(options, ask)
    checklists = await gather(_checklist(text, options, ask) for text in proposals.values())
    projects = {
        id: checklist if isinstance(checklist, Rejected) else Project(proposals[id], checklist)
        for id, checklist in zip(proposals, checklists, strict=True)
    }
    usable = {id: project for id, project in projects.items() if isinstance(project, Project)}
    outputs = await gather(_write_persona(persona, usable, ask) for persona in personas if usable)
    return suite_files(projects, list(zip(personas, outputs, strict=False)), options)


async def _create_personas(options: SpecbenchOptions, ask: Ask) -> list[PersonaSteps]:
    """Creates personas in batches. Each prompt lists the personas created so far."""
    models, characters = options.model, list[replies.Character]()
    traits = assign_traits(options.personas, len(models))
    for start in range(0, len(traits), PERSONAS_PER_CALL):
        batch = traits[start : start + PERSONAS_PER_CALL]
        characters += (await ask(steps.characters(models[0], batch, characters))).personas
    return [
        PersonaSteps(
            _id(index, character.name), models[index % len(models)], traits[index], character
        )
        for index, character in enumerate(characters)
    ]


def _id(index: int, name: str) -> str:
    """Ids sort by index, so that `--user-model A+B+C` gives each persona the model that made it."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return "_".join([f"p{index + 1:02}", *re.findall(r"[a-z]+", plain)])[:40]


async def _checklist(proposal: str, options: SpecbenchOptions, ask: Ask) -> tuple[Item, ...]:
    asked: list[replies.Question] = []
    while left := min(options.questions - len(asked), QUESTIONS_PER_CALL):
        asked += (await ask(steps.questions(options.model[0], proposal, left, asked))).questions
    return tuple(_item(number, question) for number, question in enumerate(asked, 1))


def _item(number: int, asked: replies.Question) -> Item:
    """Shuffles the options. A model lists the usual one first, which would reward guessing A."""
    options = random.Random(asked.question).sample(asked.options, len(asked.options))
    return Item(id=f"Q{number}", title=asked.title, question=asked.question, options=tuple(options))


async def _write_persona(
    persona: PersonaSteps, projects: Mapping[str, Project], ask: Ask
) -> PersonaOutput:
    history = await ask(persona.history())
    summary = await ask(persona.summary(history))
    pairs = await gather(_write_pair(persona, project, ask) for project in projects.values())
    return PersonaOutput(history.transcript, summary.text, dict(zip(projects, pairs, strict=True)))


async def _write_pair(persona: PersonaSteps, project: Project, ask: Ask) -> PairOutput:
    proposal = (await ask(persona.proposal(project.proposal, project.checklist))).text
    sheet = await ask(persona.answers(proposal, project.checklist))
    requirements = await ask(persona.requirements(proposal, project.checklist, sheet))
    return PairOutput(proposal, {answer.id: answer for answer in sheet.answers}, requirements)
