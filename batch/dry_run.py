"""`run --dry-run`: describes what a run would do, with no model call and no file written."""

from collections.abc import Iterator

from askfirst.batch.planning import grid, resume_checks, trust
from askfirst.batch.planning.agents import program_of
from askfirst.batch.planning.detectable import describe_detectable
from askfirst.batch.planning.estimate import BASIS, SHARED_BASIS, estimates
from askfirst.batch.planning.judges import ResolvedJudge, judges_of
from askfirst.batch.planning.model_checks import model_uses, warn_of_models
from askfirst.batch.planning.options import RunOptions
from askfirst.batch.planning.personas import persona_of
from askfirst.batch.planning.planner import PlannedRun, plan_run
from askfirst.core import prompts
from askfirst.core.briefing import briefing
from askfirst.core.errors import SetupError, UsageError
from askfirst.core.kinds import KINDS
from askfirst.core.types.call import total_cost
from askfirst.core.types.episode import Job
from askfirst.core.types.plan import ArmPlan, Plan, Slot
from askfirst.core.types.task import Brief, Item, Suite, Task
from askfirst.data.suites import kind_of, placeholder_task
from askfirst.harnesses.agents.registry import BUILT_IN_AGENTS
from askfirst.servers.conversation import reading
from askfirst.servers.tools import TOOLS, schema

TitledText = tuple[str, str]
"""A title and its text."""
_BUILD_TOOLS = (
    "A built-in CLI has only its own tools. Every other agent is offered ask_user(question, "
    "options), and native and Python agents also have shell(command)."
)


def dry_run(options: RunOptions, ask: trust.ConsentPrompt | None) -> list[TitledText]:
    """The sections to print. Persona and judge prompts are shown as templates, without the key."""
    missing_data: list[str] = []

    def load_suite(parts: list[RunOptions]) -> Suite:
        try:
            return grid.suite_for_run(parts, download=False)
        except SetupError as absent:
            missing_data[:] = [str(absent)]
            return _placeholder_suite(parts[0].suite or "", absent)

    planned = plan_run(options, ask, load_suite)
    resume_checks.check(planned)
    warn_of_models(model_uses(planned.plan))
    with prompts.using(planned.folder.prompts()):
        return list(_sections(planned, missing_data))


def _sections(planned: PlannedRun, missing_data: list[str]) -> Iterator[TitledText]:
    plan, arms = planned.plan, list(planned.plan.arms.values())
    if not arms:
        raise UsageError(f"{planned.folder.path} has no agent that askfirst can start.")
    first = arms[0]
    task = next(iter(planned.tasks), None) or planned.folder.tasks.get(
        first.arm, min(first.repeats)
    )
    brief = Job(task=task, arm=first.arm).brief
    tools = _BUILD_TOOLS if KINDS[brief.kind].builds else "\n".join(map(_describe_tool, TOOLS))
    yield "Tools", tools
    yield f"The briefing for {task.id}", briefing(brief).text
    for id in dict.fromkeys(id for used in _prompt_ids(plan) for id in prompts.hashes(used)):
        yield f"Prompt {id}", prompts.source(id).strip()
    launches = {
        (each.arm.agent, each.arm.model, each.arm.effort, each.arm.conversation): each.arm
        for each in arms
    }
    for arm in launches.values():
        if program := program_of(arm):
            launch = program.preview(
                Job(task=task, arm=arm).brief,
                arm.model,
                arm.plan_first,
                arm.effort,
                no_sandbox=planned.execution.no_sandbox,
            )
            yield f"How {arm.agent} is started", launch
    yield "Arms", "\n".join(map(_describe_arm, arms))
    if judges := {judge.name: judge for id in plan.arms for judge in judges_of(plan, id)}:
        yield "Judges", "\n".join(map(_describe_judge, judges.values()))
    unknown_size = "tasks, episodes and cost: unknown until the data is here"
    size = unknown_size if missing_data else _describe_size(planned, task)
    yield "Plan", f"folder: {planned.folder.path}\n{size}"
    if not missing_data and (detectable := "\n".join(describe_detectable(plan))):
        yield "The difference that this plan can detect", detectable
    if actions := trust.actions(plan, planned.execution):
        yield "What is run and sent", "\n".join(actions)
    yield "Missing set-up", "\n".join([*missing_data, *planned.missing_setup()]) or "Nothing."


def _placeholder_suite(suite: str, absent: SetupError) -> Suite:
    """A suite of one placeholder task, used in place of a suite that is not downloaded yet."""
    if not (kind := kind_of(suite)):
        raise absent
    if task := placeholder_task(suite):
        return Suite(name=suite, tasks=(task,))
    checklist = (Item(id="Q1", question="(a question)", options=("(an option)",) * 4),)
    brief = Brief(kind=kind, request="(the user's request)", checklist=checklist)
    return Suite(name=suite, tasks=(Task(id="(a task)", brief=brief, key=KINDS[kind].empty_key),))


def _describe_size(planned: PlannedRun, task: Task) -> str:
    slots = list(planned.plan.slots())
    loaded = {each.id: each for each in planned.tasks}

    def task_of(slot: Slot) -> Task:
        arm = planned.plan.arms[slot.arm].arm
        return loaded.get(slot.task) or planned.folder.tasks.get(arm, slot.task)

    by_arm = estimates(planned.plan, task, task_of, planned.folder, planned.execution)
    cost = total_cost(estimate.cost_usd for estimate in by_arm)
    price = (
        "unknown, since a price is missing (see --price)" if cost is None else f"about ${cost:.2f}"
    )
    measured = sum(estimate.measured for estimate in by_arm)
    bases = [f"for {measured} arms, the mean of their stored episodes"] if measured else []
    if measured < len(by_arm):
        bases.append(BASIS)
    shared = f"\n{SHARED_BASIS}" if any(estimate.shares_calls for estimate in by_arm) else ""
    return (
        f"tasks: {len({slot.task for slot in slots})}\n"
        f"episodes: {len(slots)} ({sum(estimate.episodes for estimate in by_arm)} still to play)\n"
        f"model calls: about {sum(estimate.calls for estimate in by_arm)}\n"
        f"cost: {price}\n"
        f"basis: {'; otherwise '.join(bases)}{shared}"
    )


def _describe_arm(planned: ArmPlan) -> str:
    hidden = {"suite", "agent", "persona_plugin"}
    settings = planned.arm.model_dump(exclude_defaults=True, exclude=hidden)
    listed = ", ".join(f"{name}={value}" for name, value in settings.items())
    return f"{planned.arm.agent}: {listed}, judge={','.join(planned.judges) or 'none'}"


def _describe_judge(resolved: ResolvedJudge) -> str:
    metrics = ", ".join(resolved.judge.metrics) or "the metrics that it returns"
    return f"{resolved.name} (version {resolved.judge.version}) gives {metrics}"


def _describe_tool(name: str) -> str:
    return f"{name}({', '.join(schema(name)['properties'])}): {TOOLS[name].__doc__}"


def _prompt_ids(plan: Plan) -> Iterator[str]:
    for id, planned in plan.arms.items():
        kind = plan.suites[planned.arm.suite].kind
        if built_in := BUILT_IN_AGENTS.get(planned.arm.agent, {}).get(kind):
            yield from built_in.templates
        persona = persona_of(planned.arm, kind)
        yield from persona.factory.prompts
        if planned.arm.conversation and persona.models:
            yield reading.TEMPLATE
        yield from (prompt for judge in judges_of(plan, id) for prompt in judge.judge.prompts)
