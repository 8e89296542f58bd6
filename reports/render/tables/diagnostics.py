"""The tables of questions asked, where points were lost, the gap closed, and cost."""

from math import ceil

from askfirst.reports.records import Estimate
from askfirst.reports.render.tables.table import (
    ABSENT,
    Section,
    Table,
    dollars,
    interval,
    mean,
    percent,
)

MAX_TURNS_SHOWN = 10


def questions(section: Section) -> list[Table]:
    shows_ask_f1 = section.kind.shows_ask_f1 and section.built_in(["ask_f1"])
    rows = (
        [
            arm.name,
            str(arm.turns),
            mean(arm.metrics["questions"], 1),
            percent(early.mean if (early := arm.built_in("early_stop")) else None),
            mean(arm.metrics.get("inspections"), 1) if section.kind.shows_inspections else ABSENT,
            interval(arm.built_in("ask_f1")) if shows_ask_f1 else ABSENT,
        ]
        for arm in section.arms
        if "questions" in arm.metrics
    )
    return section.table(
        "questions",
        "questions used",
        ["arm", "allowed", "asked", "stopped early", "inspections", "ask_f1"],
        rows,
    )


def bins(section: Section) -> list[Table]:
    names = section.kind.bins
    earning = "four" if section.kind.builds else "three"
    partial = [
        f"{arm.name}: from {arm.diagnosed} of {arm.episodes.scored} scored episodes."
        for arm in section.arms
        if 0 < arm.diagnosed < arm.episodes.scored
    ]
    return section.table(
        "bins",
        "where the points went, as shares of the facts",
        ["arm", *names.values()],
        ([arm.name, *(percent(arm.bins.get(name)) for name in names)] for arm in section.arms),
        *partial,
        f"The first {earning} columns earn points, and the last four lose them.",
    )


def known(section: Section) -> list[Table]:
    last = max(len(arm.known) for arm in section.arms) - 1
    if last < 1:
        return []
    turns = sorted({*range(0, last, ceil(last / MAX_TURNS_SHOWN)), last})
    rows = (
        [arm.name, *(percent(arm.known[min(turn, len(arm.known) - 1)]) for turn in turns)]
        for arm in section.arms
        if arm.known
    )
    verb = "told" if section.kind.builds else "shown"
    title = f"facts that the agent had been {verb}, by questions asked"
    return section.table("known", title, ["arm", *map(str, turns)], rows)


def gaps(section: Section) -> list[Table]:
    return section.table(
        "gap",
        "share of the gap closed, from no questions to full information",
        ["arm", "floor", "ceiling", "metric", "closed"],
        (
            [arm.name, gap.floor, gap.ceiling, gap.metric, _percent_interval(gap.closed)]
            for arm in section.arms
            if (gap := arm.gap)
        ),
        "There is no interval where the data cannot tell the ceiling from the floor."
        if any(arm.gap and arm.gap.closed.low is None for arm in section.arms)
        else None,
        labels=3,
    )


def costs(section: Section) -> list[Table]:
    rows = (
        [
            arm.name,
            role,
            f"{spend.calls:,}",
            *map(_tokens, (spend.input_tokens, spend.cached_tokens, spend.output_tokens)),
            dollars(spend.cost_usd),
        ]
        for arm in section.arms
        for role, spend in arm.spend.items()
    )
    return section.table(
        "cost",
        "tokens and cost by role",
        ["arm", "role", "calls", "input", "cached", "output", "cost"],
        rows,
        "This includes tries that failed or were interrupted, and scores since replaced.",
        labels=2,
    )


def _percent_interval(share: Estimate) -> str:
    bounds = "" if share.low is None else f" [{percent(share.low)}, {percent(share.high)}]"
    return percent(share.mean) + bounds


def _tokens(count: int | None) -> str:
    return "unknown" if count is None else f"{count:,}"
