"""Starting, resuming and judging whole runs."""

from pathlib import Path

from askfirst.batch import agents, config, enrol, grid, names, setup
from askfirst.batch.loop import run_async
from askfirst.batch.options import Access, JudgeOptions, RunOptions, flag
from askfirst.batch.outside import enter_spec
from askfirst.batch.stock import Mode, Stock, owes_a_score
from askfirst.batch.watcher import Tally, Watcher
from askfirst.core.episodes import Episode
from askfirst.core.errors import UsageError
from askfirst.core.plans import Plan
from askfirst.core.store import RunFolder
from askfirst.core.tasks import Suite
from askfirst.data.selection import select


def run(options: RunOptions, watcher: Watcher) -> tuple[RunFolder, Tally]:
    if options.out and is_resume(options):
        folder = RunFolder(options.out)
        plan = resumed(folder, options)
        access = access_for(folder, options)
        setup.require(setup.missing(plan, access))
        for arm in (planned.arm for planned in plan.arms.values()):
            now = agents.named(arm.path or arm.agent, plan.suites[arm.suite].kind)
            enrol.check_version(arm, now.version, folder.path)
        folder.extend(Plan(rehearsal=plan.rehearsal, settings=grid.lasting(options)))
    else:
        parts = config.expand(options)
        request = grid.run_request(parts, grid.run_suite(parts))
        access = access_for(RunFolder(request.out), parts[0])
        setup.require(request.lacking(access))
        folder, plan = enrol.enrol(request), request.plan
    return folder, _work(folder, plan, access, watcher, "play")


def judge_run(path: Path, options: JudgeOptions, watcher: Watcher, *, again: bool) -> Tally:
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
    arms, unnamed = {}, names.Unnamed(plan.rehearsal)
    for id, arm in plan.arms.items():
        if repeats := {task: count for task, count in arm.repeats.items() if task in chosen}:
            name = arm.arm.suite
            suite = Suite(name=name, tasks=tuple(tasks[name, task] for task in repeats))
            if not (judges := names.judges(options.judge or arm.judges, suite, unnamed)):
                raise UsageError("--judge none would leave nothing to do. Name a judge.")
            if options.diagnose:
                grid.check_diagnosable(judges, suite.kind)
            arms[id] = arm.model_copy(update={"judges": judges, "repeats": repeats})
    asked = plan.model_copy(update={"arms": arms, "settings": grid.lasting(options)})
    access = access_for(folder, options)
    setup.require(unnamed.problems + setup.missing(asked, access, playing=False))
    # Trying a judge on a few tasks must not make it the judge of the next resume.
    whole = {id: arm for id, arm in arms.items() if arm.repeats == plan.arms[id].repeats}
    folder.extend(asked.model_copy(update={"arms": whole}))
    # While a score is owed, this is finishing a judging, and must not pay for the rest again.
    again = again and not any(
        owes_a_score(summary, arms[summary.arm].judges)
        for summary in folder.summaries()
        if summary.arm in arms and summary.task in arms[summary.arm].repeats
    )
    return _work(folder, asked, access, watcher, "judge again" if again else "judge")


def judge_spec(file: Path, options: JudgeOptions) -> Episode:
    folder, request = enter_spec(file, options)
    _work(folder, request.plan, options, Watcher(), "judge")
    episode = folder.episode(*next(request.plan.slots()))
    assert episode
    return episode


def is_resume(options: RunOptions) -> bool:
    return not (options.suite or options.agent or options.preset or options.config)


def resumed(folder: RunFolder, options: RunOptions) -> Plan:
    """The whole of a stored plan, as far as we can play it."""
    if others := options.model_fields_set - Access.model_fields.keys() - {"out", "rehearse"}:
        raise UsageError(
            f"--out alone resumes a run as it was planned. To use {flag(min(others))}, "
            "give --suite and --agent too."
        )
    plan = folder.plan()
    if options.rehearse and not plan.rehearsal:
        raise UsageError(f"{folder.path} holds real results, which a rehearsal must not join.")
    arms = {id: arm for id, arm in plan.arms.items() if arm.arm.agent not in agents.OUTSIDE}
    return plan.model_copy(update={"arms": arms})


def access_for(folder: RunFolder, options: Access) -> Access:
    """What a run was last given holds, its cap too, unless it is given anew."""
    stored = folder.plan().settings if folder.exists else {}
    return Access.model_validate(stored | options.given_access())


def _work(folder: RunFolder, plan: Plan, access: Access, watcher: Watcher, mode: Mode) -> Tally:
    stock = Stock(plan, folder.summaries(), mode, diagnose=access.diagnose)
    watcher.begin(stock.planned, len(stock.to_do))
    halt = None
    try:
        if stock.to_do:
            # Only now: the MCP SDK takes over a second to import.
            from askfirst.batch.pool import Pool

            halt = run_async(lambda: Pool(folder, stock, access, watcher).work())
    finally:
        watcher.end()
    return Tally(len(stock.unfinished), halt)
