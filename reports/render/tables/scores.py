"""The tables of detailed scores: by metric, by setting, by tag and by judge."""

import re
from collections.abc import Iterator, Sequence

from askfirst.core.metrics import EVENT_COUNTS
from askfirst.reports.naming import names_of
from askfirst.reports.records import ArmResult
from askfirst.reports.render.tables.table import Section, Table, interval, mean, number, percent
from askfirst.reports.tags import PERSONA_MODEL

QUESTION_METRICS = (*EVENT_COUNTS, "early_stop", "ask_f1")
"""The metrics that belong to the table of questions used."""
NOTES = {
    "paper_f1": "paper_f1 takes as precision the reference units covered per spec unit, which can "
    "exceed 1. It depends on how finely the judge splits a spec, so it cannot be compared with the "
    "authors' figures.",
    "unasked_accuracy": "The unasked items differ between arms, so for a lead on them go by the "
    "head to head.",
    "dont_wants_violated": "For dont_wants_violated, lower is better.",
}
PERSONA_MODEL_NOTE = "Each model was given different people, so a difference may be the people's."


def details(section: Section) -> list[Table]:
    """The tables of built-in metrics that this kind of task has."""
    return [
        table
        for title, wanted in section.kind.score_tables.items()
        if (metrics := section.built_in(wanted)) != [section.metric]
        for table in section.table(
            "scores",
            title,
            ["arm", *metrics],
            (
                [arm.name, *(interval(arm.built_in(m), section.kind.decimals) for m in metrics)]
                for arm in section.arms
            ),
            *(NOTES.get(name) for name in metrics),
        )
    ]


def other_metrics(section: Section) -> list[Table]:
    """The metrics of plug-in judges, and any other metric that no standard table has."""
    kind = section.kind
    standard = {*QUESTION_METRICS, *kind.headlines}.union(*kind.score_tables.values())
    by_arm = [
        {
            name: found
            for name, found in arm.metrics.items()
            if name != section.metric and (name in arm.scales or name not in standard)
        }
        for arm in section.arms
    ]
    metrics = list(dict.fromkeys(name for found in by_arm for name in found))
    rows = (
        [arm.name, *(interval(found.get(name), section.decimals(name)) for name in metrics)]
        for arm, found in zip(section.arms, by_arm, strict=True)
    )
    notes = plugin_notes(section, metrics)
    return section.table("other", "other metrics", ["arm", *metrics], rows, *notes)


def plugin_notes(section: Section, metrics: Sequence[str]) -> Iterator[str]:
    """Say for which of these plug-in metrics lower is better, and which lack some tasks."""
    for name in metrics:
        arms = [arm for arm in section.arms if name in arm.scales and name in arm.metrics]
        if any(arm.scale(name).better < 0 for arm in arms):
            yield f"For {name}, lower is better."
        if any(arm.metrics[name].tasks < arm.metrics["questions"].tasks for arm in arms):
            yield f"Some scored tasks have no value for {name}, and its mean leaves them out."


def by_setting(section: Section, setting: str) -> list[Table]:
    """A row for each agent, and a column for each value of the setting."""
    values = sorted({getattr(arm, setting) for arm in section.arms})
    lines: dict[str, dict[object, ArmResult]] = {}
    for name, arm in zip(names_of(section.arms, without=[setting]), section.arms, strict=True):
        lines.setdefault(name, {})[getattr(arm, setting)] = arm
    if all(len(line) == 1 for line in lines.values()):
        return []

    def cell(arm: ArmResult | None, metric: str) -> str:
        return interval(arm.metrics.get(metric) if arm else None, section.decimals(metric))

    return [
        table
        for metric in dict.fromkeys([section.metric, *section.built_in(section.kind.also_compared)])
        for table in section.table(
            setting,
            f"{metric} by {setting}",
            ["arm", *(f"{setting}={value}" for value in values)],
            ([name, *(cell(line.get(v), metric) for v in values)] for name, line in lines.items()),
            NOTES.get(metric) if section.built_in([metric]) else None,
        )
    ]


def pooled(section: Section) -> list[Table]:
    metrics = list(dict.fromkeys([section.metric, *section.built_in(section.kind.rated)]))
    rows = (
        [
            pool.name,
            ", ".join(map(str, pool.turns)),
            *(interval(pool.metrics.get(name), section.decimals(name)) for name in metrics),
            mean(pool.metrics.get("questions"), 1),
        ]
        for pool in section.own(section.report.pooled)
    )
    return section.table(
        "pooled",
        "means pooled over turns",
        ["arm", "turns", *metrics, "questions"],
        rows,
        "Each task's scores are averaged over the budgets first. A task counts only if it has a "
        "score at every budget.",
        labels=2,
    )


def by_tag(section: Section) -> list[Table]:
    arms = [arm for arm in section.arms if arm.headline == section.metric]
    decimals = section.decimals(section.metric)
    tables = []
    for tag in dict.fromkeys(tag for arm in arms for tag in arm.splits):
        rows = []
        for value in sorted(
            {value for arm in arms for value in arm.splits.get(tag, ())}, key=_in_numeric_order
        ):
            found = [arm.splits.get(tag, {}).get(value) for arm in arms]
            most = max(each.tasks for each in found if each)
            rows.append([f"{value} ({most})", *(interval(each, decimals) for each in found)])
        columns = [f"{tag} (tasks)", *(arm.name for arm in arms)]
        label = f"The suite labels each task, or its user, by {tag}."
        note = PERSONA_MODEL_NOTE if tag == PERSONA_MODEL else label
        tables += section.table("splits", f"{section.metric} by {tag}", columns, rows, note)
    return tables


def _in_numeric_order(value: str) -> list[str | int]:
    """A sort key by which "level 2" comes before "level 10"."""
    parts = re.split(r"([0-9]{1,18})", value)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def judges(section: Section) -> list[Table]:
    names = list(dict.fromkeys(judge for arm in section.arms for judge in arm.judges))
    rows = (
        [
            arm.name,
            metric,
            number(found.alpha),
            percent(found.same),
            number(found.distance, section.decimals(metric, 2)),
            *(number(found.means.get(judge), section.decimals(metric, 2)) for judge in names),
        ]
        for arm in section.arms
        for metric, found in arm.agreement.items()
        if metric in (*section.kind.headlines, *section.kind.rated, *arm.scales)
    )
    return section.table(
        "agreement",
        "how far the judges agree, and each one's mean",
        ["arm", "metric", "alpha", "same", "apart", *names],
        rows,
        "Krippendorff's alpha is 1 for full agreement and 0 for chance. Of two judges' ratings of "
        "one spec, 'same' is how often they are equal and 'apart' their mean difference.",
        labels=2,
    )
