"""Chooses the comparisons that matter most, and explains surprising verdicts."""

from scipy.special import bdtr

from askfirst.reports.records import ArmResult, Comparison, Estimate
from askfirst.reports.render.tables.table import FEW_CLUSTERS, Section
from askfirst.reports.stats.comparisons import MIN_TASKS_FOR_WINNER
from askfirst.reports.stats.intervals import TAIL

COMMON_ITEMS = (
    "Only the items that neither arm was told count. To compare the two, use this difference: "
    "their own means are over different items."
)
_OTHER_TASKS = (
    "Only the tasks that both scored count, so the difference is not that of their means."
)
_OVERLAP = (
    "Their own intervals overlap because some tasks are harder for both. Task by task, the lead "
    "is clear."
)
_ADVANTAGES = ("priors", "full history", "sample rows", "scoring advice")
_VARIES = "The lead looks clear, but its size varies too much between tasks to name a winner."


def terms_of_play(arm: ArmResult) -> tuple[object, ...]:
    """Arms that share these met the same user with the same number of questions."""
    user = arm.user_model, arm.user_temperature, arm.user_effort
    return arm.turns, arm.style, user, arm.conditions


def like_with_like(section: Section, metric: str) -> list[Comparison]:
    """One comparison for each arm but the leader, and none for a ceiling.

    Arms with the same user and turns form a group. Each group's best arm is compared with the rest
    of its group, and then the leader with the best of every other group.
    """
    groups: dict[object, list[str]] = {}
    for arm in section.contenders:
        if metric in arm.metrics:
            groups.setdefault(terms_of_play(arm), []).append(arm.name)
    best = [names[0] for names in groups.values()]
    pairs = [(names[0], other) for names in [*groups.values(), best] for other in names[1:]]
    return [found for pair in pairs if (found := section.match(*pair, metric))]


def advantages(section: Section, each: Comparison) -> str:
    """What the first arm was given and the second was not. It may be empty."""
    first, second = section.arm(each.first).marks, section.arm(each.second).marks
    return " and ".join(mark for mark in _ADVANTAGES if mark in first and mark not in second)


def why_surprising(section: Section, each: Comparison) -> str | None:
    """Why a verdict may seem to contradict the two arms' own means and intervals."""
    first, second = (section.arm(name).metrics[each.metric] for name in (each.first, each.second))
    if each.on_common_items:
        return COMMON_ITEMS
    if each.difference.tasks < max(first.tasks, second.tasks):
        return _OTHER_TASKS
    (low, high), (other_low, other_high) = _bar(first), _bar(second)
    overlap = max(low, other_low) <= min(high, other_high)
    if each.winner:
        return _OVERLAP if overlap else None
    looks_clear = not overlap or each.wins >= max(1 / 3, 4 * each.losses)
    looks_clear |= leads_only_here(each)
    if not looks_clear or each.difference.tasks < MIN_TASKS_FOR_WINNER:
        return None
    if few := _few_clusters(each):
        return (
            f"The tasks come from only {section.clusters(*few)}, too few to be sure that the lead "
            "holds for others."
        )
    return _VARIES


def here_and_elsewhere(section: Section, each: Comparison) -> str | None:
    """Where the tasks come from few projects, how sure a lead is on them, and how sure beyond."""
    if leads_only_here(each):
        return "On these very tasks the lead is unlikely to be chance. On others it is not sure."
    if each.winner and (few := _few_clusters(each)):
        return (
            "On these very tasks the lead is unlikely to be chance. It is steady enough to expect "
            f"on others too, though these come from only {section.clusters(*few)}."
        )
    return None


def leads_only_here(each: Comparison) -> bool:
    """Whether a lead with no winner, on tasks from few projects, is clear on these very tasks.

    The repeats decide if there are any, and otherwise a two-sided sign test.
    """
    lead = each.difference
    if each.winner or lead.tasks < MIN_TASKS_FOR_WINNER or not _few_clusters(each):
        return False
    if (bounds := lead.these_tasks) and bounds.low is not None and bounds.high is not None:
        return bounds.low > 0 or bounds.high < 0
    wins, losses = round(each.wins * lead.tasks), round(each.losses * lead.tasks)
    return wins > losses and bool(bdtr(losses, wins + losses, 0.5) < TAIL)


def _few_clusters(each: Comparison) -> tuple[str, int] | None:
    found = each.difference.clusters.items()
    return next(((name, count) for name, count in found if count <= FEW_CLUSTERS), None)


def _bar(found: Estimate) -> tuple[float, float]:
    bounds = found.shown_bounds
    return (found.mean, found.mean) if bounds[0] is None else bounds
