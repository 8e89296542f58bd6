"""Which columns are single-choice questions, and what their options are."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from string import ascii_uppercase
from typing import NamedTuple

from askfirst.data.survey.cells import meaning, on_scale, place

_BOOKKEEPING = re.compile(
    r"((respondent|response|participant|user|person|row|case|submission)[ _-]?)?(id|uuid)|#"
    r"|time ?stamp|((start|end|recorded|submit|submission|completion)[ _]?)?(date|time)"
    r"|e-?mail( address)?|(first |last |full |user ?)?name|ip address"
)
_DATE = re.compile(
    r"(\d{4}[-/.] ?\d\d?[-/.] ?\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d"
    r"|\d\d?\.?[ -][^\W\d]{3,9}\.?[ -]\d{4}|[^\W\d]{3,9} \d\d?, \d{4})([ t,].*)?"
)
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")


class Column(NamedTuple):
    heading: str
    spellings: Counter[str]
    counts: Counter[str]
    """How many people gave each answer, by its meaning."""


def tally(heading: str, cells: Iterable[str], blanks: Collection[str]) -> Column:
    spellings = Counter({c: n for c, n in Counter(cells).items() if c and meaning(c) not in blanks})
    counts: Counter[str] = Counter()
    for cell, count in spellings.items():
        counts[meaning(cell)] += count
    return Column(heading, spellings, counts)


def options(column: Column) -> tuple[tuple[str, ...], dict[str, str]]:
    """The options, each in its commonest spelling, and the letter that each cell stands for."""
    letters = dict(zip(sorted(column.counts, key=place), ascii_uppercase, strict=False))
    shown: dict[str, str] = {}
    for cell in sorted(column.spellings, key=lambda cell: (-column.spellings[cell], cell)):
        shown.setdefault(meaning(cell), cell)
    by_cell = {cell: letters[meaning(cell)] for cell in column.spellings}
    return tuple(shown[option] for option in letters), by_cell


def impossible(column: Column) -> str | None:
    """Why the column cannot be a question."""
    if not column.counts:
        return "nobody answered"
    if not column.heading:
        return "it has no heading"
    if len(column.counts) == 1:
        return "it has only one answer"
    if len(column.counts) > len(ascii_uppercase):
        return f"it has more than {len(ascii_uppercase)} different answers"
    return None


def unlikely(column: Column) -> str | None:
    """Why the column seems to be no single-choice question."""
    counts = column.counts
    if not counts:
        return None
    for pattern, what in ((_DATE, "dates"), (_EMAIL, "e-mail addresses")):
        if 2 * sum(n for answer, n in counts.items() if pattern.fullmatch(answer)) > counts.total():
            return f"it holds {what}"
    if _BOOKKEEPING.fullmatch(meaning(column.heading)):
        return "it holds ids, names or times"
    if _is_free(counts):
        return "its answers hardly repeat, like ids or free text"
    if any(_is_list(answer, counts) for answer in counts):
        return "it allows several choices at once"
    return None


def _is_free(counts: Counter[str]) -> bool:
    once = sum(count == 1 for count in counts.values())
    if once == len(counts) > 5:
        return True
    if all(map(on_scale, counts)) or counts.keys() <= {"yes", "no", "true", "false"}:
        return False
    mostly = once > 3 and 2 * once > counts.total()
    return mostly or once == len(counts) > 1 or (once > 4 and len(counts) - once < 2)


def _is_list(answer: str, counts: Counter[str]) -> bool:
    """Forms joins the ticked boxes of one question with a comma or a semicolon."""
    parts = re.split(r"; ?|, ", answer.rstrip(";"))
    return len(set(parts)) > 1 and all(part in counts or f"{part};" in counts for part in parts)
