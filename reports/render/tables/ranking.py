"""Who won, how sure that is, and whether anything got worse."""

from askfirst.core.metrics import HEADLINES
from askfirst.reports.records import ArmResult, Check, Comparison
from askfirst.reports.render.tables.table import (
    Section,
    Table,
    dollars,
    figure,
    interval,
    mean,
    percent,
)

REHEARSAL = "REHEARSAL: scripted replies. These figures are not results."
FEW_CLUSTERS = 5
MAX_TASKS_LISTED = 20


def leaderboard(section: Section) -> list[Table]:
    first, digits = section.metric, section.digits
    others = [name for name in section.having(HEADLINES[section.arms[0].kind]) if name != first]
    rows = (
        [
            arm.name,
            _coverage(arm),
            interval(found := arm.metrics.get(first), digits),
            figure(found.worst_case if found else None, digits),
            *(mean(arm.metrics.get(name), digits) for name in others),
            mean(arm.metrics.get("questions"), 1),
            dollars(arm.cost_usd),
        ]
        for arm in section.arms
    )
    cautions = [each.text for each in section.report.warnings if each.suite == section.suite]
    lost = any(arm.metrics and arm.episodes.failed + arm.episodes.void for arm in section.arms)
    return section.table(
        "headline",
        "means over tasks [95% interval]",
        ["arm", "scored", first, "worst case", *others, "questions", "cost"],
        rows,
        *section.judge_notes,
        _basis(section),
        "The worst case counts failed and void episodes as the worst score." * lost,
        warnings=[*[REHEARSAL] * section.rehearsal, *dict.fromkeys(cautions)],
    )


def head_to_head(section: Section, *, brief: bool = False) -> list[Table]:
    """`brief` keeps to the leader's comparisons on one metric."""
    leader = section.arms[0].name
    found = [
        each
        for each in section.report.comparisons
        if (each.suite, each.rehearsal) == (section.suite, section.rehearsal)
        and (not brief or (leader in (each.first, each.second) and each.metric == section.metric))
    ]
    return [
        table
        for metric in dict.fromkeys(each.metric for each in found)
        for table in _matches(section, metric, [each for each in found if each.metric == metric])
    ]


def against_baseline(section: Section) -> list[Table]:
    names = {arm.name for arm in section.arms}
    checks = [c for c in section.report.checks if c.suite == section.suite and c.arm in names]
    rows = (
        [
            check.arm,
            check.metric,
            interval(check.drop, 3, "+"),
            f"{check.max_drop:g}",
            str(check.drop.tasks if check.drop else 0),
            figure(check.detectable, 3),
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
    return overview + [table for check in checks for table in _worse(section, check)]


def _matches(section: Section, metric: str, found: list[Comparison]) -> list[Table]:
    rows = (
        [
            each.first,
            each.second,
            interval(each.difference, section.digits, "+"),
            "/".join(percent(x).rstrip("%") for x in (each.wins, each.ties, each.losses)),
            str(each.difference.tasks),
            ("first wins" if each.winner else "cannot tell") + "*" * bool(each.caveats),
        ]
        for each in found
    )
    unlike = dict.fromkeys(caveat for each in found for caveat in each.caveats)
    return section.table(
        "comparisons",
        f"head to head on {metric}, over the tasks that both scored",
        ["first", "second", "difference", "win/tie/loss %", "tasks", "verdict"],
        rows,
        "Where the interval includes 0, the data cannot tell the two apart."
        * any(each.winner is None for each in found),
        "Each interval stands alone: of 20 pairs of equals, expect one to show a winner."
        * (len(found) > 5),
        f"* Under different {' or '.join(unlike)}." * bool(unlike),
        labels=2,
    )


def _worse(section: Section, check: Check) -> list[Table]:
    listed, rest = check.worse[:MAX_TASKS_LISTED], len(check.worse) - MAX_TASKS_LISTED
    return section.table(
        "worse",
        f"tasks on which the {check.metric} of {check.arm} got worse",
        ["task", "baseline", "now"],
        ([drop.task, figure(drop.before, 3), figure(drop.after, 3)] for drop in listed),
        f"And {rest} more, which --json lists." * (rest > 0),
    )


def _coverage(arm: ArmResult) -> str:
    counts = arm.episodes.model_dump(include={"failed", "unscored", "void"})
    counts["not run"] = arm.episodes.planned - arm.episodes.scored - sum(counts.values())
    lost = [f"{count} {status}" for status, count in counts.items() if count]
    return ", ".join([f"{arm.episodes.scored}/{arm.episodes.planned}", *lost])


def _basis(section: Section) -> str:
    found = [arm.metrics[section.metric] for arm in section.arms if section.metric in arm.metrics]
    if not found:
        return ""
    widest = max(found, key=lambda each: each.tasks)
    if widest.tasks == 1:
        return "One task gives no interval."
    if not widest.clusters:
        return (
            f"Intervals treat the {widest.tasks} tasks as independent. If all share one dataset, "
            "project or persona, they hold for that one only."
        )
    groups = " and ".join(f"{count} {name}s" for name, count in widest.clusters.items())
    few = " So few make them wide." * (min(widest.clusters.values()) < FEW_CLUSTERS)
    return f"Intervals allow for tasks that share one of {groups}.{few}"
