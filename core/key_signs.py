"""Finds signs that an agent saw its task's key. A sign changes no score."""

import json
from collections.abc import Iterator, Sequence
from functools import lru_cache

from askfirst.core.briefing import briefing
from askfirst.core.kinds import KINDS
from askfirst.core.text import word_runs
from askfirst.core.types.episode import Episode, Job
from askfirst.core.types.event import Asked, Inspected, Ran, Read, Said, Submitted, Told, only
from askfirst.core.types.task import BuildKey, Task
from askfirst.core.workspace.archive import entries_of

MIN_COPIED_WORDS = 12
"""Writing this many consecutive words of the key, without being shown them, counts as copying."""
TOO_MANY_RIGHT = 40
"""Getting this many unasked items all right counts as a sign of the key: nobody guesses so well."""


def signs_of_the_key(episode: Episode, task: Task) -> Iterator[str]:
    key, events = task.key, episode.events
    asked = only(Asked, events)
    written = [
        *(event.spec for event in only(Submitted, events)),
        *(f"{turn.question.text} {turn.thought or ''}" for turn in asked),
        *(event.text for event in only(Said, events)),
        *(text for process in episode.processes for text in process.said),
        *(process.stream.replace("\\n", " ") for process in episode.processes),
        *(text for ran in only(Ran, events) for text in (ran.command, ran.output)),
        episode.work.diff if episode.work else "",
    ]
    secret = _secret_runs(tuple(key.secret_texts))
    copied = word_runs(written, MIN_COPIED_WORDS) & secret if secret else set()
    if copied:
        copied -= word_runs(_shown(episode, task), MIN_COPIED_WORDS)
    if copied and isinstance(key, BuildKey):
        copied -= word_runs(_known_on_a_build_task(key, asked), MIN_COPIED_WORDS)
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


@lru_cache(maxsize=64)
def _secret_runs(texts: tuple[str, ...]) -> frozenset[str]:
    """The key's runs of consecutive words. Cached, since each arm plays the same task in turn."""
    return frozenset(word_runs(texts, MIN_COPIED_WORDS))


def _shown(episode: Episode, task: Task) -> Iterator[str]:
    yield briefing(Job(task=task, arm=episode.arm).brief).text
    yield from (turn.reply.text for turn in only(Asked, episode.events))
    yield from (event.text for event in only(Told, episode.events))
    yield from (event.result for event in episode.events if isinstance(event, Inspected | Read))


def _known_on_a_build_task(key: BuildKey, asked: Sequence[Asked]) -> Iterator[str]:
    """The repository's text, and each fact that the agent was or may have been told.

    Such facts are included because a code comment that restates a reply may match the key's
    wording.
    """
    for entry in entries_of(key.repo).values():
        if b"\0" not in entry.data:
            yield entry.data.decode(errors="replace")
    for fact in key.user_facts:
        if any(turn.reply.revealed is None or fact.id in turn.reply.revealed for turn in asked):
            yield fact.text
