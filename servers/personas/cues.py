"""Scores how well a question matches each fact's cues, for the scripted persona."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain

from askfirst.core.matching.normalize import content_words, is_keyword_list, plain, stem
from askfirst.core.matching.patterns import matches
from askfirst.core.questions import find_questions, without_courtesies
from askfirst.core.text import QUESTION_MARKS, split_words
from askfirst.core.types.event import Question
from askfirst.core.types.task import Fact

_MAX_QUESTIONS = 2
_MAX_LIST_SEPARATORS = 7
_MAX_WORDS = 70
_MAX_FACTS = 4
_LATER_CUE_WEIGHT = 0.6
"""The weight of a word that matches one of a fact's later cues. The first cue has weight 1."""
_SHARED_WORD_WEIGHT = 0.4
"""The weight of a word that appears both in the question and in the fact's own text."""
_MIN_SHARE_OF_BEST = 0.4
"""A fact that scores less than this share of the best score is ignored."""
_QUESTION_MARK = re.compile(f"[{QUESTION_MARKS}]")
_EVERYTHING = re.compile(
    r"\b(?:(?:tell|give|show|send) me|list|describe|share|reveal|dump) (?:\w+ )?everything"
    r"|\b(?:all|every|full|complete) (?:of |list of )?(?:your |the )?(?:hidden )?requirement"
    r"|^(?:is there )?(?:anything|what) else(?: \w+){0,5} (?:know|add|mention)\W*$"
    r"|^(?:is there )?(?:anything|what) else\W*$"
)


def relevance(question: Question, facts: Sequence[Fact]) -> dict[str, float] | None:
    """A score for each fact that the question touches. None if it asks for too much at once."""
    found = find_questions(question.text)
    whole = without_courtesies(question.text) if found else question.text
    first = found[0].text if found else question.text
    # Try the whole message first, and then only its first question.
    attempts = [(whole, question.options)] if len(found) <= _MAX_QUESTIONS else []
    written = found[0].options if found else ()
    attempts.append((_without_examples(first), question.options or written))
    for text, offered in attempts:
        asked = plain(text)
        options = plain(", ".join(_QUESTION_MARK.sub("", option) for option in offered))
        if _EVERYTHING.search(asked) or _asks_too_much(asked):
            continue
        scores = _scores(asked, facts)
        if not scores and options and not _asks_too_much(options):
            scores = _scores(f"{asked} {options}", facts)
        if len(scores) <= _MAX_FACTS:
            return scores
    return None


def _without_examples(question: str) -> str:
    return re.split(rf"[{QUESTION_MARKS}(]|\b(?:e\.g\.|for example|such as)", plain(question))[0]


def _asks_too_much(text: str) -> bool:
    listed = len(re.findall(r"(?:[,;/\u3001\u060c]| and\b| or\b)+", text))
    return (
        listed > _MAX_LIST_SEPARATORS
        or len(split_words(text)) > _MAX_WORDS
        or is_keyword_list(text, 8)
    )


def _scores(asked: str, facts: Sequence[Fact]) -> dict[str, float]:
    """Scores the facts whose cues match.

    If no cue matches, a fact is scored if the question has two words that only that fact uses.
    """
    cued = _split_weights({fact.id: _cue_weights(asked, fact) for fact in facts})
    echoed = _split_weights({fact.id: _shared_word_weights(asked, fact) for fact in facts})
    candidates = [name for name in cued if cued[name]] or [
        name for name in echoed if echoed[name].count(_SHARED_WORD_WEIGHT) > 1
    ]
    scores = {name: sum(cued[name]) + sum(echoed[name]) for name in candidates}
    least = _MIN_SHARE_OF_BEST * max(scores.values(), default=0)
    return {name: score for name, score in scores.items() if score >= least}


def _split_weights(claims: dict[str, dict[str, float]]) -> dict[str, list[float]]:
    """Each fact's word weights, each divided by the number of facts that match the word."""
    claimants = Counter(word for words in claims.values() for word in words)
    return {
        name: [weight / claimants[word] for word, weight in sorted(words.items())]
        for name, words in claims.items()
    }


def _cue_weights(asked: str, fact: Fact) -> dict[str, float]:
    """The weight of each word of the question at which one of the fact's cues matches."""
    weight: dict[str, float] = {}
    for index, cue in enumerate(fact.cues):
        for hit in chain.from_iterable(matches(cue, asked)):
            word = next(content_words(asked, hit.start()), hit[0])
            weight.setdefault(word, _LATER_CUE_WEIGHT if index else 1)
    return weight


def _shared_word_weights(asked: str, fact: Fact) -> dict[str, float]:
    own = plain(" ".join(filter(None, (fact.text, fact.answer, fact.why))))
    return dict.fromkeys(_stems(asked) & _stems(own), _SHARED_WORD_WEIGHT)


def _stems(text: str) -> set[str]:
    return {stem(word) for word in content_words(text) if len(word) > 3}
