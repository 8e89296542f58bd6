"""Runs a pipeline that generates a suite: checks the set-up, calls models and writes the files."""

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
from askfirst.lab.make.estimate import CostEstimator
from askfirst.lab.make.folder import SuiteFolder
from askfirst.lab.make.options import MakeOptions
from askfirst.lab.make.step import Ask, Rejected
from askfirst.lab.make.step_runner import StepProgress, open_step_runner


@dataclass(frozen=True)
class GeneratedSuite:
    files: dict[str, str]
    report: list[str]


@dataclass(frozen=True)
class Pipeline:
    command: str
    options: MakeOptions
    models: Sequence[str]
    """The models that the user named."""
    missing_models: Sequence[str]
    """A message for each model that is needed and was not named."""
    build: Callable[[Ask], Awaitable[GeneratedSuite]]


def dry_run(pipeline: Pipeline) -> list[str]:
    missing = [f"missing: {problem}" for problem in _missing(pipeline)]
    return [*run_async(partial(_estimate, pipeline, _folder(pipeline))).lines(), *missing]


def make(
    pipeline: Pipeline, on_progress: Callable[[int, StepProgress], None]
) -> tuple[GeneratedSuite, StepProgress]:
    """`on_progress` is called after each step. Its first argument is the planned step count."""
    folder = _folder(pipeline)
    require(list(_missing(pipeline)))

    async def run() -> tuple[GeneratedSuite, StepProgress]:
        planned = (await _estimate(pipeline, folder)).steps
        async with open_step_runner(
            folder, pipeline.options, partial(on_progress, planned)
        ) as runner:
            return await pipeline.build(runner.ask), runner.progress

    with folder.locked():
        try:
            generated, progress = run_async(run)
        except Rejected as error:
            hint = "Try another model, or the same command with --retry-rejected."
            raise ModelError(f"{error}\nThe suite was not written. {hint}") from None
        except ModelError as error:
            hint = "The replies so far are kept, and the same command resumes."
            raise ModelError(f"{error}\nThe suite was not written. {hint}") from None
        folder.publish(generated.files | {"MADE.txt": "\n".join([*generated.report, ""])})
    return generated, progress


def _folder(pipeline: Pipeline) -> SuiteFolder:
    options = pipeline.options
    return SuiteFolder(options.out.expanduser(), pipeline.command, rehearsal=options.rehearse)


async def _estimate(pipeline: Pipeline, folder: SuiteFolder) -> CostEstimator:
    estimator = CostEstimator(folder, pipeline.options)
    with suppress(Rejected):
        await pipeline.build(estimator.ask)
    return estimator


def _missing(pipeline: Pipeline) -> Iterator[str]:
    options = pipeline.options
    yield from pipeline.missing_models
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


def public_model_name(model: str, options: MakeOptions) -> str:
    """The model's name without its server's address, which must not end up in a shared suite."""
    return "rehearsal" if options.rehearse else model.partition("@http")[0]
