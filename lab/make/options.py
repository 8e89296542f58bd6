"""Defines the options of `askfirst make areas` and `askfirst make specbench`."""

from pathlib import Path

from pydantic import Field

from askfirst.batch.planning.models import MissingModels, check_model
from askfirst.batch.planning.options import CommaList, ModelOptions


class MakeOptions(ModelOptions):
    out: Path
    """The suite's folder: a new or empty one, or one that this command made."""
    dry_run: bool = False
    """Count the calls, estimate their cost and list missing set-up. Write nothing."""
    rehearse: bool = False
    """Use a scripted API on loopback: a free suite of placeholders, to check the wiring."""
    retry_rejected: bool = False
    """Ask again for what was rejected before. Otherwise a resume does not pay for it again."""
    parallel: int = Field(default=8, ge=1, le=2000)
    """How many model calls run at once."""
    max_cost: float | None = Field(default=None, ge=0)
    """Dollars that the folder may cost, over all resumes."""


class AreasOptions(MakeOptions):
    model: str | None = None
    """The writer: anthropic/NAME, openai/NAME[@URL], gemini/NAME, vertex/NAME or cli/CLI."""
    validator: CommaList[str] = ()
    """The models that score each task. The paper uses two, other than the writer."""
    personas: int = Field(default=5, ge=1, le=20)
    """How many personas. Each gets a Medium and a High task."""
    rows: int = Field(default=100, ge=2, le=500)
    """How many rows to sample. Tasks are written from about a fifth of them."""


class SpecbenchOptions(MakeOptions):
    model: CommaList[str] = ()
    """The models that play the personas, in turn. The first also writes personas and questions."""
    personas: int = Field(default=48, ge=1, le=99)
    """How many personas. Each gets every project."""
    questions: int = Field(default=80, ge=1, le=200)
    """How many questions in each project's checklist."""


def checked_models(
    given: tuple[str, ...], flag: str, why: str, missing_models: MissingModels
) -> tuple[str, ...]:
    for name in given:
        check_model(name, "model")
    return tuple(dict.fromkeys(given)) or (missing_models.model(flag, why),)
