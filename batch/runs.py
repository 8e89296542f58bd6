"""Starting, resuming and judging whole runs."""

from pathlib import Path

from askfirst.batch import enrol, grid, names
from askfirst.batch.loop import run_async
from askfirst.batch.options import Access, JudgeOptions, RunOptions, flag
from askfirst.batch.outside import enter_spec
from askfirst.batch.pool import Mode, Pool, Tally, Watcher, slots
from askfirst.core.episodes import Episode
from askfirst.core.errors import UsageError
from askfirst.core.plans import ArmPlan, Plan
from askfirst.core.store import RunFolder
from askfirst.core.tasks import Suite
from askfirst.data.selection import select


def run(options: RunOptions, watcher: Watcher) -> tuple[RunFolder, Tally]:
    if options.out and not options.suite and not options.agent:
        folder = RunFolder(options.out)
        plan = _resumed(folder, options)
        return folder, _work(folder, plan, options, watcher, "play")
    request = grid.run_request(options, grid.suite_of(options))
    enrol.require(enrol.lacking(request, options))
    folder = enrol.enrol(request)
    return folder, _work(folder, request.plan, options, watcher, "play")


def judge_run(path: Path, options: JudgeOptions, watcher: Watcher, *, again: bool) -> Tally:
    folder = RunFolder(path)
    plan = folder.plan()
    if options.rehearse and not plan.rehearsal:
        raise UsageError(f"{path} holds real results, which a rehearsed judge must not score.")
    tasks = {
        (arm.arm.suite, task): folder.task(arm.arm, task)
        for arm in {(a.arm.suite, tuple(a.repeats)): a for a in plan.arms.values()}.values()
        for task in arm.repeats
    }
    chosen = {task.id for task in select(list(tasks.values()), options)}
    arms, unnamed = {}, names.Unnamed(plan.rehearsal)
    for id, arm in plan.arms.items():
        if repeats := {task: count for task, count in arm.repeats.items() if task in chosen}:
            name = arm.arm.suite
            suite = Suite(name=name, tasks=tuple(tasks[name, task] for task in repeats))
            if not (judges := names.judges(options.judge or arm.judges, suite, unnamed)):
                raise UsageError("--judge none would leave nothing to do. Name a judge.")
            arms[id] = ArmPlan(arm=arm.arm, judges=judges, repeats=repeats)
    asked = plan.model_copy(update={"arms": arms})
    if not plan.rehearsal:
        models = enrol.models_of(arms.values(), playing=False)
        enrol.require(unnamed.problems + enrol.missing(models, _access(plan, options)))
    folder.extend(asked)
    return _work(folder, asked, options, watcher, "judge again" if again else "judge")


def judge_spec(file: Path, options: JudgeOptions) -> Episode:
    folder, request = enter_spec(file, options)
    _work(folder, request.plan, options, Watcher(), "judge")
    episode = folder.episode(*next(slots(request.plan)))
    assert episode
    return episode


def _resumed(folder: RunFolder, options: RunOptions) -> Plan:
    """The whole of a stored plan, as far as we can play it."""
    if others := options.model_fields_set - Access.model_fields.keys() - {"out", "rehearse"}:
        raise UsageError(
            f"--out alone resumes a run as it was planned. To use {flag(min(others))}, "
            "give --suite and --agent too."
        )
    plan = folder.plan()
    if options.rehearse and not plan.rehearsal:
        raise UsageError(f"{folder.path} holds real results, which a rehearsal must not join.")
    arms = {id: arm for id, arm in plan.arms.items() if arm.arm.agent not in names.OUTSIDE}
    for arm in (planned.arm for planned in arms.values()):
        enrol.check_version(arm, names.agent(arm.path or arm.agent).version, folder.path)
    if not plan.rehearsal:
        enrol.require(enrol.missing(enrol.models_of(arms.values()), _access(plan, options)))
    return plan.model_copy(update={"arms": arms})


def _access(plan: Plan, options: Access) -> Access:
    return Access.model_validate(plan.settings | options.access(only_given=True))


def _work(folder: RunFolder, plan: Plan, options: Access, watcher: Watcher, mode: Mode) -> Tally:
    return run_async(lambda: Pool(folder, plan, watcher, mode).work(_access(plan, options)))
