"""The command that plays a stored episode afresh."""

import shlex
from datetime import datetime

from askfirst.batch.planning.agents import SERVED
from askfirst.batch.planning.options import ExecutionOptions, RunOptions, as_flags
from askfirst.core.types.episode import Episode
from askfirst.core.types.plan import Plan

_FOR_BATCHES = ("parallel", "ray", "max_cost")


def command_for(episode: Episode, plan: Plan) -> str:
    arm = episode.arm
    suite = plan.suites[arm.suite]
    values = arm.model_dump(exclude={"version", "path", "persona_plugin"}) | {
        "suite": suite.source,
        "agent": None if arm.agent == SERVED else arm.path or arm.agent,
        "history": arm.history if arm.history == "full" or arm.agent == "ours" else None,
        "full_information": False,
        "only_full_information": arm.full_information,
        "task": episode.task,
        **suite.reading,
        "judge": ",".join(plan.arms[arm.id].judges) or "none",
        "rehearse": episode.rehearsal,
        **{
            name: plan.settings.get(name)
            for name in ExecutionOptions.model_fields
            if name not in _FOR_BATCHES
        },
        "out": f"runs/again-{datetime.now():%Y%m%d-%H%M%S}",
    }
    defaults = RunOptions.model_fields
    unusual = {name: v for name, v in values.items() if defaults[name].default not in (v, (v,))}
    return shlex.join(["askfirst", "serve" if arm.agent == SERVED else "run", *as_flags(unusual)])
