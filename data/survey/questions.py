"""Which columns are single-choice questions, and what their options are."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from string import ascii_uppercase
from typing import NamedTuple

from askfirst.data.survey.cells import is_stock, meaning, on_scale, place

_BOOKKEEPING = re.compile(
    r"((respondent|response|participant|user|person|row|case|submission)[ _-]?)?(id|uuid)|#"
    r"|time ?stamp|((start|end|recorded|submit|submission|completion)[ _]?)?(date|time)"
    r"|e-?mail( address)?|(first |last |full |user ?)?name|ip address|datum|zeitstempel"
)
_DATE = re.compile(
    r"(\d{4}[-/.] ?\d\d?[-/.] ?\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d"
    r"|[0-3]\d[-.][01]\d[-.]\d\d"
    r"|\d\d?\.?[ -][^\W\d]{3,9}\.?[ -]\d{4}|[^\W\d]{3,9} \d\d?, \d{4})([ t,].*)?"
)
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
_REMARKS = re.compile(
    r"\b(comment|remark|feedback|suggestion|anything else|please (specify|explain|describe)"
    r"|notes|kommentar|anmerkung|bemerkung|comentario)"
)
OTHER = "Other"


class Column(NamedTuple):
    heading: str
    spellings: Counter[str]
    counts: Counter[str]
    """How many people gave each answer, by its meaning."""
    people: int
    """How many were asked."""
    write_ins: frozenset[str] = frozenset()
    """The cells that count as `OTHER`."""


def tally(heading: str, cells: Sequence[str], blanks: Collection[str]) -> Column:
    spellings = Counter({c: n for c, n in Counter(cells).items() if c and meaning(c) not in blanks})
    counts: Counter[str] = Counter()
    for cell, count in spellings.items():
        counts[meaning(cell)] += count
    return Column(heading, spellings, counts, len(cells))


def fold_write_ins(column: Column) -> Column:
    """The column with one option for the long answers that only one person gave."""
    counts = column.counts
    usual = [answer for answer, count in counts.items() if count > 1]
    if sum(counts[answer] for answer in usual) < max(8, 0.75 * counts.total()):
        return column
    longest, words = max(map(len, usual)), set(" ".join(usual).split())

    def is_write_in(answer: str) -> bool:
        said = answer.split()
        is_long = len(answer) > longest and (len(said) > 2 or len(answer) > 20)
        # In any language, the points of a scale are short and share words or are numbered.
        is_point = len(said) <= 5 and not words.isdisjoint(said)
        return is_long and not is_point and not (len(said) <= 6 and re.search(r"^\W*\d", answer))

    lone = set(filter(is_write_in, _lone(counts)))
    cells = frozenset(cell for cell in column.spellings if meaning(cell) in lone)
    folded = [OTHER if cell in cells else cell for cell in column.spellings.elements()]
    return tally(column.heading, folded, ())._replace(people=column.people, write_ins=cells)


def options(column: Column) -> tuple[tuple[str, ...], dict[str, str]]:
    """The options, each in its commonest spelling, and the letter that each cell stands for."""
    letters = dict(zip(sorted(column.counts, key=place), ascii_uppercase, strict=False))
    shown: dict[str, str] = {}
    for cell in sorted(column.spellings, key=lambda cell: (-column.spellings[cell], cell)):
        shown.setdefault(meaning(cell), cell)
    by_cell = {cell: letters[meaning(cell)] for cell in column.spellings}
    by_cell |= {cell: letters[meaning(OTHER)] for cell in column.write_ins}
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
    if _is_remarks(column):
        return "it seems to hold comments or other free text"
    if _ticked_several(counts) >= max(2, counts.total() / 20):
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


def _lone(counts: Counter[str]) -> list[str]:
    """The answers of a single person that seem to be in their own words."""
    return [a for a, count in counts.items() if count == 1 and not (on_scale(a) or is_stock(a))]


def _is_remarks(column: Column) -> bool:
    lone = len(_lone(column.counts))
    is_sparse = 2 * column.counts.total() <= column.people
    is_varied = lone > 1 and 2 * lone >= len(column.counts)
    if _REMARKS.search(meaning(column.heading)):
        return is_varied or (is_sparse and lone > 0)
    return is_sparse and is_varied


def _ticked_several(counts: Counter[str]) -> int:
    """How many gave a list. Forms joins ticked boxes with a comma or a bare semicolon."""
    lists = {answer: re.split(r"; ?|, ", answer.rstrip(";")) for answer in counts}
    uses = Counter(part for parts in lists.values() for part in set(parts))
    places: defaultdict[str, set[int]] = defaultdict(set)
    for parts in lists.values():
        for number, part in enumerate(parts):
            places[part].add(number)

    def is_list(answer: str, parts: list[str]) -> bool:
        # The parts of "Yes, often" and "No, rarely" may recur too, but keep their places.
        moves = any(len(places[part]) > 1 for part in parts)
        return bool(re.search(r";\S", answer)) or (moves and all(uses[p] > 1 for p in parts))

    return sum(counts[a] for a, parts in lists.items() if len(set(parts)) > 1 and is_list(a, parts))
