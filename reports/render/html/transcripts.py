"""Episodes in full, for as many as a file that is sent by mail has room."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from markupsafe import Markup

from askfirst.core.types.call import total_cost
from askfirst.core.types.episode import Episode
from askfirst.core.types.record import digest
from askfirst.core.types.score import judge_note
from askfirst.reports.render.html.episode_list import Entry
from askfirst.reports.render.html.templating import render

MAX_TRANSCRIPTS = 2_000
MAX_BYTES = 8 * 2**20


def transcripts(entries: Sequence[Entry]) -> dict[int, Markup]:
    """By the entry's place."""
    found, room = {}, MAX_BYTES
    for place in _by_priority(entries)[:MAX_TRANSCRIPTS]:
        if episode := entries[place].folder.episode(*entries[place].slot):
            text = _transcript(episode)
            if (size := len(text.encode())) <= room:
                found[place], room = text, room - size
            elif size < MAX_BYTES // 100:
                break  # The page is full. One outsize episode would not mean that.
    return found


def _by_priority(entries: Sequence[Entry]) -> list[int]:
    """A stable sample, blind to scores: suites take turns, and a task comes with all its arms."""
    tasks = {(entry.arm.suite, entry.slot.task) for entry in entries}
    shuffled = sorted(tasks, key=lambda task: (task[0], digest(task[1])))
    turns = {
        task: turn
        for _, suite in groupby(shuffled, key=lambda task: task[0])
        for turn, task in enumerate(suite)
    }
    priorities = [(e.slot.repeat, turns[e.arm.suite, e.slot.task]) for e in entries]
    return sorted(range(len(entries)), key=priorities.__getitem__)


def _transcript(episode: Episode) -> Markup:
    judging = episode.judgings[-1] if episode.judgings else None
    scores = judging.scores if judging else {}
    quotes = {
        finding.quote for score in scores.values() for finding in score.findings if finding.quote
    }
    return render(
        "transcript.html",
        episode=episode,
        scores=scores,
        note=judge_note(scores, episode.metrics or {}),
        bins=judging.diagnosis.bins if judging and judging.diagnosis else {},
        spec=_passages(episode.spec, quotes),
        cost=total_cost(call.cost_usd for call in episode.all_calls) if episode.metered else None,
    )


def _passages(spec: str, quotes: set[str]) -> Iterator[tuple[str, bool]]:
    """The spec in pieces, each with whether a judge quoted it and can have meant no other."""
    unique = [quote for quote in quotes if spec.count(quote) == 1]
    done = 0
    for start, length in sorted((spec.find(quote), len(quote)) for quote in unique):
        if start + length > done:
            yield spec[done:start], False
            yield spec[max(start, done) : start + length], True
            done = start + length
    yield spec[done:], False
