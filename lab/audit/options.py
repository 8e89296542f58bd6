"""The options of `askfirst audit`. Each field is a flag, and its docstring is the help."""

from pathlib import Path

from pydantic import Field

from askfirst.batch.planning.options import ModelOptions, StyleName, SuiteOptions
from askfirst.core.types.call import Effort


class AuditOptions(ModelOptions, SuiteOptions):
    judge: str | None = None
    """The judge to audit: a model, exact, or your own FILE.py[:MODEL].

    On clarifycode, preferences and drafting tasks, the model also reads the persona's replies.
    """
    user_model: str | None = None
    """The persona to audit: a model, scripted, or your own FILE.py[:MODEL]."""
    style: StyleName = "normal"
    """How forthcoming the persona is meant to be: passive, normal (or neutral) or active."""
    judge_effort: Effort | None = None
    """The reasoning effort of the judge's model. The default is the provider's."""
    user_effort: Effort | None = None
    """The reasoning effort of the persona's model. The default is the provider's."""
    labels: Path | None = None
    """A JSON file of labelled specs, in place of the small model-labelled set that is built in."""
    only_labels: bool = False
    """Compare the judge with the labels, and run no probes."""
    rehearse: bool = False
    """Replace every model with a local scripted API, to test the set-up for free."""
    parallel: int = Field(default=8, ge=1, le=2000)
    """How many calls run at once."""
