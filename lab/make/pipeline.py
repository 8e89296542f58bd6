"""What every generator shares: checking the set-up, forecasting, running and writing the suite."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from askfirst.batch.execution.event_loop import run_async
from askfirst.batch.planning.models import cost_of, model_spec
from askfirst.batch.planning.preflight import require
from askfirst.core.errors import ModelError
from askfirst.core.models.clients import missing_setup, price_known
from askfirst.core.types.call import Usage
from askfirst.harnesses.models import cli_parts
from askfirst.harnesses.programs.registry import ADAPTERS, load_program
from askfirst.lab.make.folder import SuiteFolder
from askfirst.lab.make.forecast import Forecast
from askfirst.lab.make.options import MakeOptions
from askfirst.lab.make.step_runner import Tally, workshop
from askfirst.lab.make.steps import Ask, Rejected

REHEARSAL = "REHEARSAL: no model wrote this suite. It holds placeholders, and measures nothing."


@dataclass(frozen=True)
class Made:
    files: dict[str, str]
    report: list[str]


@dataclass(frozen=True)
class Pipeline:
    command: str
    options: MakeOptions
    models: Sequence[str]
    """Those that were named."""
    unnamed: Sequence[str]
    """A message for each that was not."""
    build: Callable[[Ask], Awaitable[Made]]


def dry_run(pipeline: Pipeline) -> list[str]:
    missing = [f"missing: {problem}" for problem in _missing(pipeline)]
    return [*run_async(partial(_forecast, pipeline, _folder(pipeline))).lines(), *missing]


def make(pipeline: Pipeline, watch: Callable[[int, Tally], None]) -> tuple[Made, Tally]:
    """`watch` is given the number of steps that are planned, and how far they have got."""
    folder = _folder(pipeline)
    require(list(_missing(pipeline)))

    async def run() -> tuple[Made, Tally]:
        planned = (await _forecast(pipeline, folder)).steps
        async with workshop(folder, pipeline.options, partial(watch, planned)) as shop:
            return await pipeline.build(shop.ask), shop.tally

    with folder.claimed():
        try:
            made, tally = run_async(run)
        except Rejected as error:
            hint = "Try another model, or the same command with --retry-rejected."
            raise ModelError(f"{error}\nThe suite was not written. {hint}") from None
        except ModelError as error:
            hint = "The replies so far are kept, and the same command resumes."
            raise ModelError(f"{error}\nThe suite was not written. {hint}") from None
        folder.publish(made.files | {"MADE.txt": "\n".join([*made.report, ""])})
    return made, tally


def _folder(pipeline: Pipeline) -> SuiteFolder:
    options = pipeline.options
    return SuiteFolder(options.out.expanduser(), pipeline.command, rehearsal=options.rehearse)


async def _forecast(pipeline: Pipeline, folder: SuiteFolder) -> Forecast:
    forecast = Forecast(folder, pipeline.options)
    with suppress(Rejected):
        await pipeline.build(forecast.ask)
    return forecast


def _missing(pipeline: Pipeline) -> Iterator[str]:
    options = pipeline.options
    yield from pipeline.unnamed
    for name in dict.fromkeys(pipeline.models):
        spec = model_spec(name, options.execution)
        if cli := cli_parts(name):
            program = load_program(cli[0])
            program.check_model(cli[1] or "")
            yield from program.missing_setup(options.rehearse)
        elif not options.rehearse and (problem := missing_setup(spec)):
            yield f"{problem}."
        capped = options.max_cost is not None and not options.rehearse
        if capped and not (_cli_priced(name, cli[0], options) if cli else price_known(spec)):
            yield f"--max-cost needs a price for {name}. Give --price {name}=INPUT/OUTPUT."


def _cli_priced(name: str, cli: str, options: MakeOptions) -> bool:
    return ADAPTERS[cli].reports_cost or cost_of(name, Usage(), options.execution) is not None


def credited(model: str, options: MakeOptions) -> str:
    """A model's name as a suite gives it. Suites are shared, and a server's address is private."""
    return "rehearsal" if options.rehearse else model.partition("@http")[0]
