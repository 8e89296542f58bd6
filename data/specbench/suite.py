"""Loads a SpecBench suite. Files are fetched only for the selected tasks."""

from collections.abc import Sequence

from askfirst.core.errors import UsageError
from askfirst.core.types.task import Suite, Task
from askfirst.data.hub import open_dataset
from askfirst.data.local.projects.pairs import (
    Pair,
    Profile,
    build_suite,
    drafting_task,
    preferences_task,
    select_pairs,
    with_priors,
)
from askfirst.data.selection import Selection
from askfirst.data.specbench.convert import answer_sheet_of, checklist_of, history_of, person_of
from askfirst.data.specbench.layout import DEFAULT_LAYOUT, Layout, Source, read_layout
from askfirst.data.specbench.release import REPO, Release
from askfirst.data.specbench.values import LayoutMismatch


def load_specbench(selection: Selection, *, download: bool) -> Suite:
    layout = read_layout(selection.layout or DEFAULT_LAYOUT)
    store = open_dataset(REPO, selection.data_dir, download=download)
    release = Release(store)
    try:
        pairs = release.pairs(layout.ids)
        chosen = select_pairs(pairs, selection)
        read_tasks = _TASK_READERS[selection.kind or "preferences"]
        tasks = read_tasks(release, layout, chosen, pairs if selection.priors else ())
    except LayoutMismatch as mismatch:
        hint = (
            f"Correct [{mismatch.setting}] in {selection.layout}, which --layout names."
            if selection.layout
            else f"Copy {DEFAULT_LAYOUT}, correct [{mismatch.setting}] in it, and give "
            "--layout COPY."
        )
        raise UsageError(f"{store.name} does not fit the layout: {mismatch}\n{hint}") from None
    suite = build_suite(f"specbench-{selection.kind}", tasks, pairs)
    warnings = (*suite.warnings, *_missing_histories(release, layout, chosen))
    return suite.model_copy(update={"revision": store.revision, "warnings": warnings})


def _drafting(
    release: Release, layout: Layout, chosen: Sequence[Pair], _for_priors: Sequence[Pair]
) -> list[Task]:
    release.fetch(
        _shared_files(release, layout, chosen) + _paths("requirements", layout.requirements, chosen)
    )
    profiles = _profiles(release, layout, chosen)
    return [
        drafting_task(
            pair,
            profiles[pair.persona],
            release.read("proposal", layout.proposal, pair).text(),
            release.read("requirements", layout.requirements, pair).text(),
        )
        for pair in chosen
    ]


def _preferences(
    release: Release, layout: Layout, chosen: Sequence[Pair], for_priors: Sequence[Pair]
) -> list[Task]:
    projects = {pair.project: pair for pair in chosen}
    answering = [pair for pair in for_priors if pair.project in projects] or chosen
    release.fetch(
        _shared_files(release, layout, chosen)
        + _paths("questions", layout.questions, chosen)
        + _paths("answers", layout.answers, answering)
    )
    profiles = _profiles(release, layout, chosen)
    checklists = {
        project: checklist_of(release.read("questions", layout.questions, pair), layout.questions)
        for project, pair in projects.items()
    }
    sheets = {
        pair: answer_sheet_of(
            release.read("answers", layout.answers, pair), layout.answers, checklists[pair.project]
        )
        for pair in answering
    }
    tasks = [
        preferences_task(
            pair,
            profiles[pair.persona],
            release.read("proposal", layout.proposal, pair).text(),
            checklists[pair.project],
            sheets[pair],
        )
        for pair in chosen
    ]
    answers = {pair: sheet.answers for pair, sheet in sheets.items()}
    return with_priors(tasks, answers) if for_priors else tasks


_TASK_READERS = {"preferences": _preferences, "drafting": _drafting}


def _shared_files(
    release: Release, layout: Layout, chosen: Sequence[Pair]
) -> list[tuple[str, str]]:
    """The files that both kinds of task need."""
    histories = _paths("history", layout.history, chosen) if layout.history else []
    return [
        *_paths("persona", layout.persona, chosen),
        *_paths("summary", layout.summary, chosen),
        *_paths("proposal", layout.proposal, chosen),
        *((table, path) for table, path in histories if release.has(path)),
    ]


def _paths(table: str, source: Source, pairs: Sequence[Pair]) -> list[tuple[str, str]]:
    return [(table, path) for path in dict.fromkeys(map(source.path, pairs))]


def _profiles(release: Release, layout: Layout, chosen: Sequence[Pair]) -> dict[str, Profile]:
    profiles = {}
    for id, pair in {pair.persona: pair for pair in chosen}.items():
        history = ""
        if layout.history and release.has(layout.history.path(pair)):
            history = history_of(release.read("history", layout.history, pair), layout.history)
        profiles[id] = Profile(
            person=person_of(release.read("persona", layout.persona, pair), layout.persona, id),
            summary=release.read("summary", layout.summary, pair).text(),
            history=history,
        )
    return profiles


def _missing_histories(release: Release, layout: Layout, chosen: Sequence[Pair]) -> list[str]:
    expected = _paths("history", layout.history, chosen) if layout.history else []
    if not (absent := [path for _, path in expected if not release.has(path)]):
        return []
    return [
        f"No transcript for {len(absent)} of the selected personas, so agents get only their "
        f"summaries. {absent[0]} is absent; {release.describe_parent(absent[0])}. To read them "
        "from elsewhere, correct [history] in a file for --layout."
    ]
