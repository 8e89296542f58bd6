"""Who plays the user in each kind of task."""

from collections.abc import Callable
from dataclasses import dataclass

from askfirst.core.models.model import Model
from askfirst.core.types.task import Kind, RequirementsKey, Style, Task
from askfirst.servers.personas import choices, simulated
from askfirst.servers.personas.persona import Persona
from askfirst.servers.personas.scripted import ScriptedPersona


@dataclass(frozen=True)
class Cast:
    scripted: Callable[[Task, Style], Persona] | None
    simulated: Callable[[Task, Style, Model], Persona]
    template: str
    styled: bool = False
    """Whether --style applies. Otherwise each person has an engagement of their own."""
    scripted_version: int = 1
    """Raise it with any change that can change a reply of the scripted persona."""


def _chooser(task: Task, style: Style, model: Model) -> Persona:
    return choices.SimulatedChooser(task, model)


CASTS: dict[Kind, Cast] = {
    "requirements": Cast(
        ScriptedPersona,
        lambda task, style, model: simulated.SimulatedPersona(
            task.key_as(RequirementsKey), task.brief.request, style, model
        ),
        simulated.TEMPLATE,
        styled=True,
        scripted_version=2,
    ),
    "preferences": Cast(
        lambda task, _: choices.ScriptedChooser(task),
        _chooser,
        choices.TEMPLATE,
        scripted_version=2,
    ),
    "drafting": Cast(None, _chooser, choices.TEMPLATE),
}
