"""How a task's cues, evidence and conflicts meet prose.

A pattern is one regular expression, or several joined by ` & ` that must all occur. Each matches
from the start of a word, in text that `plain` has freed of differences in spelling.
"""

import re
import unicodedata
from functools import cache, lru_cache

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
_NUMBER = re.compile(rf"\b{_BELOW_1000}(?: thousand(?: (?:and )?{_BELOW_1000})?)?")
_SPELLINGS = [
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
    (r"\b(\d+)(?!st\b|nd\b|rd\b|th\b)(?=[a-z])", r"\1 "),
    (r"\s+", " "),
]
_PUNCTUATION = str.maketrans("\u2018\u2019\u2010\u2011\u2013\u2212", "''----")
_GRAMMAR = re.compile(
    r"(?:an?|the|of|to|in|on|at|by|for|from|with|as|is|are|was|be|been|do|does|did|has|have|it|its"
    r"|that|this|these|those|there|they|them|their|i|me|my|we|our|you|your|if|not|no|any|each"
    r"|what|which|who|when|where|why|how|should|would|will|can|could|must|than|about|per|so)"
)


@lru_cache(maxsize=1024)
def plain(text: str) -> str:
    """`**Forty-five** days` and `45-day` both come to hold `45 day`."""
    text = unicodedata.normalize("NFKC", text).translate(_PUNCTUATION).lower()
    for spelling, replacement in _SPELLINGS:
        text = re.sub(spelling, replacement, text)
    return _NUMBER.sub(_in_digits, text).strip()


@cache
def parts(pattern: str) -> tuple[re.Pattern[str], ...]:
    """Raises `re.error`. A part that ends in a digit does not match a longer number."""
    return tuple(
        re.compile(rf"(?<!\w)(?<!\d[.:])(?:{_spaced(part)})(?!(?<=\d)[.:]?\d)", re.IGNORECASE)
        for part in pattern.split(" & ")
    )


def matches(pattern: str, text: str) -> list[list[re.Match[str]]]:
    """Each part's matches in plain text, or nothing unless every part has one."""
    found = []
    for part in parts(pattern):
        if not (hits := list(part.finditer(text))):
            return []
        found.append(hits)
    return found


def content_words(text: str) -> list[str]:
    return [word for word in re.findall(r"\w+", text) if not _GRAMMAR.fullmatch(word)]


def is_heap(text: str, longer_than: int) -> bool:
    """Whether plain text is a run of keywords, with too little grammar to be a sentence."""
    words = len(re.findall(r"\w+", text))
    return words > longer_than and len(content_words(text)) > 0.88 * words


def _spaced(part: str) -> str:
    """Lets an author write `due_date` or `write-off`, which `plain` spells with a space."""
    return re.sub(
        r"(\[[^\]]*\])|(?<=\w)[-_](?=[A-Za-z])|(?<=[A-Za-z])-(?=\d)",
        lambda found: found[1] or " ",
        part,
    )


def _in_digits(number: re.Match[str]) -> str:
    thousands = rest = 0
    for word in number[0].split():
        if word == "thousand":
            thousands, rest = rest * 1000, 0
        elif word == "hundred":
            rest = (rest or 1) * 100
        else:
            rest += _VALUES.get(word, 0)
    return str(thousands + rest)
