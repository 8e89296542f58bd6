"""Who plays the user in each kind of task."""

from collections.abc import Callable
from dataclasses import dataclass

from askfirst.core.models.model import Model
from askfirst.core.tasks import Kind, Style, Task
from askfirst.servers.personas import simulated
from askfirst.servers.personas.persona import Persona
from askfirst.servers.personas.scripted import ScriptedPersona


@dataclass(frozen=True)
class Cast:
    scripted: Callable[[Task, Style], Persona]
    simulated: Callable[[Task, Style, Model], Persona]
    template: str


CASTS: dict[Kind, Cast] = {
    "requirements": Cast(
        lambda task, style: ScriptedPersona(task.key, style),
        lambda task, style, model: simulated.SimulatedPersona(
            task.key, task.brief.request, style, model
        ),
        simulated.TEMPLATE,
    ),
}
