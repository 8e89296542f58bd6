"""Decides which columns of a survey are single-choice questions, and lists their options."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from string import ascii_uppercase
from typing import NamedTuple

from askfirst.data.survey.cells import is_generic_answer, match_key, on_scale, sort_key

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


class AnswerColumn(NamedTuple):
    heading: str
    spellings: Counter[str]
    counts: Counter[str]
    """How many people gave each answer, by its `match_key`."""
    people: int
    """How many people were asked."""
    write_ins: frozenset[str] = frozenset()
    """The cells that count as `OTHER`."""


def count_answers(heading: str, cells: Sequence[str], blanks: Collection[str]) -> AnswerColumn:
    spellings = Counter(
        {c: n for c, n in Counter(cells).items() if c and match_key(c) not in blanks}
    )
    counts: Counter[str] = Counter()
    for cell, count in spellings.items():
        counts[match_key(cell)] += count
    return AnswerColumn(heading, spellings, counts, len(cells))


def merge_write_ins(column: AnswerColumn) -> AnswerColumn:
    """The column with one option for the long answers that only one person gave."""
    counts = column.counts
    usual = [answer for answer, count in counts.items() if count > 1]
    if sum(counts[answer] for answer in usual) < max(8, 0.75 * counts.total()):
        return column
    longest, words = max(map(len, usual)), set(" ".join(usual).split())

    def is_write_in(answer: str) -> bool:
        answer_words = answer.split()
        is_long = len(answer) > longest and (len(answer_words) > 2 or len(answer) > 20)
        # In any language, the points of a scale are short and share words or are numbered.
        is_point = len(answer_words) <= 5 and not words.isdisjoint(answer_words)
        return (
            is_long
            and not is_point
            and not (len(answer_words) <= 6 and re.search(r"^\W*\d", answer))
        )

    one_offs = set(filter(is_write_in, _one_off_answers(counts)))
    cells = frozenset(cell for cell in column.spellings if match_key(cell) in one_offs)
    merged = [OTHER if cell in cells else cell for cell in column.spellings.elements()]
    return count_answers(column.heading, merged, ())._replace(people=column.people, write_ins=cells)


def options(column: AnswerColumn) -> tuple[tuple[str, ...], dict[str, str]]:
    """The options, each in its commonest spelling, and the letter that each cell stands for."""
    letters = dict(zip(sorted(column.counts, key=sort_key), ascii_uppercase, strict=False))
    shown: dict[str, str] = {}
    for cell in sorted(column.spellings, key=lambda cell: (-column.spellings[cell], cell)):
        shown.setdefault(match_key(cell), cell)
    by_cell = {cell: letters[match_key(cell)] for cell in column.spellings}
    by_cell |= {cell: letters[match_key(OTHER)] for cell in column.write_ins}
    return tuple(shown[option] for option in letters), by_cell


def why_impossible(column: AnswerColumn) -> str | None:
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


def why_unlikely(column: AnswerColumn) -> str | None:
    """Why the column seems to be no single-choice question."""
    counts = column.counts
    if not counts:
        return None
    for pattern, what in ((_DATE, "dates"), (_EMAIL, "e-mail addresses")):
        if 2 * sum(n for answer, n in counts.items() if pattern.fullmatch(answer)) > counts.total():
            return f"it holds {what}"
    if _BOOKKEEPING.fullmatch(match_key(column.heading)):
        return "it holds ids, names or times"
    if _is_free_text(counts):
        return "its answers hardly repeat, like ids or free text"
    if _is_remarks(column):
        return "it seems to hold comments or other free text"
    if _count_multiple_choices(counts) >= max(2, counts.total() / 20):
        return "it allows several choices at once"
    return None


def _is_free_text(counts: Counter[str]) -> bool:
    once = sum(count == 1 for count in counts.values())
    if once == len(counts) > 5:
        return True
    if all(map(on_scale, counts)) or counts.keys() <= {"yes", "no", "true", "false"}:
        return False
    mostly = once > 3 and 2 * once > counts.total()
    return mostly or once == len(counts) > 1 or (once > 4 and len(counts) - once < 2)


def _one_off_answers(counts: Counter[str]) -> list[str]:
    """The answers that only one person gave, apart from generic ones and points of a scale."""
    return [
        a for a, count in counts.items() if count == 1 and not (on_scale(a) or is_generic_answer(a))
    ]


def _is_remarks(column: AnswerColumn) -> bool:
    one_offs = len(_one_off_answers(column.counts))
    is_sparse = 2 * column.counts.total() <= column.people
    is_varied = one_offs > 1 and 2 * one_offs >= len(column.counts)
    if _REMARKS.search(match_key(column.heading)):
        return is_varied or (is_sparse and one_offs > 0)
    return is_sparse and is_varied


def _count_multiple_choices(counts: Counter[str]) -> int:
    """How many people gave a list. Tools join ticked boxes with a comma or a bare semicolon."""
    lists = {answer: re.split(r"; ?|, ", answer.rstrip(";")) for answer in counts}
    uses = Counter(part for parts in lists.values() for part in set(parts))
    positions: defaultdict[str, set[int]] = defaultdict(set)
    for parts in lists.values():
        for number, part in enumerate(parts):
            positions[part].add(number)

    def is_list(answer: str, parts: list[str]) -> bool:
        # The parts of "Yes, often" and "No, rarely" may recur too, but keep their positions.
        moves = any(len(positions[part]) > 1 for part in parts)
        return bool(re.search(r";\S", answer)) or (moves and all(uses[p] > 1 for p in parts))

    return sum(counts[a] for a, parts in lists.items() if len(set(parts)) > 1 and is_list(a, parts))
