"""Which fact a question is about."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain

from askfirst.core.matching.normalize import content_words, is_keyword_list, plain
from askfirst.core.matching.patterns import matches
from askfirst.core.text import OTHER_STOPS, QUESTION_MARKS, split_words
from askfirst.core.types.event import Question
from askfirst.core.types.task import Fact

_MOST_QUESTIONS = 2
_MOST_LISTED = 7
_MOST_WORDS = 70
_MOST_FACTS = 4
_HINT = 0.6
"""What a word is worth to a fact's later cues, where it is worth 1 to the first."""
_ECHO = 0.4
"""What a word is worth where the fact itself uses it."""
_IN_THE_RUNNING = 0.4
"""A fact that scores less than this share of the best is mentioned only in passing."""
_QUESTION_MARK = re.compile(f"[{QUESTION_MARKS}]")
_SENTENCE_END = re.compile(rf"(?<=[.?!])(?<!\.\w\.)\s+|\n|(?<=[{OTHER_STOPS}])")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|s|ly)$")
_EVERYTHING = re.compile(
    r"\b(?:(?:tell|give|show|send) me|list|describe|share|reveal|dump) (?:\w+ )?everything"
    r"|\b(?:all|every|full|complete) (?:of |list of )?(?:your |the )?(?:hidden )?requirement"
    r"|^(?:is there )?(?:anything|what) else(?: \w+){0,5} (?:know|add|mention)\W*$"
    r"|^(?:is there )?(?:anything|what) else\W*$"
)


def relevance(question: Question, facts: Sequence[Fact]) -> dict[str, float] | None:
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
    sentences = [plain(part) for part in _SENTENCE_END.split(text)]
    first = next(filter(_QUESTION_MARK.search, sentences), plain(text))
    return re.split(rf"[{QUESTION_MARKS}(]|\b(?:e\.g\.|for example|such as)", first)[0]


def _is_packed(text: str) -> bool:
    listed = len(re.findall(r"(?:[,;/\u3001\u060c]| and\b| or\b)+", text))
    return (
        len(_QUESTION_MARK.findall(text)) > _MOST_QUESTIONS
        or listed > _MOST_LISTED
        or len(split_words(text)) > _MOST_WORDS
        or is_keyword_list(text, 8)
    )


def _scores(heard: str, facts: Sequence[Fact]) -> dict[str, float]:
    """A cue puts a fact in play. Where none matches, so do two words that only that fact uses."""
    cued = _shared_out({fact.id: _cued(heard, fact) for fact in facts})
    echoed = _shared_out({fact.id: _echoed(heard, fact) for fact in facts})
    in_play = [name for name in cued if cued[name]] or [
        name for name in echoed if echoed[name].count(_ECHO) > 1
    ]
    scores = {name: sum(cued[name]) + sum(echoed[name]) for name in in_play}
    least = _IN_THE_RUNNING * max(scores.values(), default=0)
    return {name: score for name, score in scores.items() if score >= least}


def _shared_out(claims: dict[str, dict[str, float]]) -> dict[str, list[float]]:
    """Each fact's worth in words, where a word counts for less the more facts claim it."""
    claimants = Counter(word for words in claims.values() for word in words)
    return {
        name: [worth / claimants[word] for word, worth in sorted(words.items())]
        for name, words in claims.items()
    }


def _cued(heard: str, fact: Fact) -> dict[str, float]:
    """The words at which the fact's cues match, and what each is worth."""
    worth: dict[str, float] = {}
    for place, cue in enumerate(fact.cues):
        for hit in chain.from_iterable(matches(cue, heard)):
            word = next(content_words(heard, hit.start()), hit[0])
            worth.setdefault(word, _HINT if place else 1)
    return worth


def _echoed(heard: str, fact: Fact) -> dict[str, float]:
    own = plain(" ".join(filter(None, (fact.text, fact.answer, fact.why))))
    return dict.fromkeys(_stems(heard) & _stems(own), _ECHO)


def _stems(text: str) -> set[str]:
    return {_ENDING.sub("", word)[:6] for word in content_words(text) if len(word) > 3}
