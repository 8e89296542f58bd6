"""Loads the AREAs-Lab suite. Rows and gold units are fetched only for the selected tasks."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from askfirst.core.errors import SetupError, UsageError
from askfirst.core.types.record import Record
from askfirst.core.types.task import REHEARSAL_OWNER, Group, RequirementsKey, Row, Rows, Suite, Task
from askfirst.data.areas.gold import UnusableGold, read_gold, units_of
from askfirst.data.areas.quality_filter import check_critical, reason_to_drop, scores
from askfirst.data.areas.release import (
    PUBLISHED,
    REPO,
    DatasetFiles,
    find_datasets,
    read_json,
    validate_content,
)
from askfirst.data.areas.tasks_file import read_tasks
from askfirst.data.hub import Hub, LocalCopy, open_dataset
from askfirst.data.selection import Selection, matching, select, task_patterns


class SampledRows(Record):
    defining_instances: tuple[Row, ...]
    non_defining_instances: tuple[Row, ...]


def load_areas(selection: Selection, *, download: bool) -> Suite:
    check_critical(selection)
    # Read each @FILE once: it may be a pipe.
    selection = selection.model_copy(update={"task": task_patterns(selection)})
    release = open_dataset(REPO, selection.data_dir, download=download)
    datasets = find_datasets(release)
    names = _selectable_datasets(selection, datasets, release.name)
    present = [datasets[name] for name in names if name in datasets]

    paths = release.fetch(dataset.tasks for dataset in present)
    read = [pair for d in present for pair in read_tasks(paths[d.tasks], d.name, selection)]
    found = [task for task, _ in read]
    if not found:
        raise UsageError(f"{release.name} has no task: every tasks_info is empty. Get a full copy.")
    dropped = {
        task.id: why
        for task, validations in read
        if (why := reason_to_drop(validations, selection))
    }
    tasks, warnings = _with_rows_and_units(select(found, selection, dropped), datasets, release)

    if absent := len(names) - len(present):
        warnings.append(f"{release.name} lacks {absent} of the paper's 16 datasets.")
    warnings += [
        f"Read {d.tasks}, not {', '.join(d.ignored_versions)}."
        for d in present
        if d.ignored_versions
    ]
    unscored = {task.id for task, validations in read if not scores(validations)}
    if selection.min_score or selection.min_critical:
        warnings += [
            f"{task.id} has no validation scores, so the filter let it through."
            for task in tasks
            if task.id in unscored
        ]
    return Suite(
        name="areas",
        tasks=tuple(tasks),
        revision=release.revision,
        groups=tuple(_group(name, found, dropped) for name in names),
        warnings=tuple(warnings),
        placeholders=any(task.tags["dataset"].startswith(f"{REHEARSAL_OWNER}/") for task in tasks),
    )


def _selectable_datasets(selection: Selection, present: Collection[str], source: str) -> list[str]:
    """The datasets, present or published, that --task or --project can match."""
    published = PUBLISHED if PUBLISHED.keys() & present else {}
    names = sorted({*present, *published}, key=str.lower)
    matches = [_datasets_with_task(pattern, names) for pattern in selection.task]
    matches += [set(matching("project", pattern, names)) for pattern in selection.project]
    for matched in matches:
        if matched.isdisjoint(present):
            raise SetupError(f"{source} lacks {min(matched)}. Give --data-dir a full copy.")
    return [name for name in names if not matches or any(name in matched for matched in matches)]


def _datasets_with_task(pattern: str, names: list[str]) -> set[str]:
    """The datasets whose task ids could match. Ids have a fixed form, so this needs no download."""
    numbers = re.findall(r"(?:user|task)_(\d+)", pattern)
    possible = {
        f"{name}/user_{user}_task_{task}": name
        for name in names
        for user in [*"12345", *numbers]
        for task in [*"01", *numbers]
    }
    return {possible[id] for id in matching("task", pattern, possible)}


def _with_rows_and_units(
    tasks: Sequence[Task], datasets: dict[str, DatasetFiles], release: Hub | LocalCopy
) -> tuple[list[Task], list[str]]:
    """The tasks with their rows and units, and a warning for each whose gold was unusable."""
    used = [datasets[name] for name in dict.fromkeys(task.tags["dataset"] for task in tasks)]
    paths = release.fetch(path for d in used for path in (d.rows, d.gold) if path)
    completed, warnings = [], []
    for dataset in used:
        if not dataset.rows:
            raise SetupError(
                f"{release.name} lacks data_sampled/{dataset.name}/data_sampled.json, the rows "
                "that agents inspect. Add the file, or select other datasets with --project."
            )
        rows = _read_rows(paths[dataset.rows])
        released = read_gold(paths[dataset.gold]) if dataset.gold else {}
        for task in (task for task in tasks if task.tags["dataset"] == dataset.name):
            key = task.key_as(RequirementsKey)
            try:
                if gold := released.get(task.id.rpartition("/")[2]):
                    key = key.model_copy(update={"units": units_of(gold, key.requirement)})
            except UnusableGold as why:
                warnings.append(
                    f"{task.id}: its released units {why}, "
                    "so the judge will split the requirement itself."
                )
            completed.append(task.model_copy(update={"rows": rows, "key": key}))
    return completed, warnings


def _read_rows(path: Path) -> Rows:
    sampled = validate_content(SampledRows, read_json(path), path)
    return Rows(defining=sampled.defining_instances, non_defining=sampled.non_defining_instances)


def _group(name: str, found: Sequence[Task], dropped: Collection[str]) -> Group:
    ids = [task.id for task in found if task.tags["dataset"] == name]
    kept = sum(id not in dropped for id in ids)
    return Group(name=name, found=len(ids), kept=kept, published=PUBLISHED.get(name))
