"""Checks a plan's models before a run, and warns of those that may not behave as expected."""

import logging
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from askfirst.batch.planning.agents import program_of
from askfirst.batch.planning.judges import effort_in
from askfirst.batch.planning.models import split_name
from askfirst.batch.planning.personas import models_in
from askfirst.core.models.effort import check_effort, effort_levels, reasons_by_default
from askfirst.core.models.model import MAX_TOKENS
from askfirst.core.models.prices import Rerouting, rerouting
from askfirst.core.types.call import Effort, Role
from askfirst.core.types.plan import Plan
from askfirst.harnesses.models import cli_parts
from askfirst.harnesses.programs.registry import load_program

EFFORT_FLAGS: dict[Role, str] = {
    "agent": "--effort",
    "persona": "--user-effort",
    "judge": "--judge-effort",
}
log = logging.getLogger(__name__)


class ModelUse(NamedTuple):
    role: Role
    model: str
    effort: Effort | None = None
    by_program: bool = False
    """Whether an agent that is a program calls the model, with settings of its own."""


def model_uses(plan: Plan, *, playing: bool = True) -> Iterator[ModelUse]:
    """Each model of a plan. With `playing` false, only those of its judges."""
    for planned in plan.arms.values():
        arm = planned.arm
        if playing and arm.model:
            yield ModelUse("agent", arm.model, arm.effort, by_program=bool(program_of(arm)))
        for model in models_in(arm.user_model) if playing else ():
            yield ModelUse("persona", model, arm.user_effort)
        for judge in planned.judges:
            if judge_model := split_name(judge)[1]:
                yield ModelUse("judge", judge_model, effort_in(judge))


def check_efforts(plan: Plan, max_tokens: int, *, playing: bool = True) -> None:
    """Raises UsageError if a model or CLI of the plan is known not to take its reasoning effort."""
    for arm in (each.arm for each in plan.arms.values() if playing):
        if arm.effort and (program := program_of(arm)):
            program.check_effort(arm.effort, arm.model)
        elif arm.model:
            check_use(ModelUse("agent", arm.model, arm.effort), arm.agent_max_tokens or MAX_TOKENS)
    for use in dict.fromkeys(model_uses(plan, playing=playing)):
        if use.role != "agent":
            check_use(use, max_tokens)


def check_use(use: ModelUse, max_tokens: int) -> None:
    """Raises UsageError if a model that askfirst calls is known not to take its effort."""
    if not use.effort or "/" not in use.model:
        return
    if cli := cli_parts(use.model):
        load_program(cli[0]).check_effort(use.effort, cli[1])
    else:
        check_effort(use.model, use.effort, max_tokens)


def warn_of_models(uses: Iterable[ModelUse]) -> None:
    texts = (text for use in dict.fromkeys(uses) for text in _warnings(use))
    for text in dict.fromkeys(texts):
        log.warning("%s", text)


def _warnings(use: ModelUse) -> Iterator[str]:
    role, model, effort, by_program = use
    if route := rerouting(model):
        yield _describe(route)
    # A name without a provider is a placeholder for a model that was not named.
    if by_program or "/" not in model:
        return
    flag = EFFORT_FLAGS[role]
    if effort is None and reasons_by_default(model) is False and effort_levels(model):
        yield (
            f"The {role} {model} will run with reasoning off, which is its default. "
            f"Give {flag} medium to turn it on, or {flag} none to keep it off without this warning."
        )
    if effort and "://" in model:
        yield (
            f"{flag} is sent to {model} as reasoning_effort, which some servers ignore without an "
            "error. Check that this one reads it."
        )


def _describe(route: Rerouting) -> str:
    start = f" from {route.start} on" if route.start else ""
    vertex = " Vertex AI is not affected." if route.spares_vertex else ""
    return (
        f"The price table (genai-prices) says that requests for {route.model} are answered by "
        f"{route.target}{start}. The results are then that model's.{vertex}"
    )
