"""The scores in detail, laid out as the two papers lay them out."""

from collections.abc import Sequence

from askfirst.core.metrics import CATEGORIES, DIMENSIONS, HEADLINES
from askfirst.core.types.task import Kind
from askfirst.reports.naming import names_of
from askfirst.reports.records import ArmResult
from askfirst.reports.render.tables.table import Section, Table, figure, interval, percent

DETAILS: dict[Kind, dict[str, Sequence[str]]] = {
    "requirements": {
        "precision, recall and F1": CATEGORIES[:3],
        "requirements that the user specifies": CATEGORIES[3:6],
        "requirements that the data specifies": CATEGORIES[6:],
        "F1 as the paper counts it, and units": ("paper_f1", "spec_units", "reference_units"),
    },
    "preferences": {"accuracy": HEADLINES["preferences"]},
    "drafting": {
        "the five dimensions, from 1 to 5": DIMENSIONS,
        "wishes": ("wants_covered", "dont_wants_violated"),
    },
}
NOTES = {
    "paper_f1": "The paper's precision is reference units covered over spec units: it can pass 1.",
    "unasked_accuracy": "Unasked items are those that no reply revealed.",
    "gain_over_majority": "The gain is over the majority's answer on the same unasked items.",
    "dont_wants_violated": "For dont_wants_violated, lower is better.",
}


def details(section: Section) -> list[Table]:
    return [
        table
        for title, wanted in DETAILS[section.arms[0].kind].items()
        if (metrics := section.having(wanted)) != [section.metric]
        for table in section.table(
            "scores",
            title,
            ["arm", *metrics],
            (
                [arm.name, *(interval(arm.metrics.get(name), section.digits) for name in metrics)]
                for arm in section.arms
            ),
            *(NOTES.get(name, "") for name in metrics),
        )
    ]


def by_setting(section: Section, setting: str) -> list[Table]:
    """Each agent in a row, with a column for each value of the setting."""
    values = sorted({getattr(arm, setting) for arm in section.arms})
    lines: dict[str, dict[object, ArmResult]] = {}
    for name, arm in zip(names_of(section.arms, without=[setting]), section.arms, strict=True):
        lines.setdefault(name, {})[getattr(arm, setting)] = arm
    if all(len(line) == 1 for line in lines.values()):
        return []

    def cell(arm: ArmResult | None, metric: str) -> str:
        return interval(arm.metrics.get(metric) if arm else None, section.digits)

    return [
        table
        for metric in section.having([section.metric, "unasked_accuracy"])
        for table in section.table(
            setting,
            f"{metric} by {setting}",
            ["arm", *(f"{setting}={value}" for value in values)],
            ([name, *(cell(line.get(v), metric) for v in values)] for name, line in lines.items()),
        )
    ]


def by_tag(section: Section) -> list[Table]:
    arms = [arm for arm in section.arms if arm.headline == section.metric]
    tables = []
    for tag in dict.fromkeys(tag for arm in arms for tag in arm.splits):
        rows = []
        for value in sorted({value for arm in arms for value in arm.splits[tag]}):
            found = [arm.splits[tag].get(value) for arm in arms]
            most = max(each.tasks for each in found if each)
            rows.append([f"{value} ({most})", *(interval(each, section.digits) for each in found)])
        columns = [f"{tag} (tasks)", *(arm.name for arm in arms)]
        tables += section.table("splits", f"{section.metric} by {tag}", columns, rows)
    return tables


def judges(section: Section) -> list[Table]:
    names = list(dict.fromkeys(judge for arm in section.arms for judge in arm.judges))
    rows = (
        [
            arm.name,
            metric,
            figure(found.alpha),
            percent(found.same),
            figure(found.distance),
            *(figure(found.means.get(judge)) for judge in names),
        ]
        for arm in section.arms
        for metric, found in arm.agreement.items()
        if metric in (*HEADLINES[arm.kind], *DIMENSIONS)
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
