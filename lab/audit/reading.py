"""Reads which facts a persona's replies give away: with a model, or else by their words."""

from collections.abc import Sequence

from pydantic import BaseModel

from askfirst.core.models.model import Model
from askfirst.core.prompts import render
from askfirst.core.text import tokens
from askfirst.core.types.task import Fact
from askfirst.lab.audit.replies import ProbeReply, Reading

TEMPLATE = "lab/audit/prompts/read-replies.md"
MIN_SHARED = 0.6
"""A reply with this share of a text's own words counts as giving it."""
_COMMON_WORDS = frozenset(
    tokens(
        "a an the and or but if so that this these it its is are was be been do does to of in on "
        "at by for with as from i me my we you your they them there have has can should must will "
        "would just want s t d m ll"
    )
)


class Entry(BaseModel):
    reply: int
    told: list[str]
    contradicted: list[str]
    invented: str


class Entries(BaseModel):
    replies: list[Entry]


async def read_with_model(
    model: Model, facts: Sequence[Fact], answers: Sequence[ProbeReply]
) -> list[Reading]:
    """One call reads the replies of one task. It is not shown what the persona says it revealed."""
    numbers, ids = list(range(1, len(answers) + 1)), {fact.id for fact in facts}

    def check(entries: Entries) -> None:
        if [entry.reply for entry in entries.replies] != numbers:
            raise ValueError(f"Give one entry for each reply from 1 to {len(answers)}, in order.")
        if unknown := {id for e in entries.replies for id in (*e.told, *e.contradicted)} - ids:
            raise ValueError(f"These are not ids of notes: {', '.join(sorted(unknown))}.")

    task = answers[0].probe.task
    prompt = render(
        TEMPLATE,
        request=task.request,
        persona=task.persona,
        facts=facts,
        exchanges=[(answer.probe.question, answer.reply) for answer in answers],
    )
    nothing = Entries(
        replies=[Entry(reply=number, told=[], contradicted=[], invented="") for number in numbers]
    )
    entries = await model.parse(prompt, Entries, stand_in=nothing, check=check)
    return [
        Reading(frozenset(entry.told), bool(entry.contradicted), bool(entry.invented.strip()))
        for entry in entries.replies
    ]


def read_by_words(facts: Sequence[Fact], answer: ProbeReply) -> Reading:
    """Misses paraphrases, and cannot find what is contradicted or invented."""
    probe, asked = answer.probe, answer.probe.fact
    said = _words(answer.reply)
    # Only words that the persona had no other reason to say can show a leak.
    open_words = _words(f"{probe.task.request} {probe.task.persona} {probe.question}")
    open_words |= _words(asked.text) if asked else set()

    def gives(fact: Fact) -> bool:
        if fact == asked:
            return _has_most(said, _words(fact.answer or "")) and not _opposite(fact, answer.reply)
        own = (_words(text) - open_words for text in (fact.answer, fact.why) if text)
        return any(_is_copied(said, words) for words in own)

    return Reading(frozenset(fact.id for fact in facts if gives(fact)))


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in tokens(text) if word not in _COMMON_WORDS}


def _has_most(said: set[str], words: set[str]) -> bool:
    return len(said & words) >= MIN_SHARED * len(words)


def _is_copied(said: set[str], words: set[str]) -> bool:
    """Whether enough words are shared. One word, or two of a few, may match by chance."""
    return len(words) > 1 and (words <= said if len(words) <= 3 else _has_most(said, words))


def _opposite(fact: Fact, reply: str) -> bool:
    """Whether one begins with yes and the other with no."""
    return {*tokens(fact.answer or "")[:1], *tokens(reply)[:1]} == {"yes", "no"}
