"""The pipeline: checklists and personas first, then each persona's history and wishes."""

import random
import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from askfirst.batch.planning.models import MissingModels
from askfirst.core.types.task import Item
from askfirst.lab.make.options import SpecbenchOptions, models_named
from askfirst.lab.make.pipeline import Made, Pipeline
from askfirst.lab.make.specbench import forms, writer
from askfirst.lab.make.specbench.proposals import read_proposals
from askfirst.lab.make.specbench.suite import Member, Project, Wishes, suite_of
from askfirst.lab.make.specbench.traits import spread
from askfirst.lab.make.specbench.writer import Player
from askfirst.lab.make.steps import Ask, Rejected, together

QUESTIONS_A_CALL = 20
PERSONAS_A_CALL = 8


def specbench_pipeline(files: Sequence[Path], options: SpecbenchOptions) -> Pipeline:
    unnamed = MissingModels(options.rehearse)
    models = models_named(options.model, "--model", "Models must write the suite.", unnamed)
    build = partial(_build, read_proposals(files), options.model_copy(update={"model": models}))
    return Pipeline("specbench", options, options.model, unnamed.problems, build)


async def _build(proposals: Mapping[str, str], options: SpecbenchOptions, ask: Ask) -> Made:
    players = await _players(options, ask)
    checklists = await together(_checklist(text, options, ask) for text in proposals.values())
    projects = {
        id: checklist if isinstance(checklist, Rejected) else Project(proposals[id], checklist)
        for id, checklist in zip(proposals, checklists, strict=True)
    }
    usable = {id: project for id, project in projects.items() if isinstance(project, Project)}
    members = await together(_member(player, usable, ask) for player in players if usable)
    return suite_of(projects, list(zip(players, members, strict=False)), options)


async def _players(options: SpecbenchOptions, ask: Ask) -> list[Player]:
    """In batches, each of which sees who is already cast."""
    models, cast = options.model, list[forms.Character]()
    traits = spread(options.personas, len(models))
    for start in range(0, len(traits), PERSONAS_A_CALL):
        batch = traits[start : start + PERSONAS_A_CALL]
        cast += (await ask(writer.characters(models[0], batch, cast))).personas
    return [
        Player(_id(seat, character.name), models[seat % len(models)], traits[seat], character)
        for seat, character in enumerate(cast)
    ]


def _id(seat: int, name: str) -> str:
    """Ids sort by seat, so that `--user-model A+B+C` gives each persona the model that made it."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return "_".join([f"p{seat + 1:02}", *re.findall(r"[a-z]+", plain)])[:40]


async def _checklist(proposal: str, options: SpecbenchOptions, ask: Ask) -> tuple[Item, ...]:
    asked: list[forms.Question] = []
    while left := min(options.questions - len(asked), QUESTIONS_A_CALL):
        asked += (await ask(writer.questions(options.model[0], proposal, left, asked))).questions
    return tuple(_item(number, question) for number, question in enumerate(asked, 1))


def _item(number: int, asked: forms.Question) -> Item:
    """A model lists the usual choice first, which would reward an agent that always says A."""
    options = random.Random(asked.question).sample(asked.options, len(asked.options))
    return Item(id=f"Q{number}", title=asked.title, question=asked.question, options=tuple(options))


async def _member(player: Player, projects: Mapping[str, Project], ask: Ask) -> Member:
    history = await ask(player.history())
    summary = await ask(player.summary(history))
    wishes = await together(_wishes(player, project, ask) for project in projects.values())
    return Member(history.transcript, summary.text, dict(zip(projects, wishes, strict=True)))


async def _wishes(player: Player, project: Project, ask: Ask) -> Wishes:
    proposal = (await ask(player.proposal(project.proposal, project.checklist))).text
    sheet = await ask(player.answers(proposal, project.checklist))
    requirements = await ask(player.requirements(proposal, project.checklist, sheet))
    return Wishes(proposal, {answer.id: answer for answer in sheet.answers}, requirements)
