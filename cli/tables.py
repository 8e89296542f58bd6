"""A report as tables in the terminal."""

from itertools import groupby

from rich import box
from rich.table import Table

from askfirst.cli.terminal import out, plain, show
from askfirst.core.arms import Arm
from askfirst.reports.results import ArmResult, Report
from askfirst.reports.statistics import Estimate

HEADLINE = ("overall", "f1", "precision", "recall", "accuracy", "unasked_accuracy")
PLAIN = (
    "coverage",
    "consistency",
    "insight",
    "readability",
    "wants_covered",
    "dont_wants_violated",
    "recall_user",
    "recall_data",
    "paper_f1",
    "spec_units",
    "reference_units",
    "questions",
)


def print_report(report: Report) -> None:
    for suite, group in groupby(sorted(report.arms, key=lambda a: a.suite), lambda a: a.suite):
        arms = list(group)
        show(f"\n{suite}: means over tasks [95% interval]", "bold")
        if any(arm.rehearsal for arm in arms):
            show("REHEARSAL: scripted replies. These figures are not results.", "red")
        wide = [name for name in HEADLINE if any(name in arm.metrics for arm in arms)]
        narrow = [name for name in PLAIN if any(name in arm.metrics for arm in arms)]
        table = Table("arm", "scored", *wide, *narrow, "cost", box=box.SIMPLE_HEAD)
        for arm in arms:
            cells = [
                _name(arm, arms),
                _coverage(arm),
                *(_interval(arm.metrics.get(name)) for name in wide),
                *(f"{arm.metrics[n].mean:.2f}" if n in arm.metrics else "-" for n in narrow),
                "unknown" if arm.cost_usd is None else f"${arm.cost_usd:.2f}",
            ]
            table.add_row(*map(plain, cells))
        table.width = out.measure(table, options=out.options.update_width(400)).maximum
        out.print(table, crop=False, soft_wrap=True)


def _name(arm: ArmResult, arms: list[ArmResult]) -> str:
    """The agent, and whatever sets this arm apart from the others."""
    fields = [name for name in (*Arm.model_fields, "judges", "run") if name not in _NAMELESS]
    varied = [name for name in fields if len({getattr(a, name) for a in arms} - {None}) > 1]
    parts = [f"{name}={getattr(arm, name)}" for name in varied if getattr(arm, name) is not None]
    marks = ["(unsupervised)"] * arm.unsupervised
    return " ".join(filter(None, [arm.label, arm.agent, *parts, *marks]))


_NAMELESS = ("agent", "label", "path", "steps", "version")


def _coverage(arm: ArmResult) -> str:
    counts = arm.episodes.model_dump(include={"failed", "unscored", "void"})
    lost = [f"{count} {status}" for status, count in counts.items() if count]
    return ", ".join([f"{arm.episodes.scored}/{arm.episodes.planned}", *lost])


def _interval(value: Estimate | None) -> str:
    if value is None:
        return "-"
    bounds = "" if value.low is None else f" [{value.low:.2f}, {value.high:.2f}]"
    return f"{value.mean:.2f}{bounds}"
