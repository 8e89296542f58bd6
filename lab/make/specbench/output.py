"""Turns the generated personas and projects into the TOML files of a suite folder."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import tomli_w

from askfirst.core.spec_sections import SECTIONS
from askfirst.core.types.task import REHEARSAL_NOTICE, Item
from askfirst.lab.make.options import SpecbenchOptions
from askfirst.lab.make.pipeline import GeneratedSuite, public_model_name
from askfirst.lab.make.specbench import replies
from askfirst.lab.make.specbench.steps import PersonaSteps
from askfirst.lab.make.step import Rejected


@dataclass(frozen=True)
class Project:
    proposal: str
    checklist: tuple[Item, ...]


@dataclass(frozen=True)
class PairOutput:
    proposal: str
    answers: dict[str, replies.Answer]
    requirements: replies.Requirements


@dataclass(frozen=True)
class PersonaOutput:
    history: str
    summary: str
    pairs: dict[str, PairOutput | Rejected]


PersonaResults = Sequence[tuple[PersonaSteps, PersonaOutput | Rejected]]


def suite_files(
    projects: Mapping[str, Project | Rejected], results: PersonaResults, options: SpecbenchOptions
) -> GeneratedSuite:
    outputs = [
        (persona, output) for persona, output in results if isinstance(output, PersonaOutput)
    ]
    attribution = _attribution(options)
    files = {"suite.toml": _toml({"kind": ["preferences", "drafting"], "written_by": attribution})}
    findings, tasks = list[str](), 0
    for id, project in projects.items():
        pairs = [
            (p, it) for p, output in outputs if isinstance(it := output.pairs.get(id), PairOutput)
        ]
        if isinstance(project, Project) and pairs:
            files[f"projects/{id}/project.toml"] = _project_file(project)
            for persona, pair in pairs:
                files[f"projects/{id}/{persona.id}.toml"] = _pair_file(pair, project.checklist)
            findings += _agreement(id, project, [pair for _, pair in pairs])
            tasks += len(pairs)
    rejections = list(_rejections(projects, results))
    if not tasks:
        raise Rejected("\n".join(["No task is left.", *rejections]))
    for persona, output in outputs:
        played = f"# Played by {public_model_name(persona.model, options)}.\n"
        files[f"personas/{persona.id}.toml"] = played + _persona_file(persona, output)
    kept = f"{tasks} of {len(projects) * options.personas} tasks kept, of each kind."
    return GeneratedSuite(files, [attribution, kept, *findings, *rejections])


def _attribution(options: SpecbenchOptions) -> str:
    models = [public_model_name(model, options) for model in options.model[: options.personas]]
    written = f"Model-written: personas and questions by {models[0]}; the personas played by "
    return REHEARSAL_NOTICE if options.rehearse else f"{written}{', '.join(models)}."


def _persona_file(persona: PersonaSteps, output: PersonaOutput) -> str:
    past = {"history": output.history, "history_summary": output.summary}
    return _toml(persona.character.model_dump() | past | {"traits": persona.traits})


def _project_file(project: Project) -> str:
    questions = [f"\n[[question]]\n{_toml(item.model_dump())}" for item in project.checklist]
    return "".join([_toml({"proposal": project.proposal}), *questions])


def _pair_file(pairs: PairOutput, checklist: Sequence[Item]) -> str:
    parts = {part.section: part for part in pairs.requirements.sections}
    document = "\n".join(
        f"## {name.replace('_', ' ').capitalize()}\n"
        f"Want: {parts[name].want}\n\nDo not want: {parts[name].do_not_want}\n"
        for name in SECTIONS
    )
    in_order = [pairs.answers[item.id] for item in checklist]
    answers = {said.id: f"{said.answer}: {said.reason}" for said in in_order}
    return _toml({"proposal": pairs.proposal, "requirements": document, "answers": answers})


def _agreement(id: str, project: Project, pairs: Sequence[PairOutput]) -> Iterator[str]:
    """Reports the questions on which everyone agrees, since they raise every agent's score."""
    agreed = []
    for item in project.checklist:
        chosen = [said for it in pairs if (said := it.answers[item.id].answer) != "N"]
        if len(chosen) > 1 and len(set(chosen)) == 1:
            agreed.append(f"{item.id} ({item.title}: {chosen[0]})")
    if len(pairs) > 1:
        share = f"{len(agreed)} of {len(project.checklist)} questions"
        listed = f": {', '.join(agreed)}" if agreed else ""
        yield f"{id}: everyone with a preference agrees on {share}{listed}."


def _rejections(
    projects: Mapping[str, Project | Rejected], results: PersonaResults
) -> Iterator[str]:
    outcomes: dict[str, object] = {f"the project {id}": it for id, it in projects.items()}
    for persona, output in results:
        outcomes[f"the persona {persona.id}"] = output
        if isinstance(output, PersonaOutput):
            outcomes |= {f"{id}/{persona.id}": pairs for id, pairs in output.pairs.items()}
    for name, outcome in outcomes.items():
        if isinstance(outcome, Rejected):
            yield f"Rejected {name}. {outcome}"


def _toml(table: Mapping[str, Any]) -> str:
    return tomli_w.dumps(table, multiline_strings=True)
