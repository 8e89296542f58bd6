"""Resolves the names that `--judge` takes: `exact`, `MODEL`, or a plug-in's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import get_args

from askfirst.batch.planning.models import (
    EFFORT_MARK,
    MODEL_FORMS,
    MissingModels,
    check_model,
    split_name,
)
from askfirst.core import plugins, prompts
from askfirst.core.errors import UsageError, unknown
from askfirst.core.types.call import Effort
from askfirst.core.types.plan import Plan
from askfirst.core.types.plugin import Plugin
from askfirst.core.types.score import Version
from askfirst.core.types.task import Kind, Suite
from askfirst.judges.judge import Judge
from askfirst.judges.plugin import plugin_judge
from askfirst.judges.registry import BUILT_IN_JUDGES

NO_JUDGE = "none"


@dataclass(frozen=True)
class ResolvedJudge:
    name: str
    """The name that a run stores. For a plug-in file, it leaves out the folder."""
    judge: Judge
    model: str | None
    plugin: Plugin | None = None

    @property
    def effort(self) -> Effort | None:
        return effort_in(self.name)


Judges = Sequence[ResolvedJudge]


def choose_judges(
    names: Sequence[str],
    suite: Suite,
    missing_models: MissingModels,
    stored_plugins: Mapping[str, Plugin] | None = None,
) -> Judges:
    """The judges that the user named, checked against the suite.

    The default is a judge that needs no model. If the names come from a run folder,
    `stored_plugins` holds the plug-ins that they refer to.
    """
    why = f"The tasks of {suite.name} cannot be scored exactly."
    if NO_JUDGE in names:
        if set(names) != {NO_JUDGE}:
            raise UsageError("--judge none stands alone. Leave out the other judges.")
        return ()
    if not names:
        free = (judge for judge in BUILT_IN_JUDGES[suite.kind] if not judge.needs_model)
        fitting = next((judge for judge in free if all(map(judge.can_score, suite.tasks))), None)
        name = fitting.name if fitting else missing_models.model("--judge none, or", why)
        return [_resolve(_with_judge_named(name, suite), suite.kind, {})]
    chosen: dict[str, ResolvedJudge] = {}
    found: dict[str, Plugin] = {}
    for name in names:
        resolved = resolve_judge(_with_judge_named(name, suite), suite.kind, stored_plugins)
        if not all(map(resolved.judge.can_score, suite.tasks)):
            if resolved.judge.needs_model:
                why = f"The judge {resolved.judge.name} does not score the tasks of {suite.name}."
            raise UsageError(f"{why} Give --judge {MODEL_FORMS}.")
        if (plugin := resolved.plugin) and found.setdefault(plugin.name, plugin) != plugin:
            raise UsageError(f"Two judges' files are named {plugin.name}. Rename one.")
        chosen[resolved.name] = resolved
    if len({each.judge.needs_model for each in chosen.values() if not each.plugin}) > 1:
        raise UsageError(
            "--judge exact and a model's judging stand alone. To compare exact scores with a "
            "model's, run with one, then use `askfirst judge` with the other."
        )
    return [chosen[name] for name in sorted(chosen)]


def with_effort(judges: Judges, effort: Effort | None) -> Judges:
    """Applies --judge-effort to each judge that has a model."""
    if not effort:
        return judges
    if not any(each.model for each in judges):
        raise UsageError("--judge-effort is for a judge with a model. Name one with --judge.")
    renamed = {
        name: replace(each, name=name)
        for each in judges
        for name in [
            _named(each.name.partition(EFFORT_MARK)[0], effort) if each.model else each.name
        ]
    }
    return [renamed[name] for name in sorted(renamed)]


def effort_in(name: str) -> Effort | None:
    """The reasoning effort that ends a judge's name, if any."""
    _, mark, given = name.partition(EFFORT_MARK)
    levels: dict[str, Effort] = {level: level for level in get_args(Effort)}
    if mark and given not in levels:
        raise unknown("reasoning effort", given, levels)
    return levels.get(given)


def _named(name: str, effort: Effort | None) -> str:
    return f"{name}{EFFORT_MARK}{effort}" if effort else name


def _with_judge_named(name: str, suite: Suite) -> str:
    """`MODEL` becomes `JUDGE:MODEL` if the kind's usual judge cannot score this suite."""
    judges = [judge for judge in BUILT_IN_JUDGES[suite.kind] if judge.needs_model]
    fitting = next((judge for judge in judges if all(map(judge.can_score, suite.tasks))), None)
    if split_name(name)[0] or not fitting or fitting is judges[0]:
        return name
    return f"{fitting.name}:{name}"


def judges_of(plan: Plan, arm_id: str) -> Judges:
    """The judges that a plan has for one of its arms."""
    planned = plan.arms[arm_id]
    kind = plan.suites[planned.arm.suite].kind
    return [_resolve(name, kind, planned.judge_plugins) for name in planned.judges]


def plan_fields(judges: Judges) -> dict[str, object]:
    """The fields of an ArmPlan that record these judges."""
    return {
        "judges": tuple(each.name for each in judges),
        "judge_plugins": {each.plugin.name: each.plugin for each in judges if each.plugin},
    }


def prompt_hashes(judges: Judges) -> dict[str, str]:
    """The hash of each prompt that these judges use, by its id."""
    ids = (id for each in judges for id in each.judge.prompts)
    return {name: hash for id in ids for name, hash in prompts.hashes(id).items()}


def versions(judges: Judges) -> dict[str, Version]:
    return {each.name: each.judge.version for each in judges}


def check_diagnosable(judges: Judges) -> None:
    if not judges:
        raise UsageError("--diagnose works from a judge's verdicts. Leave out --judge none.")
    if not any(each.judge.gives_findings for each in judges):
        raise UsageError(
            f"--diagnose needs a verdict on each fact, and the judge {judges[0].judge.name} gives "
            "none. Give --judge atomic:MODEL, or exact."
        )


def resolve_judge(
    name: str, kind: Kind, stored_plugins: Mapping[str, Plugin] | None = None
) -> ResolvedJudge:
    """Resolves a name that the user gave: finds its plug-in and checks its model."""
    prefix, model = split_name(name)
    built_in = [judge.name for judge in BUILT_IN_JUDGES[kind]]
    known = {}
    if prefix and prefix not in built_in:
        stored = (stored_plugins or {}).get(prefix)
        plugin = (
            plugins.find_again(plugins.JUDGE, stored)
            if stored
            else plugins.find(plugins.JUDGE, prefix)
        )
        if not plugin:
            raise _unknown(prefix, kind)
        name = _named(f"{plugin.name}:{model}" if model else plugin.name, effort_in(name))
        known = {plugin.name: plugin}
    resolved = _resolve(name, kind, known)
    if model:
        check_model(model, "judge")
    if resolved.effort and not model:
        raise UsageError(f"--judge {name} has a reasoning effort, and no model.")
    if not resolved.plugin and resolved.judge.needs_model != bool(model):
        usage = f"{prefix}:MODEL" if resolved.judge.needs_model else f"{prefix}, with no model"
        raise UsageError(f"--judge {name} cannot be used. Give --judge {usage}.")
    return resolved


def _resolve(name: str, kind: Kind, known: Mapping[str, Plugin]) -> ResolvedJudge:
    prefix, model = split_name(name)
    if prefix and (plugin := known.get(prefix)):
        return ResolvedJudge(name, plugin_judge(plugin), model, plugin)
    for judge in BUILT_IN_JUDGES[kind]:
        if judge.name == prefix or (prefix is None and judge.needs_model):
            return ResolvedJudge(name, judge, model)
    if prefix:
        raise _unknown(prefix, kind)
    raise UsageError(f"No model is needed to score {kind} tasks. Give --judge exact, or none.")


def _unknown(name: str, kind: Kind) -> UsageError:
    if any(judge.name == name for judges in BUILT_IN_JUDGES.values() for judge in judges):
        fitting = ", ".join(judge.name for judge in BUILT_IN_JUDGES[kind])
        return UsageError(f"The judge {name} does not score {kind} tasks. These do: {fitting}.")
    names = [*(j.name for j in BUILT_IN_JUDGES[kind]), *plugins.installed(plugins.JUDGE), NO_JUDGE]
    return unknown("judge", name, names, f"It can also be a .py file, or {MODEL_FORMS}.")
