"""Cleans and compares a survey's cells, and sorts a question's options."""

import re
import unicodedata
from collections.abc import Sequence

_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d\u2013", "''\"\"-")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\u200b\u200e\u200f\ufeff]")
_NO_VALUE = re.compile(r"nan|#(n/a|nv|div/0!|value!|ref!|name\?|num!|null!)")
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}([,. ])\d{3}(\1\d{3})*(?!\d)")
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?(?P<exponent>e[-+]?\d{1,2})?")
_LEADING = re.compile(r"(?P<under><|under |less than |up to )?[^\w-]*(?P<number>-?\d+([.,]\d+)?)")
_GENERIC_ANSWER = re.compile(
    r"yes|no|true|false|maybe|other|n/?a|not applicable|not sure|unsure|no (opinion|preference)"
    r"|(i )?(don'?t|do not) know|(i )?prefer not to (say|answer)|(none|all) of (the above|these)"
)


def tidy(cell: str) -> str:
    """The cell without stray spaces, error codes or number formatting, such as `3.0` for `3`."""
    text = " ".join(_INVISIBLE.sub("", unicodedata.normalize("NFC", cell)).split())
    folded = unicodedata.normalize("NFKC", text).casefold()
    if _NO_VALUE.fullmatch(folded):
        return ""
    if folded in ("true", "false"):
        return folded.title()
    if _THOUSANDS.fullmatch(folded) and " " in folded:
        return folded.replace(" ", "")
    if not (number := _NUMBER.fullmatch(folded)) or _THOUSANDS.fullmatch(folded):
        return text
    written = folded.replace(",", ".")
    # 3.10 stays apart from 3.1, since they may be versions.
    return re.sub(r"\.0+$", "", str(float(written)) if number["exponent"] else written)


def match_key(text: str) -> str:
    """A key that is equal for tidy cells that differ only in case, quotes or a final full stop."""
    folded = unicodedata.normalize("NFKC", text).casefold().translate(_QUOTES)
    return folded.removesuffix(".") or folded


def count_filled(row: Sequence[str]) -> int:
    """How many of the row's cells are not empty."""
    return len(row) - row.count("")


def is_generic_answer(option: str) -> bool:
    """Whether it could answer any question, like "yes" or "prefer not to say"."""
    return bool(_GENERIC_ANSWER.fullmatch(option))


def on_scale(option: str) -> bool:
    return scale_position(option) is not None or bool(re.fullmatch(r"-?\d|10", option))


def sort_key(option: str) -> tuple[int, float, str]:
    """Numbers by size, then the words of a scale from low to high, then the rest by alphabet.

    The key depends only on the option, so the order reveals nothing about people's answers.
    """
    plain = _THOUSANDS.sub(lambda found: found[0].replace(found[1], ""), option)
    if found := _LEADING.match(plain):
        return 0, float(found["number"].replace(",", ".")) - 1e-6 * bool(found["under"]), option
    if (position := scale_position(option)) is not None:
        return 1, position, option
    return 2, 0, unicodedata.normalize("NFD", option)


_POLES = {
    **dict.fromkeys(("disagree", "dissatisfied", "unsatisfied", "unlikely", "unimportant"), -1),
    **dict.fromkeys(("oppose", "poor", "bad", "difficult", "hard", "low", "unhappy"), -1),
    **dict.fromkeys(("agree", "satisfied", "likely", "important", "useful", "helpful"), 1),
    **dict.fromkeys(("support", "good", "easy", "high", "happy", "well", "much"), 1),
    **dict.fromkeys(("confident", "familiar", "interested", "effective", "concerned"), 1),
}
_DEGREES = {
    **{"not at all": -8, "not very": -2, "not so": -2, "not too": -2, "not really": -2},
    **{"a little": 1, "a bit": 1, "slightly": 1, "somewhat": 2, "tend to": 2},
    **{"moderately": 3, "fairly": 3, "quite": 5, "quite a bit": 5, "mostly": 5},
    **{"very": 6, "strongly": 6, "a lot": 6, "extremely": 7, "a great deal": 7},
    **{"completely": 8, "totally": 8},
}
_DEFAULT_DEGREE = 4
_POSITIONS = {
    **_DEGREES,
    **{pole: sign * _DEFAULT_DEGREE for pole, sign in _POLES.items()},
    **{f"not {pole}": -sign * _DEFAULT_DEGREE for pole, sign in _POLES.items()},
    **dict.fromkeys(("neutral", "neither", "undecided", "fair", "average", "medium"), 0),
    **{"never": -8, "rarely": -4, "seldom": -4, "occasionally": -1, "sometimes": 0},
    **{"often": 4, "usually": 5, "very often": 6, "always": 8, "excellent": 8, "terrible": -8},
}
_DEGREE = "|".join(sorted(_DEGREES, key=len, reverse=True))
_GRADED = (
    re.compile(rf"(?P<degree>{_DEGREE}) (?P<pole>\w+)"),
    re.compile(rf"(?P<pole>{'|'.join(_POLES)}) (?P<degree>{_DEGREE})"),
)


def scale_position(option: str) -> int | None:
    """Where English words such as "strongly agree" lie on a scale, or None if they do not."""
    if option.startswith("neither "):
        return 0
    if option in _POSITIONS:
        return _POSITIONS[option]
    for pattern in _GRADED:
        if found := pattern.fullmatch(option):
            return _sign(found["pole"]) * _DEGREES[found["degree"]]
    return None


def _sign(pole: str) -> int:
    if pole in _POSITIONS:
        return -1 if _POSITIONS[pole] < 0 else 1
    return -1 if pole.startswith(("un", "dis", "ineff")) else 1
