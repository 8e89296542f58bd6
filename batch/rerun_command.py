"""Writes the command line that plays a stored episode again, for `askfirst show`."""

import shlex
from datetime import datetime

from askfirst.batch.planning.models import split_name
from askfirst.batch.planning.options import ExecutionOptions, RunOptions, as_flags
from askfirst.core.types.arm import SERVED
from askfirst.core.types.episode import Episode
from askfirst.core.types.plan import Plan
from askfirst.core.types.plugin import Plugin

_ONLY_FOR_BATCHES = ("parallel", "ray", "max_cost")
_NEVER_FROM_A_FOLDER = ("no_sandbox",)
"""A run folder may be someone else's, and people paste this command without reading it."""


def command_for(episode: Episode, plan: Plan) -> str:
    arm = episode.arm
    suite, planned = plan.suites[arm.suite], plan.arms[arm.id]
    judges = [
        _with_path(name, planned.judge_plugins.get(split_name(name)[0] or ""))
        for name in planned.judges
    ]
    left_out = (*_ONLY_FOR_BATCHES, *_NEVER_FROM_A_FOLDER)
    execution = [name for name in ExecutionOptions.model_fields if name not in left_out]
    values = arm.model_dump(exclude={"version", "path", "persona_plugin"}) | {
        "suite": suite.source,
        "agent": None if arm.agent == SERVED else arm.path or arm.agent,
        "user_model": _with_path(arm.user_model, arm.persona_plugin),
        "history": arm.history if arm.history == "full" or arm.agent == "ours" else None,
        "full_information": False,
        "only_full_information": arm.full_information,
        "task": episode.task,
        **suite.reading,
        "judge": ",".join(judges) or "none",
        "rehearse": episode.rehearsal,
        **{name: plan.settings.get(name) for name in execution},
        "out": f"runs/again-{datetime.now():%Y%m%d-%H%M%S}",
    }
    defaults = RunOptions.model_fields
    unusual = {name: v for name, v in values.items() if defaults[name].default not in (v, (v,))}
    return shlex.join(["askfirst", "serve" if arm.agent == SERVED else "run", *as_flags(unusual)])


def _with_path(name: str, plugin: Plugin | None) -> str:
    """A stored name has only the file's name, and a command needs its path."""
    return name.replace(plugin.name, plugin.path, 1) if plugin and plugin.path else name
