"""Applies --vertex: renames the Claude and Gemini models in a command's options to vertex/NAME."""

import re
from typing import TypeVar

from askfirst.batch.planning.models import split_name
from askfirst.batch.planning.options import JudgeOptions
from askfirst.harnesses.models import cli_parts
from askfirst.harnesses.programs.registry import ADAPTERS, load_program

Options = TypeVar("Options", bound=JudgeOptions)


def through_vertex(options: Options) -> Options:
    """Renames the judges, personas and prices. An agent's model is renamed with its arm."""
    if not options.vertex:
        return options
    given = options.model_dump(include={"judge", "user_model"}, exclude_unset=True)
    renamed = {option: tuple(map(role_on_vertex, names)) for option, names in given.items()}
    if options.price:
        priced = (entry.rpartition("=") for entry in options.price)
        added = (f"{model_on_vertex(model)}={price}" for model, _, price in priced)
        renamed["price"] = tuple(dict.fromkeys((*added, *options.price)))
    return options.model_copy(update=renamed)


def role_on_vertex(name: str) -> str:
    """Renames the models within a judge's or persona's name."""
    if not (models := split_name(name)[1]):
        return name
    before, _, after = name.rpartition(models)
    return before + "+".join(map(model_on_vertex, models.split("+"))) + after


def model_on_vertex(name: str) -> str:
    """A model that is neither Claude nor Gemini, or is served at a URL, keeps its name."""
    if (parts := cli_parts(name)) and parts[0] in ADAPTERS:
        model = load_program(parts[0]).on_vertex(parts[1])
        return f"cli/{parts[0]}/{model}" if model else name
    return re.sub(r"^(?:anthropic|gemini)/(?!.*://)", "vertex/", name)
