"""The leaderboard."""

from askfirst.reports.records import ArmResult, Estimate
from askfirst.reports.render.tables.scores import NOTES, plugin_notes
from askfirst.reports.render.tables.table import (
    FEW_CLUSTERS,
    Section,
    Table,
    dollars,
    few_repositories_note,
    mean,
    number,
    score_in_full,
    these_tasks,
)
from askfirst.reports.render.work import UNSANDBOXED

REHEARSAL = "REHEARSAL: scripted replies. These figures are not results."


def leaderboard(section: Section) -> list[Table]:
    """The columns start with the arm, its scored episodes and the metric that it is ranked by."""
    metric, decimals = section.metric, section.decimals(section.metric)
    others = [name for name in section.built_in(section.kind.headlines) if name != metric]
    rows = (
        [
            arm.name,
            _episode_counts(arm),
            score_in_full(found := arm.metrics.get(metric), decimals),
            these_tasks(found, decimals),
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
        ["arm", "scored", metric, "these tasks", "worst case", *others, "questions", "cost"],
        rows,
        *section.judge_notes,
        *plugin_notes(section, [metric]),
        few_repositories_note(section, estimates) or _interval_note(estimates),
        _repeats_note(estimates),
        *(NOTES[name] for name in ("unasked_accuracy", "needless_questions") if name in others),
        f"Unsandboxed: {UNSANDBOXED}"
        if any("unsandboxed" in arm.marks for arm in section.arms)
        else None,
        "The worst case counts failed, unscored and void episodes as the worst score."
        if any(each.worst_case is not None for each in estimates)
        else None,
        "A replay is a new try at an episode, after the agent said that its provider had failed."
        if any(arm.incidents.replays for arm in section.arms)
        else None,
        warnings=dict.fromkeys(warnings),
    )


def _episode_counts(arm: ArmResult) -> str:
    counts = arm.episodes.model_dump(include={"failed", "unscored", "void"})
    counts["not run"] = arm.episodes.planned - arm.episodes.scored - sum(counts.values())
    not_scored = [f"{count} {status}" for status, count in counts.items() if count]
    parts = [f"{arm.episodes.scored}/{arm.episodes.planned}", *not_scored]
    if replays := arm.incidents.replays:
        parts.append(f"{replays} replay{'' if replays == 1 else 's'}")
    return ", ".join(parts)


def _repeats_note(found: list[Estimate]) -> str | None:
    if not found:
        return None
    if any(each.these_tasks for each in found):
        return (
            "The interval beside a mean is for other tasks like these. 'these tasks' is the one "
            "for more repeats of the very same tasks."
        )
    return "An interval for these very tasks needs two scores a task: run with --repeats 2 or more."


def _interval_note(found: list[Estimate]) -> str | None:
    if not found:
        return None
    widest = max(found, key=lambda each: each.tasks)
    if widest.tasks == 1:
        return "One task gives no interval."
    if all(each.shown_bounds[0] is None for each in found):
        return "There is no interval, since each arm has the same score on every task."
    if not widest.clusters:
        return (
            f"Intervals treat the {widest.tasks} tasks as independent. If all share one dataset, "
            "project or persona, they hold for that one only."
        )
    groups = " and ".join(f"{count} {name}s" for name, count in widest.clusters.items())
    few = " With so few, they are wide." if min(widest.clusters.values()) < FEW_CLUSTERS else ""
    return f"Intervals allow for tasks that share one of {groups}.{few}"
