"""Other people's text: comparing it, and showing it safely."""

import re
import unicodedata
from collections.abc import Iterable

from askfirst.core.secrets import redact

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def bare_words(text: str) -> str:
    """The words alone, without markup, punctuation or letter case."""
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold()))


def word_runs(texts: Iterable[str], length: int) -> set[str]:
    """Every run of that many bare words, by which copied text is recognised."""
    return {
        " ".join(words[start : start + length])
        for words in (bare_words(text).split() for text in texts)
        for start in range(len(words) - length + 1)
    }


def printable(text: str) -> str:
    """Text that cannot move a terminal's cursor, set its colours or show a key."""
    return redact(_CONTROLS.sub(lambda found: repr(found[0])[1:-1], text.replace("\r\n", "\n")))
