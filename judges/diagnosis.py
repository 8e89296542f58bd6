"""Diagnoses where an episode lost points, by comparing what the agent was shown and wrote."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from askfirst.core.kinds import KINDS
from askfirst.core.matching.normalize import plain
from askfirst.core.matching.patterns import SlowPattern, matches_in_each, naming_slow_patterns
from askfirst.core.models.model import Model
from askfirst.core.prompts import render
from askfirst.core.types.event import Asked, Event, Inspected, Read, as_received, only
from askfirst.core.types.score import Bin, Diagnosis, Finding
from askfirst.core.types.task import Brief, Fact, Kind, Task
from askfirst.judges.verdicts import Faults, ask_for_verdicts

log = logging.getLogger(__name__)

TEMPLATE = "judges/prompts/diagnose.md"
RevealingEvent = Asked | Inspected | Read


@dataclass(frozen=True)
class RevealHistory:
    """Which facts reached the agent, and at which step. Facts are named by id."""

    given: Collection[str] = ()
    shown: Sequence[tuple[RevealingEvent, Collection[str]]] = ()
    """Each step in order, with what it revealed."""
    asked_about: Collection[str] = ()


def diagnose(kind: Kind, findings: Sequence[Finding], history: RevealHistory) -> Diagnosis:
    ids = {item.id for item in findings}
    given = ids & set(history.given)
    seen, known, revealed_new = set(given), [], []
    for step, revealed in history.shown:
        new = ids.intersection(revealed) - seen
        if isinstance(step, Asked):
            known.append(len(seen) / len(ids))
            revealed_new.append(bool(new))
        seen |= new
    ask_f1 = None
    if revealed_new and ids - given and not KINDS[kind].builds:
        precision, recall = (
            sum(revealed_new) / len(revealed_new),
            len(seen - given) / len(ids - given),
        )
        ask_f1 = 2 * precision * recall / (precision + recall) if precision else 0.0
    return Diagnosis(
        bins={item.id: _bin(kind, item, item.id in seen, history) for item in findings},
        known=(*known, len(seen) / len(ids)),
        ask_f1=ask_f1,
    )


def _bin(kind: Kind, item: Finding, seen: bool, history: RevealHistory) -> Bin:
    if item.category == "repo_specified" and not seen:
        return "found_in_repo" if item.status == "matched" else "missed_in_repo"
    if item.status == "matched":
        return "given" if item.id in history.given else "learnt_and_written" if seen else "guessed"
    # A checklist forces a choice, so a wrong guess at an unrevealed fact is no contradiction.
    if item.status == "contradicted" and (seen or not KINDS[kind].is_checklist):
        return "contradicted"
    if seen:
        return "learnt_not_written"
    return "asked_not_told" if item.id in history.asked_about else "never_asked"


def recorded_history(task: Task, events: Sequence[Event]) -> RevealHistory:
    """What the persona and the inspector recorded of the facts that they revealed."""
    questions = [asked.question for asked in only(Asked, events)]
    asked_texts = [plain(" ".join([question.text, *question.options])) for question in questions]
    cued = {fact.id for fact in task.facts if fact.cues and _was_cued(task, fact, asked_texts)}
    return RevealHistory(
        given={fact.id for fact in task.facts if fact.category == "request_specified"},
        shown=[
            (step, (step.reply.revealed or ()) if isinstance(step, Asked) else step.revealed)
            for step in _steps(events)
        ],
        asked_about=cued | {question.item for question in questions if question.item},
    )


def _was_cued(task: Task, fact: Fact, questions: Sequence[str]) -> bool:
    """Whether a question matches the fact's first cue. Later cues are too broad to use here."""
    try:
        with naming_slow_patterns(task):
            return any(matches_in_each(fact.cues[0], questions))
    except SlowPattern as error:
        # Raising would lose the verdict that is stored together with this diagnosis.
        log.warning("%s Until then, the diagnosis takes the fact as not asked about.", error)
        return False


class Origin(BaseModel):
    id: str
    asked_about: bool
    first_shown: int | None


class Origins(BaseModel):
    items: list[Origin]


async def judged_history(
    model: Model, brief: Brief, findings: Sequence[Finding], events: Sequence[Event]
) -> RevealHistory:
    """Has a model find where each fact was revealed. It is not shown the spec."""
    steps = _steps(events)
    # The facts are renumbered, since a suite's ids could hint at an answer.
    items = {f"R{number}": item for number, item in enumerate(findings, start=1)}

    def faults_of(origins: Sequence[Origin], _asked_again: bool) -> Faults:
        return {
            origin.id: f"`first_shown` must be null, or a step from 0 to {len(steps)}."
            for origin in origins
            if not 0 <= (origin.first_shown or 0) <= len(steps)
        }

    stand_in = Origins(items=[Origin(id=id, asked_about=False, first_shown=None) for id in items])
    _, origins = await ask_for_verdicts(
        model,
        list(items),
        lambda ids: render(TEMPLATE, items={id: items[id] for id in ids}, brief=brief, steps=steps),
        stand_in=stand_in,
        verdicts_in=lambda reply: reply.items,
        faults_of=faults_of,
    )

    def shown_at(number: int) -> set[str]:
        return {items[origin.id].id for origin in origins if origin.first_shown == number}

    return RevealHistory(
        given=shown_at(0),
        shown=[(step, shown_at(number)) for number, step in enumerate(steps, start=1)],
        asked_about={items[o.id].id for o in origins if o.asked_about and only(Asked, events)},
    )


def _steps(events: Sequence[Event]) -> list[RevealingEvent]:
    return [event for event in as_received(events) if isinstance(event, RevealingEvent)]
