"""Has an agent got worse since an earlier run?"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import inf, nan

import numpy as np

from askfirst.core.errors import UsageError, unknown
from askfirst.core.metrics import scale_of
from askfirst.reports.arm_scores import ArmScores
from askfirst.reports.caveats import version_warnings
from askfirst.reports.naming import caveats, differing_settings
from askfirst.reports.records import Check, Drop, Estimate, ReportWarning
from askfirst.reports.stats.comparisons import excludes_zero
from askfirst.reports.stats.intervals import TIE, Values, detectable, difference

_CHANGED_MEASURE = {"judge versions", "judge prompts"}
"""With one of these caveats, a drop is undecided until the older run is judged again."""


def read_max_drops(flags: Iterable[str]) -> dict[str, float]:
    drops = {}
    for part in (part for flag in flags for part in flag.split(",")):
        metric, _, amount = part.partition("=")
        try:
            drop = float(amount)
        except ValueError:
            drop = nan
        if not (metric.strip() and 0 <= drop < inf):
            raise UsageError(
                f"--max-drop {part!r} is not a metric and an amount of 0 or more. Write it as "
                "in --max-drop f1=0.05."
            )
        drops[metric.strip().lower()] = drop
    return drops


def checks(
    arms: Sequence[ArmScores], earlier: Sequence[ArmScores], max_drops: Mapping[str, float]
) -> tuple[tuple[Check, ...], tuple[ReportWarning, ...]]:
    """The checks, and a caution for whatever weakens or escapes them."""
    pairs = [(arm, old) for arm in arms for old in _counterparts(arm, arms, earlier)]
    if not pairs:
        raise UsageError(
            f"No arm of the baseline ({_listed(earlier)}) has the agent and settings of an arm of "
            f"this run ({_listed(arms)}). Run both with the same flags, or with one arm each."
        )
    for arm, old in pairs:
        _refuse_unlike(arm, old)
    _refuse_unfit(max_drops, pairs)
    found = [
        _check(arm, old, metric, allowed)
        for arm, old in pairs
        for metric, allowed in (max_drops or {old.result.headline or "": 0}).items()
        if metric in old.scores
    ]
    if not any(check.drop for check in found) and all(arm.scores for arm, _ in pairs):
        raise UsageError(
            "This run and the baseline have scored no task in common, so nothing can be checked. "
            "Run both on the same tasks."
        )
    return tuple(found), tuple(dict.fromkeys(_warnings(arms, earlier, pairs, found)))


def _warnings(
    arms: Sequence[ArmScores],
    earlier: Sequence[ArmScores],
    pairs: Sequence[tuple[ArmScores, ArmScores]],
    found: Sequence[Check],
) -> Iterator[ReportWarning]:
    checked = {(check.suite, check.arm) for check in found if check.drop}
    for new in (arm.result for arm in arms):
        if (new.suite, new.name) not in checked:
            text = f"{new.name} was not checked: it has no match in the baseline, or no score."
            yield ReportWarning(suite=new.suite, text=text)
    for old in earlier:
        if all(old is not matched for _, matched in pairs):
            text = f"The baseline's {old.result.name} is not in this run."
            yield ReportWarning(suite=old.result.suite, text=text)
    for arm, old in pairs:
        if unlike := caveats(arm.result, old.result):
            text = f"{arm.result.name} and its baseline had different {' and '.join(unlike)}."
            yield ReportWarning(suite=arm.result.suite, text=text)
        for text in version_warnings([arm.result, old.result]):
            yield ReportWarning(suite=arm.result.suite, text=f"Against the baseline: {text}")


def _counterparts(
    arm: ArmScores, arms: Sequence[ArmScores], earlier: Sequence[ArmScores]
) -> Sequence[ArmScores]:
    """A new version or label of an agent is what a nightly check is there to test."""
    if len(arms) == len(earlier) == 1:
        return earlier
    new = arm.result
    alike = [
        old
        for old in earlier
        if old.result.suite == new.suite and differing_settings(new, old.result) <= {"label"}
    ]
    alike = [old for old in alike if old.result.arm_id == new.arm_id] or alike
    return [old for old in alike if "judges" not in caveats(new, old.result)] or alike


def _refuse_unlike(arm: ArmScores, old: ArmScores) -> None:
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


def _refuse_unfit(metrics: Iterable[str], pairs: Sequence[tuple[ArmScores, ArmScores]]) -> None:
    fit = {
        name for _, old in pairs for name in old.scores if scale_of(name, old.result.kind).better
    }
    if not fit:
        raise UsageError("The baseline has no scored episode of these arms. Finish or judge it.")
    for metric in metrics:
        if metric not in fit:
            raise unknown("--max-drop metric", metric, sorted(fit), "It must be a baseline score.")


def _check(arm: ArmScores, old: ArmScores, metric: str, allowed: float) -> Check:
    """The tasks are fixed and only the runs are chance, so no clusters widen this interval."""
    scale = scale_of(metric, arm.result.kind)
    before, after = _on(arm.roster.ids, old, metric), _on(arm.roster.ids, arm, metric)
    drops = (before - after) * scale.better
    drop = None if np.isnan(drops).all() else difference(drops, {}, scale)
    worse = drop is not None and drop.mean > allowed + TIE and excludes_zero(drop)
    undecided = worse and not _CHANGED_MEASURE.isdisjoint(caveats(arm.result, old.result))
    return Check(
        suite=arm.result.suite,
        arm=arm.result.name,
        baseline=old.result.name,
        metric=metric,
        max_drop=allowed,
        drop=drop,
        detectable=detectable(drops, allowed) if drop else None,
        regressed=worse and not undecided,
        undecided=undecided,
        verdict=_verdict(drop, allowed, worse=worse, undecided=undecided),
        worse=tuple(
            Drop(task=arm.roster.ids[place], before=before[place], after=after[place])
            for place in np.argsort(-drops, kind="stable")
            if drops[place] > TIE
        ),
    )


def _verdict(drop: Estimate | None, allowed: float, *, worse: bool, undecided: bool) -> str:
    if worse:
        return "lower, but measured by another version" if undecided else "REGRESSION"
    if drop is None:
        return "no task to compare"
    return "over the limit, but may be noise" if drop.mean > allowed + TIE else "within the limit"


def _on(tasks: Sequence[str], arm: ArmScores, metric: str) -> Values:
    scores = dict(zip(arm.roster.ids, arm.scores.get(metric, ()), strict=False))
    return np.array([scores.get(task, nan) for task in tasks])


def _listed(arms: Sequence[ArmScores]) -> str:
    return "; ".join(f"{arm.result.name} on {arm.result.suite}" for arm in arms)
