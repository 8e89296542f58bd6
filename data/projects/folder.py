"""A suite that a person wrote: `personas/ID.toml`, and `projects/NAME/` with their wishes."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from askfirst.core.errors import unknown
from askfirst.core.types.task import Kind, PreferencesKey, Suite, Task
from askfirst.data.handwritten import Place, fill, read_toml, toml_files
from askfirst.data.projects.forms import (
    ProjectFile,
    WishesFile,
    read_checklist,
    read_profile,
    read_sheet,
)
from askfirst.data.projects.pairs import (
    Pair,
    Profile,
    choose,
    drafting_task,
    preferences_task,
    suite_of,
    with_priors,
)
from askfirst.data.selection import Selection


def read_projects(path: Path, name: str, kind: Kind, selection: Selection, suite: Place) -> Suite:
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
    suite.refuse_mistakes(path)

    tasks = [found[pair] for pair in choose(list(found), selection)]
    if selection.priors and kind == "preferences":
        answers = {pair: task.key_as(PreferencesKey).answers for pair, task in found.items()}
        tasks = with_priors(tasks, answers)
    return suite_of(name, tasks, list(found))


def _tasks(
    folder: Path, kind: Kind, profiles: Mapping[str, Profile | None], suite: Place
) -> Iterator[tuple[Pair, Task]]:
    # Values are read from the tables, so that they are checked even where a form failed.
    project = suite.at(f"projects/{folder.name}/project.toml")
    needed = kind == "preferences" or (folder / "project.toml").exists()
    shared = read_toml(folder / "project.toml", project) if needed else {}
    fill(ProjectFile, shared or {}, project)
    items = {}
    if kind == "preferences" and shared is not None:
        items = read_checklist(shared.get("question"), project)
    checklist = tuple(filter(None, items.values()))

    files = [file for file in toml_files(folder) if file.name != "project.toml"]
    if not files:
        project.report("No persona's wishes are beside it. Add an ID.toml for each persona.")
    for file in files:
        pair, place = Pair(folder.name, file.stem), suite.at(f"projects/{folder.name}/{file.name}")
        if profiles and pair.persona not in profiles:
            hint = f"Rename this file, or add personas/{file.name}."
            place.report(str(unknown("persona", pair.persona, profiles, hint)))
        if (table := read_toml(file, place)) is None:
            continue
        form = fill(WishesFile, table, place)
        proposal = _text(table, "proposal") or _text(shared or {}, "proposal")
        if not proposal and shared is not None:
            place.at("proposal").report(
                "The agent has nothing to start from. Add it at the top, here or in project.toml."
            )
        profile = profiles.get(pair.persona)
        if items:
            sheet = read_sheet(table.get("answers"), items, place.at("answers"))
            if profile:
                yield pair, preferences_task(pair, profile, proposal, checklist, sheet)
        elif kind == "drafting" and not _text(table, "requirements"):
            place.at("requirements").report(
                "The task hides nothing. Add it above any [table]: what they want and do not want."
            )
        elif kind == "drafting" and profile and form:
            yield pair, drafting_task(pair, profile, proposal, form.requirements)


def _text(table: Mapping[str, object], key: str) -> str:
    return str(table.get(key, "")).strip()
