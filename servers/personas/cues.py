"""Which fact a question is about."""

import re
from collections import Counter
from collections.abc import Sequence

from askfirst.core.events import Question
from askfirst.core.patterns import content_words, is_heap, matches, plain
from askfirst.core.tasks import Unit

_MOST_QUESTIONS = 2
_MOST_LISTED = 7
_MOST_WORDS = 70
_MOST_FACTS = 4
_EVERYTHING = re.compile(
    r"\b(?:(?:tell|give|show|send) me|list|describe|share|reveal|dump) (?:\w+ )?everything"
    r"|\b(?:all|every|full|complete) (?:of |list of )?(?:your |the )?(?:hidden )?requirement"
    r"|^(?:is there )?(?:anything|what) else(?: \w+){0,5} (?:know|add|mention)\W*$"
    r"|^(?:is there )?(?:anything|what) else\W*$"
)


def relevance(question: Question, facts: Sequence[Unit]) -> dict[str, float] | None:
    """A score for each fact that the question touches. None if it asks for too much at once."""
    options = plain(", ".join(question.options))
    for heard in (plain(question.text), _first_question(question.text)):
        if _EVERYTHING.search(heard) or _is_packed(heard):
            continue
        scores = _scores(heard, facts)
        if not scores and options and not _is_packed(options):
            scores = _scores(f"{heard} {options}", facts)
        if len(scores) <= _MOST_FACTS:
            return scores
    return None


def _first_question(text: str) -> str:
    """All that is heard of a message that asks too much: no lead-in, examples or follow-ups."""
    sentences = [plain(part) for part in re.split(r"(?<=[.?!])(?<!\.\w\.)\s+|\n", text)]
    first = next((sentence for sentence in sentences if "?" in sentence), plain(text))
    return re.split(r"\?|\(|\b(?:e\.g\.|for example|such as)", first)[0]


def _is_packed(text: str) -> bool:
    listed = len(re.findall(r"(?:[,;/]| and\b| or\b)+", text))
    return (
        text.count("?") > _MOST_QUESTIONS
        or listed > _MOST_LISTED
        or len(text.split()) > _MOST_WORDS
        or is_heap(text, 8)
    )


def _scores(heard: str, facts: Sequence[Unit]) -> dict[str, float]:
    """A word counts for less the more facts claim it.

    A cue puts a fact in play. Where none matches, so do two words that only that fact uses.
    """
    cued = {fact.id: _cued(heard, fact) for fact in facts}
    echoed = {
        fact.id: _stems(heard) & _stems(plain(f"{fact.text} {fact.answer}")) for fact in facts
    }
    cue_claims = Counter(place for places in cued.values() for place in places)
    echo_claims = Counter(stem for stems in echoed.values() for stem in stems)
    return {
        name: sum(1 / cue_claims[place] for place in sorted(places))
        + sum(0.4 / echo_claims[stem] for stem in sorted(echoed[name]))
        for name, places in cued.items()
        if places or (not cue_claims and sum(echo_claims[s] == 1 for s in echoed[name]) > 1)
    }


def _cued(heard: str, fact: Unit) -> set[int]:
    """Where in the question the fact's cues match."""
    return {hit.start() for cue in fact.cues for hits in matches(cue, heard) for hit in hits}


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:5] for word in content_words(text) if len(word) > 3}
