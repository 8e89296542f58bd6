"""The tables that set two arms against each other: head to head, and gains."""

from collections.abc import Iterator, Sequence

from askfirst.reports.records import Comparison
from askfirst.reports.render.tables.table import (
    Section,
    Table,
    difference_in_full,
    few_repositories_note,
    interval,
    percent,
    these_tasks,
)
from askfirst.reports.render.tables.verdicts import (
    COMMON_ITEMS,
    like_with_like,
    terms_of_play,
    why_surprising,
)
from askfirst.reports.stats.comparisons import MIN_TASKS_FOR_WINNER, ZERO_SHOT


def head_to_head(section: Section, *, brief: bool = False) -> list[Table]:
    """Like with like comes first. `brief` has only the best arms' rows, and no others if it can."""

    def order(each: Comparison) -> tuple[bool, bool]:
        first, second = section.arm(each.first), section.arm(each.second)
        has_ceiling = first.full_information or second.full_information
        return has_ceiling, terms_of_play(first) != terms_of_play(second)

    found = like_with_like(section, section.metric) if brief else section.comparisons
    found.sort(key=order)
    if brief:
        found = [each for each in found if order(each) == order(found[0])]
    title = "head to head on {}, over the tasks that both scored"
    return _tables(section, "comparisons", title, found, brief=brief)


def pooled_head_to_head(section: Section) -> list[Table]:
    found = section.own(section.report.pooled_comparisons)
    return _tables(section, "pooled comparisons", "head to head on {}, pooled over turns", found)


def gains_over_zero_shot(section: Section) -> list[Table]:
    found = section.own(section.report.gains_over_zero_shot)
    metrics = list(dict.fromkeys(each.metric for each in found))
    by_arm: dict[str, dict[str, Comparison]] = {}
    for each in found:
        by_arm.setdefault(each.first, {})[each.metric] = each

    def row(name: str, gains: dict[str, Comparison]) -> Iterator[str]:
        yield section.short(name)
        for metric in metrics:
            gain = gains[metric].difference if metric in gains else None
            yield interval(gain, section.decimals(metric), "+")
            if metric == metrics[0]:
                yield these_tasks(gain, section.decimals(metric), "+")
        yield str(max(each.difference.tasks for each in gains.values()))

    return section.table(
        "gains",
        f"gain over {ZERO_SHOT} [95% interval]",
        ["arm", *metrics[:1], "these tasks", *metrics[1:], "tasks"],
        (row(name, gains) for name, gains in by_arm.items()),
        f"Each arm's score minus that of {ZERO_SHOT} with the same model and settings, task by "
        f"task. {ZERO_SHOT} asks nothing and reads no data.",
    )


def gains_from_turns(section: Section) -> list[Table]:
    turns = {arm.name: arm.turns for arm in section.arms}
    return [
        table
        for metric, found in _by_metric(section.own(section.report.gains_from_turns)).items()
        for table in section.table(
            "turn gains",
            f"gain in {metric} from more turns",
            ["arm", "against", "gain", "these tasks", "better/same/worse %", "tasks"],
            (
                [section.short(each.first), f"turns={turns[each.second]}", *_figures(section, each)]
                for each in found
            ),
            COMMON_ITEMS if found[0].on_common_items else None,
            labels=2,
        )
    ]


def _tables(
    section: Section, topic: str, title: str, every: Sequence[Comparison], *, brief: bool = False
) -> list[Table]:
    """A table for each metric, whose name goes into the braces in `title`."""
    optional = ("win/tie/loss %", "these tasks", "tasks") if brief else ()
    return [
        table.model_copy(update={"optional": optional} | ({"terms": {}} if brief else {}))
        for metric, found in _by_metric(every).items()
        for table in section.table(
            topic,
            title.format(metric),
            ["first", "second", "difference", "these tasks", "win/tie/loss %", "tasks", "verdict"],
            (
                [
                    *map(section.short, (each.first, each.second)),
                    *_figures(section, each),
                    _verdict(each),
                ]
                for each in found
            ),
            *([] if brief else _notes(found)),
            *(_surprise_notes(section, found) if topic == "comparisons" and not brief else []),
            _caveats_note(found),
            few_repositories_note(section, (each.difference for each in found if not each.winner)),
            labels=2,
        )
    ]


def _by_metric(every: Sequence[Comparison]) -> dict[str, list[Comparison]]:
    found: dict[str, list[Comparison]] = {}
    for each in every:
        found.setdefault(each.metric, []).append(each)
    return found


def _figures(section: Section, each: Comparison) -> list[str]:
    decimals = section.decimals(each.metric)
    return [
        difference_in_full(each.difference, decimals),
        these_tasks(each.difference, decimals, "+"),
        "/".join(percent(x).rstrip("%") for x in (each.wins, each.ties, each.losses)),
        str(each.difference.tasks),
    ]


def _verdict(each: Comparison) -> str:
    return ("first wins" if each.winner else "cannot tell") + ("*" if each.caveats else "")


def _notes(found: Sequence[Comparison]) -> Iterator[str]:
    if found[0].on_common_items:
        yield COMMON_ITEMS
    enough = [each for each in found if each.difference.tasks >= MIN_TASKS_FOR_WINNER]
    if any(not (each.winner or each.difference.identical) for each in enough):
        yield "Where the interval includes 0, the data cannot tell the two apart."
    if len(enough) < len(found):
        yield f"No winner is named on fewer than {MIN_TASKS_FOR_WINNER} tasks."
    if any(each.difference.these_tasks for each in found):
        yield "The verdict goes by the first interval, which is for other tasks like these."
    if len(found) > 5:
        yield (
            "Each comparison stands alone: about 1 in 20 between equally good arms shows a winner "
            "by chance."
        )


def _surprise_notes(section: Section, found: Sequence[Comparison]) -> Iterator[str]:
    """Each reason why a verdict may seem to go against the leaderboard, with an example."""
    examples = {why_surprising(section, each): each for each in reversed(found)}
    for reason, each in examples.items():
        if reason and reason != COMMON_ITEMS:
            yield f"For {section.short(each.first)} and {section.short(each.second)}: {reason}"


def _caveats_note(found: Sequence[Comparison]) -> str | None:
    caveats = dict.fromkeys(caveat for each in found for caveat in each.caveats)
    return f"* Under different {' or '.join(caveats)}." if caveats else None
