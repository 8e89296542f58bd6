"""Other people's text, in any script: splitting it into words, comparing it and showing it."""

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
"""What ends a sentence in other scripts, with or without a space after it."""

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
    """The text up to the end of that many words, or all of it if it has no more."""
    ends = [word.end() for word in _WORD.finditer(text)]
    return text if len(ends) <= count else text[: ends[count - 1]]


def normalized(text: str) -> str:
    """Unicode NFKC, in linear time: long runs of marks are cut, and two long ligatures dropped."""
    text = text.replace("\ufdfa", " ").replace("\ufdfb", " ")
    return unicodedata.normalize("NFKC", _EXCESS_MARKS.sub(r"\1", text))


def bare_words(text: str) -> str:
    """The words alone, without markup, punctuation or letter case."""
    return " ".join(_BARE_WORD.findall(normalized(text).casefold()))


def tokens(text: str) -> list[str]:
    """The bare words, with each letter of a script without spaces on its own."""
    return _WORD_OR_LETTER.findall(bare_words(text))


def word_runs(texts: Iterable[str], length: int) -> set[str]:
    """Every run of that many bare words, by which copied text is recognised."""
    word = f"(?>{_WORD.pattern})"
    start = rf"(?:(?<!\S)|(?={UNSPACED}))"
    run = regex.compile(rf"{start}{word}(?: ?{word}){{{length - 1}}}")
    return {found for text in texts for found in run.findall(bare_words(text), overlapped=True)}


def printable(text: str) -> str:
    """Text that cannot move a terminal's cursor, set its colours or show a key."""
    return redact(_CONTROLS.sub(lambda found: repr(found[0])[1:-1], text.replace("\r\n", "\n")))
