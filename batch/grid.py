"""From options to the arms and tasks that they ask for. Nothing is stored here."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from askfirst.batch import names
from askfirst.batch.options import EpisodeOptions, RunOptions, SuiteOptions
from askfirst.core.arms import Arm
from askfirst.core.errors import UsageError
from askfirst.core.plans import ArmPlan, Plan, SuiteRecord
from askfirst.core.tasks import Suite, Task
from askfirst.data.suites import SUITES, load_suite

SPARE_STEPS = 30
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    """What one command asks for, which may be a part of a larger run."""

    suite: Suite
    plan: Plan
    out: Path
    unnamed: list[str]
    """The models that it needs and does not name."""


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


def run_request(options: RunOptions, suite: Suite) -> Request:
    if not options.agent:
        raise UsageError("Give --agent, such as questionnaire, native or the path of your own.")
    agents = [names.agent(name, suite.kind) for name in options.agent]
    if len({agent.name for agent in agents}) < len(set(agents)):
        raise UsageError("Two agents have the same file name. Rename one, to tell them apart.")
    if options.model and not any(agent.takes_model for agent in agents):
        raise UsageError(f"{agents[0].name} uses no model. Leave out --model.")
    unnamed = names.Unnamed(options.rehearse)
    arms = [
        arm
        for agent in agents
        for model in _models(agent, options, unnamed)
        for arm in arms_of(
            options,
            suite,
            unnamed,
            agent=agent.name,
            model=model,
            temperature=options.temperature if model else None,
            version=agent.version,
            path=agent.path,
        )
    ]
    return request(options, suite, arms, options.repeats, unnamed)


def arms_of(
    options: EpisodeOptions, suite: Suite, unnamed: names.Unnamed, **agent: object
) -> Iterator[Arm]:
    personas = names.personas(options.user_model, suite, unnamed)
    shared = options.model_dump(
        include={"inspections", "words", "rows", "opening", "time_limit", "label"}
    )
    for turns, style, persona in product(options.turns, options.style, personas):
        varied = {
            "suite": suite.name,
            "turns": turns,
            "style": style,
            "user_model": persona,
            "user_temperature": None if persona == "scripted" else options.user_temperature,
            "steps": options.steps or turns + options.inspections + SPARE_STEPS,
        }
        yield Arm.model_validate(shared | varied | agent)


def request(
    options: EpisodeOptions, suite: Suite, arms: list[Arm], repeats: int, unnamed: names.Unnamed
) -> Request:
    judges = names.judges(options.judge, suite, unnamed)
    names.prices(options)
    counts = {task.id: repeats for task in suite.tasks}
    source = options.suite or suite.name
    record = SuiteRecord(
        source=source if source in SUITES else str(Path(source).expanduser().resolve()),
        data_dir=str(options.data_dir.resolve()) if options.data_dir else None,
        revision=suite.revision,
        tags={task.id: task.tags for task in suite.tasks},
    )
    plan = Plan.model_validate(
        {
            "rehearsal": options.rehearse,
            "suites": {suite.name: record},
            "arms": {arm.id: ArmPlan(arm=arm, judges=judges, repeats=counts) for arm in arms},
            "settings": options.model_dump(mode="json", include=set(options.access())),
        }
    )
    out = options.out or _default_folder(suite, arms, options.rehearse)
    return Request(suite, plan, out, list(dict.fromkeys(unnamed.problems)))


def _models(
    agent: names.AgentName, options: RunOptions, unnamed: names.Unnamed
) -> tuple[str | None, ...]:
    if not agent.takes_model:
        return (None,)
    for name in options.model:
        names.check_model(name, "model")
    if options.model or not (agent.needs_model or options.rehearse):
        return options.model or (None,)
    why = f"The agent {agent.name} needs a model."
    return (unnamed.model("--model", why),)


def _default_folder(suite: Suite, arms: list[Arm], rehearse: bool) -> Path:
    """An edited agent file gets a folder of its own, since its old results no longer hold."""
    files = sorted({f"{Path(arm.agent).stem}-{arm.version}" for arm in arms if arm.path})
    return Path("runs", "-".join([suite.name, *files, *["rehearsal"] * rehearse]))
