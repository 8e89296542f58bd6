"""The pipeline: analyse, find features, cast personas, write, validate, filter and decompose."""

from functools import partial

from pydantic import BaseModel

from askfirst.batch.planning.models import MissingModels
from askfirst.core.errors import UsageError
from askfirst.core.types.task import Rows
from askfirst.lab.make.areas.forms import Difficulty, Persona
from askfirst.lab.make.areas.release import DIFFICULTIES, Dataset, Written, objection_to, released
from askfirst.lab.make.areas.writer import Writer
from askfirst.lab.make.options import AreasOptions, models_named
from askfirst.lab.make.pipeline import Made, Pipeline
from askfirst.lab.make.sampling import Sample, sample
from askfirst.lab.make.steps import Ask, accepted, together

FEWEST_DEFINING = 5


def areas_pipeline(source: str, options: AreasOptions) -> Pipeline:
    unnamed, named = MissingModels(options.rehearse), (options.model,) if options.model else ()
    [model] = models_named(named, "--model", "A model must write the tasks.", unnamed)
    validators = models_named(options.validator, "--validator", "Models must score them.", unnamed)
    drawn = sample(source, options.rows, download=not options.dry_run)
    if len(drawn.rows) < 2:
        raise UsageError(f"{source} has one row. A suite needs at least two, and is best with 100.")
    chosen = options.model_copy(update={"model": model, "validator": validators})
    build = partial(_build, drawn, model, chosen)
    return Pipeline("areas", options, [*named, *options.validator], unnamed.problems, build)


async def _build(drawn: Sample, model: str, options: AreasOptions, ask: Ask) -> Made:
    rows = _split(drawn)
    writer = Writer(model, rows)
    analysis = await ask(writer.analysis())
    features = await ask(writer.features(analysis))
    personas = (await ask(writer.personas(options.personas, analysis, features))).personas

    async def write(persona: Persona, difficulty: Difficulty, *known: BaseModel) -> Written:
        task = await ask(writer.task(persona, difficulty, *known))
        said = await together(ask(writer.validation(v, persona, task)) for v in options.validator)
        verdicts = dict(zip(options.validator, map(accepted, said), strict=True))
        units = None if objection_to(verdicts) else await ask(writer.units(task))
        return Written(task, verdicts, units)

    slots = [(seat, level) for seat in range(len(personas)) for level in DIFFICULTIES]
    tasks = await together(
        write(personas[seat], level, analysis, features) for seat, level in slots
    )
    written = dict(zip(slots, tasks, strict=True))
    return released(Dataset(drawn, rows, analysis, features, personas, written), options)


def _split(drawn: Sample) -> Rows:
    count = len(drawn.rows)
    defining = min(count // 2, max(count // 5, FEWEST_DEFINING))
    return Rows(defining=tuple(drawn.rows[:defining]), non_defining=tuple(drawn.rows[defining:]))
