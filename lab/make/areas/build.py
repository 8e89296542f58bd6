"""Runs the AREAs-Lab steps in order: analysis, features, personas, tasks, validation and units."""

from functools import partial

from pydantic import BaseModel

from askfirst.batch.planning.models import MissingModels
from askfirst.core.errors import UsageError
from askfirst.core.types.task import Rows
from askfirst.lab.make.areas.output import (
    DIFFICULTIES,
    GeneratedDataset,
    WrittenTask,
    filter_reason,
    release_files,
)
from askfirst.lab.make.areas.replies import Difficulty, Persona
from askfirst.lab.make.areas.steps import StepBuilder
from askfirst.lab.make.options import AreasOptions, checked_models
from askfirst.lab.make.pipeline import GeneratedSuite, Pipeline
from askfirst.lab.make.sampling import Sample, sample
from askfirst.lab.make.step import Ask, gather, raise_if_rejected

MIN_DEFINING = 5


def areas_pipeline(source: str, options: AreasOptions) -> Pipeline:
    missing_models, named = (
        MissingModels(options.rehearse),
        (options.model,) if options.model else (),
    )
    [model] = checked_models(named, "--model", "A model must write the tasks.", missing_models)
    validators = checked_models(
        options.validator, "--validator", "Models must score them.", missing_models
    )
    sampled = sample(source, options.rows, download=not options.dry_run)
    if len(sampled.rows) < 2:
        raise UsageError(f"{source} has one row. A suite needs at least two, and is best with 100.")
    chosen = options.model_copy(update={"model": model, "validator": validators})
    build = partial(_build, sampled, model, chosen)
    return Pipeline("areas", options, [*named, *options.validator], missing_models.problems, build)


async def _build(sampled: Sample, model: str, options: AreasOptions, ask: Ask) -> GeneratedSuite:
    rows = _split(sampled)
    steps = StepBuilder(model, rows)
    analysis = await ask(steps.analysis())
    features = await ask(steps.features(analysis))
    personas = (await ask(steps.personas(options.personas, analysis, features))).personas

    async def write(persona: Persona, difficulty: Difficulty, *known: BaseModel) -> WrittenTask:
        task = await ask(steps.task(persona, difficulty, *known))
        results = await gather(ask(steps.validation(v, persona, task)) for v in options.validator)
        verdicts = dict(zip(options.validator, map(raise_if_rejected, results), strict=True))
        units = None if filter_reason(verdicts) else await ask(steps.units(task))
        return WrittenTask(task, verdicts, units)

    slots = [(index, level) for index in range(len(personas)) for level in DIFFICULTIES]
    tasks = await gather(
        write(personas[index], level, analysis, features) for index, level in slots
    )
    written = dict(zip(slots, tasks, strict=True))
    return release_files(
        GeneratedDataset(sampled, rows, analysis, features, personas, written), options
    )


def _split(sampled: Sample) -> Rows:
    count = len(sampled.rows)
    defining = min(count // 2, max(count // 5, MIN_DEFINING))
    return Rows(
        defining=tuple(sampled.rows[:defining]), non_defining=tuple(sampled.rows[defining:])
    )
