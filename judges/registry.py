"""The judges. A new one is a file and a line here.

Raise a scorer's version with any change to its code that can change a score.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from askfirst.core.matching.patterns import naming_slow_patterns
from askfirst.core.models.model import Model
from askfirst.core.types.event import Event
from askfirst.core.types.score import Score
from askfirst.core.types.task import DraftingKey, Kind, RequirementsKey, Task
from askfirst.judges import panel
from askfirst.judges.accuracy import score_sheet
from askfirst.judges.atomic import requirements, units, wishes
from askfirst.judges.atomic.units import UnitCache
from askfirst.judges.exact import score_exact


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


def _exact(case: Case) -> Score:
    with naming_slow_patterns(case.task):
        return score_exact(case.task.key_as(RequirementsKey), case.spec)


async def _atomic(case: Case, model: Model) -> Score:
    key = case.task.key_as(RequirementsKey)
    gold = key.units or await case.cache.units(key.requirement, model, units.split, units.TEMPLATE)
    return await requirements.score_atomic(model, gold, case.spec)


async def _wishes(case: Case, model: Model) -> Score:
    document = case.task.key_as(DraftingKey).requirement
    listed = await case.cache.units(document, model, wishes.split_wishes, wishes.SPLIT)
    return await wishes.score_wishes(model, listed, case.spec)


async def _panel(case: Case, model: Model) -> Score:
    return await panel.score_panel(model, case.task, case.spec)


EXACT: dict[Kind, ExactScorer] = {
    "requirements": ExactScorer(_exact, version=2),
    "preferences": ExactScorer(lambda case: score_sheet(case.task, case.events), version=1),
}

METHODS: dict[Kind, dict[str, Method]] = {
    "requirements": {"atomic": Method(_atomic, requirements.TEMPLATES, version=2)},
    "preferences": {},
    "drafting": {
        "panel": Method(_panel, (panel.TEMPLATE,), version=1),
        "atomic": Method(_wishes, wishes.TEMPLATES, version=2),
    },
}
"""The ways in which a model can judge each kind of task. The first is the default."""
