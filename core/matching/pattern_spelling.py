"""Rewrites a task author's pattern so that it matches normalized (`plain`) text."""

import regex

from askfirst.core.matching.normalize import with_plain_signs
from askfirst.core.text import UNSPACED

_WORD_EDGE = rf"(?<={UNSPACED})|(?={UNSPACED})|(?<=\p{{Lo}})(?=[a-z\d])|(?<=[a-z\d])(?=\p{{Lo}})"
"""Where a word may start or end without a space: in Chinese, or between Korean and a digit."""
_ANCHORS = {"^": r"(?<=^| ; )", "$": r"(?=[.!\u3002]?(?:$| ; ))"}
"""A statement is its heading, table cells and so on, joined by ` ; `. Anchors match in each."""
_CURRENCIES = {r"\$": "dollars", "£": "pounds", "€": "euros"}
_ALREADY_PLAIN = regex.compile(r"[a-z ]+|\d+")
_DIGIT = regex.compile(r"\\d|\d(?![\d,]*\})")
_TOKEN = regex.compile(
    r"""(?P<literal> (?!') (?: (?: \\\W | (?<=\d)\.(?=\d) | [^\\\[\](){}|?*+^$.] ) (?![?*+{]) )+
                   | \\\W | [\p{L}%°£€] )
    | \[\^?\]? (?:\\.|[^\]\\])* \]                                   # a character class
    | \{ [^}]* \}                                                    # a count
    | \(\? (?: P?<\w+> | P=\w+ | [a-zA-Z-]*[:)] | <?[=!>] | \(\w+\) )  # the start of a group
    | \\ (?: [pPN]\{[^}]*\} | x.. | u.... | U.{8} | \d+ | . )        # an escape
    | .""",
    regex.VERBOSE | regex.DOTALL,
)


def for_prose(part: str, any_script: bool) -> str:
    """The regular expression for one part of a pattern. It never matches only part of a number."""
    edge = f"|{_WORD_EDGE}" if any_script else ""
    body = _TOKEN.sub(
        lambda token: rf"(?:\b{edge})" if edge and token[0] == r"\b" else _for_plain_text(token),
        _spaced(with_literal_signs(part)),
    )
    return rf"(?:(?<!\w){edge})(?<!\d[.:])(?:{body})(?!(?<=\d)[.:]?\d)"


def with_literal_signs(pattern: str) -> str:
    """Escapes the signs in `$12` and `c++`, which an author can only have meant literally."""
    return regex.sub(
        r"\\.|(?P<signs>\$(?=\d|\\d)|(?<=(?<!\\)[A-Za-z])\+\+)",
        lambda found: regex.escape(found[0]) if found["signs"] else found[0],
        pattern,
    )


def _spaced(part: str) -> str:
    """Lets an author write `due_date` or `write-off`, which `plain` spells with a space."""
    return regex.sub(
        r"(\[[^\]]*\]|\\.)|(?<=\w)[-_](?=[A-Za-z])|(?<=[A-Za-z])-(?=\d)",
        lambda found: found[1] or " ",
        part,
    )


def _for_plain_text(token: regex.Match[str]) -> str:
    """Rewrites one token of a pattern to match both its written form and its `plain` form."""
    written = token[0]
    if written == "[":
        raise regex.error("unterminated character set")
    if not token["literal"]:
        return _ANCHORS.get(written, written)
    before = token.string[: token.start()]
    may_follow_a_digit = bool(_DIGIT.search(before))
    if _ALREADY_PLAIN.fullmatch(written) and not may_follow_a_digit:
        return written
    text = regex.sub(r"\\(.)", r"\1", written)
    spelled = with_plain_signs(text)
    for sign, name in _CURRENCIES.items():
        written = written.replace(sign, rf"(?:{sign}|(?=[\d.]+(?: k)? {name}))")
    # `plain` puts a space between a number and letters, but `3d` must not match "3 days".
    last = token.string[token.end() : token.end() + 1] in ("", "|", ")")
    whole = r"s?(?![a-z])" if last and regex.search(r"(?i)(?:^|\d)[a-z]+$", text) else ""
    alternatives = [written]
    if spelled.strip() and spelled != text.lower():
        alternatives.append(regex.sub(r"^\\ |\\ $", " ?", regex.escape(spelled)) + whole)
    if text[0].isalpha() and may_follow_a_digit:
        alternatives.append(rf"(?<=\d) {regex.escape(spelled)}{whole}")
    return f"(?:{'|'.join(alternatives)})" if alternatives[1:] else written
