"""Normalizes text to the plain form that patterns match: lower case, with numbers in digits."""

from collections.abc import Iterator
from functools import lru_cache

import regex

from askfirst.core.text import normalized

VALUE = r"\d+(?:[.:]\d+)?"
"""A number or a time of day."""

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: value for value, word in enumerate(_SMALL.split())} | {
    word: 20 + 10 * place for place, word in enumerate(_TENS.split())
}
_BELOW_100 = (
    rf"(?:(?:{_TENS.replace(' ', '|')})(?: (?:{'|'.join(_SMALL.split()[1:10])}))?"
    rf"|{_SMALL.replace(' ', '|')})\b"
)
_BELOW_1000 = rf"(?:(?:a|{_BELOW_100}) hundred(?: (?:and )?{_BELOW_100})?|{_BELOW_100})"
_NUMBER = regex.compile(rf"\b{_BELOW_1000}(?: thousand(?: (?:and )?{_BELOW_1000})?)?")
_RULES = [
    (r"[*`\"\u201c\u201d\\]|(?<!\w)'|'(?!\w)", ""),
    (r"\bcan(?:no|')t\b", "can not"),
    (r"\bwon't\b", "will not"),
    (r"n't\b", " not"),
    (r"_|(?<=\w)-(?=[a-z])|(?<=[a-z])-(?=\d)", " "),
    (r"(?<=\d),(?=\d{3}\b)|(?<=\d)\.0+\b", ""),
    (r"\$ ?(\d+(?:\.\d+)?k?)", r"\1 dollars"),
    (r"£ ?(\d+(?:\.\d+)?k?)", r"\1 pounds"),
    (r"€ ?(\d+(?:\.\d+)?k?)", r"\1 euros"),
    (r"%|\bper cent\b", " percent"),
    (r"°", " degrees "),
    (r"(?<![\p{LC}\d])(\d++)(?!st\b|nd\b|rd\b|th\b)(?=[a-z])", r"\1 "),
    (r"\s+", " "),
]
_SPELLINGS = [(regex.compile(spelling), replacement) for spelling, replacement in _RULES]
_PUNCTUATION = str.maketrans("\u2018\u2019\u2010\u2011\u2013\u2212", "''----")
_FUNCTION_WORD = regex.compile(
    r"(?:an?|the|of|to|in|on|at|by|for|from|with|as|is|are|was|be|been|do|does|did|has|have|it|its"
    r"|that|this|these|those|there|they|them|their|i|me|my|we|our|you|your|if|not|no|any|each"
    r"|what|which|who|when|where|why|how|should|would|will|can|could|must|than|about|per|so)"
)
_WORD = regex.compile(r"\w+")
_SUFFIX = regex.compile(r"(?<=\w{3})(?:ing|ed|es|e|s|ly)$")


@lru_cache(maxsize=1024)
def plain(text: str) -> str:
    """The normalized text: `**Forty-five** days` becomes `45 days`, and `45-day` is `45 day`."""
    return _NUMBER.sub(_in_digits, with_plain_signs(text)).strip()


def with_plain_signs(text: str) -> str:
    """Like `plain`, but keeps number words such as "five", and a space at either end."""
    text = normalized(text).translate(_PUNCTUATION).lower()
    for spelling, replacement in _SPELLINGS:
        text = spelling.sub(replacement, text)
    return text


def content_words(text: str, start: int = 0) -> Iterator[str]:
    return (
        word[0] for word in _WORD.finditer(text, start) if not _FUNCTION_WORD.fullmatch(word[0])
    )


def stem(word: str) -> str:
    """Enough of an English word that its usual forms agree: "bake", "baked" and "baking"."""
    return _SUFFIX.sub("", word)[:6]


def is_keyword_list(text: str, longer_than: int) -> bool:
    """Whether plain text has too few function words, such as "the", to be an English sentence."""
    words = _WORD.findall(text)
    if len(words) <= longer_than:
        return False
    return sum(word.isascii() for word in content_words(text)) > 0.88 * len(words)


def _in_digits(number: regex.Match[str]) -> str:
    thousands = rest = 0
    for word in number[0].split():
        if word == "thousand":
            thousands, rest = rest * 1000, 0
        elif word == "hundred":
            rest = (rest or 1) * 100
        else:
            rest += _VALUES.get(word, 0)
    return str(thousands + rest)
