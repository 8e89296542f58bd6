"""Turns the options of `askfirst serve` into a plan with one arm, and checks the set-up."""

import logging
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass

from askfirst.batch.planning import grid, preflight, resume_checks
from askfirst.batch.planning.model_checks import model_uses, warn_of_models
from askfirst.batch.planning.models import MissingModels
from askfirst.batch.planning.options import ExecutionOptions, ServeOptions
from askfirst.batch.planning.planner import PlannedRun
from askfirst.batch.planning.vertex import through_vertex
from askfirst.core.errors import UsageError
from askfirst.core.kinds import KINDS
from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.arm import SERVED, Arm
from askfirst.core.types.task import Suite
from askfirst.data.local.facts import without_pattern_checks

DIRECT_TIME_LIMIT_S = 86_400.0
"""A day, since MCP hosts start their servers long before anyone uses them."""
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Serving:
    """What one `askfirst serve` command offers."""

    client: str
    execution: ExecutionOptions
    suite: PlannedRun
    """The episodes that `next_task` hands out."""
    direct: PlannedRun | None
    """The episode that any other tool begins, if the command is for just one episode."""


def plan_serving(options: ServeOptions) -> Serving:
    options = through_vertex(options)
    if options.ray:
        raise UsageError("serve plays its episodes on this machine. Leave out --ray.")
    suite, given = _suite_of(options), options.model_fields_set
    if KINDS[suite.kind].builds:
        raise UsageError(
            f"{suite.name} has build tasks, whose agent must start in a workspace. Give `askfirst "
            "run` an agent file that starts yours."
        )
    missing_models = MissingModels(options.rehearse)
    arms = list(grid.arms_of(options, suite, missing_models, {"agent": SERVED}))
    if len(arms) != 1:
        raise UsageError("serve plays one arm. Give one --turns, --style and --user-model.")
    plan = grid.plan_arms(options, suite, arms, missing_models, options.repeats)
    folder = RunFolder(options.out or grid.default_folder(plan))
    planned, direct = PlannedRun(plan, folder, options, suite.tasks), None
    if len(suite.tasks) == 1 and not given & {"repeats", "max_cost"}:
        limit = options.time_limit if "time_limit" in given else DIRECT_TIME_LIMIT_S
        arm = Arm.model_validate(dict(arms[0]) | {"time_limit": limit})
        direct_plan = grid.plan_arms(options, suite, [arm], missing_models)
        direct = PlannedRun(direct_plan, folder, options, suite.tasks)
    # The cap applies to the whole run, even if another command stored it.
    stored = planned.execution
    cap = {"max_cost": stored.max_cost, "price": stored.price}
    execution = options.execution.model_copy(update=cap)
    needs = preflight.needs_of_plan(plan)
    missing = preflight.missing(needs, options if direct else execution)
    preflight.require(missing_models.problems + missing)
    warn_of_models(model_uses(plan))
    if options.max_cost is not None:
        log.warning("--max-cost counts the persona and the judges, and not what your agent spends.")
    with redirect_stdout(sys.stderr):
        preflight.import_plugins(needs)
    for each in filter(None, [planned, direct]):
        resume_checks.check(each)
    resume_checks.check_judges(planned)
    return Serving(options.client, execution, planned, direct)


def _suite_of(options: ServeOptions) -> Suite:
    """A server may be started for every tool call, so tasks that are stored are not checked again.

    They are compared with the stored ones later.
    """
    folder = RunFolder(options.out) if options.out else None
    if folder and folder.exists:
        with without_pattern_checks():
            suite = grid.suite_of(options)
        for arm in (each.arm for each in folder.plan().arms.values()):
            same = (arm.suite, arm.opening) == (suite.name, options.opening)
            if same and all(folder.tasks.has(arm, task.id) for task in suite.tasks):
                return suite
    return grid.suite_of(options)


def only_arm(planned: PlannedRun) -> Arm:
    (arm_plan,) = planned.plan.arms.values()
    return arm_plan.arm
