"""The leaderboard."""

from askfirst.reports.endings import reasons_in_words
from askfirst.reports.records import ArmResult, Estimate
from askfirst.reports.render.tables.flags import flags
from askfirst.reports.render.tables.scores import NOTES, plugin_notes
from askfirst.reports.render.tables.table import (
    FEW_CLUSTERS,
    Section,
    Table,
    dollars,
    few_repositories_note,
    interval,
    mean,
    number,
    score_in_full,
    these_tasks,
)
from askfirst.reports.render.tables.terms import agent_terms, ending_terms, name_terms
from askfirst.reports.wording import counted

REHEARSAL = "REHEARSAL: scripted replies. These figures are not results."


def leaderboard(section: Section, *, brief: bool = False) -> list[Table]:
    """The columns start with the arm, its scored episodes and the metric that it is ranked by."""
    metric, decimals = section.metric, section.decimals(section.metric)
    others = [name for name in section.built_in(section.kind.headlines) if name != metric]
    rows = [
        [
            section.short(arm.name) if brief else arm.name,
            _episode_counts(arm),
            (interval if brief else score_in_full)(found := arm.metrics.get(metric), decimals),
            these_tasks(found, decimals),
            number(found.worst_case if found else None, decimals),
            *(mean(arm.built_in(name), section.kind.decimals) for name in others),
            mean(arm.metrics.get("questions"), 1),
            dollars(arm.cost_usd),
        ]
        for arm in section.arms
    ]
    warnings = [REHEARSAL] if section.rehearsal else []
    warnings += flags(section.arms, section.short, by_arm=not brief)
    warnings += [each.text for each in section.report.warnings if each.suite == section.suite]
    estimates = [arm.metrics[metric] for arm in section.arms if metric in arm.metrics]
    on_intervals = [
        few_repositories_note(section, estimates) or _interval_note(section, estimates),
        _repeats_note(estimates),
        NOTES["unasked_accuracy"] if "unasked_accuracy" in others else None,
    ]
    (table,) = section.table(
        "headline",
        "means over tasks [95% interval]",
        ["arm", "scored", metric, "these tasks", "worst case", *others, "questions", "cost"],
        rows,
        *section.judge_notes,
        *plugin_notes(section, [metric]),
        *([few_repositories_note(section, estimates)] if brief else on_intervals),
        warnings=dict.fromkeys(warnings),
    )
    obvious = ("scored", "questions", "cost") if brief else ()
    words = {word: meaning for word, meaning in table.terms.items() if word not in obvious}
    if not brief:
        words |= agent_terms(section.arms)
    layout = {
        "ceilings": len(section.arms) - len(section.contenders),
        "optional": (*reversed(others), "these tasks", "questions") if brief else (),
        "terms": words | name_terms(section.arms) | ending_terms([row[1] for row in rows]),
    }
    return [table.model_copy(update=layout)]


def _episode_counts(arm: ArmResult) -> str:
    counts = arm.episodes.model_dump(include={"failed", "unscored", "void"})
    counts["not run"] = arm.episodes.planned - arm.episodes.scored - sum(counts.values())
    not_scored = [f"{count} {status}" for status, count in counts.items() if count]
    parts = [f"{arm.episodes.scored}/{arm.episodes.planned}", *not_scored]
    if replays := arm.incidents.replays:
        parts.append(counted(replays, "replay"))
    if arm.episodes.stopped:
        parts.append(reasons_in_words(arm.episodes.stopped))
    return ", ".join(parts)


def _repeats_note(found: list[Estimate]) -> str | None:
    if not found or any(each.these_tasks for each in found):
        return None
    return "To see how much a rerun of the same tasks would vary, run with --repeats 2 or more."


def _interval_note(section: Section, found: list[Estimate]) -> str | None:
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
            "project or user, they hold for that one only."
        )
    groups = " and ".join(section.clusters(*each) for each in widest.clusters.items())
    few = " With so few, they are wide." if min(widest.clusters.values()) < FEW_CLUSTERS else ""
    return f"Intervals allow for the tasks coming from {groups}.{few}"
