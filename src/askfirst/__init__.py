"""Measure whether an agent finds out what its user wants before it builds.

The names here are the Python surface. Everything else in the package is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from askfirst.api import Run, load_run, run
    from askfirst.core.briefing import briefing
    from askfirst.core.errors import AskfirstError, ModelError, UsageError
    from askfirst.core.models.model import Model
    from askfirst.core.types.build import CheckResult
    from askfirst.core.types.call import Message, Prompt
    from askfirst.core.types.task import Brief, BuildKey, Fact, Task
    from askfirst.harnesses.python.tools import Refused, Tools
    from askfirst.judges.judge import Transcript

__all__ = [
    "AskfirstError",
    "Brief",
    "BuildKey",
    "CheckResult",
    "Fact",
    "Message",
    "Model",
    "ModelError",
    "Prompt",
    "Refused",
    "Run",
    "Task",
    "Tools",
    "Transcript",
    "UsageError",
    "briefing",
    "load_run",
    "run",
]

_NAMES_BY_MODULE = {
    "api": ("Run", "load_run", "run"),
    "core.briefing": ("briefing",),
    "core.types.build": ("CheckResult",),
    "core.types.call": ("Message", "Prompt"),
    "core.errors": ("AskfirstError", "ModelError", "UsageError"),
    "core.models.model": ("Model",),
    "core.types.task": ("Brief", "BuildKey", "Fact", "Task"),
    "judges.judge": ("Transcript",),
    "harnesses.python.tools": ("Refused", "Tools"),
}


def __getattr__(name: str) -> object:
    """Import on first use, so that the command starts quickly."""
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            return getattr(import_module(f"askfirst.{module}"), name)
    raise AttributeError(f"module 'askfirst' has no attribute {name!r}")
