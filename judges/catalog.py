"""The judges. A new one is a file and a line here."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from askfirst.core.events import Event
from askfirst.core.models.model import Model
from askfirst.core.scores import Score
from askfirst.core.tasks import Kind, Task
from askfirst.judges import atomic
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


async def _atomic(case: Case, model: Model) -> Score:
    return await atomic.score_atomic(model, await case.cache.units(case.task.key, model), case.spec)


EXACT: dict[Kind, Callable[[Case], Score]] = {
    "requirements": lambda case: score_exact(case.task.key, case.spec),
}

METHODS: dict[Kind, dict[str, Method]] = {
    "requirements": {"atomic": Method(_atomic, atomic.TEMPLATES)},
}
"""The ways in which a model can judge each kind of task. The first is the default."""
