"""Finds signs that an agent saw its task's key. A sign changes no score."""

import json
from collections.abc import Iterator, Sequence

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
