"""What the names of models, personas and judges stand for, and whether they fit a suite."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from askfirst.batch.planning.options import ExecutionOptions
from askfirst.core.errors import UsageError, unknown
from askfirst.core.models.clients import ModelSpec, check_name
from askfirst.core.models.prices import at_given_price, at_list_price
from askfirst.core.models.providers import PROVIDERS
from askfirst.core.prompts import hashes
from askfirst.core.types.call import Usage
from askfirst.core.types.record import digest
from askfirst.core.types.score import Version
from askfirst.core.types.task import Kind, Suite, Task
from askfirst.harnesses.models import cli_parts
from askfirst.harnesses.programs.registry import ADAPTERS
from askfirst.judges.registry import EXACT, METHODS, Method

REHEARSAL_MODEL = "openai/rehearsal"
A_MODEL = "a model (anthropic/NAME, openai/NAME[@URL], gemini/NAME, vertex/NAME or cli/CLI)"


def model_spec(
    name: str, execution: ExecutionOptions, temperature: float | None = None
) -> ModelSpec:
    keys = dict(entry.rpartition("=")[::2] for entry in execution.key_env)
    return ModelSpec(
        name=name,
        temperature=temperature,
        max_tokens=execution.max_tokens,
        timeout=execution.model_timeout,
        key_env=keys.get(name) or keys.get(""),
        price=prices(execution).get(name),
    )


def cost_of(model: str, usage: Usage, execution: ExecutionOptions) -> float | None:
    """At the price given for a model, else at its list price. A CLI's may have no provider."""
    if given := prices(execution).get(model):
        return at_given_price(given, usage)
    name = model.rpartition("/")[2]
    sellers = (
        []
        if "://" in model
        else [p.price_provider for p in PROVIDERS if name.startswith(p.families)]
    )
    return at_list_price(sellers[0], name, usage) if sellers else None


def prices(execution: ExecutionOptions) -> dict[str, tuple[float, float]]:
    found = {}
    for entry in execution.price:
        if not (parts := re.fullmatch(r"(.+)=\$?(\d*\.?\d+)/\$?(\d*\.?\d+)", entry)):
            raise UsageError(f"--price takes MODEL=INPUT/OUTPUT, such as x/y=3/15, not {entry!r}.")
        found[parts[1]] = float(parts[2]), float(parts[3])
    return found


@dataclass(frozen=True)
class MissingModels:
    """Fills in for the models that were needed but not named, and notes that they are missing."""

    rehearse: bool
    problems: list[str] = field(default_factory=list)

    def model(self, flag: str, why: str) -> str:
        if self.rehearse:
            return REHEARSAL_MODEL
        self.problems.append(f"{why} Give {flag} {A_MODEL}, or try it with --rehearse.")
        return "(missing)"


def check_model(name: str, thing: str, keywords: Sequence[str] = ()) -> None:
    if "/" not in name and keywords:
        raise unknown(thing, name, keywords, f"It can also be {A_MODEL}.")
    if not (parts := cli_parts(name)):
        check_name(name)
    elif parts[0] not in ADAPTERS:
        raise unknown("CLI", parts[0], ADAPTERS)


def shared_out(user_model: str) -> list[str]:
    """`a+b+c` shares the personas out among three models."""
    return user_model.split("+")


def user_model_for(task: Task, user_model: str) -> str:
    """A persona always meets the same model, whatever else is selected."""
    models = shared_out(user_model)
    seat = (
        task.seat if task.seat is not None else int(digest(task.tags.get("persona", task.id)), 16)
    )
    return models[seat % len(models)]


def personas(named: Sequence[str], suite: Suite, missing_models: MissingModels) -> Sequence[str]:
    scripted = all(task.key.scripted for task in suite.tasks)
    why = f"The tasks of {suite.name} have no script for a persona."
    if not named:
        return ["scripted" if scripted else missing_models.model("--user-model", why)]
    for name in named:
        if name != "scripted":
            for model in shared_out(name):
                check_model(model, "user model", ["scripted"])
        elif not scripted:
            raise UsageError(f"{why} Give --user-model {A_MODEL}.")
    return named


def judges(named: Sequence[str], suite: Suite, missing_models: MissingModels) -> tuple[str, ...]:
    exact = all(task.key.exact for task in suite.tasks)
    why = f"The tasks of {suite.name} cannot be scored exactly."
    if not named:
        return ("exact" if exact else missing_models.model("--judge none, or", why),)
    chosen = tuple(sorted(set(named)))
    if len(chosen) > 1 and {"exact", "none"} & set(chosen):
        raise UsageError(
            "--judge exact and --judge none stand alone. To compare exact scores with a model's, "
            "run with one, then use `askfirst judge` with the other."
        )
    if chosen == ("none",):
        return ()
    if chosen != ("exact",):
        for name in chosen:
            check_model(method(name, suite.kind)[1], "judge", ["exact", "none"])
    elif not exact:
        raise UsageError(f"{why} Give --judge {A_MODEL}.")
    return chosen


def judge_parts(judge: str) -> tuple[str | None, str]:
    """A model judge is named MODEL, or METHOD:MODEL."""
    parts = re.fullmatch(r"(\w+):(.+)", judge)
    return (parts[1], parts[2]) if parts else (None, judge)


def method(judge: str, kind: Kind) -> tuple[Method, str]:
    methods = METHODS[kind]
    if not methods:
        raise UsageError(f"No model is needed to score {kind} tasks. Give --judge exact, or none.")
    name, model = judge_parts(judge)
    if name and name not in methods:
        raise unknown("way to judge these tasks", name, methods)
    return methods[name or next(iter(methods))], model


def judge_templates(judges: tuple[str, ...], kind: Kind) -> dict[str, str]:
    """The hash of each prompt that these judges work from."""
    methods = [method(judge, kind)[0] for judge in judges if judge != "exact"]
    files = [hashes(template) for each in methods for template in each.templates]
    return {name: hash for file in files for name, hash in file.items()}


def scorer_versions(judges: tuple[str, ...], kind: Kind) -> dict[str, Version]:
    return {
        judge: (EXACT[kind] if judge == "exact" else method(judge, kind)[0]).version
        for judge in judges
    }
