"""Finds exceeded budgets, forbidden tools and signs that an agent saw the key, for `check`."""

from collections.abc import Iterator

from askfirst.batch.planning.agents import SPEC
from askfirst.core.briefing import count_words
from askfirst.core.key_signs import signs_of_the_key
from askfirst.core.kinds import KINDS
from askfirst.core.types.episode import Episode
from askfirst.core.types.event import (
    Asked,
    Briefed,
    Inspected,
    Listed,
    Read,
    Said,
    Submitted,
    only,
    steps,
)
from askfirst.core.types.record import Record
from askfirst.core.types.task import Task
from askfirst.harnesses.programs.registry import tool_use


class IntegrityFinding(Record):
    fault: bool
    """True if a rule was broken, and False for a finding that is only worth knowing."""
    text: str


def examine(episode: Episode, task: Task) -> list[IntegrityFinding]:
    ran, refused = [], []
    builds = KINDS[task.brief.kind].builds
    # On a build task, a CLI works with its own tools.
    for process in () if builds else episode.processes:
        used, tried = tool_use(process)
        ran += used
        refused += tried
    faults = [
        *_overruns(episode, task),
        *(() if builds else _wrong_ending(episode)),
        *(f"A forbidden tool ran: {tool}" for tool in ran),
        *signs_of_the_key(episode, task),
    ]
    notes = [f"A forbidden tool was tried and refused: {tool}" for tool in refused]
    if episode.ending == "void":
        faults.append(f"Void: {episode.cause}")
    # A client of `serve` may have listed the tools in an earlier process.
    listed = any(isinstance(event, Listed | Briefed) for event in episode.events)
    if _called_tools(episode) and not listed and episode.arm.agent != SPEC:
        notes.append("The agent called our tools without listing them first.")
    return [IntegrityFinding(fault=text in faults, text=text) for text in [*faults, *notes]]


def _called_tools(episode: Episode) -> bool:
    """In a conversation, a question may come from a message or from the agent's own tool."""
    if not episode.arm.conversation:
        return bool(steps(episode.events))
    submitted = any(not event.from_message for event in only(Submitted, episode.events))
    return submitted or any(isinstance(event, Inspected | Read) for event in episode.events)


def _overruns(episode: Episode, task: Task) -> Iterator[str]:
    events, arm = episode.events, episode.arm
    submissions = only(Submitted, events)
    free_form = submissions if KINDS[task.brief.kind].has_word_limit else []
    for thing, used, allowed in (
        ("questions", len(only(Asked, events)), arm.turns),
        ("inspections", len(only(Inspected, events)), arm.inspections),
        ("steps", steps(events), arm.steps),
        ("words", max((count_words(event.spec) for event in free_form), default=0), arm.words),
    ):
        if used > allowed:
            yield f"Over budget: {used} {thing}, of {allowed} allowed."


def _wrong_ending(episode: Episode) -> Iterator[str]:
    """Not for build tasks, where an agent submits by ending and need never connect."""
    events, arm = episode.events, episode.arm
    submissions = only(Submitted, events)
    # Closing words after a submission are stored, and change nothing.
    acts = [event for event in events if not isinstance(event, Said)]
    if any(isinstance(event, Submitted) and event.final for event in acts[:-1]):
        yield "Something was accepted after the final submission."
    if episode.ending == "submitted" and not any(event.final for event in submissions):
        yield "It is marked as submitted, but has no final submission."
    may_have_begun = arm.plan_first or arm.conversation or episode.blamed_provider
    if episode.ending == "stopped" and not events and not may_have_begun:
        yield "It counts, but the agent never connected."
