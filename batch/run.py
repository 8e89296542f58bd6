"""Starting, resuming and judging whole runs."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from askfirst.batch.execution.event_loop import run_async
from askfirst.batch.execution.pending import Mode, PendingWork, owes_a_score
from askfirst.batch.execution.progress import ProgressListener, RunOutcome
from askfirst.batch.external_spec import enter_spec
from askfirst.batch.planning import agents, config, grid, preflight, resolve, resume_checks, trust
from askfirst.batch.planning.options import (
    ExecutionOptions,
    JudgeOptions,
    RunOptions,
    flag,
    validated,
)
from askfirst.core import prompts
from askfirst.core.errors import UsageError
from askfirst.core.storage.prompt_store import PRESET_PREFIX, first_version_texts
from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.episode import Episode
from askfirst.core.types.plan import Plan
from askfirst.core.types.task import Suite
from askfirst.core.version import askfirst_version
from askfirst.data.selection import select

log = logging.getLogger(__name__)


def run_or_resume(
    options: RunOptions, progress: ProgressListener, ask: trust.Ask | None = None
) -> tuple[RunFolder, RunOutcome]:
    if options.out and is_resume(options):
        folder = RunFolder(options.out)
        plan = resumed(folder, options)
        execution = _confirmed_access(folder, plan, options, ask, named=False)
        preflight.require(preflight.missing(plan, execution))
        for arm in (planned.arm for planned in plan.arms.values()):
            now = agents.resolve_agent(arm.path or arm.agent, plan.suites[arm.suite].kind)
            resume_checks.check_version(arm, now.version, folder.path)
        folder.extend(Plan(rehearsal=plan.rehearsal, settings=grid.lasting(options)))
    else:
        request, given = requested(options, grid.run_suite, ask)
        folder, plan = RunFolder(request.out), request.plan
        preflight.require(request.lacking(access_for(folder, given)))
        execution = _confirmed_access(folder, plan, given, ask, named=True)
        resume_checks.add_to_run(request)
    with prompts.using(folder.prompts()):
        return folder, _work(folder, plan, execution, progress, "play")


def requested(
    options: RunOptions, load: Callable[[list[RunOptions]], Suite], ask: trust.Ask | None
) -> tuple[grid.PlannedRun, ExecutionOptions]:
    """What a command asks for. A run that was begun with a preset keeps that preset's text."""
    id = f"{PRESET_PREFIX}{options.preset}"
    preset = config.packaged_preset(options.preset) if options.preset else None
    parts = config.expand(options, preset)
    request = grid.run_request(parts, load(parts))
    if preset is None:
        return request, parts[0]
    folder = RunFolder(request.out)
    if (stored := folder.texts().get(id, preset)) != preset:
        if stored != first_version_texts().get(id):
            trust.confirm(folder, trust.preset_actions({id: stored}), [], ask)
        log.warning(
            "The preset %s has changed since %s began, and the run keeps the earlier one. "
            "For the new one, give a new --out.",
            options.preset,
            folder.path,
        )
        parts = config.expand(options, stored)
        return replace(grid.run_request(parts, load(parts)), out=folder.path), parts[0]
    return replace(request, preset={id: preset}), parts[0]


def judge_run(
    path: Path, options: JudgeOptions, progress: ProgressListener, ask: trust.Ask | None, mode: Mode
) -> RunOutcome:
    """Missing scores are given with the run's own prompts, and others with the packaged ones."""
    folder = RunFolder(path)
    plan = folder.plan()
    if options.rehearse and not plan.rehearsal:
        raise UsageError(f"{path} holds real results, which a rehearsed judge must not score.")
    tasks = {
        (arm.arm.suite, task): folder.tasks.get(arm.arm, task)
        for arm in {(a.arm.suite, tuple(a.repeats)): a for a in plan.arms.values()}.values()
        for task in arm.repeats
    }
    chosen = {task.id for task in select(list(tasks.values()), options)}
    arms, missing_models = {}, resolve.MissingModels(plan.rehearsal)
    for id, arm in plan.arms.items():
        if repeats := {task: count for task, count in arm.repeats.items() if task in chosen}:
            name = arm.arm.suite
            suite = Suite(name=name, tasks=tuple(tasks[name, task] for task in repeats))
            if not (judges := resolve.judges(options.judge or arm.judges, suite, missing_models)):
                raise UsageError("--judge none would leave nothing to do. Name a judge.")
            if options.diagnose:
                grid.check_diagnosable(judges, suite.kind)
            arms[id] = arm.model_copy(update={"judges": judges, "repeats": repeats})
    asked = plan.model_copy(update={"arms": arms, "settings": grid.lasting(options)})
    execution = _confirmed_access(
        folder, asked, options, ask, named=bool(options.judge), playing=False
    )
    preflight.require(missing_models.problems + preflight.missing(asked, execution, playing=False))
    # Trying a judge on a few tasks must not make it the judge of the next resume.
    whole = {id: arm for id, arm in arms.items() if arm.repeats == plan.arms[id].repeats}
    newest = {} if mode == "judge" else _judge_prompts(asked)
    lasting = newest if whole.keys() == plan.arms.keys() else {}
    folder.extend(asked.model_copy(update={"arms": whole}), replaced_texts=lasting)
    # While a score is owed, this is finishing a judging, and must not pay for the rest again.
    if mode == "judge again" and any(
        owes_a_score(summary, arms[summary.arm].judges)
        for summary in folder.summaries()
        if summary.arm in arms and summary.task in arms[summary.arm].repeats
    ):
        mode = "judge outdated"
    with prompts.using(folder.prompts() | newest):
        return _work(folder, asked, execution, progress, mode)


def _judge_prompts(plan: Plan) -> dict[str, str]:
    """The packaged text of each prompt that the plan's judges work from, by id."""
    return {
        id: prompts.source(id)
        for arm in plan.arms.values()
        for id in resolve.judge_templates(arm.judges, plan.suites[arm.arm.suite].kind)
    }


def judge_spec(file: Path, options: JudgeOptions) -> Episode:
    folder, request = enter_spec(file, options)
    trust.approve(folder.path, trust.actions(request.plan, options, playing=False))
    _work(folder, request.plan, options, ProgressListener(), "judge outdated")
    episode = folder.episode(*next(request.plan.slots()))
    assert episode
    return episode


def is_resume(options: RunOptions) -> bool:
    return not (options.suite or options.agent or options.preset or options.config)


def resumed(folder: RunFolder, options: RunOptions) -> Plan:
    """The whole of a stored plan, as far as we can play it."""
    if (
        others := options.model_fields_set
        - ExecutionOptions.model_fields.keys()
        - {"out", "rehearse"}
    ):
        raise UsageError(
            f"--out alone resumes a run as it was planned. To use {flag(min(others))}, "
            "give --suite and --agent too."
        )
    plan = folder.plan()
    if options.rehearse and not plan.rehearsal:
        raise UsageError(f"{folder.path} holds real results, which a rehearsal must not join.")
    arms = {id: arm for id, arm in plan.arms.items() if arm.arm.agent not in agents.OUTSIDE}
    return plan.model_copy(update={"arms": arms})


def access_for(folder: RunFolder, options: ExecutionOptions) -> ExecutionOptions:
    """Flags override the stored settings. A Ray cluster is only ever named by a flag."""
    stored = folder.plan().settings if folder.exists else {}
    try:
        return validated(ExecutionOptions, {**stored, "ray": None, **options.given_execution()})
    except UsageError as error:
        raise UsageError(f"The settings in {folder.path / 'run.json'} are wrong. {error}") from None


def _confirmed_access(
    folder: RunFolder,
    plan: Plan,
    options: ExecutionOptions,
    ask: trust.Ask | None,
    *,
    named: bool,
    playing: bool = True,
) -> ExecutionOptions:
    """The settings to use, once the user knows what the folder adds to their command.

    `named` is whether the command, and not the folder, names the plan's agents and models.
    """
    execution = access_for(folder, options)
    planned = trust.actions(plan, execution, playing=playing)
    if named:
        given = trust.actions(plan, options, playing=playing)
    else:
        without_flags = trust.actions(plan, access_for(folder, ExecutionOptions()), playing=playing)
        given = [action for action in planned if action not in without_flags]
    trust.confirm(folder, planned, given, ask)
    return execution


def _work(
    folder: RunFolder,
    plan: Plan,
    execution: ExecutionOptions,
    progress: ProgressListener,
    mode: Mode,
) -> RunOutcome:
    pending = PendingWork(plan, folder.summaries(), mode, diagnose=execution.diagnose)
    if pending.to_do and folder.spend_log.file.is_symlink():
        raise UsageError(f"{folder.spend_log.file} is a link. Put a copy of the file in its place.")
    if pending.to_do or not folder.spend_log.file.exists():
        folder.restore_spend_log(pending.stored_calls)
    if pending.to_do and mode == "play":
        _warn_of_changes(folder)
    progress.begin(pending.planned, len(pending.to_do))
    halt = None
    try:
        if pending.to_do:
            # Only now: the MCP SDK takes over a second to import.
            from askfirst.batch.execution.scheduler import Scheduler

            halt = run_async(lambda: Scheduler(folder, pending, execution, progress).work())
    finally:
        progress.end()
    return RunOutcome(len(pending.unfinished), halt)


def _warn_of_changes(folder: RunFolder) -> None:
    if (begun_by := folder.plan().askfirst_version) != askfirst_version():
        log.warning(
            "%s was begun by askfirst version %s, and this is version %s. It goes on as the same "
            "arms, and the report says where a scorer or the scripted persona has changed.",
            folder.path,
            begun_by,
            askfirst_version(),
        )
    if changed := sorted(prompts.replacements()):
        log.warning(
            "%s keeps the prompts that it began with, of which these have changed since: %s. "
            "For the new ones, give a new --out.",
            folder.path,
            ", ".join(changed),
        )
