"""Splits text in any writing system into words, normalises it, and makes it safe to print."""

import unicodedata
from collections.abc import Iterable

import regex

from askfirst.core.secrets import redact

_CJK = r"\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Yi}"
_THAI_AND_SIMILAR = r"\p{Line_Break=Complex_Context}\p{Tibetan}\p{Javanese}\p{Balinese}"
UNSPACED = rf"(?:(?=\p{{L}})[{_CJK}{_THAI_AND_SIMILAR}])"
"""A letter of a script that puts no spaces between its words."""
QUESTION_MARKS = "?？؟፧"  # noqa: RUF001
OTHER_STOPS = "。！？｡؟۔।॥።፧။។։"  # noqa: RUF001
"""Punctuation that ends a sentence in non-Latin scripts, even without a space after it."""

_SPACED_WORD = rf"(?:[!-~]++|(?!{UNSPACED})[^\s\u1361])++"  # U+1361 is the Ethiopic space.
_WORD = regex.compile(
    rf"{_SPACED_WORD}"
    rf"|(?:(?=\p{{L}})[{_CJK}]\p{{M}}*){{1,2}}\p{{P}}*"
    rf"|(?:(?=\p{{L}})[{_THAI_AND_SIMILAR}]\p{{M}}*\u0f0b?){{1,4}}\p{{P}}*"
)
_BARE_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*")
_WORD_OR_LETTER = regex.compile(rf"{_SPACED_WORD}|{UNSPACED}\p{{M}}*")
_EXCESS_MARKS = regex.compile(r"([\p{M}\uff9e\uff9f]{30})[\p{M}\uff9e\uff9f]+")
_CONTROLS = regex.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def split_words(text: str) -> list[str]:
    """Like `text.split()`, but also for scripts without spaces.

    Two Chinese or Japanese characters count as a word, and so do four letters of Thai and the like.
    """
    return _WORD.findall(text)


def first_words(text: str, count: int) -> str:
    """The text cut off after `count` words."""
    ends = [word.end() for word in _WORD.finditer(text)]
    return text if len(ends) <= count else text[: ends[count - 1]]


def normalized(text: str) -> str:
    """Unicode NFKC, in linear time: long runs of marks are cut, and two long ligatures dropped."""
    text = text.replace("\ufdfa", " ").replace("\ufdfb", " ")
    return unicodedata.normalize("NFKC", _EXCESS_MARKS.sub(r"\1", text))


def bare_words(text: str) -> str:
    """The text in lower case, without markup or punctuation."""
    return " ".join(_BARE_WORD.findall(normalized(text).casefold()))


def tokens(text: str) -> list[str]:
    """The bare words as a list. In a script without spaces, each letter is one token."""
    return _WORD_OR_LETTER.findall(bare_words(text))


def word_runs(texts: Iterable[str], length: int) -> set[str]:
    """Every sequence of `length` consecutive bare words. Used to detect copied text."""
    word = f"(?>{_WORD.pattern})"
    start = rf"(?:(?<!\S)|(?={UNSPACED}))"
    run = regex.compile(rf"{start}{word}(?: ?{word}){{{length - 1}}}")
    return {found for text in texts for found in run.findall(bare_words(text), overlapped=True)}


def natural_order(text: str) -> str:
    """A sort key that puts "turns=2" before "turns=10"."""
    return regex.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), text)


def printable(text: str) -> str:
    """The text with terminal control characters escaped and secrets masked."""
    return redact(_CONTROLS.sub(lambda found: repr(found[0])[1:-1], text.replace("\r\n", "\n")))
