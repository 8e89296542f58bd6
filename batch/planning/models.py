"""Resolves the names of models: checks them, and finds their settings and prices."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from askfirst.batch.planning.options import ExecutionOptions
from askfirst.core.errors import UsageError, unknown
from askfirst.core.models.clients import ModelSpec, check_name
from askfirst.core.models.prices import at_given_price, at_list_price
from askfirst.core.models.providers import PROVIDERS
from askfirst.core.types.call import Effort, Usage
from askfirst.harnesses.models import cli_parts
from askfirst.harnesses.programs.registry import ADAPTERS

EFFORT_MARK = "#effort="
"""Joins a judge's name and its reasoning effort, so that two efforts count as two judges."""
REHEARSAL_MODEL = "openai/rehearsal"
MODEL_FORMS = "a model (anthropic/NAME, openai/NAME[@URL], gemini/NAME, vertex/NAME or cli/CLI)"


def model_spec(
    name: str,
    execution: ExecutionOptions,
    temperature: float | None = None,
    effort: Effort | None = None,
) -> ModelSpec:
    keys = dict(entry.rpartition("=")[::2] for entry in execution.key_env)
    return ModelSpec(
        name=name,
        temperature=temperature,
        effort=effort,
        max_tokens=execution.max_tokens,
        timeout=execution.model_timeout,
        key_env=keys.get(name) or keys.get(""),
        price=prices(execution).get(name),
    )


def cost_of(model: str, usage: Usage, execution: ExecutionOptions) -> float | None:
    """The cost at the --price given for a model, or else at its list price.

    None if neither is known.
    """
    if given := prices(execution).get(model):
        return at_given_price(given, usage)
    name = model.rpartition("/")[2]
    providers = (
        []
        if "://" in model
        else [p.price_provider for p in PROVIDERS if name.startswith(p.families)]
    )
    on_vertex = model.startswith("vertex/")
    return at_list_price(providers[0], name, usage, on_vertex=on_vertex) if providers else None


def prices(execution: ExecutionOptions) -> dict[str, tuple[float, float]]:
    found = {}
    for entry in execution.price:
        if not (parts := re.fullmatch(r"(.+)=\$?(\d*\.?\d+)/\$?(\d*\.?\d+)", entry)):
            raise UsageError(f"--price takes MODEL=INPUT/OUTPUT, such as x/y=3/15, not {entry!r}.")
        found[parts[1]] = float(parts[2]), float(parts[3])
    return found


@dataclass(frozen=True)
class MissingModels:
    """Collects a message for each model that is needed and not named, and gives a placeholder."""

    rehearse: bool
    problems: list[str] = field(default_factory=list)

    def model(self, flag: str, why: str) -> str:
        if self.rehearse:
            return REHEARSAL_MODEL
        self.problems.append(f"{why} Give {flag} {MODEL_FORMS}, or try it with --rehearse.")
        return "(missing)"


def check_model(name: str, thing: str, keywords: Sequence[str] = ()) -> None:
    if "/" not in name and keywords:
        raise unknown(thing, name, keywords, f"It can also be {MODEL_FORMS}.")
    if not (parts := cli_parts(name)):
        check_name(name)
    elif parts[0] not in ADAPTERS:
        raise unknown("CLI", parts[0], ADAPTERS)


def split_name(name: str) -> tuple[str | None, str | None]:
    """Splits a judge's or persona's name into the name proper and the model. Either may be absent.

    The forms are `MODEL`, `NAME`, `NAME:MODEL`, `FILE.py` and `FILE.py:MODEL`. A judge's
    reasoning effort is left out.
    """
    name = name.partition(EFFORT_MARK)[0]
    parts = re.fullmatch(r"((?:(?!://).)+?\.py|[\w.-]+)(?::(.+))?", name)
    return (parts[1], parts[2]) if parts else (None, name)


def relative_to(folder: Path, name: str) -> str:
    """Makes the file path in a judge's or persona's name relative to `folder`."""
    file = split_name(name)[0]
    if not (file and file.endswith(".py")):
        return name
    return name.replace(file, str(folder / Path(file).expanduser()), 1)
