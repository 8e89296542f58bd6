"""The judges. A new one is a file and a line here.

Raise a scorer's version with any change to its code that can change a score.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from askfirst.core.events import Event
from askfirst.core.models.model import Model
from askfirst.core.scores import Score
from askfirst.core.tasks import DraftingKey, Kind, RequirementsKey, Task
from askfirst.judges import atomic, panel, units, wishes
from askfirst.judges.accuracy import score_sheet
from askfirst.judges.exact import score_exact
from askfirst.judges.units import UnitCache


@dataclass(frozen=True)
class Case:
    """What a judge is handed."""

    task: Task
    spec: str
    events: tuple[Event, ...]
    cache: UnitCache


@dataclass(frozen=True)
class Method:
    score: Callable[[Case, Model], Awaitable[Score]]
    templates: tuple[str, ...]
    version: int


@dataclass(frozen=True)
class ExactScorer:
    score: Callable[[Case], Score]
    version: int


async def _atomic(case: Case, model: Model) -> Score:
    key = case.task.key_as(RequirementsKey)
    gold = key.units or await case.cache.units(key.requirement, model, units.split, units.TEMPLATE)
    return await atomic.score_atomic(model, gold, case.spec)


async def _wishes(case: Case, model: Model) -> Score:
    document = case.task.key_as(DraftingKey).requirement
    listed = await case.cache.units(document, model, wishes.split_wishes, wishes.SPLIT)
    return await wishes.score_wishes(model, listed, case.spec)


async def _panel(case: Case, model: Model) -> Score:
    return await panel.score_panel(model, case.task, case.spec)


EXACT: dict[Kind, ExactScorer] = {
    "requirements": ExactScorer(
        lambda case: score_exact(case.task.key_as(RequirementsKey), case.spec), version=2
    ),
    "preferences": ExactScorer(lambda case: score_sheet(case.task, case.events), version=1),
}

METHODS: dict[Kind, dict[str, Method]] = {
    "requirements": {"atomic": Method(_atomic, atomic.TEMPLATES, version=1)},
    "preferences": {},
    "drafting": {
        "panel": Method(_panel, (panel.TEMPLATE,), version=1),
        "atomic": Method(_wishes, wishes.TEMPLATES, version=1),
    },
}
"""The ways in which a model can judge each kind of task. The first is the default."""
