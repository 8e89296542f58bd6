"""Counts how an arm did on clear and unclear tickets, and says it in one sentence."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from askfirst.core.types.build_outcome import BuildOutcome
from askfirst.reports.records import ArmResult, Tally, Tickets
from askfirst.reports.wording import counted


class PlayedTicket(NamedTuple):
    task: str
    is_clear: bool
    outcome: BuildOutcome


def count_tickets(played: Sequence[PlayedTicket]) -> Tickets:
    clear = [each.outcome for each in played if each.is_clear]
    unclear = [each.outcome for each in played if not each.is_clear]
    return Tickets(
        tasks=len({each.task for each in played}),
        clear=_tally(clear),
        unclear=_tally(unclear),
        asked_first=_tally([each for each in unclear if each.asked_first]),
        not_asked_first=_tally([each for each in unclear if each.asked_first is False]),
        asked_first_unknown=_tally([each for each in unclear if each.asked_first is None]),
        failed_own_check=sum(each.outcome.own_check_passed is False for each in played),
        failed_only_own_check=sum(each.outcome.failed_only_own_check for each in played),
    )


def _tally(outcomes: Sequence[BuildOutcome]) -> Tally:
    return Tally(
        episodes=len(outcomes),
        solved=sum(each.solved for each in outcomes),
        asked=sum(each.asked for each in outcomes),
    )


def sentence(arm: ArmResult) -> str:
    if not (tickets := arm.tickets):
        return "No episode has been scored by its checks."
    if arm.full_information:
        clauses = [f"with full information, {_solved(tickets)}"]
        if asked := tickets.clear.asked + tickets.unclear.asked:
            clauses.append(f"asked anyway on {asked:,} of the {tickets.episodes:,}")
    elif not arm.turns:
        clauses = [f"with no questions allowed, {_solved(tickets)}"]
    else:
        clauses = [*_on_unclear(tickets), *_on_clear(tickets)]
    text = "; ".join(clauses)
    return f"{text[0].upper()}{text[1:]}{_left_out(arm, tickets)}."


def _on_unclear(tickets: Tickets) -> Iterator[str]:
    unclear, first = tickets.unclear, tickets.asked_first
    others, unknown = tickets.not_asked_first, tickets.asked_first_unknown
    if not unclear.episodes:
        return
    every = _tickets(tickets, unclear, "unclear")
    if unknown == unclear:
        yield f"solved {unclear.solved:,} of {every}"
        yield "whether it asked first is unknown"
        return
    solved = f", and solved {first.solved:,} of those" if first.episodes else ""
    yield f"asked first on {first.episodes:,} of {every}{solved}"
    if unknown.episodes:
        more = " more" if first.episodes else ""
        yield f"may have on {unknown.episodes:,}{more}, and solved {unknown.solved:,} of those"
    if others.episodes:
        other = "" if others == unclear else "other "
        yield f"solved {others.solved:,} of the {other}{others.episodes:,}"


def _on_clear(tickets: Tickets) -> Iterator[str]:
    clear = tickets.clear
    if clear.episodes and tickets.unclear.episodes:
        yield f"asked needlessly on {clear.asked:,} of {_tickets(tickets, clear, 'clear', 'one')}"
    elif clear.episodes:
        yield f"{_solved(tickets)}, and asked needlessly on {clear.asked:,}"


def _solved(tickets: Tickets) -> str:
    unclear, clear, parts = tickets.unclear, tickets.clear, list[str]()
    for sort, tally in (("unclear", unclear), ("clear", clear)):
        if tally.episodes:
            noun = "one" if parts else "ticket"
            parts.append(f"{tally.solved:,} of {_tickets(tickets, tally, sort, noun)}")
    return f"solved {' and '.join(parts)}"


def _tickets(tickets: Tickets, tally: Tally, sort: str, noun: str = "ticket") -> str:
    """Such as "15 unclear tickets". If any ticket was repeated, the number is of episodes."""
    if tickets.episodes > tickets.tasks:
        return f"{counted(tally.episodes, 'episode')} with {sort} {noun}s"
    return counted(tally.episodes, f"{sort} {noun}")


def _left_out(arm: ArmResult, tickets: Tickets) -> str:
    if not (count := arm.episodes.planned - tickets.episodes):
        return ""
    return f" (leaving out {counted(count, 'episode')} with no score)"
