"""The sentences that a suite opens with: who leads, how sure that is, and what to change."""

from collections.abc import Iterator, Sequence

from askfirst.reports.losses import Cause, losses
from askfirst.reports.records import ArmResult, Comparison
from askfirst.reports.render.tables.table import Section, Table, number, percent
from askfirst.reports.render.tables.terms import name_terms, terms
from askfirst.reports.render.tables.verdicts import against_the_bars, like_with_like
from askfirst.reports.stats.comparisons import MIN_TASKS_FOR_WINNER
from askfirst.reports.tickets import counted

MAX_ARMS_NAMED = 6
_ADVANTAGES = ("priors", "full history", "sample rows", "scoring advice")


def answer(section: Section, *, brief: bool = False) -> list[Table]:
    """The first row stands by itself. `brief` advises only the leader and its rival."""
    arms = [arm for arm in section.contenders if section.metric in arm.metrics]
    if not arms:
        return []
    match = _main_match(section, arms[0])
    pair = [section.arm(match.second), section.arm(match.first)] if match else arms[:1]
    rows = [("Result", " ".join(_result(section, arms, match)))]
    if match:
        rows.append(("How sure", " ".join(_certainty(section, match, brief=brief))))
    rows += _advice(section, pair, [arm for arm in arms if arm not in pair], brief=brief)
    (table,) = section.table("answer", "in short", ["topic", "sentence"], rows)
    words = terms([section.metric, "95% interval"], "answer", arms) | name_terms(arms)
    return [table.model_copy(update={"is_prose": True, "terms": words})]


def _main_match(section: Section, leader: ArmResult) -> Comparison | None:
    """The leader against the best arm that played on the same terms, or else the next best."""
    found = like_with_like(section, section.metric)
    return next((each for each in found if leader.name in (each.first, each.second)), None)


def _result(section: Section, arms: Sequence[ArmResult], match: Comparison | None) -> Iterator[str]:
    metric, decimals = section.metric, section.decimals(section.metric)
    leader = section.arm(match.first) if match else arms[0]
    name, score = section.short(leader.name), leader.metrics[metric]
    figure = f"{metric} {number(score.mean, decimals)}"
    if section.rehearsal or leader.placeholder_tasks:
        yield (
            "None, since this is a rehearsal."
            if section.rehearsal
            else ("None, since the tasks are placeholders.")
        )
    if not match:
        low, high = score.shown_bounds
        tasks = counted(score.tasks, "task")
        yield f"{name} has {figure}{_bounds(low, high, decimals)} on {tasks}."
        if len(arms) > 1:
            yield "It shares no scored task with another arm, so no winner is named."
    else:
        rival = section.arm(match.second)
        other, theirs = section.short(rival.name), number(rival.metrics[metric].mean, decimals)
        if match.winner:
            yield f"{name} leads, with {figure} against {theirs} for {other}."
        else:
            yield f"No clear winner: {name} has {figure}, and {other} has {theirs}."
        if any(arm not in (leader, rival) for arm in arms[: arms.index(rival)]):
            yield "That is the best other arm with the same user and turns."
        if advantages := [m for m in _ADVANTAGES if m in leader.marks and m not in rival.marks]:
            yield f"Only the first had {' and '.join(advantages)}."
    if section.scale(metric).better < 0:
        yield "Lower is better."
    if leader.incidents.key_signs:
        yield f"But {name} may have seen the hidden requirements, so do not trust its score."


def _certainty(section: Section, match: Comparison, *, brief: bool) -> Iterator[str]:
    lead, decimals = match.difference, section.decimals(match.metric)
    if lead.tasks < MIN_TASKS_FOR_WINNER:
        yield f"Not at all: a winner needs {MIN_TASKS_FOR_WINNER} tasks or more."
    elif match.winner:
        yield "The lead is more than chance."
    elif lead.mean:
        yield "The gap could be chance."
    yield difference_in_words(match, decimals)
    if reason := against_the_bars(section, match):
        yield reason
    if different := _different(section, match):
        yield f"They had different {' and '.join(different)}, which may be the cause."
    others = [
        each
        for arm in section.contenders
        if arm.name != match.second and (each := section.match(match.first, arm.name))
    ]
    beaten = [each for each in others if each.winner == match.first]
    close = [e.second if e.first == match.first else e.first for e in others if e not in beaten]
    clauses = []
    if beaten:
        names = [each.second for each in beaten]
        clauses.append(f"beats {_named(section, names, 1 if brief else 2)}")
    if close:
        clauses.append(f"is not clearly ahead of {_named(section, close, 1 if brief else 3)}")
    if clauses:
        yield f"Of the rest, {section.short(match.first)} {', and '.join(clauses)}."


def difference_in_words(each: Comparison, decimals: int) -> str:
    lead = each.difference
    size = number(lead.mean, decimals)
    if lead.identical:
        what = f"difference is {size}" if lead.mean else "two are identical"
        return f"The {what} on all {lead.tasks:,} tasks."
    return (
        f"The difference is {size}{_bounds(lead.low, lead.high, decimals)}: ahead on "
        f"{percent(each.wins)} of {counted(lead.tasks, 'task')}, behind on {percent(each.losses)}."
    )


def _bounds(low: float | None, high: float | None, decimals: int) -> str:
    if low is None:
        return ""
    return f" (95% interval {number(low, decimals)} to {number(high, decimals)})"


def _different(section: Section, match: Comparison) -> list[str]:
    """What differed besides the agents and their budgets."""
    same_style = section.arm(match.first).style == section.arm(match.second).style
    return [*match.caveats, *([] if same_style else ["styles of user"])]


def _named(section: Section, names: Sequence[str], most: int) -> str:
    if len(names) > most:
        return f"{len(names)} arms"
    return " and ".join(map(section.short, names))


def _advice(
    section: Section, pair: Sequence[ArmResult], rest: Sequence[ArmResult], *, brief: bool
) -> Iterator[tuple[str, str]]:
    """A row for each cause of loss, with the arms that it concerns."""
    found: dict[Cause, list[tuple[str, str]]] = {}
    for arm in pair if brief else [*pair, *rest]:
        for cause, figure in losses(arm):
            found.setdefault(cause, []).append((figure, section.short(arm.name)))
    for cause, ((figure, name), *others) in found.items():
        parts = [f"{figure} {cause.unit} for {name}"]
        parts += [f"{figure} for {name}" for figure, name in others[: MAX_ARMS_NAMED - 1]]
        if more := others[MAX_ARMS_NAMED - 1 :]:
            parts.append(f"and likewise for {counted(len(more), 'more arm')}")
        yield cause.advice, f"{cause.finding}: {', '.join(parts)}."
    if not found and not any(arm.bins or arm.headline in ("overall", *arm.scales) for arm in pair):
        yield (
            "Where points were lost",
            "Unknown, since nothing records which facts each reply gave. With a model as judge, "
            "askfirst judge --diagnose --unjudged finds out.",
        )
