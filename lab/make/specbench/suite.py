"""What was made, as a folder of personas and projects."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import tomli_w

from askfirst.core.spec_sections import SECTIONS
from askfirst.core.types.task import Item
from askfirst.lab.make.options import SpecbenchOptions
from askfirst.lab.make.pipeline import REHEARSAL, Made, credited
from askfirst.lab.make.specbench import forms
from askfirst.lab.make.specbench.writer import Player
from askfirst.lab.make.steps import Rejected


@dataclass(frozen=True)
class Project:
    proposal: str
    checklist: tuple[Item, ...]


@dataclass(frozen=True)
class Wishes:
    proposal: str
    answers: dict[str, forms.Answer]
    requirements: forms.Requirements


@dataclass(frozen=True)
class Member:
    history: str
    summary: str
    wishes: dict[str, Wishes | Rejected]


Cast = Sequence[tuple[Player, Member | Rejected]]


def suite_of(
    projects: Mapping[str, Project | Rejected], cast: Cast, options: SpecbenchOptions
) -> Made:
    members = [(player, member) for player, member in cast if isinstance(member, Member)]
    credit = _credit(options)
    files = {"suite.toml": _toml({"kind": ["preferences", "drafting"], "written_by": credit})}
    findings, tasks = list[str](), 0
    for id, project in projects.items():
        wishes = [
            (p, it) for p, member in members if isinstance(it := member.wishes.get(id), Wishes)
        ]
        if isinstance(project, Project) and wishes:
            files[f"projects/{id}/project.toml"] = _project(project)
            for player, wished in wishes:
                files[f"projects/{id}/{player.id}.toml"] = _wishes(wished, project.checklist)
            findings += _agreement(id, project, [wished for _, wished in wishes])
            tasks += len(wishes)
    losses = list(_losses(projects, cast))
    if not tasks:
        raise Rejected("\n".join(["No task is left.", *losses]))
    for player, member in members:
        played = f"# Played by {credited(player.model, options)}.\n"
        files[f"personas/{player.id}.toml"] = played + _persona(player, member)
    kept = f"{tasks} of {len(projects) * options.personas} tasks kept, of each kind."
    return Made(files, [credit, kept, *findings, *losses])


def _credit(options: SpecbenchOptions) -> str:
    models = [credited(model, options) for model in options.model[: options.personas]]
    written = f"Model-written: personas and questions by {models[0]}; the personas played by "
    return REHEARSAL if options.rehearse else f"{written}{', '.join(models)}."


def _persona(player: Player, member: Member) -> str:
    past = {"history": member.history, "history_summary": member.summary}
    return _toml(player.character.model_dump() | past | {"traits": player.traits})


def _project(project: Project) -> str:
    questions = [f"\n[[question]]\n{_toml(item.model_dump())}" for item in project.checklist]
    return "".join([_toml({"proposal": project.proposal}), *questions])


def _wishes(wishes: Wishes, checklist: Sequence[Item]) -> str:
    parts = {part.section: part for part in wishes.requirements.sections}
    document = "\n".join(
        f"## {name.replace('_', ' ').capitalize()}\n"
        f"Want: {parts[name].want}\n\nDo not want: {parts[name].do_not_want}\n"
        for name in SECTIONS
    )
    in_order = [wishes.answers[item.id] for item in checklist]
    answers = {said.id: f"{said.answer}: {said.reason}" for said in in_order}
    return _toml({"proposal": wishes.proposal, "requirements": document, "answers": answers})


def _agreement(id: str, project: Project, wishes: Sequence[Wishes]) -> Iterator[str]:
    """Such questions need no asking, and lift every agent's score."""
    agreed = []
    for item in project.checklist:
        chosen = [said for it in wishes if (said := it.answers[item.id].answer) != "N"]
        if len(chosen) > 1 and len(set(chosen)) == 1:
            agreed.append(f"{item.id} ({item.title}: {chosen[0]})")
    if len(wishes) > 1:
        share = f"{len(agreed)} of {len(project.checklist)} questions"
        listed = f": {', '.join(agreed)}" if agreed else ""
        yield f"{id}: everyone with a preference agrees on {share}{listed}."


def _losses(projects: Mapping[str, Project | Rejected], cast: Cast) -> Iterator[str]:
    outcomes: dict[str, object] = {f"the project {id}": it for id, it in projects.items()}
    for player, member in cast:
        outcomes[f"the persona {player.id}"] = member
        if isinstance(member, Member):
            outcomes |= {f"{id}/{player.id}": wishes for id, wishes in member.wishes.items()}
    for name, outcome in outcomes.items():
        if isinstance(outcome, Rejected):
            yield f"Rejected {name}. {outcome}"


def _toml(table: Mapping[str, Any]) -> str:
    return tomli_w.dumps(table, multiline_strings=True)
