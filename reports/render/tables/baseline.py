"""The tables of checks against a baseline."""

from askfirst.reports.records import Check
from askfirst.reports.render.tables.table import Section, Table, difference_in_full, number

MAX_TASKS_LISTED = 20
USAGE_NOTES = {
    "cost": "For cost, the drop is the rise in the agent's own dollars per episode. The persona, "
    "the judges and failed tries are left out.",
    "questions": "For questions, the drop is the rise in questions per episode.",
}


def against_baseline(section: Section) -> list[Table]:
    names = {arm.name for arm in section.arms}
    checks = [c for c in section.report.checks if c.suite == section.suite and c.arm in names]
    rows = (
        [
            check.arm,
            check.metric,
            difference_in_full(check.drop, _decimals(section, check)),
            f"{check.max_drop:g}",
            str(check.drop.tasks if check.drop else 0),
            number(check.detectable, _decimals(section, check)),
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
        *(_common_items_note(check) for check in checks),
        *(USAGE_NOTES[check.metric] for check in checks if check.usage),
        *(
            f"For {check.metric}, lower is better, so the drop is its rise."
            for check in checks
            if not check.usage and section.scale(check.metric).better < 0
        ),
        *section.judge_notes,
        labels=2,
    )
    return overview + [table for check in checks for table in _worse_tasks(section, check)]


def _worse_tasks(section: Section, check: Check) -> list[Table]:
    listed, rest = check.worse[:MAX_TASKS_LISTED], len(check.worse) - MAX_TASKS_LISTED
    decimals = _decimals(section, check)
    return section.table(
        "worse",
        f"tasks on which the {check.metric} of {check.arm} got worse",
        ["task", "baseline", "now"],
        (
            [drop.task, number(drop.before, decimals), number(drop.after, decimals)]
            for drop in listed
        ),
        f"And {rest} more, which --json lists." if rest > 0 else None,
        _common_items_note(check),
    )


def _decimals(section: Section, check: Check) -> int:
    """An episode may cost a fraction of a cent."""
    return 4 if check.usage and check.metric == "cost" else section.decimals(check.metric, 3)


def _common_items_note(check: Check) -> str | None:
    if not check.on_common_items:
        return None
    return f"{check.metric} is checked by the accuracy on the items that neither run was told."
