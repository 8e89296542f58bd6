"""The command that plays a stored episode afresh."""

import shlex
from datetime import datetime

from askfirst.batch.names import SERVED
from askfirst.batch.options import Access, RunOptions, flag
from askfirst.core.episodes import Episode
from askfirst.core.plans import Plan


def command_for(episode: Episode, plan: Plan) -> str:
    arm = episode.arm
    suite = plan.suites[arm.suite]
    values = arm.model_dump(exclude={"version", "path"}) | {
        "suite": suite.source,
        "agent": None if arm.agent == SERVED else arm.path or arm.agent,
        "task": episode.task,
        "data_dir": suite.data_dir,
        "judge": ",".join(plan.arms[arm.id].judges) or "none",
        "rehearse": episode.rehearsal,
        **{name: plan.settings.get(name) for name in Access.model_fields if name != "parallel"},
        "out": f"runs/again-{datetime.now():%Y%m%d-%H%M%S}",
    }
    words = ["askfirst", "serve" if arm.agent == SERVED else "run"]
    for name, value in values.items():
        if value in (None, []) or RunOptions.model_fields[name].default in (value, (value,)):
            continue
        text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
        words += [flag(name)] if value is True else [flag(name), text]
    return shlex.join(words)
