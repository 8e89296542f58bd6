"""Where English words stand on a scale from low to high."""

import re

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
_PLAIN = 4
_STEPS = {
    **_DEGREES,
    **{pole: sign * _PLAIN for pole, sign in _POLES.items()},
    **{f"not {pole}": -sign * _PLAIN for pole, sign in _POLES.items()},
    **dict.fromkeys(("neutral", "neither", "undecided", "fair", "average", "medium"), 0),
    **{"never": -8, "rarely": -4, "seldom": -4, "occasionally": -1, "sometimes": 0},
    **{"often": 4, "usually": 5, "very often": 6, "always": 8, "excellent": 8, "terrible": -8},
}
_DEGREE = "|".join(sorted(_DEGREES, key=len, reverse=True))
_GRADED = (
    re.compile(rf"(?P<degree>{_DEGREE}) (?P<pole>\w+)"),
    re.compile(rf"(?P<pole>{'|'.join(_POLES)}) (?P<degree>{_DEGREE})"),
)


def step(option: str) -> int | None:
    """None for what is no point of a scale."""
    if option.startswith("neither "):
        return 0
    if option in _STEPS:
        return _STEPS[option]
    for pattern in _GRADED:
        if found := pattern.fullmatch(option):
            return _sign(found["pole"]) * _DEGREES[found["degree"]]
    return None


def _sign(pole: str) -> int:
    if pole in _STEPS:
        return -1 if _STEPS[pole] < 0 else 1
    return -1 if pole.startswith(("un", "dis", "ineff")) else 1
