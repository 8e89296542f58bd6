"""Renders the transcripts of as many episodes as fit within the page's size limit."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from markupsafe import Markup

from askfirst.core.kinds import KINDS as TASK_KINDS
from askfirst.core.types.call import total_cost
from askfirst.core.types.episode import Episode
from askfirst.core.types.event import Asked, Said, Submitted, only
from askfirst.core.types.record import digest
from askfirst.core.types.score import judge_note
from askfirst.core.types.unheard import ended_on_a_question, unheard, unheard_advice
from askfirst.reports.kinds import KINDS
from askfirst.reports.render.checklist import shown_checklist, stored_checklist
from askfirst.reports.render.html.episode_list import Entry
from askfirst.reports.render.html.templating import render
from askfirst.reports.render.messages import counted_as, is_last_message, shown_text

MAX_TRANSCRIPTS = 2_000
MAX_BYTES = 8 * 2**20


def transcripts(entries: Sequence[Entry]) -> dict[int, Markup]:
    """The rendered transcripts, by the index of their entries."""
    found, bytes_left = {}, MAX_BYTES
    for index in _by_priority(entries)[:MAX_TRANSCRIPTS]:
        if episode := entries[index].folder.episode(*entries[index].slot):
            text = _transcript(episode, entries[index])
            if (size := len(text.encode())) <= bytes_left:
                found[index], bytes_left = text, bytes_left - size
            elif size < MAX_BYTES // 100:
                break  # Even a small transcript no longer fits. A very large one is just skipped.
    return found


def _by_priority(entries: Sequence[Entry]) -> list[int]:
    """A fixed order that ignores scores. Suites alternate, and a task's arms stay together."""
    tasks = {(entry.arm.suite, entry.slot.task) for entry in entries}
    shuffled = sorted(tasks, key=lambda task: (task[0], digest(task[1])))
    ranks = {
        task: rank
        for _, suite in groupby(shuffled, key=lambda task: task[0])
        for rank, task in enumerate(suite)
    }
    priorities = [(e.slot.repeat, ranks[e.arm.suite, e.slot.task]) for e in entries]
    return sorted(range(len(entries)), key=priorities.__getitem__)


def _transcript(episode: Episode, entry: Entry) -> Markup:
    kind = entry.arm.kind
    judging = episode.judgings[-1] if episode.judgings else None
    scores = judging.scores if judging else {}
    quotes = {
        finding.quote for score in scores.values() for finding in score.findings if finding.quote
    }
    events, conversation = episode.events, episode.arm.conversation
    bins = judging.diagnosis.bins if judging and judging.diagnosis else {}
    checklists = {
        judge: shown_checklist(stored_checklist(entry.folder, episode), score.findings, bins)
        for judge, score in scores.items()
        if score.findings and TASK_KINDS[kind].is_checklist
    }
    return render(
        "transcript.html",
        episode=episode,
        kind=kind,
        bin_names=KINDS[kind].bins,
        checklists=checklists,
        counted={
            index: counted_as(event.question, events[:index])
            for index, event in enumerate(events)
            if isinstance(event, Asked)
        },
        spec_message=_spec_message(episode),
        unheard=[(each.is_output, shown_text(each)) for each in unheard(episode, conversation)],
        advice=unheard_advice(builds=KINDS[kind].builds)
        if ended_on_a_question(episode, conversation)
        else None,
        scores=scores,
        scales=judging.scales if judging else {},
        notes={judge: judge_note([judge], score.metrics) for judge, score in scores.items()},
        bins=bins,
        spec=_passages(episode.spec, quotes),
        cost=total_cost(call.cost_usd for call in episode.all_calls) if episode.metered else None,
    )


def _spec_message(episode: Episode) -> int | None:
    """The index of the message that is the final submission, and so is shown as the spec."""
    events = episode.events
    from_message = any(each.final and each.from_message for each in only(Submitted, events))
    if not (from_message and is_last_message(episode.spec, events)):
        return None
    return max(index for index, event in enumerate(events) if isinstance(event, Said))


def _passages(spec: str, quotes: set[str]) -> Iterator[tuple[str, bool]]:
    """Split the spec into pieces, and mark those that a judge quoted and that occur only once."""
    unique = [quote for quote in quotes if spec.count(quote) == 1]
    done = 0
    for start, length in sorted((spec.find(quote), len(quote)) for quote in unique):
        if start + length > done:
            yield spec[done:start], False
            yield spec[max(start, done) : start + length], True
            done = start + length
    yield spec[done:], False
