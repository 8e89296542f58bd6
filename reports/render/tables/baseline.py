"""The verdicts of the check against a baseline, and the tasks that got worse."""

import shlex
from collections.abc import Iterator

from askfirst.reports.endings import reasons_in_words
from askfirst.reports.naming import differing_settings, name_with_run, run_name
from askfirst.reports.records import ArmResult, Check, Estimate, Report
from askfirst.reports.render.tables.ranking import REHEARSAL
from askfirst.reports.render.tables.table import Section, Table, bound, sections
from askfirst.reports.render.tables.terms import terms
from askfirst.reports.wording import counted

MAX_TASKS_LISTED = 10
_USAGE_NAMES = {"cost": "cost per episode", "questions": "number of questions per episode"}


def verdicts(report: Report) -> list[Table]:
    """What a report with a baseline opens with. Suites with a regression come first."""
    checked = [section for section in sections(report) if _checks(section)]
    checked.sort(key=lambda section: _urgency(_checks(section)[0]))
    return [_verdicts(section) for section in checked]


def worse_tasks(section: Section) -> list[Table]:
    return [table for check in _checks(section) for table in _worse_tasks(section, check)]


def _checks(section: Section) -> list[Check]:
    names = {arm.name for arm in section.arms}
    checks = [c for c in section.report.checks if c.suite == section.suite and c.arm in names]
    return sorted(checks, key=_urgency)


def _urgency(check: Check) -> tuple[bool, bool]:
    return not check.regressed, not check.undecided


def _verdicts(section: Section) -> Table:
    checks = _checks(section)
    now = [section.arm(name) for name in dict.fromkeys(check.arm for check in checks)]
    before = [section.baseline_arm(name) for name in dict.fromkeys(c.baseline for c in checks)]
    rehearsal = [REHEARSAL] if section.rehearsal else []
    (table,) = section.table(
        "baseline",
        "is it worse than the baseline?",
        ["verdict", "result"],
        ([_capitalised(check.verdict), " ".join(_sentences(section, check))] for check in checks),
        *(_settings_note(section, check) for check in checks),
        *_endings([*now, *before]),
        "The baseline is the earlier run. The means are over the tasks that both runs scored. A "
        "regression is a change for the worse that is over the limit (--max-drop), and whose 95% "
        "interval, the range in which the true change is likely to lie, leaves out 0.",
        *(_note(section, check) for check in checks),
        *section.judge_notes,
        warnings=[*rehearsal, *dict.fromkeys(_flags([*now, *before]))],
    )
    metrics = terms((check.metric for check in checks if not check.usage), "baseline", now)
    return table.model_copy(update={"is_prose": True, "terms": metrics})


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:]


def _sentences(section: Section, check: Check) -> Iterator[str]:
    arm, old = section.arm(check.arm), section.baseline_arm(check.baseline)
    metric = _USAGE_NAMES[check.metric] if check.usage else check.metric
    name = section.short(arm.name.removesuffix(f" in {run_name(arm)}"))
    subject = f"The {metric} of {name}"
    if check.drop is None:
        yield f"{subject} is known on no task in both {run_name(old)} and {run_name(arm)}."
        return
    before = f"{_amount(section, check, check.before)} in {run_name(old)}"
    after = f"{_amount(section, check, check.after)} in {run_name(arm)}"
    tasks = counted(check.drop.tasks, "task")
    worse, better = ("rise", "fall") if _lower_is_better(section, check) else ("fall", "rise")
    if abs(check.drop.mean) < 10 ** -_decimals(section, check) / 2 and not check.regressed:
        yield f"{subject} was {before} and is {after}, over {tasks}."
    else:
        change = worse if check.drop.mean > 0 else better
        yield (
            f"{subject} {'fell' if change == 'fall' else 'rose'} from {before} to {after}: a "
            f"{change} of {_amount(section, check, abs(check.drop.mean))} "
            f"{_certainty(section, check, check.drop, better if change == worse else worse)}."
        )
    limit = f"{'$' if _is_cost(check) else ''}{check.max_drop:g}"
    yield f"The limit is a {worse} of {limit}." if check.max_drop else f"No {worse} is allowed."
    if check.regressed or check.undecided:
        return
    if check.detectable is not None:
        size = _amount(section, check, check.detectable)
        yield f"This check would catch a true {worse} of {size} four times in five."
    else:
        yield f"How small a {worse} it would catch is unknown: too few tasks, or all changed alike."


def _certainty(section: Section, check: Check, drop: Estimate, opposite: str) -> str:
    """The interval of the change, in the change's own direction and without signs."""
    tasks = counted(drop.tasks, "task")
    if drop.identical:
        return f"on each of {tasks}"
    if drop.low is None or drop.high is None:
        return f"on {tasks}, which gives no interval"
    low, high = (drop.low, drop.high) if drop.mean > 0 else (-drop.high, -drop.low)
    near, far = _amount(section, check, abs(low)), _amount(section, check, high)
    if low < 0:
        change = "fall" if opposite == "rise" else "rise"
        return f"over {tasks} (95% interval from a {opposite} of {near} to a {change} of {far})"
    return f"over {tasks} (95% interval {near} to {far})"


def _settings_note(section: Section, check: Check) -> str | None:
    """Runs of one arm each are checked against each other whatever their settings."""
    arm, old = section.arm(check.arm), section.baseline_arm(check.baseline)
    changes = [
        f"{name} was {getattr(old, name)} and is {getattr(arm, name)}"
        for name in sorted(differing_settings(arm, old) - {"label"})
    ]
    return f"The settings differ: {'; '.join(changes)}." if changes else None


def _endings(arms: list[ArmResult]) -> Iterator[str]:
    for arm in arms:
        counts = arm.episodes
        stopped = sum(counts.stopped.values())
        why = f" ({reasons_in_words(counts.stopped)})" if stopped else ""
        scored = counted(counts.scored, "scored episode")
        without_score = {
            "failed": counts.failed,
            "void, since the agent broke the rules": counts.void,
            "not judged": counts.unscored,
            "not yet run": counts.planned - counts.stored,
        }
        left_out = "; ".join(f"{n:,} {what}" for what, n in without_score.items() if n)
        yield (
            f"{name_with_run(arm)}: {stopped:,} of {scored} ended without a submission{why}."
            + (f" Left out: {left_out}." if left_out else "")
        )


def _flags(arms: list[ArmResult]) -> Iterator[str]:
    for arm in arms:
        if count := arm.incidents.key_signs:
            yield (
                f"{name_with_run(arm)} shows signs of having seen the answer key, in "
                f"{counted(count, 'episode')}. Its score may be too high. To see them: "
                f"{shlex.join(['askfirst', 'check', arm.run])}"
            )
        if arm.placeholder_tasks:
            yield (
                f"The suite of {run_name(arm)} was made under rehearsal, so its tasks are "
                "placeholders and its scores are not results."
            )


def _worse_tasks(section: Section, check: Check) -> list[Table]:
    listed, rest = check.worse[:MAX_TASKS_LISTED], len(check.worse) - MAX_TASKS_LISTED
    arm, old = section.arm(check.arm), section.baseline_arm(check.baseline)
    return section.table(
        "worse",
        f"tasks on which the {check.metric} of {section.short(check.arm)} got worse",
        ["task", run_name(old), run_name(arm)],
        (
            [drop.task, _amount(section, check, drop.before), _amount(section, check, drop.after)]
            for drop in listed
        ),
        f"And {rest:,} more, which --json lists." if rest > 0 else None,
        _note(section, check),
    )


def _is_cost(check: Check) -> bool:
    return check.usage and check.metric == "cost"


def _lower_is_better(section: Section, check: Check) -> bool:
    return check.usage or section.scale(check.metric).better < 0


def _amount(section: Section, check: Check, value: float | None) -> str:
    return f"{'$' if _is_cost(check) else ''}{bound(value, _decimals(section, check))}"


def _decimals(section: Section, check: Check) -> int:
    """An episode may cost a fraction of a cent."""
    return 4 if _is_cost(check) else section.decimals(check.metric, 3)


def _note(section: Section, check: Check) -> str | None:
    if _is_cost(check):
        return "The cost is the agent's own. The persona, the judges and failed tries are left out."
    if check.on_common_items:
        return f"{check.metric} is checked by the accuracy on the items that neither run was told."
    if not check.usage and _lower_is_better(section, check):
        return f"For {check.metric}, lower is better."
    return None
