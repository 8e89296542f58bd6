"""Stores a spec that was written elsewhere as an episode with no questions, so it can be judged."""

from datetime import UTC, datetime
from pathlib import Path

from askfirst.batch.planning import grid, preflight, resume_checks
from askfirst.batch.planning.agents import SPEC
from askfirst.batch.planning.models import MissingModels
from askfirst.batch.planning.options import JudgeOptions
from askfirst.batch.planning.planner import PlannedRun
from askfirst.batch.planning.vertex import through_vertex
from askfirst.core.errors import UsageError
from askfirst.core.files import read_text
from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.arm import Arm
from askfirst.core.types.episode import Episode
from askfirst.core.types.event import Submitted
from askfirst.core.types.record import digest
from askfirst.core.types.task import Budget, Task
from askfirst.core.version import askfirst_version
from askfirst.servers.kinds import RULES
from askfirst.servers.tools import Refusal, Submit, parse

MAX_WORDS = 100_000


def store_spec(file: Path, options: JudgeOptions) -> PlannedRun:
    """Each distinct spec text gets its own arm, labelled with the file's name and a hash."""
    # Every option counts as given, so that none is taken over from an earlier spec's command.
    options = through_vertex(JudgeOptions.model_validate(options.model_dump()))
    suite = grid.suite_of(options)
    task = grid.only_task(suite, "--spec is scored against one task")
    spec = _read_spec(file, task)
    arm = Arm(
        suite=suite.name,
        agent=SPEC,
        label=f"{file.name} {digest(spec)[:6]}",
        user_model="none",
        style="normal",
        turns=0,
        inspections=0,
        steps=1,
        words=MAX_WORDS,
        time_limit=1,
    )
    missing_models = MissingModels(options.rehearse)
    plan = grid.plan_arms(options, suite, [arm], missing_models)
    if not plan.arms[arm.id].judges:
        raise UsageError("--judge none would leave nothing to do. Name a judge.")
    name = f"{suite.name}-specs-rehearsal" if options.rehearse else f"{suite.name}-specs"
    folder = RunFolder(options.out or Path("runs", name))
    planned = PlannedRun(plan, folder, options, suite.tasks, missing_models.problems)
    preflight.require(planned.missing_setup(playing=False))
    preflight.import_plugins(preflight.needs_of_plan(plan, playing=False))
    resume_checks.add_to_run(planned)
    if folder.episode(arm.id, task.id, 0) is None:
        episode = Episode(
            task=task.id,
            arm=arm,
            repeat=0,
            rehearsal=options.rehearse,
            request=task.request,
            started=datetime.now(UTC),
            seconds=0,
            ending="submitted",
            events=(Submitted(spec=spec, final=True),),
            unsupervised=True,
            askfirst_version=askfirst_version(),
        )
        folder.save(episode)
    return planned


def _read_spec(file: Path, task: Task) -> str:
    """The file's text as `submit_spec` would store it, with a very high word limit."""
    brief = task.brief.model_copy(update={"budget": Budget(words=MAX_WORDS)})
    if not (accept := RULES[brief.kind].submission):
        raise UsageError(
            f"{task.id} is a {brief.kind} task, which takes no spec. Leave out --spec."
        )
    try:
        submit = parse("submit_spec", {"spec": read_text(file)})
        assert isinstance(submit, Submit)
        return accept(brief, submit.spec, True)
    except Refusal as refusal:
        raise UsageError(f"{file} cannot be scored. {refusal}") from None
