"""The leaderboard, the head-to-head tables and the tables of checks against a baseline."""

from askfirst.reports.records import ArmResult, Check, Comparison, Estimate
from askfirst.reports.render.tables.scores import plugin_notes
from askfirst.reports.render.tables.table import (
    Section,
    Table,
    dollars,
    interval,
    mean,
    number,
    percent,
)

REHEARSAL = "REHEARSAL: scripted replies. These figures are not results."
FEW_CLUSTERS = 5
MAX_TASKS_LISTED = 20


def leaderboard(section: Section) -> list[Table]:
    """The columns start with the arm, its scored episodes and the metric that it is ranked by."""
    metric, decimals = section.metric, section.decimals(section.metric)
    others = [name for name in section.built_in(section.kind.headlines) if name != metric]
    rows = (
        [
            arm.name,
            _episode_counts(arm),
            interval(found := arm.metrics.get(metric), decimals),
            number(found.worst_case if found else None, decimals),
            *(mean(arm.built_in(name), section.kind.decimals) for name in others),
            mean(arm.metrics.get("questions"), 1),
            dollars(arm.cost_usd),
        ]
        for arm in section.arms
    )
    warnings = [REHEARSAL] if section.rehearsal else []
    warnings += [each.text for each in section.report.warnings if each.suite == section.suite]
    estimates = [arm.metrics[metric] for arm in section.arms if metric in arm.metrics]
    return section.table(
        "headline",
        "means over tasks [95% interval]",
        ["arm", "scored", metric, "worst case", *others, "questions", "cost"],
        rows,
        *section.judge_notes,
        *plugin_notes(section, [metric]),
        _interval_note(estimates),
        "The worst case counts failed and void episodes as the worst score."
        if any(each.worst_case is not None for each in estimates)
        else None,
        warnings=dict.fromkeys(warnings),
    )


def head_to_head(section: Section, *, brief: bool = False) -> list[Table]:
    """`brief` gives only the leader's comparisons on the metric that arms are ranked by."""
    leader = section.arms[0].name
    found = [
        each
        for each in section.comparisons
        if not brief or (leader in (each.first, each.second) and each.metric == section.metric)
    ]
    return [
        table
        for metric in dict.fromkeys(each.metric for each in found)
        for table in _comparison_table(
            section, metric, [each for each in found if each.metric == metric]
        )
    ]


def against_baseline(section: Section) -> list[Table]:
    names = {arm.name for arm in section.arms}
    checks = [c for c in section.report.checks if c.suite == section.suite and c.arm in names]
    rows = (
        [
            check.arm,
            check.metric,
            interval(check.drop, section.decimals(check.metric, 3), "+"),
            f"{check.max_drop:g}",
            str(check.drop.tasks if check.drop else 0),
            number(check.detectable, section.decimals(check.metric, 3)),
            check.verdict,
        ]
        for check in checks
    )
    overview = section.table(
        "baseline",
        "against the baseline",
        ["arm", "metric", "drop", "limit", "tasks", "can detect", "verdict"],
        rows,
        "A regression is a drop that is over the limit and whose 95% interval is above 0.",
        "This many tasks would flag a true drop of the size under 'can detect' four times in five."
        if any(check.detectable for check in checks)
        else "What drop can be detected is unknown: too few tasks, or none whose change differs.",
        *section.judge_notes,
        labels=2,
    )
    return overview + [table for check in checks for table in _worse_tasks(section, check)]


def _comparison_table(section: Section, metric: str, found: list[Comparison]) -> list[Table]:
    rows = (
        [
            each.first,
            each.second,
            interval(each.difference, section.decimals(metric), "+"),
            "/".join(percent(x).rstrip("%") for x in (each.wins, each.ties, each.losses)),
            str(each.difference.tasks),
            ("first wins" if each.winner else "cannot tell") + ("*" if each.caveats else ""),
        ]
        for each in found
    )
    caveats = dict.fromkeys(caveat for each in found for caveat in each.caveats)
    return section.table(
        "comparisons",
        f"head to head on {metric}, over the tasks that both scored",
        ["first", "second", "difference", "win/tie/loss %", "tasks", "verdict"],
        rows,
        "Where the interval includes 0, the data cannot tell the two apart."
        if any(each.winner is None for each in found)
        else None,
        "Intervals are not corrected for multiple comparisons: 1 in 20 equal pairs shows a winner."
        if len(found) > 5
        else None,
        f"* Under different {' or '.join(caveats)}." if caveats else None,
        labels=2,
    )


def _worse_tasks(section: Section, check: Check) -> list[Table]:
    listed, rest = check.worse[:MAX_TASKS_LISTED], len(check.worse) - MAX_TASKS_LISTED
    decimals = section.decimals(check.metric, 3)
    return section.table(
        "worse",
        f"tasks on which the {check.metric} of {check.arm} got worse",
        ["task", "baseline", "now"],
        (
            [drop.task, number(drop.before, decimals), number(drop.after, decimals)]
            for drop in listed
        ),
        f"And {rest} more, which --json lists." if rest > 0 else None,
    )


def _episode_counts(arm: ArmResult) -> str:
    counts = arm.episodes.model_dump(include={"failed", "unscored", "void"})
    counts["not run"] = arm.episodes.planned - arm.episodes.scored - sum(counts.values())
    not_scored = [f"{count} {status}" for status, count in counts.items() if count]
    return ", ".join([f"{arm.episodes.scored}/{arm.episodes.planned}", *not_scored])


def _interval_note(found: list[Estimate]) -> str | None:
    if not found:
        return None
    widest = max(found, key=lambda each: each.tasks)
    if widest.tasks == 1:
        return "One task gives no interval."
    if all(each.low is None for each in found):
        return "There is no interval, since every task has the same score on an unbounded scale."
    if not widest.clusters:
        return (
            f"Intervals treat the {widest.tasks} tasks as independent. If all share one dataset, "
            "project or persona, they hold for that one only."
        )
    groups = " and ".join(f"{count} {name}s" for name, count in widest.clusters.items())
    few = " With so few, they are wide." if min(widest.clusters.values()) < FEW_CLUSTERS else ""
    return f"Intervals allow for tasks that share one of {groups}.{few}"
