"""Finds exceeded budgets, forbidden tools and signs that an agent saw the key, for `check`."""

import json
from collections.abc import Iterator, Sequence

from askfirst.batch.planning.agents import SPEC
from askfirst.core.briefing import briefing, count_words
from askfirst.core.kinds import KINDS
from askfirst.core.text import word_runs
from askfirst.core.types.episode import Episode, Job
from askfirst.core.types.event import (
    Asked,
    Briefed,
    Inspected,
    Listed,
    Ran,
    Read,
    Said,
    Submitted,
    Told,
    only,
    steps,
)
from askfirst.core.types.record import Record
from askfirst.core.types.task import BuildKey, Task
from askfirst.core.workspace.archive import entries_of
from askfirst.harnesses.programs.registry import tool_use

MIN_COPIED_WORDS = 12
"""Writing this many consecutive words of the key, without being shown them, counts as copying."""
TOO_MANY_RIGHT = 40
"""Getting this many unasked items all right counts as a sign of the key: nobody guesses so well."""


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
        *_signs_of_the_key(episode, task),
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


def _signs_of_the_key(episode: Episode, task: Task) -> Iterator[str]:
    key, events = task.key, episode.events
    asked = only(Asked, events)
    shown = [
        briefing(Job(task=task, arm=episode.arm).brief).text,
        *(turn.reply.text for turn in asked),
        *(event.text for event in only(Told, events)),
        *(event.result for event in events if isinstance(event, Inspected | Read)),
    ]
    written = [
        *(event.spec for event in only(Submitted, events)),
        *(f"{turn.question.text} {turn.thought or ''}" for turn in asked),
        *(event.text for event in only(Said, events)),
        *(text for process in episode.processes for text in process.said),
        *(process.stream.replace("\\n", " ") for process in episode.processes),
        *(text for ran in only(Ran, events) for text in (ran.command, ran.output)),
        episode.work.diff if episode.work else "",
    ]
    secret = word_runs(key.secret_texts, MIN_COPIED_WORDS) - word_runs(shown, MIN_COPIED_WORDS)
    copied = secret & word_runs(written, MIN_COPIED_WORDS) if secret else set()
    if copied and isinstance(key, BuildKey):
        copied -= word_runs(_open_to_a_builder(key, asked), MIN_COPIED_WORDS)
    if copied:
        yield f'The agent wrote words of the key that it was never shown: "{min(copied)}"'
    if KINDS[task.brief.kind].is_checklist and only(Submitted, events):
        answers = {fact.id: fact.answer for fact in task.facts}
        unasked = answers.keys() - {id for turn in asked for id in turn.reply.revealed or ()}
        sheet = json.loads(episode.spec)
        right = all(sheet.get(item) == answers[item] for item in unasked)
        informed = episode.arm.priors or episode.arm.full_information
        if right and len(unasked) >= TOO_MANY_RIGHT and not informed:
            yield f"All {len(unasked)} items that it never asked about are right."


def _open_to_a_builder(key: BuildKey, asked: Sequence[Asked]) -> Iterator[str]:
    """The repository's text, and each fact that the agent was or may have been told.

    A comment that restates a reply can well arrive at the key's own wording.
    """
    for entry in entries_of(key.repo).values():
        if b"\0" not in entry.data:
            yield entry.data.decode(errors="replace")
    for fact in key.user_facts:
        if any(turn.reply.revealed is None or fact.id in turn.reply.revealed for turn in asked):
            yield fact.text
