"""Builds the report of some run folders: each arm's results, comparisons, checks and warnings."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.summary import Summary
from askfirst.reports.arm_scores import ArmScores, arms_by_suite, ranked, ranking_metric, score_arms
from askfirst.reports.caveats import VERSION_CAVEATS, caveats, version_warnings
from askfirst.reports.doubts import doubt_warnings
from askfirst.reports.incidents import incident_warnings
from askfirst.reports.naming import folder_names
from askfirst.reports.records import ArmResult, Report, ReportWarning
from askfirst.reports.served import served_warnings
from askfirst.reports.stats.budgets import gains_from_turns, pooled_over_turns
from askfirst.reports.stats.changed_facts import changed_facts, reruns
from askfirst.reports.stats.comparisons import comparisons, gains_over_zero_shot, gap_closed
from askfirst.reports.stats.regression import checks, with_baselines
from askfirst.reports.totals import judged_alike
from askfirst.reports.unequal_terms import unequal_terms_warnings


def report(
    folders: Sequence[RunFolder],
    baseline: Sequence[RunFolder] = (),
    max_drops: Mapping[str, float] | None = None,
    *,
    for_export: bool = False,
) -> Report:
    """Without `max_drops`, any significant drop in an arm's headline metric is a regression.

    Two runs of one arm are named by their folders. `for_export` gives the names that scripts know
    from JSON and CSV, in which a version or a hash of the prompts comes before the folder.
    """
    paths = [str(folder.path) for folder in (*folders, *baseline)]
    names = None if for_export else folder_names(paths)
    arms, old_arms = score_arms(folders, names), score_arms(baseline, names)
    by_name = {(arm.result.suite, arm.result.name): arm for arm in arms}
    suites = [
        [by_name[result.suite, result.name] for result in ranked(results, ranking_metric(results))]
        for results in arms_by_suite([arm.result for arm in arms])
    ]
    gaps = {arm: gap_closed(arm, peers) for peers in suites for arm in peers}
    baseline_checks, baseline_warnings = (
        checks(arms, old_arms, max_drops or {}) if baseline else ((), ())
    )
    warnings = [
        ReportWarning(suite=peers[0].result.suite, text=text)
        for peers in suites
        for text in _warnings(peers)
    ]
    warnings += served_warnings(folders, [arm.result for arm in arms])
    pools = [pooled_over_turns(peers) for peers in suites]
    changes = [
        changed_facts(arm, old, folders, is_baseline=old in old_arms)
        for arm, old in (with_baselines(arms, old_arms) if baseline else reruns(arms))
    ]
    return Report(
        arms=tuple(arm.result.model_copy(update={"gap": gaps[arm]}) for arm in arms),
        comparisons=tuple(found for peers in suites for found in comparisons(peers)),
        checks=baseline_checks,
        warnings=(*warnings, *baseline_warnings),
        gains_over_zero_shot=tuple(
            gain for peers in suites for gain in gains_over_zero_shot(peers)
        ),
        gains_from_turns=tuple(gain for peers in suites for gain in gains_from_turns(peers)),
        pooled=tuple(pool for found, _ in pools for pool in found),
        pooled_comparisons=tuple(comparison for _, found in pools for comparison in found),
        baseline_arms=tuple(arm.result for arm in old_arms),
        changed_facts=tuple(filter(None, changes)),
    )


def arm_of(report: Report, folder: RunFolder, summary: Summary) -> ArmResult | None:
    """The result that an episode of this folder is counted in."""
    run = str(folder.path)
    candidates = [arm for arm in report.arms if arm.arm_id == summary.arm and run in arm.runs]
    alike = (arm for arm in candidates if judged_alike(summary, arm))
    return next(alike, candidates[0] if candidates else None)


def _warnings(arms: Sequence[ArmScores]) -> Iterator[str]:
    """The warnings about the arms of one suite."""
    yield from doubt_warnings([arm.result for arm in arms])
    for arm in arms:
        yield from incident_warnings(arm)
        for metric in arm.shared_metrics:
            yield (
                f"A built-in judge and a plug-in both give {metric}, so it is the mean of their "
                "scores. To see them apart, rename the plug-in's metric."
            )
    if reusing := [arm.result.name for arm in arms if arm.reused_replies]:
        yield (
            f"These arms reused model replies that their run paid for once: {'; '.join(reusing)}. "
            "Such a call counts only for the episode that made it, so the run's total is right, "
            "but an arm may cost more when it is run alone."
        )
    results = [arm.result for arm in arms if arm.scores]
    found = (caveat for pair in combinations(results, 2) for caveat in caveats(*pair))
    if different := dict.fromkeys(caveat for caveat in found if caveat not in VERSION_CAVEATS):
        yield (
            f"These arms had different {' and '.join(different)}, so their scores are not like "
            "for like. Nothing is pooled across them."
        )
    yield from version_warnings(results)
    yield from unequal_terms_warnings([arm for arm in arms if arm.scores])
    scored = np.array([~np.isnan(a.scores[a.result.headline]) for a in arms if a.result.headline])
    if scored.size and (by_all := scored.all(axis=0).sum()) < (by_any := scored.any(axis=0).sum()):
        yield (
            f"These arms were scored on different tasks: {by_all} of {by_any} are common to "
            "all. Go by the comparisons, which use only the tasks that both arms scored."
        )
