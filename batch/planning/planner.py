"""Turns a command's options into a PlannedRun. A real run and a dry run both start here.

Nothing is written, spent or started, apart from an agent's version command.
"""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from pathlib import Path

from askfirst.batch.planning import config, grid, preflight, trust
from askfirst.batch.planning.agents import EXTERNAL
from askfirst.batch.planning.builds import missing_for_builds
from askfirst.batch.planning.judges import (
    check_diagnosable,
    choose_judges,
    plan_fields,
    with_effort,
)
from askfirst.batch.planning.model_checks import check_efforts
from askfirst.batch.planning.models import MissingModels
from askfirst.batch.planning.options import (
    ExecutionOptions,
    JudgeOptions,
    RunOptions,
    flag,
    validated,
)
from askfirst.batch.planning.vertex import role_on_vertex, through_vertex
from askfirst.core.errors import UsageError
from askfirst.core.kinds import KINDS
from askfirst.core.storage.prompt_store import PRESET_PREFIX, first_version_texts
from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.plan import Plan
from askfirst.core.types.task import Suite, Task
from askfirst.data.selection import select
from askfirst.harnesses.agents.registry import BUILT_IN_AGENTS

SuiteLoader = Callable[[list[RunOptions]], Suite]
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PlannedRun:
    """The work that one command will do, which may be part of a larger run."""

    plan: Plan
    folder: RunFolder
    given: ExecutionOptions
    """The execution options that the command itself gives."""
    tasks: tuple[Task, ...] = ()
    """Empty if the plan and its tasks come from the folder."""
    missing_models: list[str] = field(default_factory=list)
    """A message for each model that is needed and was not named."""
    preset: Mapping[str, str] = field(default_factory=dict)
    """The text of the preset that the plan was made from, by its id."""

    @property
    def execution(self) -> ExecutionOptions:
        return execution_options(self.folder, self.given)

    def missing_setup(self, *, playing: bool = True) -> list[str]:
        needs = preflight.needs_of_plan(self.plan, playing=playing)
        return [
            *dict.fromkeys(self.missing_models),
            *preflight.missing(needs, self.execution),
            *missing_for_builds(self.build_tasks, no_sandbox=self.given.no_sandbox),
        ]

    @cached_property
    def build_tasks(self) -> list[Task]:
        plan = self.plan
        arms = [it for it in plan.arms.values() if KINDS[plan.suites[it.arm.suite].kind].builds]
        if self.tasks:
            return list(self.tasks if arms else ())
        stored = {(each.arm.suite, id): each.arm for each in arms for id in each.repeats}
        return [self.folder.tasks.get(arm, id) for (_, id), arm in stored.items()]


def plan_run(
    options: RunOptions,
    ask: trust.ConsentPrompt | None,
    load_suite: SuiteLoader = grid.suite_for_run,
) -> PlannedRun:
    """Plans a new or resumed run.

    `ask` gets the user's consent before a stored preset that differs from ours is used.
    """
    if options.out and not (options.suite or options.agent or options.preset or options.config):
        return _stored_run(RunFolder(options.out), options)
    planned = _with_preset(options, ask, load_suite)
    if options.iterations and not any(each.arm.iterations for each in planned.plan.arms.values()):
        raise UsageError("--iterations is for the agent hybrid, which is not named.")
    return planned


def _with_preset(
    options: RunOptions, ask: trust.ConsentPrompt | None, load_suite: SuiteLoader
) -> PlannedRun:
    """Plans from the options and their preset, if any. A folder keeps the preset it began with."""
    if not options.preset:
        return _new_run(config.expand(options, None), load_suite)
    id, packaged = f"{PRESET_PREFIX}{options.preset}", config.packaged_preset(options.preset)
    planned = _new_run(config.expand(options, packaged), load_suite)
    folder = planned.folder
    stored = folder.texts().get(id, packaged)
    if stored == packaged:
        return replace(planned, preset={id: packaged})
    if stored != first_version_texts().get(id):
        trust.confirm(folder, trust.preset_actions({id: stored}), [], ask)
    log.warning(
        "The preset %s has changed since %s began, and the run keeps the earlier one. "
        "For the new one, give a new --out.",
        options.preset,
        folder.path,
    )
    return replace(_new_run(config.expand(options, stored), load_suite), folder=folder)


def plan_judging(folder: RunFolder, options: JudgeOptions) -> PlannedRun:
    """A stored plan, cut down to the selected tasks, with the judges that are to score them."""
    stored, options = folder.plan(), through_vertex(options)
    if options.rehearse and not stored.rehearsal:
        raise UsageError(
            f"{folder.path} holds real results, which a rehearsed judge must not score."
        )
    # Most arms have the same tasks, which are read only once.
    distinct = {(each.arm.suite, tuple(each.repeats)): each for each in stored.arms.values()}
    tasks = {
        (each.arm.suite, id): folder.tasks.get(each.arm, id)
        for each in distinct.values()
        for id in each.repeats
    }
    selected = {task.id for task in select(list(tasks.values()), options)}
    arms, missing_models = {}, MissingModels(stored.rehearsal)
    for arm_id, planned in stored.arms.items():
        if not (repeats := {id: n for id, n in planned.repeats.items() if id in selected}):
            continue
        name = planned.arm.suite
        suite = Suite(name=name, tasks=tuple(tasks[name, id] for id in repeats))
        stored_plugins = {} if options.judge else planned.judge_plugins
        names = options.judge or planned.judges
        names = tuple(map(role_on_vertex, names)) if options.vertex else names
        if not (judges := choose_judges(names, suite, missing_models, stored_plugins)):
            raise UsageError("--judge none would leave nothing to do. Name a judge.")
        judges = with_effort(judges, options.judge_effort)
        if options.diagnose:
            check_diagnosable(judges)
        arms[arm_id] = planned.model_copy(update={"repeats": repeats, **plan_fields(judges)})
    plan = stored.model_copy(update={"arms": arms, "settings": options.to_store()})
    check_efforts(plan, execution_options(folder, options).max_tokens, playing=False)
    return PlannedRun(plan, folder, options, missing_models=missing_models.problems)


def execution_options(folder: RunFolder, given: ExecutionOptions) -> ExecutionOptions:
    """Flags override the stored settings. --ray and --no-sandbox come only from flags."""
    stored = folder.plan().settings if folder.exists else {}
    try:
        only_given = {"ray": given.ray, "no_sandbox": given.no_sandbox}
        return validated(ExecutionOptions, {**stored, **given.to_store(), **only_given})
    except UsageError as error:
        raise UsageError(f"The settings in {folder.path / 'run.json'} are wrong. {error}") from None


def _new_run(parts: list[RunOptions], load_suite: SuiteLoader) -> PlannedRun:
    """Plans a run from several sets of options, which differ only in their arms."""
    options, suite = parts[0], load_suite(parts)
    missing_models = MissingModels(options.rehearse)
    plan = reduce(Plan.extended, (grid.plan_grid(part, suite, missing_models) for part in parts))
    out: Path = grid.default_folder(plan)
    if options.shard:
        plan, out = grid.sharded(plan, options.shard), config.shard_folder(out, options.shard)
    folder = RunFolder(options.out or out)
    plan = _with_stored_built_ins(plan, folder) if folder.exists else plan
    return PlannedRun(plan, folder, options, suite.tasks, missing_models.problems)


def _with_stored_built_ins(plan: Plan, folder: RunFolder) -> Plan:
    """An arm that an earlier version of a built-in agent began goes on with that version."""
    arms = dict(plan.arms)
    for id, stored in folder.plan().arms.items():
        if id in arms and stored.arm.agent in BUILT_IN_AGENTS:
            arm = arms[id].arm.model_copy(update={"version": stored.arm.version})
            arms[id] = arms[id].model_copy(update={"arm": arm})
    return plan.model_copy(update={"arms": arms})


def _stored_run(folder: RunFolder, options: RunOptions) -> PlannedRun:
    """The folder's whole plan, without the arms whose agents askfirst cannot start."""
    allowed = {*ExecutionOptions.model_fields, "out", "rehearse"}
    if others := options.model_fields_set - allowed:
        raise UsageError(
            f"--out alone resumes a run as it was planned. To use {flag(min(others))}, "
            "give --suite and --agent too."
        )
    stored = folder.plan()
    if options.rehearse and not stored.rehearsal:
        raise UsageError(f"{folder.path} holds real results, which a rehearsal must not join.")
    arms = {id: each for id, each in stored.arms.items() if each.arm.agent not in EXTERNAL}
    plan = stored.model_copy(update={"arms": arms, "settings": options.to_store()})
    return PlannedRun(plan, folder, options)
