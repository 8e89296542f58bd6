"""Builds preferences and drafting tasks from a user's folder, or from dicts with the same keys.

A folder holds `personas/ID.toml`, `projects/NAME/project.toml` and `projects/NAME/ID.toml`.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from askfirst.core.errors import unknown
from askfirst.core.types.task import Item, PreferencesKey, Suite, Task
from askfirst.data.local.projects.pairs import (
    Pair,
    Profile,
    build_suite,
    drafting_task,
    preferences_task,
    select_pairs,
    with_priors,
)
from askfirst.data.local.projects.schemas import (
    Checklist,
    PairFile,
    PluginTask,
    ProjectFile,
    read_answers,
    read_checklist,
    read_profile,
)
from askfirst.data.local.validation import ErrorCollector, Table, read_toml, toml_files, validate
from askfirst.data.selection import Selection


class _Parts(NamedTuple):
    """What one task is built from. Raw tables are used, so that every mistake in them is found."""

    pair: Pair
    profile: Profile | None
    """None if the persona is missing or has a mistake."""
    proposal: str
    checklist: Checklist
    table: Table
    """Holds the persona's `answers` or `requirements`."""


class ProjectKind(NamedTuple):
    has_checklist: bool
    build_task: Callable[[_Parts, ErrorCollector], Task | None]


def from_folder(kind: ProjectKind, path: Path, errors: ErrorCollector) -> list[Task]:
    profiles = {
        file.stem: _read_persona_file(file, errors.at(f"personas/{file.name}"))
        for file in toml_files(path / "personas")
    }
    folders = sorted(folder for folder in path.glob("projects/[!.]*") if folder.is_dir())
    if not profiles:
        errors.at("personas").report("There is no persona. Add personas/ID.toml for each.")
    if not folders:
        errors.at("projects").report(
            "There is no project. Add projects/NAME/project.toml for each."
        )
    return [task for folder in folders for task in _project_tasks(kind, folder, profiles, errors)]


def from_dicts(
    kind: ProjectKind, tables: Mapping[str, Table], _folder: Path, suite_errors: ErrorCollector
) -> list[Task]:
    """An id is PROJECT/PERSONA, as in a folder, or else names only a persona."""
    tasks = []
    checklists: dict[str, Checklist] = {}
    for id, table in tables.items():
        errors = suite_errors.at(f"task {id!r}")
        project, _, persona = id.rpartition("/")
        pair = Pair(project, persona)
        if not persona or pair.id != id:
            errors.at("id").report("It starts or ends with a slash. Write PROJECT/PERSONA.")
        validate(PluginTask, table, errors)
        described = table.get("persona", {})
        is_table = isinstance(described, dict)
        profile = read_profile(persona, described, errors.at("persona")) if is_table else None
        if not (proposal := _text(table, "proposal")):
            errors.at("proposal").report("The agent has nothing to start from. Add it.")
        # Tasks with the same questions share them, and a mistake in them is reported once.
        questions = repr(table.get("question"))
        if kind.has_checklist and questions not in checklists:
            checklists[questions] = read_checklist(table.get("question"), errors)
        parts = _Parts(pair, profile, proposal, checklists.get(questions, Checklist({})), table)
        tasks.append(kind.build_task(parts, errors))
    return [task for task in tasks if task]


def select_suite(name: str, tasks: Sequence[Task], selection: Selection) -> Suite:
    by_pair = {Pair.of(task): task for task in tasks}
    selected = [by_pair[pair] for pair in select_pairs(list(by_pair), selection)]
    if selection.priors:
        answered = {task.id: task for task in _with_priors(tasks)}
        selected = [answered.get(task.id, task) for task in selected]
    return build_suite(name, selected, list(by_pair))


def _with_priors(tasks: Sequence[Task]) -> Iterator[Task]:
    """The tasks that have a checklist, each with other people's answers to that same checklist."""
    by_checklist: dict[tuple[Item, ...], list[Task]] = defaultdict(list)
    for task in tasks:
        if task.brief.checklist:
            by_checklist[task.brief.checklist].append(task)
    for group in by_checklist.values():
        answers = {Pair.of(task): task.key_as(PreferencesKey).answers for task in group}
        yield from with_priors(group, answers)


def _read_persona_file(file: Path, errors: ErrorCollector) -> Profile | None:
    table = read_toml(file, errors)
    return None if table is None else read_profile(file.stem, table, errors)


def _project_tasks(
    kind: ProjectKind,
    folder: Path,
    profiles: Mapping[str, Profile | None],
    suite_errors: ErrorCollector,
) -> Iterator[Task]:
    project_errors = suite_errors.at(f"projects/{folder.name}/project.toml")
    is_needed = kind.has_checklist or (folder / "project.toml").exists()
    project = read_toml(folder / "project.toml", project_errors) if is_needed else {}
    validate(ProjectFile, project or {}, project_errors)
    checklist = Checklist({})
    if kind.has_checklist and project is not None:
        checklist = read_checklist(project.get("question"), project_errors)

    files = [file for file in toml_files(folder) if file.name != "project.toml"]
    if not files:
        project_errors.report("No persona's wishes are beside it. Add an ID.toml for each persona.")
    for file in files:
        pair = Pair(folder.name, file.stem)
        errors = suite_errors.at(f"projects/{folder.name}/{file.name}")
        if profiles and pair.persona not in profiles:
            hint = f"Rename this file, or add personas/{file.name}."
            errors.report(str(unknown("persona", pair.persona, profiles, hint)))
        if (table := read_toml(file, errors)) is None:
            continue
        validate(PairFile, table, errors)
        proposal = _text(table, "proposal") or _text(project or {}, "proposal")
        if not proposal and project is not None:
            errors.at("proposal").report(
                "The agent has nothing to start from. Add it at the top, here or in project.toml."
            )
        parts = _Parts(pair, profiles.get(pair.persona), proposal, checklist, table)
        if task := kind.build_task(parts, errors):
            yield task


def _preferences_task(parts: _Parts, errors: ErrorCollector) -> Task | None:
    if not parts.checklist.by_id:
        return None
    sheet = read_answers(parts.table.get("answers"), parts.checklist.by_id, errors.at("answers"))
    if parts.profile is None:
        return None
    return preferences_task(parts.pair, parts.profile, parts.proposal, parts.checklist.items, sheet)


def _drafting_task(parts: _Parts, errors: ErrorCollector) -> Task | None:
    if not (requirements := _text(parts.table, "requirements")):
        errors.at("requirements").report(
            "The task hides nothing. Add it above any [table]: what they want and do not want."
        )
    if parts.profile is None:
        return None
    return drafting_task(parts.pair, parts.profile, parts.proposal, requirements)


def _text(table: Table, key: str) -> str:
    return str(table.get(key, "")).strip()


PREFERENCES = ProjectKind(has_checklist=True, build_task=_preferences_task)
DRAFTING = ProjectKind(has_checklist=False, build_task=_drafting_task)
