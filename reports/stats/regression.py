"""Checks whether arms score worse than in a baseline run (`report --baseline`)."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from math import inf, nan

import numpy as np

from askfirst.core.errors import UsageError, unknown
from askfirst.core.metrics import Scale
from askfirst.reports.arm_scores import ArmScores
from askfirst.reports.caveats import caveats, version_warnings
from askfirst.reports.doubts import doubt_warnings
from askfirst.reports.naming import differing_settings
from askfirst.reports.records import Caveat, Check, Drop, Estimate, ReportWarning
from askfirst.reports.stats.comparisons import excludes_zero
from askfirst.reports.stats.intervals import detectable, difference, subtract, task_means, tolerance
from askfirst.reports.stats.pairing import paired

_USAGE = ("cost", "questions")
"""What a limit can be set on besides scores. If a plug-in judge gives a `cost`, that is meant."""
_USAGE_SCALE = Scale(0, inf, -1)
_JUDGE_CHANGED: set[Caveat] = {"judge versions", "judge prompts"}
"""With one of these caveats, a drop is undecided until the older run is judged again."""
_MAX_DROP = re.compile(r"([^=]*=[^,]*|.+),?")
"""One METRIC=X of a list. A comma ends it only after the "=", since a name may contain one."""


def read_max_drops(flags: Iterable[str]) -> dict[str, float]:
    """Parse the values of --max-drop into the tolerated drop by metric."""
    drops = {}
    for part in (part for flag in flags for part in _MAX_DROP.findall(flag) or [flag]):
        metric, _, amount = part.rpartition("=")
        try:
            drop = float(amount)
        except ValueError:
            drop = nan
        if not (metric.strip() and 0 <= drop < inf):
            raise UsageError(
                f"--max-drop {part!r} is not a metric and an amount of 0 or more. Write it as "
                "in --max-drop f1=0.05."
            )
        drops[metric.strip()] = drop
    return drops


def checks(
    arms: Sequence[ArmScores], baseline: Sequence[ArmScores], max_drops: Mapping[str, float]
) -> tuple[tuple[Check, ...], tuple[ReportWarning, ...]]:
    """Check each arm against its baseline. Also warn of arms left out or measured differently."""
    with_cost = all(_is_usage(arm, "cost") for arm in (*arms, *baseline))
    arms, baseline = ([_as_checked(arm, with_cost) for arm in run] for run in (arms, baseline))
    pairs = with_baselines(arms, baseline)
    if not pairs:
        raise UsageError(
            f"No arm of the baseline ({_listed(baseline)}) has the agent and settings of an arm of "
            f"this run ({_listed(arms)}). Run both with the same flags, or with one arm each."
        )
    for arm, old in pairs:
        _require_comparable(arm, old)
    max_drops = _resolve_metrics(max_drops, pairs)
    found = [
        _check(arm, old, metric, allowed)
        for arm, old in pairs
        for metric, allowed in (max_drops or {old.result.headline or "": 0}).items()
        if metric in old.scores
    ]
    if not any(check.drop or check.undecided for check in found) and all(
        arm.scores for arm, _ in pairs
    ):
        raise UsageError(
            "This run and the baseline have scored no task in common, so nothing can be checked. "
            "Run both on the same tasks."
        )
    return tuple(found), tuple(dict.fromkeys(_warnings(arms, baseline, pairs, found)))


def with_baselines(
    arms: Sequence[ArmScores], baseline: Sequence[ArmScores]
) -> list[tuple[ArmScores, ArmScores]]:
    """Each arm with each of the baseline's arms that it is checked against."""
    return [(arm, old) for arm in arms for old in _baselines_of(arm, arms, baseline)]


def _as_checked(arm: ArmScores, with_cost: bool) -> ArmScores:
    """The arm with its agent's cost as a metric, and without the scores that follow an outage."""
    if arm.agent_costs is None:
        return arm
    left_out = np.zeros(arm.agent_costs.shape, dtype=bool)
    for position, repeat in arm.outages:
        left_out[position, repeat] = True
    costs = {"cost": arm.agent_costs} if with_cost else {}
    tables = {
        name: np.where(left_out[:, : table.shape[1]], nan, table)
        for name, table in (costs | arm.by_repeat).items()
    }
    if np.isnan(tables["questions"]).all():
        tables = {}
    scores = {name: task_means(table) for name, table in tables.items()}
    return replace(arm, scores=scores, by_repeat=tables)


def _warnings(
    arms: Sequence[ArmScores],
    baseline: Sequence[ArmScores],
    pairs: Sequence[tuple[ArmScores, ArmScores]],
    found: Sequence[Check],
) -> Iterator[ReportWarning]:
    checked = {(check.suite, check.arm) for check in found if check.drop or check.undecided}
    limits_cost = any(check.usage and check.metric == "cost" for check in found)
    for new in (arm.result for arm in arms):
        if (new.suite, new.name) not in checked:
            text = f"{new.name} was not checked: it has no match in the baseline, or no score."
            yield ReportWarning(suite=new.suite, text=text)
    for old in baseline:
        if all(old is not matched for _, matched in pairs):
            text = f"The baseline's {old.result.name} is not in this run."
            yield ReportWarning(suite=old.result.suite, text=text)
    for arm, old in pairs:
        if different := caveats(arm.result, old.result):
            text = f"{arm.result.name} and its baseline had different {' and '.join(different)}."
            yield ReportWarning(suite=arm.result.suite, text=text)
        for text in version_warnings([arm.result, old.result]):
            yield ReportWarning(suite=arm.result.suite, text=f"Against the baseline: {text}")
        for text in doubt_warnings([old.result]):
            yield ReportWarning(suite=arm.result.suite, text=f"In the baseline: {text}")
        for where, each in (("this run", arm), ("the baseline", old)):
            if each.outages:
                text = (
                    f"The check leaves out the episodes of {each.result.name} in {where} that "
                    f"ended on its word that its provider had failed ({len(each.outages):,})."
                )
                yield ReportWarning(suite=arm.result.suite, text=text)
            if limits_cost and (count := _unknown_costs(each, arm, old)):
                text = (
                    f"The limit on cost cannot be met: in {where}, some episodes of "
                    f"{each.result.name} have no known cost ({count:,}). Play them again with "
                    "--price, or have an agent file's program write to ASKFIRST_USAGE_FILE."
                )
                yield ReportWarning(suite=arm.result.suite, text=text)


def _baselines_of(
    arm: ArmScores, arms: Sequence[ArmScores], baseline: Sequence[ArmScores]
) -> Sequence[ArmScores]:
    """The baseline's arms with this arm's settings. The agent's version and label may differ."""
    if len(arms) == len(baseline) == 1:
        return baseline
    new = arm.result
    alike = [
        old
        for old in baseline
        if old.result.suite == new.suite and differing_settings(new, old.result) <= {"label"}
    ]
    alike = [old for old in alike if old.result.arm_id == new.arm_id] or alike
    return [old for old in alike if "judges" not in caveats(new, old.result)] or alike


def _require_comparable(arm: ArmScores, old: ArmScores) -> None:
    now, before = arm.result, old.result
    if now.rehearsal != before.rehearsal:
        raise UsageError(
            f"One of {now.run} and {before.run} is a rehearsal and the other is not. Choose a "
            "baseline of the same sort."
        )
    if arm.scores and old.scores and "judges" in caveats(now, before):
        raise UsageError(
            f"{now.name} was judged by {', '.join(now.judges)} and its baseline by "
            f"{', '.join(before.judges)}. Give both the same judges with askfirst judge."
        )


def _resolve_metrics(
    max_drops: Mapping[str, float], pairs: Sequence[tuple[ArmScores, ArmScores]]
) -> dict[str, float]:
    """Match the names in `max_drops` to the baseline's metrics: exactly, or else in any case."""
    names = {name for _, old in pairs for name in old.scores if _scale(old, name).better}
    known = sorted(names, key=lambda name: (name in _USAGE, name))
    if not known:
        raise UsageError("The baseline has no scored episode of these arms. Finish or judge it.")
    if not (max_drops or any(old.result.headline for _, old in pairs)):
        raise UsageError(
            "The baseline has no value of its headline metric. Name another with --max-drop: "
            f"{', '.join(known)}."
        )
    by_lower_case = {name.lower(): name for name in known}
    resolved = {}
    for given, allowed in max_drops.items():
        metric = given if given in known else by_lower_case.get(given.lower())
        if metric is None:
            raise unknown("--max-drop metric", given, known, "Choose one that the baseline has.")
        resolved[metric] = allowed
    return resolved


def _check(arm: ArmScores, old: ArmScores, metric: str, allowed: float) -> Check:
    """The interval is not clustered, because the question is not about other datasets or people."""
    measured = arm if metric in arm.scores else old
    scale, usage = _scale(measured, metric), _is_usage(measured, metric)
    after, before, _, on_common_items = paired(arm, old, metric)
    drops = subtract(before, after) * scale.better
    drop = None if np.isnan(drops).all() else difference(drops, {}, scale)
    over_limit = drop is not None and drop.mean > allowed + tolerance(before, after)
    worse = drop is not None and over_limit and excludes_zero(drop)
    judge_changed = not usage and not _JUDGE_CHANGED.isdisjoint(caveats(arm.result, old.result))
    if worse:
        why_undecided = "lower, but measured by another version" if judge_changed else None
    elif arm.outages:
        why_undecided = "undecided: provider failed"
    elif arm.scores and metric not in arm.scores:
        why_undecided = "undecided: this run lacks the metric"
    elif usage and metric == "cost" and any(_unknown_costs(it, arm, old) for it in (arm, old)):
        why_undecided = "undecided: cost unknown"
    else:
        why_undecided = None
    return Check(
        suite=arm.result.suite,
        arm=arm.result.name,
        baseline=old.result.name,
        metric=metric,
        max_drop=allowed,
        before=float(before[~np.isnan(drops)].mean()) if drop else None,
        after=float(after[~np.isnan(drops)].mean()) if drop else None,
        drop=drop,
        detectable=detectable(drops, allowed) if drop else None,
        regressed=worse and not why_undecided,
        undecided=bool(why_undecided),
        verdict=why_undecided or _verdict(drop, over_limit=over_limit, worse=worse),
        worse=tuple(
            Drop(task=arm.tasks[index], before=before[index], after=after[index])
            for index in np.argsort(-drops, kind="stable")
            if drops[index] > 0
        ),
        on_common_items=on_common_items,
        usage=usage,
    )


def _is_usage(arm: ArmScores, metric: str) -> bool:
    return metric in _USAGE and metric not in arm.result.scales


def _scale(arm: ArmScores, metric: str) -> Scale:
    return _USAGE_SCALE if _is_usage(arm, metric) else arm.result.scale(metric)


def _unknown_costs(arm: ArmScores, *runs: ArmScores) -> int:
    """How many of the arm's scored episodes lack a cost, on the tasks that all `runs` scored."""
    if not all("cost" in run.scores for run in runs):
        return 0
    common = np.all([~np.isnan(paired(arm, run, "questions").second) for run in runs], axis=0)
    scored = ~np.isnan(arm.by_repeat["questions"])
    return int((scored & np.isnan(arm.by_repeat["cost"]))[common].sum())


def _verdict(drop: Estimate | None, *, over_limit: bool, worse: bool) -> str:
    if worse:
        return "REGRESSION"
    if drop is None:
        return "no task to compare"
    return "over the limit, but may be noise" if over_limit else "within the limit"


def _listed(arms: Sequence[ArmScores]) -> str:
    return "; ".join(f"{arm.result.name} on {arm.result.suite}" for arm in arms)
