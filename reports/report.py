"""Run folders in, a report out."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.summary import Summary
from askfirst.reports.aggregate import same_prompts
from askfirst.reports.arm_scores import ArmScores, arms_by_suite, ranked, score_arms
from askfirst.reports.caveats import version_warnings
from askfirst.reports.naming import caveats
from askfirst.reports.records import ArmResult, Report, ReportWarning
from askfirst.reports.stats.comparisons import comparisons, gap_closed
from askfirst.reports.stats.regression import checks


def report(
    folders: Sequence[RunFolder],
    baseline: Sequence[RunFolder] = (),
    max_drops: Mapping[str, float] | None = None,
) -> Report:
    """Without `max_drops`, any real drop in an arm's headline metric is a regression."""
    arms = score_arms(folders)
    by_result = {id(arm.result): arm for arm in arms}
    fields = [
        [by_result[id(result)] for result in ranked(section)]
        for section in arms_by_suite([arm.result for arm in arms])
    ]
    gaps = {arm: gap_closed(arm, field) for field in fields for arm in field}
    checked, unchecked = (
        checks(arms, score_arms(baseline), max_drops or {}) if baseline else ((), ())
    )
    return Report(
        arms=tuple(arm.result.model_copy(update={"gap": gaps[arm]}) for arm in arms),
        comparisons=tuple(found for field in fields for found in comparisons(field)),
        checks=checked,
        warnings=(*(found for field in fields for found in _warnings(field)), *unchecked),
    )


def arm_of(report: Report, folder: RunFolder, summary: Summary) -> ArmResult | None:
    """The result that an episode of this folder is counted in."""
    run = str(folder.path)
    own = [arm for arm in report.arms if arm.arm_id == summary.arm and run in arm.runs]
    judged_alike = (
        arm
        for arm in own
        if sorted(arm.judges) == sorted(summary.judges)
        and same_prompts(summary.judge_templates, arm.judge_templates)
        and same_prompts(summary.templates, arm.templates)
    )
    return next(judged_alike, own[0] if own else None)


def _warnings(field: Sequence[ArmScores]) -> Iterator[ReportWarning]:
    suite = field[0].result.suite
    for arm in field:
        if arm.untold:
            yield ReportWarning(
                suite=suite, text=f"The cost of {arm.result.name} is unknown: {arm.untold}"
            )
    scored = [arm for arm in field if arm.result.headline]
    pairs = combinations((arm.result for arm in scored), 2)
    found = (caveat for pair in pairs for caveat in caveats(*pair))
    if unlike := dict.fromkeys(caveat for caveat in found if not caveat.endswith(" versions")):
        yield ReportWarning(
            suite=suite,
            text=f"These arms had different {' and '.join(unlike)}, so their scores are not like "
            "for like. Nothing is pooled across them.",
        )
    for text in version_warnings([arm.result for arm in scored]):
        yield ReportWarning(suite=suite, text=text)
    has = np.array([~np.isnan(arm.scores[arm.result.headline or ""]) for arm in scored])
    if scored and (shared := has.all(axis=0).sum()) < (seen := has.any(axis=0).sum()):
        yield ReportWarning(
            suite=suite,
            text=f"These arms were scored on different tasks: {shared} of {seen} are common to "
            "all. Go by the comparisons, which use only the tasks that both arms scored.",
        )
