"""Adds a plan to a run folder, unless something that the stored results depend on has changed."""

import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from pydantic import BaseModel

from askfirst.batch.planning import trust
from askfirst.batch.planning.agents import program_of, resolve_agent
from askfirst.batch.planning.models import split_name
from askfirst.batch.planning.planner import PlannedRun
from askfirst.core import plugins, prompts
from askfirst.core.errors import UsageError
from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.arm import Arm
from askfirst.core.types.plan import Plan
from askfirst.core.types.plugin import Plugin
from askfirst.core.types.record import digest
from askfirst.core.types.task import Task

_NEW_ARM = "Give a --label to add it as a new arm, or a new --out."
_DRAFTING_BRIEF = "core/briefs/drafting.md"


def add_to_run(planned: PlannedRun) -> None:
    """Stores the plan, its tasks and its prompts. The folder is made if it is new."""
    folder = planned.folder
    check(planned)
    for arm, task in _tasks(planned):
        folder.tasks.put_files(task)
        # Other people's answers are stored with a task once some arm needs them.
        if not folder.tasks.has(arm, task.id) or (
            task.priors and not folder.tasks.get(arm, task.id).priors
        ):
            folder.tasks.put(arm, task)
    trust.approve(folder.path, trust.preset_actions(planned.preset))
    folder.extend(planned.plan, new_texts=planned.preset)


def check(planned: PlannedRun) -> None:
    """Raises UsageError if the plan does not fit what its folder already holds."""
    folder = planned.folder
    if folder.path.is_file():
        raise UsageError(f"--out {folder.path} is a file. Name a folder.")
    if folder.exists:
        _check_plan(folder, planned.plan)
    equal: dict[tuple[int, int], object] = {}
    for arm, task in _tasks(planned):
        stored = folder.tasks.get(arm, task.id) if folder.tasks.has(arm, task.id) else task
        if changed := list(_differences(stored, task, equal)):
            raise UsageError(
                f"The task {task.id} has changed since {folder.path} began: {', '.join(changed)}. "
                "Resume with the stored tasks by --out alone, undo the change, or give a new --out."
            )


def with_current_versions(plan: Plan) -> Plan:
    """A stored plan, with the versions that its agents and plug-ins have now."""
    arms = {}
    for id, planned in plan.arms.items():
        arm = planned.arm
        agent = resolve_agent(arm.path or arm.agent, plan.suites[arm.suite].kind)
        persona = arm.persona_plugin and plugins.find_again(plugins.PERSONA, arm.persona_plugin)
        judges = {
            name: plugins.find_again(plugins.JUDGE, plugin)
            for name, plugin in planned.judge_plugins.items()
        }
        # A built-in agent can still play its earlier versions.
        version = arm.version if agent.built_in else agent.version
        arm = arm.model_copy(update={"version": version, "persona_plugin": persona})
        arms[id] = planned.model_copy(update={"arm": arm, "judge_plugins": judges})
    return plan.model_copy(update={"arms": arms})


def check_judges(planned: PlannedRun) -> None:
    """Raises UsageError if a judge plug-in has changed since it gave a score that would be kept."""
    folder = planned.folder
    current = {
        name: plugin
        for arm in planned.plan.arms.values()
        for name, plugin in arm.judge_plugins.items()
    }
    for summary in folder.summaries() if current else ():
        for judge, version in summary.scorer_versions.items():
            plugin = current.get(split_name(judge)[0] or "")
            if plugin and summary.status == "scored" and version != plugin.version:
                command = shlex.join(["askfirst", "judge", str(folder.path), "--outdated"])
                raise UsageError(
                    f"The judge {plugin.name} has changed since it scored {folder.path}: it was "
                    f"version {version}, and is {plugin.version}. First score the stored episodes "
                    f"again, with: {command}"
                )


def check_prompts(used: Iterable[tuple[str, str]]) -> None:
    """`used` has the id and hash of each prompt behind the stored episodes."""
    if changed := sorted({id for id, hash in used if _current_hash(id) != hash}):
        raise UsageError(
            f"The stored episodes were played with other texts of these prompts than the run "
            f"folder holds: {', '.join(changed)}. Restore its prompts.json, or give a new --out."
        )


def _check_plan(folder: RunFolder, plan: Plan) -> None:
    stored = folder.plan()
    if stored.rehearsal != plan.rehearsal:
        holds = "a rehearsal" if stored.rehearsal else "real results"
        raise UsageError(f"{folder.path} holds {holds}, and the two never mix. Give a new --out.")
    on_paper = any(each.arm.conditions == "paper" for each in plan.arms.values())
    if on_paper and "brief.conditions" not in folder.prompts().get(_DRAFTING_BRIEF, ""):
        raise UsageError(
            f"The prompts stored in {folder.path} do not support --conditions paper. "
            "Give a new --out."
        )
    for id in plan.arms.keys() & stored.arms.keys():
        old, new = stored.arms[id].arm, plan.arms[id].arm
        if old.version != new.version and not _was_misread(old, new):
            raise UsageError(
                f"The agent {old.agent} has changed since {folder.path} began: it was version "
                f"{old.version}, and is {new.version}. {_NEW_ARM}"
            )
        before, now = _version(old.persona_plugin), _version(new.persona_plugin)
        # A persona may be mended while all of its episodes have failed.
        if before != now and any(s.arm == id and s.status != "failed" for s in folder.summaries()):
            raise UsageError(
                f"The persona {old.user_model} has changed since {folder.path} began: it was "
                f"version {before}, and is {now}. {_NEW_ARM}"
            )


def _version(plugin: Plugin | None) -> str | None:
    return plugin.version if plugin else None


def _was_misread(old: Arm, new: Arm) -> bool:
    """Whether an agent file's version differs only because 0.1.0 read it as Windows-1252."""
    program = program_of(new) if new.path and Path(new.path).is_file() else None
    if not (program and program.digest and program.misread_digest and new.version):
        return False
    return old.version == new.version.replace(program.digest[:8], program.misread_digest[:8])


def _tasks(planned: PlannedRun) -> Iterator[tuple[Arm, Task]]:
    """Each task with the plan's first arm, from which the task's file name is derived."""
    for arm in list(planned.plan.arms.values())[:1]:
        yield from ((arm.arm, task) for task in planned.tasks)


def _differences(
    old: BaseModel, new: BaseModel, equal: dict[tuple[int, int], object], within: str = ""
) -> Iterator[str]:
    """The names of the fields that differ.

    `equal` remembers the large parts that tasks share, so that each is compared only once.
    """
    for name in type(new).model_fields:
        before, after = getattr(old, name, None), getattr(new, name)
        if name in ("tags", "seat", "sources", "archive") or (
            name == "priors" and not (before and after)
        ):
            continue
        if (id(before), id(after)) in equal or before == after:
            if name in ("rows", "priors"):
                equal[id(before), id(after)] = before, after
        elif isinstance(after, BaseModel) and isinstance(before, BaseModel):
            yield from _differences(before, after, equal, f"{within}{name}.")
        else:
            yield within + name


def _current_hash(id: str) -> str | None:
    try:
        return digest(prompts.source(id))
    except KeyError:
        return None
