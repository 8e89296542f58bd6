"""From options to the arms and tasks that they ask for. Nothing is stored here."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from itertools import product
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from askfirst.batch.planning import agents, preflight, resolve
from askfirst.batch.planning.agents import ResolvedAgent
from askfirst.batch.planning.options import (
    EpisodeOptions,
    ExecutionOptions,
    RunOptions,
    SuiteOptions,
)
from askfirst.core.errors import UsageError
from askfirst.core.types.arm import Arm
from askfirst.core.types.plan import ArmPlan, Plan, SuiteRecord
from askfirst.core.types.task import Kind, Suite, Task
from askfirst.data.selection import Selection
from askfirst.data.suites import SUITES, load_suite, source_of
from askfirst.harnesses.agents.registry import BUILT_IN_AGENTS
from askfirst.servers.personas.registry import CASTS

SPARE_STEPS = 30
_SHARED = {"inspections", "words", "rows", "opening", "time_limit", "label", "priors", "history"}
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PlannedRun:
    """What one command asks for, which may be a part of a larger run."""

    suite: Suite
    plan: Plan
    out: Path
    missing_models: list[str]
    """The models that it needs and does not name."""
    preset: dict[str, str] = field(default_factory=dict)
    """The text of the preset that it was made from, if any, by its id."""

    def lacking(self, execution: ExecutionOptions) -> list[str]:
        """All the set-up that it needs and does not have."""
        return self.missing_models + preflight.missing(self.plan, execution)


def suite_of(options: SuiteOptions, *, download: bool = True) -> Suite:
    if not options.suite:
        raise UsageError(f"Give --suite: {', '.join(SUITES)}, or the path of your own tasks.")
    suite = load_suite(options.suite, options, download=download)
    if not suite.tasks:
        raise UsageError(f"The suite {options.suite} has no tasks.")
    for warning in suite.warnings:
        log.warning("%s", warning)
    return suite


def only_task(suite: Suite, why: str) -> Task:
    if len(suite.tasks) != 1:
        raise UsageError(
            f"{why}, and {len(suite.tasks)} are selected. "
            f"Give --task, such as --task {suite.tasks[0].id}."
        )
    return suite.tasks[0]


def run_suite(parts: list[RunOptions], *, download: bool = True) -> Suite:
    """Other people's answers are loaded only if some agent will be given them."""
    natives = [
        n for part in parts for name in part.agent for n in BUILT_IN_AGENTS.get(name, {}).values()
    ]
    priors = any(part.priors for part in parts) or any(native.priors for native in natives)
    return suite_of(parts[0].model_copy(update={"priors": priors}), download=download)


def run_request(parts: list[RunOptions], suite: Suite) -> PlannedRun:
    """`parts` differ only in their arms."""
    requests = [_grid(part, suite) for part in parts]
    plan = reduce(Plan.extended, (request.plan for request in requests))
    options, arms = parts[0], [planned.arm for planned in plan.arms.values()]
    out = _default_folder(suite, arms, options.rehearse)
    if options.shard:
        part, count = map(int, options.shard.split("/"))
        if part > count:
            raise UsageError(f"--shard {options.shard} is past the last of {count} parts.")
        shards = {"shards": ((part, count),)}
        sharded = {id: arm.model_copy(update=shards) for id, arm in plan.arms.items()}
        plan = plan.model_copy(update={"arms": sharded})
        out = shard_folder(out, options.shard)
    missing_models = dict.fromkeys(
        problem for request in requests for problem in request.missing_models
    )
    return PlannedRun(suite, plan, options.out or out, list(missing_models))


def shard_folder(out: Path, shard: str) -> Path:
    """0/N and N/N are the same part, and so the same folder."""
    part, count = map(int, shard.split("/"))
    return out.with_name(f"{out.name}-shard-{part or count}-of-{count}")


def _grid(options: RunOptions, suite: Suite) -> PlannedRun:
    if not options.agent:
        raise UsageError("Give --agent, such as claudecode, native or the path of your own.")
    chosen = [agents.resolve_agent(name, suite.kind) for name in options.agent]
    if len({agent.name for agent in chosen}) < len({agent.path or agent.name for agent in chosen}):
        raise UsageError("Two agents have the same file name. Rename one, to tell them apart.")
    if options.model and not any(agent.takes_model for agent in chosen):
        raise UsageError(f"{chosen[0].name} uses no model. Leave out --model.")
    if options.plan_first and not any(agent.program for agent in chosen):
        raise UsageError("--plan-first is a workflow for CLI agents, and none is named.")
    missing_models = resolve.MissingModels(options.rehearse)
    arms = [
        arm
        for agent in chosen
        for model in _models(agent, options, missing_models)
        for arm in _with_ceiling(
            options, suite, missing_models, _agent_settings(agent, model, options)
        )
    ]
    return request(options, suite, arms, options.repeats, missing_models)


def _with_ceiling(
    options: RunOptions,
    suite: Suite,
    missing_models: resolve.MissingModels,
    agent: dict[str, object],
) -> Iterator[Arm]:
    if not options.only_full_information:
        yield from arms_of(options, suite, missing_models, agent)
    if options.full_information or options.only_full_information:
        # Nothing is asked, so one arm serves for every style and persona.
        unasking = options.model_copy(update={"turns": (0,)})
        yield next(arms_of(unasking, suite, missing_models, agent | {"full_information": True}))


def _agent_settings(
    agent: ResolvedAgent, model: str | None, options: RunOptions
) -> dict[str, object]:
    native = agent.native
    return {
        "agent": agent.name,
        "model": model,
        "temperature": options.temperature if model and not agent.program else None,
        "agent_max_tokens": options.agent_max_tokens if model and not agent.program else None,
        "version": agent.version,
        "path": agent.path,
        "plan_first": options.plan_first and agent.program is not None,
        "priors": options.priors or bool(native and native.priors),
        "history": options.history or ("full" if native and native.history else "summary"),
    }


def arms_of(
    options: EpisodeOptions,
    suite: Suite,
    missing_models: resolve.MissingModels,
    agent: dict[str, object],
) -> Iterator[Arm]:
    personas = resolve.personas(options.user_model, suite, missing_models)
    if options.style != ("normal",) and not CASTS[suite.kind].styled:
        raise UsageError(f"The people of {suite.name} have their own manner. Leave out --style.")
    shared = options.model_dump(exclude_none=True, include=_SHARED) | agent
    # An arm records what its agent really gets.
    shared["priors"] = shared["priors"] and any(task.priors for task in suite.tasks)
    if not any(task.brief.history for task in suite.tasks):
        shared["history"] = "summary"
    if options.steps and options.steps < max(options.turns, default=0) + 2:
        log.warning("--steps %d leaves no room to use all the questions and submit.", options.steps)
    for turns, style, persona in product(options.turns, options.style, personas):
        varied = {
            "suite": suite.name,
            "turns": turns,
            "style": style,
            "user_model": persona,
            "user_temperature": None if persona == "scripted" else options.user_temperature,
            "steps": options.steps or turns + options.inspections + SPARE_STEPS,
        }
        yield Arm.model_validate(shared | varied)


def request(
    options: EpisodeOptions,
    suite: Suite,
    arms: list[Arm],
    repeats: int,
    missing_models: resolve.MissingModels,
) -> PlannedRun:
    judges = resolve.judges(options.judge, suite, missing_models)
    resolve.prices(options)
    if options.diagnose:
        check_diagnosable(judges, suite.kind)
    counts = {task.id: repeats for task in suite.tasks}
    source = options.suite or suite.name
    record = SuiteRecord(
        source=source_of(source),
        kind=suite.kind,
        reading=_reading(options),
        revision=suite.revision,
        tags={task.id: task.tags for task in suite.tasks},
    )
    plan = Plan.model_validate(
        {
            "rehearsal": options.rehearse,
            "suites": {suite.name: record},
            "arms": {arm.id: ArmPlan(arm=arm, judges=judges, repeats=counts) for arm in arms},
            "settings": lasting(options),
        }
    )
    out = options.out or _default_folder(suite, arms, options.rehearse)
    return PlannedRun(suite, plan, out, list(dict.fromkeys(missing_models.problems)))


def check_diagnosable(judges: tuple[str, ...], kind: Kind) -> None:
    if not judges:
        raise UsageError("--diagnose works from a judge's verdicts. Leave out --judge none.")
    if kind == "drafting" and all(resolve.judge_parts(judge)[0] != "atomic" for judge in judges):
        raise UsageError(
            "--diagnose needs a verdict on each wish, and the panel gives none. "
            "Give --judge atomic:MODEL."
        )


def _reading(options: SuiteOptions) -> dict[str, Any]:
    choosing = {"task", "persona", "project", "limit", "priors", "opening"}
    given = options.model_dump(
        include=Selection.model_fields.keys() - choosing, exclude_defaults=True
    )
    paths = {name: value.resolve() for name, value in given.items() if isinstance(value, Path)}
    return dict(to_jsonable_python(given | paths))


def lasting(options: ExecutionOptions) -> dict[str, Any]:
    """The settings that a resume takes over. A cluster may be gone by then."""
    return {name: value for name, value in options.given_execution().items() if name != "ray"}


def _models(
    agent: ResolvedAgent, options: RunOptions, missing_models: resolve.MissingModels
) -> tuple[str | None, ...]:
    if not agent.takes_model:
        return (None,)
    for name in options.model:
        if agent.program:
            agent.program.check_model(name)
        else:
            resolve.check_model(name, "model")
    if options.model or agent.program or not (agent.native or options.rehearse):
        return options.model or (None,)
    return (missing_models.model("--model", f"The agent {agent.name} needs a model."),)


def _default_folder(suite: Suite, arms: list[Arm], rehearse: bool) -> Path:
    """An edited agent file gets a folder of its own, since its old results no longer hold."""
    files = sorted(
        {f"{Path(arm.agent).stem}-{(arm.version or '')[-8:]}" for arm in arms if arm.path}
    )
    return Path("runs", "-".join([suite.name, *files, *["rehearsal"] * rehearse]))
