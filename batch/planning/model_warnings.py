"""Warns before a run of models that will not work as their names suggest."""

import logging
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from askfirst.batch.planning.agents import program_of
from askfirst.batch.planning.models import split_name
from askfirst.batch.planning.personas import models_in
from askfirst.core.models.effort import effort_levels, reasons_by_default
from askfirst.core.models.prices import Rerouting, rerouting
from askfirst.core.types.call import Effort, Role
from askfirst.core.types.plan import Plan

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
            yield ModelUse("agent", arm.model, by_program=bool(program_of(arm)))
        if playing:
            yield from (ModelUse("persona", model) for model in models_in(arm.user_model))
        judge_models = (split_name(name)[1] for name in planned.judges)
        yield from (ModelUse("judge", model) for model in judge_models if model)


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
