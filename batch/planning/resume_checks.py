"""Adds a request to a run folder, unless that would mix results that do not belong together."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from pydantic import BaseModel

from askfirst.batch.planning import trust
from askfirst.batch.planning.agents import program_of
from askfirst.batch.planning.grid import PlannedRun
from askfirst.core.errors import UsageError
from askfirst.core.prompts import source
from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.arm import Arm
from askfirst.core.types.plan import Plan
from askfirst.core.types.record import digest
from askfirst.core.types.task import Task


def add_to_run(request: PlannedRun) -> RunFolder:
    folder = RunFolder(request.out)
    check(request)
    for arm, task in _tasks(request):
        # Other people's answers join a task once an arm needs them.
        if not folder.tasks.has(arm, task.id) or (
            task.priors and not folder.tasks.get(arm, task.id).priors
        ):
            folder.tasks.put(arm, task)
    trust.approve(folder.path, trust.preset_actions(request.preset))
    folder.extend(request.plan, new_texts=request.preset)
    return folder


def check(request: PlannedRun) -> None:
    folder = RunFolder(request.out)
    if request.out.is_file():
        raise UsageError(f"--out {request.out} is a file. Name a folder.")
    if folder.exists:
        _check_plan(folder.plan(), request)
    same: dict[tuple[int, int], object] = {}
    for arm, task in _tasks(request):
        stored = folder.tasks.get(arm, task.id) if folder.tasks.has(arm, task.id) else task
        if changed := list(_differences(stored, task, same)):
            raise UsageError(
                f"The task {task.id} has changed since {request.out} began: "
                f"{', '.join(changed)}. Resume with the stored tasks by --out alone, undo the "
                "change, or give a new --out."
            )


def check_prompts(used: Iterable[tuple[str, str]]) -> None:
    """`used` has the name and hash of each template behind the stored episodes."""
    if changed := sorted({name for name, was in used if _hash_now(name) != was}):
        raise UsageError(
            f"The stored episodes were played with other texts of these prompts than the run "
            f"folder holds: {', '.join(changed)}. Restore its prompts.json, or give a new --out."
        )


def check_version(stored: Arm, version: str | None, out: Path) -> None:
    if stored.version != version and not _was_misread(stored, version):
        raise UsageError(
            f"The agent {stored.agent} has changed since {out} began: it was version "
            f"{stored.version}, and is {version}. Give a --label to add it as a new arm, or a "
            "new --out."
        )


def _was_misread(stored: Arm, version: str | None) -> bool:
    """Whether an agent file is unchanged, but askfirst 0.1.0 took its UTF-8 for Windows-1252."""
    program = program_of(stored) if stored.path and Path(stored.path).is_file() else None
    if not (program and program.digest and program.misread_digest and version):
        return False
    return stored.version == version.replace(program.digest[:8], program.misread_digest[:8])


def _tasks(request: PlannedRun) -> Iterator[tuple[Arm, Task]]:
    arm = next(iter(request.plan.arms.values())).arm
    return ((arm, task) for task in request.suite.tasks)


def _check_plan(stored: Plan, request: PlannedRun) -> None:
    if stored.rehearsal != request.plan.rehearsal:
        holds = "a rehearsal" if stored.rehearsal else "real results"
        raise UsageError(f"{request.out} holds {holds}, and the two never mix. Give a new --out.")
    for id, plan in request.plan.arms.items():
        if id in stored.arms:
            check_version(stored.arms[id].arm, plan.arm.version, request.out)


def _differences(
    old: BaseModel, new: BaseModel, same: dict[tuple[int, int], object], within: str = ""
) -> Iterator[str]:
    """`same` remembers the large parts that tasks share, so that each is compared only once."""
    for name in type(new).model_fields:
        before, after = getattr(old, name, None), getattr(new, name)
        if name in ("tags", "seat") or (name == "priors" and not (before and after)):
            continue
        if (id(before), id(after)) in same or before == after:
            if name in ("rows", "priors"):
                same[id(before), id(after)] = before, after
        elif isinstance(after, BaseModel) and isinstance(before, BaseModel):
            yield from _differences(before, after, same, f"{within}{name}.")
        else:
            yield within + name


def _hash_now(template: str) -> str | None:
    try:
        return digest(source(template))
    except KeyError:
        return None
