"""What a run would do, found out with no model call and no file written."""

from collections.abc import Iterator

from askfirst.batch import enrol, grid
from askfirst.batch.judging import judge_templates
from askfirst.batch.options import RunOptions
from askfirst.batch.pool import slots
from askfirst.core.briefing import briefing
from askfirst.core.errors import SetupError
from askfirst.core.plans import ArmPlan
from askfirst.core.prompts import hashes, source
from askfirst.core.tasks import Brief, Kind, RequirementsKey, Suite, Task
from askfirst.harnesses.catalog import NATIVE
from askfirst.servers.personas.catalog import CASTS
from askfirst.servers.tools import TOOLS, schema

PLACEHOLDER = "(a task)"
Section = tuple[str, str]


def preview(options: RunOptions) -> Iterator[Section]:
    """Titled sections of text. The persona's and judges' prompts are shown without the key."""
    problems: list[str] = []
    try:
        suite = grid.suite_of(options, download=False)
    except SetupError as absent:
        problems.append(str(absent))
        suite = _placeholder(options)
    request = grid.run_request(options, suite)
    enrol.check(request)
    arms = list(request.plan.arms.values())
    problems += enrol.lacking(request, options)
    episodes = sum(1 for _ in slots(request.plan))
    size = f"tasks: {len(suite.tasks)}\nepisodes: {episodes}"
    if suite.tasks[0].id == PLACEHOLDER:
        size = "tasks and episodes: unknown until the data is here"
    yield "Plan", f"{size}\nfolder: {request.out}"
    yield "Arms", "\n".join(map(_described, arms))
    yield "Tools", "\n".join(map(_tool, TOOLS))
    brief = suite.tasks[0].brief.model_copy(update={"budget": arms[0].arm.budget})
    yield f"The briefing for {suite.tasks[0].id}", briefing(brief).text
    templates = (hashes(name) for plan in arms for name in _templates(plan, suite.kind))
    for template in dict.fromkeys(name for included in templates for name in included):
        yield f"Prompt {template}", source(template).strip()
    yield "Missing set-up", "\n".join(dict.fromkeys(problems)) or "Nothing."


def _placeholder(options: RunOptions) -> Suite:
    """Stands for a suite that is not downloaded yet, so that the rest can still be shown."""
    key = RequirementsKey(persona="", requirement="")
    task = Task(id=PLACEHOLDER, brief=Brief(request="(the user's request)"), key=key)
    return Suite(name=options.suite or "", tasks=(task,))


def _described(plan: ArmPlan) -> str:
    settings = plan.arm.model_dump(exclude_none=True, exclude={"suite", "agent"})
    listed = ", ".join(f"{name}={value}" for name, value in settings.items())
    return f"{plan.arm.agent}: {listed}, judge={'+'.join(plan.judges) or 'none'}"


def _tool(name: str) -> str:
    return f"{name}({', '.join(schema(name)['properties'])}): {TOOLS[name].__doc__}"


def _templates(plan: ArmPlan, kind: Kind) -> Iterator[str]:
    if native := NATIVE.get(plan.arm.agent):
        yield from native.templates
    if plan.arm.user_model != "scripted":
        yield CASTS[kind].template
    yield from judge_templates(plan.judges, kind)
