"""Builds a plan's arms: one for each combination of agent, model, effort and other grid flags."""

import logging
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from askfirst.batch.planning.agents import ResolvedAgent, resolve_agent
from askfirst.batch.planning.judges import (
    check_diagnosable,
    choose_judges,
    plan_fields,
    with_effort,
)
from askfirst.batch.planning.model_checks import check_efforts
from askfirst.batch.planning.models import MODEL_FORMS, MissingModels, check_model, prices
from askfirst.batch.planning.options import EpisodeOptions, JudgeOptions, RunOptions, SuiteOptions
from askfirst.batch.planning.personas import choose_personas
from askfirst.batch.planning.vertex import model_on_vertex
from askfirst.core.errors import UsageError
from askfirst.core.kinds import KINDS
from askfirst.core.types.arm import SPARE_STEPS, Arm
from askfirst.core.types.plan import ArmPlan, Plan, SuiteRecord
from askfirst.core.types.task import Suite, Task
from askfirst.data.selection import Selection
from askfirst.data.suites import SUITES, load_suite, source_of
from askfirst.harnesses.agents.registry import BUILT_IN_AGENTS

BUILD_STEPS = 200
_ARM_OPTIONS = {
    "inspections",
    "words",
    "rows",
    "opening",
    "time_limit",
    "label",
    "priors",
    "history",
    "conditions",
}
"""The options that go into every arm as they are."""
log = logging.getLogger(__name__)


def suite_of(options: SuiteOptions, *, download: bool = True) -> Suite:
    if not options.suite:
        raise UsageError(f"Give --suite: {', '.join(SUITES)}, or the path of your own tasks.")
    suite = load_suite(options.suite, options, download=download)
    if not suite.tasks:
        raise UsageError(f"The suite {options.suite} has no tasks.")
    for warning in suite.warnings:
        log.warning("%s", warning)
    return suite


def suite_for_run(parts: list[RunOptions], *, download: bool = True) -> Suite:
    """Other people's answers are loaded only if some agent will be given them."""
    names = [name for part in parts for name in part.agent]
    built_in = [agent for name in names for agent in BUILT_IN_AGENTS.get(name, {}).values()]
    priors = any(part.priors for part in parts) or any(agent.priors for agent in built_in)
    return suite_of(parts[0].model_copy(update={"priors": priors}), download=download)


def only_task(suite: Suite, why: str) -> Task:
    if len(suite.tasks) != 1:
        raise UsageError(
            f"{why}, and {len(suite.tasks)} are selected. "
            f"Give --task, such as --task {suite.tasks[0].id}."
        )
    return suite.tasks[0]


def plan_grid(options: RunOptions, suite: Suite, missing_models: MissingModels) -> Plan:
    if not options.agent:
        raise UsageError("Give --agent, such as claudecode, native or the path of your own.")
    agents = [resolve_agent(name, suite.kind) for name in options.agent]
    if len({agent.name for agent in agents}) < len({agent.path or agent.name for agent in agents}):
        raise UsageError("Two agents have the same file name. Rename one, to tell them apart.")
    if options.model and not any(agent.takes_model for agent in agents):
        raise UsageError(f"{agents[0].name} uses no model. Leave out --model.")
    if options.effort and not any(agent.takes_model for agent in agents):
        raise UsageError(f"{agents[0].name} uses no model. Leave out --effort.")
    if options.plan_first and not any(agent.program for agent in agents):
        raise UsageError("--plan-first is a workflow for CLI agents, and none is named.")
    if KINDS[suite.kind].builds:
        options = _for_builds(options, agents, missing_models)
    elif options.conversation:
        _check_conversation(agents)
    arms: list[Arm] = []
    for agent in agents:
        efforts = (agent.takes_model and options.effort) or (None,)
        for model, effort in product(_models(agent, options, missing_models), efforts):
            if effort and not (model or agent.program):
                raise UsageError(f"--effort needs a model for {agent.name}. Give --model.")
            routed = _on_vertex(agent, model) if options.vertex else model
            fields = _agent_fields(agent, routed, options) | {"effort": effort}
            if not options.only_full_information:
                arms += arms_of(options, suite, missing_models, fields)
            if options.full_information or options.only_full_information:
                # No questions are asked, so one arm covers every style and persona.
                no_questions = options.model_copy(update={"turns": (0,)})
                fields["full_information"] = True
                arms.append(next(arms_of(no_questions, suite, missing_models, fields)))
    return plan_arms(options, suite, arms, missing_models, options.repeats)


def arms_of(
    options: EpisodeOptions,
    suite: Suite,
    missing_models: MissingModels,
    agent_fields: dict[str, object],
) -> Iterator[Arm]:
    """One agent's arms: one for each combination of turns, style and persona."""
    personas = choose_personas(options.user_model, suite, missing_models)
    for persona in personas if options.style != ("normal",) else ():
        if not persona.factory.has_styles:
            who = persona.name if persona.plugin else f"the personas of {suite.name}"
            raise UsageError(f"--style does not apply to {who}. Leave out --style.")
    if options.user_effort and not any(persona.models for persona in personas):
        raise UsageError("--user-effort is for a persona with a model. Name one with --user-model.")
    shared = options.model_dump(exclude_none=True, include=_ARM_OPTIONS) | agent_fields
    # Record priors and history in the arm only if the suite has them.
    shared["priors"] = shared["priors"] and any(task.priors for task in suite.tasks)
    if not any(task.brief.history for task in suite.tasks):
        shared["history"] = "summary"
    if options.steps and options.steps < max(options.turns, default=0) + 2:
        log.warning("--steps %d is too few to ask all the questions and submit.", options.steps)
    for turns, style, persona in product(options.turns, options.style, personas):
        varied = {
            "suite": suite.name,
            "turns": turns,
            "style": style,
            "user_model": persona.name,
            "persona_plugin": persona.plugin,
            "user_temperature": options.user_temperature if persona.models else None,
            "user_effort": options.user_effort if persona.models else None,
            "steps": options.steps or turns + options.inspections + SPARE_STEPS,
        }
        yield Arm.model_validate(shared | varied)


def plan_arms(
    options: JudgeOptions,
    suite: Suite,
    arms: list[Arm],
    missing_models: MissingModels,
    repeats: int = 1,
) -> Plan:
    """The plan in which each of these arms plays each of the suite's tasks."""
    judges = with_effort(choose_judges(options.judge, suite, missing_models), options.judge_effort)
    prices(options)  # Raises if --price is malformed.
    if options.diagnose:
        check_diagnosable(judges)
    source = options.suite or suite.name
    record = SuiteRecord(
        source=source_of(source),
        kind=suite.kind,
        reading=_reading_options(options),
        revision=suite.revision,
        placeholders=suite.placeholders,
        tags={task.id: task.tags for task in suite.tasks},
    )
    fields = {"repeats": {task.id: repeats for task in suite.tasks}, **plan_fields(judges)}
    plan = Plan(
        rehearsal=options.rehearse,
        suites={suite.name: record},
        arms={arm.id: ArmPlan.model_validate({"arm": arm, **fields}) for arm in arms},
        settings=options.to_store(),
    )
    check_efforts(plan, options.max_tokens)
    return plan


def sharded(plan: Plan, shard: str) -> Plan:
    """The part of a plan that `--shard I/N` names."""
    part, count = map(int, shard.split("/"))
    if part > count:
        raise UsageError(f"--shard {shard} is past the last of {count} parts.")
    update = {"shards": ((part, count),)}
    arms = {id: planned.model_copy(update=update) for id, planned in plan.arms.items()}
    return plan.model_copy(update={"arms": arms})


def default_folder(plan: Plan) -> Path:
    """An edited agent or persona file gets a new folder, since the old results no longer hold."""
    arms = [planned.arm for planned in plan.arms.values()]
    files = {(arm.agent, arm.version or "") for arm in arms if arm.path}
    files |= {(it.name, it.version) for arm in arms if (it := arm.persona_plugin) and it.path}
    names = [*plan.suites, *sorted(f"{Path(name).stem}-{version[-8:]}" for name, version in files)]
    return Path("runs", "-".join([*names, "rehearsal"] if plan.rehearsal else names))


def _agent_fields(
    agent: ResolvedAgent, model: str | None, options: RunOptions
) -> dict[str, object]:
    built_in, we_call_the_model = agent.built_in, model and not agent.program
    return {
        "agent": agent.name,
        "model": model,
        "temperature": options.temperature if we_call_the_model else None,
        "agent_max_tokens": options.agent_max_tokens if we_call_the_model else None,
        "iterations": options.iterations if built_in and built_in.has_iterations else None,
        "version": agent.version,
        "path": agent.path,
        "plan_first": options.plan_first and agent.program is not None,
        "conversation": _converses(agent, options),
        "priors": options.priors or bool(built_in and built_in.priors),
        "history": options.history or ("full" if built_in and built_in.history else "summary"),
    }


def _for_builds(
    options: RunOptions, agents: list[ResolvedAgent], missing_models: MissingModels
) -> RunOptions:
    """On build tasks a CLI always holds a conversation, and real agents need a model as persona."""
    if options.plan_first:
        raise UsageError("Build tasks have no separate planning step. Leave out --plan-first.")
    for agent in agents:
        if agent.program and agent.program.adapter and not agent.program.conversation:
            raise UsageError(
                f"{agent.name} cannot hold a conversation, which build tasks need. Start it from "
                'an agent file with protocol = "acp", if it speaks that.'
            )
    may_ask = any(agent.name != "silent" for agent in agents)
    if may_ask and not (options.user_model or options.rehearse):
        missing_models.problems.append(
            "On build tasks the persona should be a model, since agents ask in their own words. "
            f"Give --user-model {MODEL_FORMS}. For a free persona that goes by each fact's cues, "
            "give --user-model scripted."
        )
    return options.model_copy(update={"conversation": True, "steps": options.steps or BUILD_STEPS})


def _converses(agent: ResolvedAgent, options: RunOptions) -> bool:
    can_converse = bool(agent.program and agent.program.conversation)
    return agent.always_converses or (options.conversation and can_converse)


def _check_conversation(agents: list[ResolvedAgent]) -> None:
    for agent in agents:
        if agent.program and not agent.program.conversation:
            raise UsageError(
                f"{agent.name} cannot hold a conversation. Leave out --conversation, or start it "
                'from an agent file with protocol = "acp", if it speaks that.'
            )
    if not any(it.program or (it.built_in and it.built_in.conversation) for it in agents):
        raise UsageError("--conversation is for agent CLIs, and none is named.")


def _on_vertex(agent: ResolvedAgent, model: str | None) -> str | None:
    return agent.program.on_vertex(model) if agent.program else model and model_on_vertex(model)


def _models(
    agent: ResolvedAgent, options: RunOptions, missing_models: MissingModels
) -> tuple[str | None, ...]:
    if not agent.takes_model:
        return (None,)
    for name in options.model:
        if agent.program:
            agent.program.check_model(name)
        else:
            check_model(name, "model")
    if options.model or agent.program or not (agent.built_in or options.rehearse):
        return options.model or (None,)
    return (missing_models.model("--model", f"The agent {agent.name} needs a model."),)


def _reading_options(options: SuiteOptions) -> dict[str, Any]:
    """The options that say how a suite's files are read, and not which tasks are chosen."""
    choosing = {"task", "persona", "project", "limit", "priors", "opening"}
    given = options.model_dump(
        include=Selection.model_fields.keys() - choosing, exclude_defaults=True
    )
    paths = {name: value.resolve() for name, value in given.items() if isinstance(value, Path)}
    return dict(to_jsonable_python(given | paths))
