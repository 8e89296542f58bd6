"""What a run would do, found out with no model call and no file written."""

from collections.abc import Iterator

from askfirst.batch import run
from askfirst.batch.planning import grid, resume_checks, trust
from askfirst.batch.planning.agents import program_of
from askfirst.batch.planning.estimate import BASIS, Estimate, estimates
from askfirst.batch.planning.options import ExecutionOptions, RunOptions
from askfirst.batch.planning.resolve import judge_templates
from askfirst.core import prompts
from askfirst.core.briefing import briefing
from askfirst.core.errors import SetupError
from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.call import total_cost
from askfirst.core.types.episode import Job
from askfirst.core.types.plan import ArmPlan
from askfirst.core.types.task import (
    Brief,
    DraftingKey,
    Item,
    Key,
    Kind,
    Person,
    PreferencesKey,
    RequirementsKey,
    Suite,
    Task,
)
from askfirst.data.suites import kind_of
from askfirst.harnesses.agents.registry import BUILT_IN_AGENTS
from askfirst.servers.personas.registry import CASTS
from askfirst.servers.tools import TOOLS, schema

PLACEHOLDER = "(a task)"
Section = tuple[str, str]


def preview(options: RunOptions, ask: trust.Ask | None) -> list[Section]:
    """Titled sections of text. The persona's and judges' prompts are shown without the key."""
    request, execution, problems = _request(options, ask)
    with prompts.using(RunFolder(request.out).prompts()):
        return list(_sections(request, execution, problems))


def _sections(
    request: grid.PlannedRun, execution: ExecutionOptions, problems: list[str]
) -> Iterator[Section]:
    arms, task = list(request.plan.arms.values()), request.suite.tasks[0]
    yield "Tools", "\n".join(map(_tool, TOOLS))
    brief = Job(task=task, arm=arms[0].arm).brief
    yield f"The briefing for {task.id}", briefing(brief).text
    templates = (prompts.hashes(name) for plan in arms for name in _templates(plan, brief.kind))
    for template in dict.fromkeys(name for included in templates for name in included):
        yield f"Prompt {template}", prompts.source(template).strip()
    for arm in {(plan.arm.agent, plan.arm.model): plan.arm for plan in arms}.values():
        if program := program_of(arm):
            yield f"How {arm.agent} is started", program.preview(brief, arm.model, arm.plan_first)
    yield "Arms", "\n".join(map(_described, arms))
    size = "tasks, episodes and cost: unknown until the data is here"
    if task.id != PLACEHOLDER:
        size = _size(
            request, list(estimates(request.plan, task, RunFolder(request.out), execution).values())
        )
    yield "Plan", f"folder: {request.out}\n{size}"
    if actions := trust.actions(request.plan, execution):
        yield "What is run and sent", "\n".join(actions)
    yield "Missing set-up", "\n".join([*problems, *request.lacking(execution)]) or "Nothing."


def _request(
    options: RunOptions, ask: trust.Ask | None
) -> tuple[grid.PlannedRun, ExecutionOptions, list[str]]:
    if options.out and run.is_resume(options):
        folder = RunFolder(options.out)
        plan = run.resumed(folder, options)
        arm = next(iter(plan.arms.values()))
        suite = Suite(
            name=arm.arm.suite, tasks=(folder.tasks.get(arm.arm, next(iter(arm.repeats))),)
        )
        return grid.PlannedRun(suite, plan, options.out, []), run.access_for(folder, options), []
    problems: list[str] = []

    def load(parts: list[RunOptions]) -> Suite:
        try:
            return grid.run_suite(parts, download=False)
        except SetupError as absent:
            problems[:] = [str(absent)]
            return _placeholder(parts[0].suite or "")

    request, given = run.requested(options, load, ask)
    resume_checks.check(request)
    return request, run.access_for(RunFolder(request.out), given), problems


def _placeholder(suite: str) -> Suite:
    """Stands for a suite that is not downloaded yet, so that the rest can still be shown."""
    kind = kind_of(suite) or "requirements"
    nobody = Person(id="")
    keys: list[Key] = [
        RequirementsKey(persona="", requirement=""),
        PreferencesKey(person=nobody, answers={}),
        DraftingKey(person=nobody, requirement=""),
    ]
    checklist = (Item(id="Q1", question="(a question)", options=("(an option)",) * 4),)
    brief = Brief(kind=kind, request="(the user's request)", checklist=checklist)
    task = Task(id=PLACEHOLDER, brief=brief, key=next(key for key in keys if key.kind == kind))
    return Suite(name=suite, tasks=(task,))


def _size(request: grid.PlannedRun, guesses: list[Estimate]) -> str:
    slots = list(request.plan.slots())
    cost = total_cost(guess.cost_usd for guess in guesses)
    price = "unknown, for want of a price (see --price)" if cost is None else f"about ${cost:.2f}"
    measured = sum(guess.measured for guess in guesses)
    bases = [f"for {measured} arms, the mean of their stored episodes"] * bool(measured)
    bases += [BASIS] * (measured < len(guesses))
    return (
        f"tasks: {len({slot.task for slot in slots})}\n"
        f"episodes: {len(slots)} ({sum(guess.episodes for guess in guesses)} still to play)\n"
        f"model calls: about {sum(guess.calls for guess in guesses)}\n"
        f"cost: {price}\n"
        f"basis: {'; otherwise '.join(bases)}"
    )


def _described(plan: ArmPlan) -> str:
    settings = plan.arm.model_dump(exclude_defaults=True, exclude={"suite", "agent"})
    listed = ", ".join(f"{name}={value}" for name, value in settings.items())
    return f"{plan.arm.agent}: {listed}, judge={','.join(plan.judges) or 'none'}"


def _tool(name: str) -> str:
    return f"{name}({', '.join(schema(name)['properties'])}): {TOOLS[name].__doc__}"


def _templates(plan: ArmPlan, kind: Kind) -> Iterator[str]:
    if native := BUILT_IN_AGENTS.get(plan.arm.agent, {}).get(kind):
        yield from native.templates
    if plan.arm.user_model != "scripted":
        yield CASTS[kind].template
    yield from judge_templates(plan.judges, kind)
