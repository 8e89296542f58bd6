"""The sentences that a suite opens with: who leads, how sure that is, and what to change."""

from collections.abc import Iterator, Sequence
from itertools import islice

from askfirst.reports.losses import Cause, losses
from askfirst.reports.records import ArmResult, Comparison
from askfirst.reports.render.tables.table import Section, Table, bound, middle, number
from askfirst.reports.render.tables.terms import agent_terms, name_terms, terms
from askfirst.reports.render.tables.verdicts import (
    advantages,
    here_and_elsewhere,
    leads_only_here,
    like_with_like,
    why_surprising,
)
from askfirst.reports.stats.comparisons import MIN_TASKS_FOR_WINNER
from askfirst.reports.wording import arms_in_words, counted

MAX_ARMS_ADVISED = 4


def answer(section: Section, *, brief: bool = False) -> list[Table]:
    """The first row stands by itself. `brief` gives one cause each for the leader and its rival."""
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
    ratings = [
        name for name in section.kind.rated if any(f"for {name}:" in text for _, text in rows)
    ]
    words = terms([section.metric, *ratings, "95% interval"], "answer", arms) | name_terms(arms)
    if not brief:
        words |= agent_terms(arms)
    return [table.model_copy(update={"is_prose": True, "terms": words})]


def _main_match(section: Section, leader: ArmResult) -> Comparison | None:
    """The leader against the best arm that played on the same terms, or else the next best."""
    found = like_with_like(section, section.metric)
    return next((each for each in found if leader.name in (each.first, each.second)), None)


def _result(section: Section, arms: Sequence[ArmResult], match: Comparison | None) -> Iterator[str]:
    metric, decimals = section.metric, section.decimals(section.metric)
    leader = section.arm(match.first) if match else arms[0]
    name, score = section.short(leader.name), leader.metrics[metric]
    figure = number(score.mean, decimals)
    if section.rehearsal or leader.placeholder_tasks:
        yield (
            "None, since this is a rehearsal."
            if section.rehearsal
            else ("None, since the tasks are placeholders.")
        )
    if not match:
        low, high = score.shown_bounds
        tasks = counted(score.tasks, "task")
        yield f"{name} scores {figure} on {metric}{_bounds(low, high, decimals)}, over {tasks}."
        if len(arms) > 1:
            yield "It shares no scored task with another arm, so no winner is named."
    else:
        rival = section.arm(match.second)
        other, theirs = section.short(rival.name), number(rival.metrics[metric].mean, decimals)
        scores = f"with {figure} against {theirs} for {other}"
        if (shared := match.difference.tasks) < max(score.tasks, rival.metrics[metric].tasks):
            # Their own means are over different tasks, and may even be in the other order.
            size = middle(match.difference, decimals)
            scores = f"by {size} over {other}, on the {counted(shared, 'task')} that both scored"
        if match.winner:
            yield f"{name} leads on {metric}, {scores}."
        elif match.difference.mean:
            yield f"No clear winner{' beyond these tasks' if leads_only_here(match) else ''}."
            yield f"{name} is ahead on {metric}, {scores}."
        else:
            yield f"{name} and {other} are level on {metric}, with {figure} and {theirs}."
        if any(arm not in (leader, rival) for arm in arms[: arms.index(rival)]):
            yield "The latter is the best other arm with the same user and turns."
        if had := advantages(section, match):
            yield f"Unlike the latter, it had {had}."
    if section.scale(metric).better < 0:
        yield "Lower is better."
    if leader.incidents.key_signs:
        yield f"But {name} may have seen the hidden requirements, so do not trust its score."


def _certainty(section: Section, match: Comparison, *, brief: bool) -> Iterator[str]:
    lead, decimals = match.difference, section.decimals(match.metric)
    if lead.tasks < MIN_TASKS_FOR_WINNER:
        yield f"Not at all: a winner needs {MIN_TASKS_FOR_WINNER} tasks or more."
    elif reach := here_and_elsewhere(section, match):
        yield reach
    elif match.winner:
        yield "The lead is unlikely to be chance."
    elif lead.mean:
        yield "The lead could be chance."
    yield difference_in_words(match, decimals)
    if reason := why_surprising(section, match):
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
        yield f"Against the other arms, {section.short(match.first)} {', and '.join(clauses)}."


def difference_in_words(each: Comparison, decimals: int) -> str:
    lead = each.difference
    size = middle(lead, decimals)
    if lead.identical:
        what = f"difference is {size}" if lead.mean else "two are identical"
        return f"The {what} on all {lead.tasks:,} tasks."
    wins, behind = round(each.wins * lead.tasks), round(each.losses * lead.tasks)
    return (
        f"The difference is {size}{_bounds(lead.low, lead.high, decimals)}: ahead on "
        f"{wins:,} of {counted(lead.tasks, 'task')}, behind on {behind:,}."
    )


def _bounds(low: float | None, high: float | None, decimals: int) -> str:
    if low is None:
        return ""
    return f" (95% interval {bound(low, decimals)} to {bound(high, decimals)})"


def _different(section: Section, match: Comparison) -> list[str]:
    """What differed besides the agents and their budgets."""
    same_style = section.arm(match.first).style == section.arm(match.second).style
    return [*match.caveats, *([] if same_style else ["styles of user"])]


def _named(section: Section, names: Sequence[str], most: int) -> str:
    if len(names) > most:
        return f"{len(names)}"
    return " and ".join(map(section.short, names))


def _advice(
    section: Section, pair: Sequence[ArmResult], rest: Sequence[ArmResult], *, brief: bool
) -> Iterator[tuple[str, str]]:
    """A row for each cause of loss, with the arms that it concerns."""
    found: dict[Cause, dict[str, float]] = {}
    for arm in pair if brief else [*pair, *rest]:
        for cause, figure in islice(losses(arm), 1 if brief else None):
            found.setdefault(cause, {})[section.short(arm.name)] = figure
    for cause, figures in found.items():
        names = arms_in_words(list(figures), MAX_ARMS_ADVISED)
        if len(figures) == len(pair) + len(rest) > 2:
            names = "every arm compared"
        size = f"{_figures(list(figures.values()), cause.format)} {cause.unit}"
        yield "Advice", f"For {names}: {cause.advice}. {cause.finding}: {size}."
    if not found and not any(arm.bins or arm.headline in ("overall", *arm.scales) for arm in pair):
        yield (
            "Where the score was lost",
            "Unknown, since nothing records which facts each reply gave. With a model as judge, "
            "askfirst judge --diagnose --unjudged finds out.",
        )


def _figures(figures: Sequence[float], form: str) -> str:
    """Each arm's figure, or for more than two arms the range."""
    low, high = (format(end(figures), form) for end in (min, max))
    if low == high:
        return low
    if len(figures) == 2:
        return " and ".join(format(figure, form) for figure in figures)
    return f"{low} to {high}"
