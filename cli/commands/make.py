"""`askfirst make`: writes an example suite, or has models generate one."""

import shlex
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from askfirst.cli.output.progress import SECONDS_BETWEEN_LINES
from askfirst.cli.output.terminal import say, show
from askfirst.cli.parsing import FLAGS, call
from askfirst.core.errors import SetupError, unknown
from askfirst.core.types.task import Kind
from askfirst.data.suites import is_suite_name
from askfirst.lab.make.areas.build import areas_pipeline
from askfirst.lab.make.example import HOW_TO_RUN, write_example
from askfirst.lab.make.options import AreasOptions, SpecbenchOptions
from askfirst.lab.make.pipeline import Pipeline, dry_run, make
from askfirst.lab.make.specbench.build import specbench_pipeline
from askfirst.lab.make.step_runner import StepProgress


def example(folder: Path, /, *, kind: Kind = "requirements") -> int:
    """Write a small commented suite to edit.

    Args:
        folder: A new or empty folder.
        kind: The kind of task.
    """
    folder = folder.expanduser()
    for file in write_example(folder, kind):
        show(str(file))
    if note := HOW_TO_RUN[kind].note:
        say(note)
    say(f"To run it: askfirst run --suite {_as_suite(folder)} {HOW_TO_RUN[kind].flags}")
    return 0


def areas(source: str, /, *, options: Annotated[AreasOptions, FLAGS]) -> int:
    """Have models write requirements tasks about your data. The same command resumes.

    Args:
        source: A CSV, TSV, JSON Lines or Parquet file, or a Hugging Face dataset: hf:OWNER/NAME.
    """
    try:
        pipeline = areas_pipeline(source, options)
    except SetupError as error:
        if not options.dry_run:
            raise
        show(f"missing: {error} There is no estimate without the rows.")
        return 0
    return _run_pipeline(pipeline)


def specbench(*proposals: Path, options: Annotated[SpecbenchOptions, FLAGS]) -> int:
    """Have models write preferences and drafting tasks. The same command resumes.

    Args:
        proposals: A text file for each project, which says what is to be built.
    """
    return _run_pipeline(specbench_pipeline(proposals, options))


SUBCOMMANDS: dict[str, Callable[..., int]] = {
    "example": example,
    "areas": areas,
    "specbench": specbench,
}


def dispatch(arguments: list[str]) -> int:
    name, *rest = arguments or ["--help"]
    if name in ("--help", "-h"):
        show("Usage: askfirst make WHAT [--help]\n")
        for name, command in SUBCOMMANDS.items():
            show(f"  {name:<10} {(command.__doc__ or '').partition('.')[0]}.")
        return 0
    if name not in SUBCOMMANDS:
        raise unknown("thing to make", name, SUBCOMMANDS)
    return call(f"make {name}", SUBCOMMANDS[name], rest)


def _run_pipeline(pipeline: Pipeline) -> int:
    if pipeline.options.dry_run:
        show("\n".join(dry_run(pipeline)))
        return 0
    last_line = 0.0

    def on_progress(planned: int, progress: StepProgress) -> None:
        nonlocal last_line
        if (
            progress.done > progress.reused
            and time.monotonic() - last_line >= SECONDS_BETWEEN_LINES
        ):
            last_line = time.monotonic()
            say(f"{progress.done}/{max(planned, progress.done)} steps done, {_spent(progress)}")

    generated, progress = make(pipeline, on_progress)
    show("\n".join(generated.report))
    say(f"{progress.done} steps done ({progress.reused} of them earlier), {_spent(progress)}")
    say(f"To list the tasks: askfirst tasks --suite {_as_suite(pipeline.options.out)}")
    return 0


def _spent(progress: StepProgress) -> str:
    return f"${progress.spent:.2f} spent" if progress.priced else "cost unknown"


def _as_suite(folder: Path) -> str:
    """A folder called `areas` or `starter` would be taken for the suite of that name."""
    return shlex.quote(f"./{folder}" if is_suite_name(str(folder)) else str(folder))
