"""The options of `askfirst audit`. Each field is a flag, and its docstring is the help."""

from pathlib import Path

from pydantic import Field

from askfirst.batch.planning.options import ModelOptions, SuiteOptions
from askfirst.core.types.task import Style


class AuditOptions(ModelOptions, SuiteOptions):
    judge: str | None = None
    """The judge to audit: a model, exact, or your own FILE.py[:MODEL].

    On clarifycode, preferences and drafting tasks, the model also reads the persona's replies.
    """
    user_model: str | None = None
    """The persona to audit: a model, scripted, or your own FILE.py[:MODEL]."""
    style: Style = "normal"
    """How forthcoming the persona is meant to be."""
    labels: Path | None = None
    """A JSON file of labelled specs, in place of the small model-labelled set that is built in."""
    only_labels: bool = False
    """Compare the judge with the labels, and run no probes."""
    rehearse: bool = False
    """Replace every model with a local scripted API, to test the set-up for free."""
    parallel: int = Field(default=8, ge=1, le=2000)
    """How many calls run at once."""
