"""Resolves the names that `--user-model` takes: `scripted`, `MODEL[+MODEL]` or a plug-in's."""

from collections.abc import Sequence
from dataclasses import dataclass

from askfirst.batch.planning.models import MODEL_FORMS, MissingModels, check_model, split_name
from askfirst.core import plugins
from askfirst.core.errors import UsageError, unknown
from askfirst.core.seats import seat_of
from askfirst.core.types.arm import Arm
from askfirst.core.types.plugin import Plugin
from askfirst.core.types.task import Kind, Suite, Task
from askfirst.servers.kinds import RULES
from askfirst.servers.personas.human import HUMAN_PERSONA
from askfirst.servers.personas.persona import PersonaFactory
from askfirst.servers.personas.plugin import plugin_persona


@dataclass(frozen=True)
class ResolvedPersona:
    name: str
    """The name that a run stores. For a plug-in file, it leaves out the folder."""
    factory: PersonaFactory
    plugin: Plugin | None = None

    @property
    def models(self) -> list[str]:
        return models_in(self.name)

    def model_for(self, task: Task) -> str | None:
        """With several models, each person is always played by the same one of them."""
        if not (models := self.models):
            return None
        return models[seat_of(task) % len(models)]


def models_in(name: str) -> list[str]:
    model = split_name(name)[1]
    return model.split("+") if model else []


def choose_personas(
    names: Sequence[str], suite: Suite, missing_models: MissingModels
) -> list[ResolvedPersona]:
    """The personas that the user named, checked against the suite. The default needs no model."""
    why = f"The tasks of {suite.name} have no script for a persona."
    if not names:
        free = (factory for factory in RULES[suite.kind].personas if not factory.needs_model)
        fitting = next((each for each in free if all(map(each.can_play, suite.tasks))), None)
        name = fitting.name if fitting else missing_models.model("--user-model", why)
        return [_resolve(name, suite.kind, None)]
    chosen = [_check(name, suite.kind, why) for name in names]
    if not all(each.factory.can_play(task) for each in chosen for task in suite.tasks):
        raise UsageError(f"{why} Give --user-model {MODEL_FORMS}.")
    if len({each.name for each in chosen}) < len({(each.name, each.plugin) for each in chosen}):
        raise UsageError("Two personas have the same file name. Rename one, to tell them apart.")
    return chosen


def persona_of(arm: Arm, kind: Kind) -> ResolvedPersona:
    if arm.user_model == HUMAN_PERSONA.name and not arm.persona_plugin:
        return ResolvedPersona(arm.user_model, HUMAN_PERSONA)
    return _resolve(arm.user_model, kind, arm.persona_plugin)


def _check(name: str, kind: Kind, no_script: str) -> ResolvedPersona:
    """Resolves a name that the user gave: finds its plug-in and checks its models."""
    prefix, model = split_name(name)
    built_in, plugin = [factory.name for factory in RULES[kind].personas], None
    if prefix and prefix not in built_in:
        if any(factory.name == prefix for rules in RULES.values() for factory in rules.personas):
            raise UsageError(f"{no_script} Give --user-model {MODEL_FORMS}.")
        if not (plugin := plugins.find(plugins.PERSONA, prefix)):
            names = [*built_in, *plugins.installed(plugins.PERSONA)]
            raise unknown(
                "user model", prefix, names, f"It can also be a .py file, or {MODEL_FORMS}."
            )
        name = f"{plugin.name}:{model}" if model else plugin.name
    resolved = _resolve(name, kind, plugin)
    for each in resolved.models:
        check_model(each, "user model", built_in)
    if not plugin and resolved.factory.needs_model != bool(model):
        usage = "MODEL" if resolved.factory.needs_model else f"{prefix}, with no model"
        raise UsageError(f"--user-model {name} cannot be used. Give --user-model {usage}.")
    return resolved


def _resolve(name: str, kind: Kind, plugin: Plugin | None) -> ResolvedPersona:
    if plugin:
        return ResolvedPersona(name, plugin_persona(plugin), plugin)
    prefix = split_name(name)[0]
    for factory in RULES[kind].personas:
        if factory.name == prefix or (prefix is None and factory.needs_model):
            return ResolvedPersona(name, factory)
    raise unknown("user model", name, [factory.name for factory in RULES[kind].personas])
