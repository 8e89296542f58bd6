"""Runs, resumes and judges whole runs: plan, check, store the plan, then schedule its episodes."""

import logging
from dataclasses import replace
from pathlib import Path

from askfirst.batch.execution.event_loop import run_async
from askfirst.batch.execution.listeners import ProgressListener
from askfirst.batch.execution.pending import Mode, PendingWork, RunOutcome, lacks_a_score
from askfirst.batch.external_spec import store_spec
from askfirst.batch.planning import config, preflight, resume_checks, trust
from askfirst.batch.planning.builds import build_actions
from askfirst.batch.planning.judges import judges_of, prompt_hashes
from askfirst.batch.planning.model_checks import model_uses, warn_of_models
from askfirst.batch.planning.options import ExecutionOptions, JudgeOptions, RunOptions
from askfirst.batch.planning.planner import PlannedRun, execution_options, plan_judging, plan_run
from askfirst.batch.serve.closing import close_overdue
from askfirst.core import prompts
from askfirst.core.errors import UsageError
from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.episode import Episode
from askfirst.core.types.plan import Plan
from askfirst.core.version import askfirst_version
from askfirst.data.suites import kind_of

log = logging.getLogger(__name__)


def run_or_resume(
    options: RunOptions, progress: ProgressListener, ask: trust.ConsentPrompt | None = None
) -> tuple[RunFolder, RunOutcome]:
    """Carries out `askfirst run`. `ask` gets the user's consent to run someone else's folder."""
    planned = plan_run(options, ask)
    from_folder = not planned.tasks
    _confirm(planned, ask, from_folder=from_folder, playing=True)
    preflight.require(planned.missing_setup())
    if from_folder:
        planned = replace(planned, plan=resume_checks.with_current_versions(planned.plan))
    resume_checks.check_judges(planned)
    preflight.import_plugins(preflight.needs_of_plan(planned.plan))
    resume_checks.add_to_run(planned)
    warn_of_models(model_uses(planned.plan))
    with prompts.using(planned.folder.prompts()):
        return planned.folder, _execute(planned, progress, "play")


def judge_run(
    path: Path,
    options: JudgeOptions,
    progress: ProgressListener,
    ask: trust.ConsentPrompt | None,
    mode: Mode,
) -> RunOutcome:
    """`askfirst judge DIR`.

    Missing scores are given with the run's own prompts, and new ones with the packaged prompts.
    """
    folder = RunFolder(path)
    planned = plan_judging(folder, options)
    plan, stored = planned.plan, folder.plan()
    close_overdue(folder)
    _confirm(planned, ask, from_folder=not options.judge, playing=False)
    preflight.require(planned.missing_setup(playing=False))
    preflight.import_plugins(preflight.needs_of_plan(plan, playing=False))
    warn_of_models(model_uses(plan, playing=False))
    # Trying a judge on a few tasks must not make it the judge of the next resume.
    whole = {id: arm for id, arm in plan.arms.items() if arm.repeats == stored.arms[id].repeats}
    new_prompts = {} if mode == "judge" else _new_judge_prompts(folder, plan)
    folder.extend(
        plan.model_copy(update={"arms": whole}),
        replaced_texts=new_prompts if whole.keys() == stored.arms.keys() else {},
    )
    # An interrupted `judge` is finished by the same command, without paying for the rest again.
    if mode == "judge again" and _some_score_is_missing(folder, plan):
        mode = "judge outdated"
    with prompts.using(folder.prompts() | new_prompts):
        return _execute(planned, progress, mode)


def preset_options(options: JudgeOptions, preset: str, folder: Path | None) -> JudgeOptions:
    """`askfirst judge --preset`: the paper's judges and, where there is no folder, its suite."""
    options, suite = config.with_preset_judges(options, preset)
    if not folder:
        return options.model_copy(update={"suite": options.suite or suite})
    kinds = {record.kind for record in RunFolder(folder).plan().suites.values()}
    if others := kinds - {kind_of(suite)}:
        raise UsageError(
            f"The judges of {preset} score {kind_of(suite)} tasks, and {folder} holds "
            f"{min(others)} tasks. Give --judge instead."
        )
    return options


def judge_spec(file: Path, options: JudgeOptions) -> tuple[RunFolder, Episode]:
    """`askfirst judge --spec FILE`."""
    planned = store_spec(file, options)
    _confirm(planned, None, from_folder=False, playing=False)
    warn_of_models(model_uses(planned.plan, playing=False))
    _execute(planned, ProgressListener(), "judge outdated")
    episode = planned.folder.episode(*next(planned.plan.slots()))
    assert episode
    return planned.folder, episode


def _execute(planned: PlannedRun, progress: ProgressListener, mode: Mode) -> RunOutcome:
    """Finds the episodes that need work, and hands them to the scheduler."""
    folder, execution = planned.folder, planned.execution
    if execution.ray and mode == "play" and planned.build_tasks:
        raise UsageError("Build tasks are not played on Ray. For several machines, give --shard.")
    pending = PendingWork(planned.plan, folder.summaries(), mode, diagnose=execution.diagnose)
    if pending.to_do and folder.spend_log.file.is_symlink():
        raise UsageError(f"{folder.spend_log.file} is a link. Put a copy of the file in its place.")
    if pending.to_do or not folder.spend_log.file.exists():
        folder.restore_spend_log(pending.stored_calls)
    if pending.to_do and mode == "play":
        _warn_of_upgrade(folder)
    progress.begin(pending.planned, len(pending.to_do))
    halt = None
    try:
        if pending.to_do:
            # Imported late, since the MCP SDK takes over a second to import.
            from askfirst.batch.execution.scheduler import Scheduler

            halt = run_async(lambda: Scheduler(folder, pending, execution, progress).run())
    finally:
        progress.end()
    return RunOutcome(len(pending.unfinished), halt)


def _confirm(
    planned: PlannedRun, ask: trust.ConsentPrompt | None, *, from_folder: bool, playing: bool
) -> None:
    """Asks for consent to whatever the folder adds to the command, unless it is already approved.

    `from_folder` is true if the folder, and not the command, names the agents and models.
    """

    def actions(execution: ExecutionOptions) -> list[str]:
        builds = build_actions(planned.build_tasks, no_sandbox=planned.given.no_sandbox)
        return [*trust.actions(planned.plan, execution, playing=playing), *dict.fromkeys(builds)]

    everything = actions(planned.execution)
    if from_folder:
        stored = actions(execution_options(planned.folder, ExecutionOptions()))
        given = [action for action in everything if action not in stored]
    else:
        given = actions(planned.given)
    trust.confirm(planned.folder, everything, given, ask)


def _new_judge_prompts(folder: RunFolder, plan: Plan) -> dict[str, str]:
    """The packaged text of each of the judges' prompts that the folder has in another wording.

    A prompt that agents or personas use too keeps its stored text, or the run could not resume.
    """
    stored = folder.prompts()
    ids = {id for arm in plan.arms for id in prompt_hashes(judges_of(plan, arm))}
    changed = {id for id in ids if stored.get(id) != prompts.source(id)}
    for summary in folder.summaries() if changed else ():
        changed -= summary.templates.keys()
    return {id: prompts.source(id) for id in changed}


def _some_score_is_missing(folder: RunFolder, plan: Plan) -> bool:
    return any(
        lacks_a_score(summary, plan.arms[summary.arm].judges)
        for summary in folder.summaries()
        if summary.arm in plan.arms and summary.task in plan.arms[summary.arm].repeats
    )


def _warn_of_upgrade(folder: RunFolder) -> None:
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
