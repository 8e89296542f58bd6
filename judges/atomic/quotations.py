"""Checks that a judge's quotation is in the spec, and that it could be evidence for its verdict.

These rules look only at words. Whether a passage means what the judge says is the judge's task.
"""

import html
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import regex

from askfirst.core.matching.normalize import content_words, plain, stem
from askfirst.core.prompts import hashes
from askfirst.core.text import OTHER_STOPS, bare_words, normalized, split_words, word_runs
from askfirst.judges.verdicts import Faults

RULES_TEMPLATE = "judges/prompts/quoting.md"

_TOKEN = regex.compile(
    r"""[\p{LC}\p{N}] [\p{LC}\p{N}\p{M}]*          # a number, or a word in a script with capitals
    | [\p{L}\p{M}]                                 # one letter of any other script
    | [<>≤≥] (?=[ ]?=?[ ]?-?\d)                    # a comparison
    | (?<![\p{LC}\p{N}_]) - (?=\d)                 # a minus sign
    """,
    regex.VERBOSE,
)
_OPTIONAL_MARKS = regex.compile(r"(?=\p{M})[\p{scx=Arabic}\p{scx=Hebrew}\p{VS}]|[\u0640\u20e3]")
_ELLIPSIS = regex.compile(r"\.(?: ?\.){2,}|[…⋯]")
_MARKUP_WITH_WORDS = regex.compile(
    r"""(?<=\]) \( [^()\s]*+ \)                    # a link's address
    | </? [a-z]++ [^<>\n]*+ >                      # an HTML tag
    | ^ [ \t]*+ (?: \d++[.)] | [-*][ ]\[[xX]\] ) [ ]  # a list item's number, or its ticked box
    | \\[nt]                                       # a line break or tab, escaped as in JSON
    """,
    regex.VERBOSE | regex.MULTILINE,
)
_STATEMENT_END = regex.compile(rf"[.!?:;](?=[\s*_\"]|$)|[\n|{OTHER_STOPS}\uff1a\uff1b]")
_HEADING = regex.compile(r"^#.*", regex.MULTILINE)
_NAME = regex.compile(r"(?<=[^.!?:\s]\s\p{P}?)\p{Lu}\w+|\b\p{Lu}{2,}\b")
_NUMBER = regex.compile(r"\d+")
_OTHER_COMMON_WORD = regex.compile(
    r"and|or|but|into|onto|all|also|only|more|some|such|were|had|may|shall|then|us|up|out|[st]"
)

_NOT_FOUND = "The quote is not in the specification, word for word."
_TOO_SHORT = "The quote is too short to show this. Quote the whole clause or line."
_FROM_THE_REQUEST = (
    "The quote only repeats the user's opening request, and lacks words of this item. "
    "It counts only if it really states the item."
)
_OVERUSED = (
    "The same quote was given for many items, and has nothing particular to this one. "
    "Quote the words that state this item, if there are any."
)


@dataclass(frozen=True)
class Claim:
    """A judge's claim that a quotation from the spec states a unit, or contradicts it."""

    id: str
    unit: str
    quote: str
    contradicts: bool = False


def quotes(quote: str, spec: str) -> bool:
    """Whether the spec contains the quotation, ignoring markup, punctuation and case.

    An ellipsis stands for any text, and the parts around it must be in order.
    Numbers, and words in scripts with capitals, must be whole. Other scripts have no spaces or
    attach particles to their words, so there a quotation may begin and end at any letter.
    """
    return _contains(spec, quote) or _contains(_as_displayed(spec), _as_displayed(quote))


def faults(
    claims: Sequence[Claim],
    spec: str,
    request: str = "",
    *,
    asked_again: bool = False,
    most_reuses: int | None = None,
) -> Faults:
    """Why each faulty quotation is no evidence. `most_reuses` comes from `reuse_limit`."""
    overused = _overused(claims, most_reuses) if most_reuses else set()
    found = {}
    for claim in claims:
        if not quotes(claim.quote, spec):
            found[claim.id] = _NOT_FOUND
        elif _too_short(claim, spec):
            found[claim.id] = _TOO_SHORT
        elif _only_repeats(claim, request, asked_again):
            found[claim.id] = _FROM_THE_REQUEST
        elif claim.id in overused:
            found[claim.id] = _OVERUSED
    return found


def reuse_limit(template: str, units: int) -> int | None:
    """How many units may share a quotation that has no word specific to them.

    None if the prompt does not state this rule, as in a run that began with an older prompt.
    """
    return max(3, units // 5) if RULES_TEMPLATE in hashes(template) else None


def _too_short(claim: Claim, spec: str) -> bool:
    """Whether it has only common words, or is a lone word that is no statement and no name."""
    quoted, wanted = _terms(claim.quote), _terms(claim.unit)
    if not quoted:
        return True
    length = len(split_words(bare_words(claim.quote)))
    if length > 2 or (length == 2 and len(quoted) > 1) or _is_statement(claim.quote, spec):
        return False
    return not (quoted & _names(claim.unit) or quoted == wanted)


def _is_statement(quote: str, spec: str) -> bool:
    """Whether the quotation is a whole line, sentence, table cell or value, but not a heading."""
    statements = _STATEMENT_END.split(_as_displayed(_HEADING.sub("", spec)))
    return _tokens(_as_displayed(quote)) in {_tokens(statement) for statement in statements}


def _only_repeats(claim: Claim, request: str, asked_again: bool) -> bool:
    """Whether the quotation has only words of the request, and too few of the unit to state it.

    A request may state a unit in other words, so less is needed once the judge has looked again.
    """
    quoted, wanted = _terms(claim.quote), _terms(claim.unit)
    if claim.contradicts or not quoted <= _terms(request):
        return False
    numbers = set(_NUMBER.findall(plain(claim.unit))) if _NUMBER.search(claim.unit) else set()
    if numbers and numbers.isdisjoint(_NUMBER.findall(plain(claim.quote))):
        return True
    shared, names = quoted & wanted, _names(claim.unit)
    if 2 * len(shared) >= len(wanted):
        return False
    return not (asked_again and shared and (not names or names & quoted))


def _overused(claims: Sequence[Claim], most_reuses: int) -> set[str]:
    """The claims that share a quotation with too many others.

    A claim is left out if the quotation has most of its unit's words, or a word that no other of
    these units has. So one sentence may list many things.
    """
    groups: dict[str, list[Claim]] = {}
    for claim in claims:
        groups.setdefault(_tokens(claim.quote), []).append(claim)
    overused: set[str] = set()
    for group in groups.values():
        uses = Counter(term for claim in group for term in _terms(claim.unit))
        unsupported = set()
        for claim in group:
            shared = _terms(claim.unit) & _terms(claim.quote)
            if 2 * len(shared) <= len(_terms(claim.unit)) and all(uses[t] > 1 for t in shared):
                unsupported.add(claim.id)
        if len(unsupported) > most_reuses:
            overused |= unsupported
    return overused


@lru_cache(maxsize=512)
def _terms(text: str) -> frozenset[str]:
    """The stems of the words that are not common English ones, and the numbers."""
    words = word_runs([plain(text)], 1)
    return frozenset(
        stem(word)
        for word in words
        if any(content_words(word)) and not _OTHER_COMMON_WORD.fullmatch(word)
    )


def _names(text: str) -> frozenset[str]:
    """The terms that have a capital inside a sentence, such as "JSON" or "Oksana"."""
    return _terms(" ".join(_NAME.findall(text)))


def _contains(text: str, quote: str) -> bool:
    parts = [tokens for part in _ELLIPSIS.split(quote) if (tokens := _tokens(part))]
    rest = f" {_tokens(text)} "
    for part in parts:
        _, found, after = rest.partition(f" {part} ")
        if not found:
            return False
        rest = f" {after}"
    return bool(parts)


def _as_displayed(text: str) -> str:
    """The text without the markup that has letters or digits, which a quotation may leave out."""
    return html.unescape(_MARKUP_WITH_WORDS.sub(" ", text))


@lru_cache(maxsize=8)
def _tokens(text: str) -> str:
    return " ".join(_TOKEN.findall(_OPTIONAL_MARKS.sub("", normalized(text).casefold())))
