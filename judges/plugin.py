"""Turns a plug-in's `score` function into a Judge, and checks what it returns."""

import math
from collections.abc import Mapping
from functools import partial
from numbers import Real
from types import ModuleType

from pydantic import TypeAdapter, ValidationError

from askfirst.core import plugins
from askfirst.core.errors import AskfirstError, ModelError
from askfirst.core.models.model import Model
from askfirst.core.types.plugin import Plugin
from askfirst.core.types.score import MetricScale, Score
from askfirst.core.types.task import Task
from askfirst.judges.judge import Judge, Transcript

RESERVED_METRICS = ("questions", "inspections", "early_stop", "ask_f1")
"""Metric names that a plug-in may not use, since askfirst computes them itself."""
_SCALES = TypeAdapter(dict[str, MetricScale])


def plugin_judge(plugin: Plugin) -> Judge:
    """Imports nothing, so that planning a run executes none of the plug-in's code."""
    return Judge(plugin.name, plugin.version, partial(_score, plugin))


async def _score(plugin: Plugin, task: Task, episode: Transcript, model: Model | None) -> Score:
    try:
        loaded = plugins.load(plugins.JUDGE, plugin)
        result = await loaded.function(task, episode, model)
    except ModelError:
        raise
    except (Exception, SystemExit) as error:  # noqa: BLE001 (a plug-in may raise anything)
        no_model = model is None and "NoneType" in str(error)
        hint = f" If it needs a model, give --judge {plugin.name}:MODEL." if no_model else ""
        raise AskfirstError(f"{plugins.describe_error(plugin, error)}.{hint}") from None
    try:
        return _checked(result, loaded.module)
    except ValueError as problem:
        raise AskfirstError(f"{plugin.name}: {problem}") from None


def _checked(result: object, module: ModuleType) -> Score:
    if not isinstance(result, Mapping) or not result:
        raise ValueError(f"`score` must return a dict such as {{'fit': 0.5}}, not {result!r:.80}.")
    try:
        declared = _SCALES.validate_python(getattr(module, "METRICS", {}))
    except ValidationError:
        raise ValueError("Write METRICS like this: {'fit': {'low': 0, 'high': 1}}.") from None
    headline = getattr(module, "HEADLINE", next(iter(result)))
    if not isinstance(headline, str) or headline not in result:
        raise ValueError(f"`score` returned no {headline!r}, which is the headline metric.")
    scales = {name: declared.get(name, MetricScale()) for name in (headline, *result)}
    values = {name: _number(name, result[name], scale) for name, scale in scales.items()}
    metrics = {name: value for name, value in values.items() if value is not None}
    return Score(metrics=metrics, scales=scales)


def _number(name: object, value: object, scale: MetricScale) -> float | None:
    """Validates one metric. None means that it is undefined for this episode."""
    if not isinstance(name, str) or not name.strip() or name in RESERVED_METRICS:
        raise ValueError(f"A metric cannot be named {name!r}. Give it another name.")
    if value is None:
        return None
    if not isinstance(value, Real) or not math.isfinite(value):
        raise ValueError(f"{name} is {value!r:.80}. Give a finite number, or None for undefined.")
    number = float(value)
    if number < (-math.inf if scale.low is None else scale.low) or number > (
        math.inf if scale.high is None else scale.high
    ):
        raise ValueError(f"{name} is {number:g}, which is outside its range in METRICS.")
    return number
