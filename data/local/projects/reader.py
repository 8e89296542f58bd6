"""A suite that a person wrote: `personas/ID.toml`, and `projects/NAME/` with their wishes."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from askfirst.core.errors import unknown
from askfirst.core.types.task import Kind, PreferencesKey, Suite, Task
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
    PairFile,
    ProjectFile,
    read_checklist,
    read_profile,
    read_sheet,
)
from askfirst.data.local.validation import ErrorCollector, read_toml, toml_files, validate
from askfirst.data.selection import Selection


def read_projects(
    path: Path, name: str, kind: Kind, selection: Selection, suite: ErrorCollector
) -> Suite:
    """Raises one UsageError that lists every mistake in the folder, selected or not."""
    profiles = {
        file.stem: read_profile(file, suite.at(f"personas/{file.name}"))
        for file in toml_files(path / "personas")
    }
    folders = sorted(folder for folder in path.glob("projects/[!.]*") if folder.is_dir())
    if not profiles:
        suite.at("personas").report("There is no persona. Add personas/ID.toml for each.")
    if not folders:
        suite.at("projects").report("There is no project. Add projects/NAME/project.toml for each.")
    found = {
        pair: task for folder in folders for pair, task in _tasks(folder, kind, profiles, suite)
    }
    suite.raise_if_any(path)

    tasks = [found[pair] for pair in select_pairs(list(found), selection)]
    if selection.priors and kind == "preferences":
        answers = {pair: task.key_as(PreferencesKey).answers for pair, task in found.items()}
        tasks = with_priors(tasks, answers)
    return build_suite(name, tasks, list(found))


def _tasks(
    folder: Path, kind: Kind, profiles: Mapping[str, Profile | None], suite: ErrorCollector
) -> Iterator[tuple[Pair, Task]]:
    # Values are read from the tables, so that they are checked even where a form failed.
    project = suite.at(f"projects/{folder.name}/project.toml")
    needed = kind == "preferences" or (folder / "project.toml").exists()
    shared = read_toml(folder / "project.toml", project) if needed else {}
    validate(ProjectFile, shared or {}, project)
    items = {}
    if kind == "preferences" and shared is not None:
        items = read_checklist(shared.get("question"), project)
    checklist = tuple(filter(None, items.values()))

    files = [file for file in toml_files(folder) if file.name != "project.toml"]
    if not files:
        project.report("No persona's wishes are beside it. Add an ID.toml for each persona.")
    for file in files:
        pair, errors = Pair(folder.name, file.stem), suite.at(f"projects/{folder.name}/{file.name}")
        if profiles and pair.persona not in profiles:
            hint = f"Rename this file, or add personas/{file.name}."
            errors.report(str(unknown("persona", pair.persona, profiles, hint)))
        if (table := read_toml(file, errors)) is None:
            continue
        parsed = validate(PairFile, table, errors)
        proposal = _text(table, "proposal") or _text(shared or {}, "proposal")
        if not proposal and shared is not None:
            errors.at("proposal").report(
                "The agent has nothing to start from. Add it at the top, here or in project.toml."
            )
        profile = profiles.get(pair.persona)
        if items:
            sheet = read_sheet(table.get("answers"), items, errors.at("answers"))
            if profile:
                yield pair, preferences_task(pair, profile, proposal, checklist, sheet)
        elif kind == "drafting" and not _text(table, "requirements"):
            errors.at("requirements").report(
                "The task hides nothing. Add it above any [table]: what they want and do not want."
            )
        elif kind == "drafting" and profile and parsed:
            yield pair, drafting_task(pair, profile, proposal, parsed.requirements)


def _text(table: Mapping[str, object], key: str) -> str:
    return str(table.get(key, "")).strip()
