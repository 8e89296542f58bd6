"""Scores a spec that was made elsewhere, as an episode in which nothing was asked."""

from datetime import UTC, datetime
from pathlib import Path

from askfirst.batch.planning import grid, preflight, resolve, resume_checks
from askfirst.batch.planning.agents import SPEC
from askfirst.batch.planning.options import EpisodeOptions, JudgeOptions
from askfirst.core.errors import UsageError
from askfirst.core.files import read_text
from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.arm import Arm
from askfirst.core.types.episode import Episode
from askfirst.core.types.event import Submitted
from askfirst.core.types.record import digest
from askfirst.core.version import askfirst_version
from askfirst.servers.kinds import RULES
from askfirst.servers.tools import Refusal, Submit, parse


def enter_spec(file: Path, options: JudgeOptions) -> tuple[RunFolder, grid.PlannedRun]:
    """Store the spec, so that it is judged, shown and reported like any other."""
    suite = grid.suite_of(options)
    task = grid.only_task(suite, "--spec is scored against one task")
    try:
        submit = parse("submit_spec", {"spec": read_text(file)})
        assert isinstance(submit, Submit)
        brief = task.brief.model_copy(update={"budget": _ARM.budget})
        spec = RULES[suite.kind].submission(brief, submit.spec, True)
    except Refusal as refusal:
        raise UsageError(f"{file} cannot be scored. {refusal}") from None
    arm = _ARM.model_copy(update={"suite": suite.name, "label": f"{file.name} {digest(spec)[:6]}"})
    out = options.out or Path("runs", f"{suite.name}-specs{'-rehearsal' * options.rehearse}")
    settings = EpisodeOptions.model_validate(options.model_dump() | {"out": out})
    request = grid.request(settings, suite, [arm], 1, resolve.MissingModels(options.rehearse))
    if not request.plan.arms[arm.id].judges:
        raise UsageError("--judge none would leave nothing to do. Name a judge.")
    preflight.require(request.lacking(options))
    folder = resume_checks.add_to_run(request)
    if folder.episode(arm.id, task.id, 0) is None:
        episode = Episode(
            task=task.id,
            arm=arm,
            repeat=0,
            rehearsal=options.rehearse,
            request=task.brief.request,
            started=datetime.now(UTC),
            seconds=0,
            ending="submitted",
            events=(Submitted(spec=spec, final=True),),
            unsupervised=True,
            askfirst_version=askfirst_version(),
        )
        folder.save(episode)
    return folder, request


_ARM = Arm(
    suite="",
    agent=SPEC,
    user_model="none",
    style="normal",
    turns=0,
    inspections=0,
    steps=1,
    words=100_000,
    time_limit=1,
)
