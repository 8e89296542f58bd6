"""Detects survey headers that span several rows, as SurveyMonkey and Qualtrics export them."""

import re
from collections.abc import Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from askfirst.core.text import split_words
from askfirst.data.survey.cells import count_filled, is_generic_answer, match_key, on_scale

MAX_TITLE_ROWS = 10
SAMPLE_ROWS = 200

# SurveyMonkey writes one of these below a question that has no parts.
_PLACEHOLDER = re.compile(
    r"(open-ended )?response|answer|antwort|beantwortung|respuesta|resposta|réponse|risposta"
    r"|antwoord|svar|vastaus|yanıt|ответ|回答|回复|응답"  # noqa: RUF001
)
_CODE = re.compile(r"(\d+_)?[A-Za-z]{1,3}\d[\w.#\[\]]*( \d+)*")
_VARIABLE = re.compile(r"[\w.#\[\]]+( \d+)*", re.ASCII)
_TITLE = re.compile(r"survey|questionnaire|\bpoll\b|results|responses|export|\b20\d\d\b")
IMPORT_ID = re.compile(r"""\{["']ImportId["']: ?["']([^"']*)""")
_ID_OR_DATE = re.compile(r"[-+]?\d[\d.,:/ -]*")


class Header(NamedTuple):
    rows: tuple[int, ...]
    """The numbers of the header's rows in the file."""
    headings: list[str]
    warning: str = ""


def has_import_ids(row: Sequence[str]) -> bool:
    """Whether this is the row with which Qualtrics ends its header."""
    return any(map(IMPORT_ID.match, row))


def find_header(rows: dict[int, list[str]], given: int | None) -> Header | None:
    """The header, if it has several rows. `given` is the row that the user named."""
    numbers = list(islice((n for n in rows if n >= (given or 1)), SAMPLE_ROWS))
    if not numbers or (given and numbers[0] != given):
        return None
    width = max(len(rows[n]) for n in numbers)
    table = [rows[n] + [""] * (width - len(rows[n])) for n in numbers]
    starts = range(min(len(table) - 2, 1 if given else MAX_TITLE_ROWS))

    if marked := [n for n in starts if has_import_ids(table[n + 2])]:
        n = marked[0]
        headings = table[n] if given else _wording(table[n], table[n + 1])
        return Header(tuple(numbers[n : n + 3]), headings)
    for n in starts:
        first, second, third = numbers[n : n + 3]
        # One cell is a title if it has no empty cells beside it, or has an empty row below it.
        is_apart = len(rows[first]) == 1 or second - first > third - second
        if is_apart and count_filled(table[n]) == 1 and not given:
            continue
        if header := _two_rows((first, second), table[n:], is_given=bool(given)):
            return header
        # Only titles, which are narrow, stand above a header.
        if 2 * count_filled(table[n]) > width or _count_answer_like(table[n + 1], table[n + 2 :]):
            break
    return None


def _two_rows(pair: tuple[int, int], table: list[list[str]], *, is_given: bool) -> Header | None:
    (first, second), (upper, lower, *below) = pair, table
    # pandas writes these names over empty headings.
    upper = ["" if re.fullmatch(r"Unnamed: \d+", cell) else cell for cell in upper]
    answers = _count_answer_like(lower, below)
    if _has_placeholder(upper, lower, answers) or _is_subheader(upper, lower, below, is_given):
        warning = (
            f"Rows {first} and {second} are joined into one header. To use the lower alone, "
            f"give --header-row {second}."
        )
        return Header(pair, _joined(upper, lower), warning)
    if answers or count_filled(upper) < 2 or not _are_distinct(upper):
        return None
    # Qualtrics' workbooks have no row of import ids.
    is_wording = _is_wording(upper, lower)
    if is_given and is_wording:
        return Header(pair, upper)
    if _are_codes(lower) and _are_distinct(lower) and not _are_codes(below[0]):
        return Header(pair, upper, f"Row {second} is left out: it holds the questions' codes.")
    if is_given or not (is_wording or _are_variables(upper)):
        return None
    if is_wording or _is_unlike_answers(lower, below):
        warning = (
            f"Row {first} seems to hold codes, and row {second} the questions. To use the codes, "
            f"give --header-row {first}."
        )
        return Header(pair, _wording(upper, lower), warning)
    if count_filled(upper[1:]) >= count_filled(lower[1:]) and _count_answer_like(
        below[0], below[1:]
    ):
        warning = (
            f"Row {second} shares no answer with the rows below it. If it holds the questions, "
            f"give --header-row {second}."
        )
        return Header((first,), upper, warning)
    return None


def _has_placeholder(upper: Sequence[str], lower: Sequence[str], answers: int) -> bool:
    """Whether `lower` is a header row with SurveyMonkey's "Response", and not a person's row."""
    has_gap = any(part and not above for above, part in zip(upper[1:], lower[1:], strict=True))
    is_header = count_filled(upper) > 1 and (has_gap or 3 * answers < count_filled(lower))
    return is_header and any(map(_is_placeholder, lower))


def _count_answer_like(row: Sequence[str], below: Sequence[Sequence[str]]) -> int:
    """How many of the row's cells are like those below them."""
    count = 0
    for column, cell in enumerate(map(match_key, row)):
        others = set(map(match_key, {other[column] for other in below})) - {""}
        # The column of a tick box holds nothing but its own heading.
        if cell and others - {cell}:
            count += (
                cell in others
                or (bool(_ID_OR_DATE.fullmatch(cell)) and _same_length(cell, others))
                or ((is_generic_answer(cell) or on_scale(cell)) and cell != "other")
            )
    return count


def _same_length(cell: str, others: set[str]) -> bool:
    """Distinguishes a person's id or date from a year that heads a column of ratings."""
    return any(abs(len(other) - len(cell)) < 2 and other[0].isdigit() for other in others)


def _is_subheader(
    upper: list[str], lower: list[str], below: list[list[str]], is_given: bool
) -> bool:
    """Whether `lower` names the parts of the questions in `upper`, and `upper` is no title."""
    # A merged cell is saved in its first column or row only, or else repeated in each.
    lower = ["" if part == above else part for above, part in zip(upper, lower, strict=True)]
    upper = ["" if cell == left else cell for left, cell in pairwise(["", *upper])]
    questions = [n for n, cell in enumerate(upper) if cell]
    parts = ([n for n in range(*ends) if lower[n]] for ends in pairwise([*questions, len(upper)]))
    spans = [span for span in parts if span[1:] and upper[span[0]] and span[1] == span[0] + 1]
    # A part may be named like an answer, such as `12` or `None of the above`, but not twice.
    named = {n for span in spans if len({lower[n] for n in span}) == len(span) for n in span}
    if not spans or _count_answer_like(
        ["" if n in named else c for n, c in enumerate(lower)], below
    ):
        return False
    # A column of row numbers often has no heading, so a title above it proves nothing.
    is_numbered = below[0][0] in ("0", "1") and len({row[0] for row in below}) == len(below)
    is_index = is_numbered and not match_key(upper[0]).endswith("id")
    if any(not lower[n] for n in questions if n > 0 or not is_index):
        return True
    if 2 * _count_answer_like(lower, below) >= len(named):
        return False
    if is_given or len({lower[span[0]] for span in spans}) < len(spans):
        return True
    return not any(map(_is_question, lower)) and (
        any(map(_is_question, upper))
        or (
            not _TITLE.search(match_key(" ".join(upper))) and all(_is_grid(s, below) for s in spans)
        )
    )


def _is_grid(span: Sequence[int], below: Sequence[Sequence[str]]) -> bool:
    """Whether these columns share their answers, as the parts of one question do."""
    answers = [{match_key(row[n]) for row in below if row[n]} for n in span]
    return all(left & right for left, right in pairwise(answers))


def _joined(upper: Sequence[str], lower: Sequence[str]) -> list[str]:
    headings, question = [], ""
    for above, part in zip(upper, lower, strict=True):
        question = above or (question if part else "")
        is_named = part and part != question and not _is_placeholder(part)
        headings.append(f"{question} - {part}".removeprefix(" - ") if is_named else question)
    return headings


def _is_wording(codes: Sequence[str], wording: Sequence[str]) -> bool:
    """Whether `wording` has questions, or spells out a code, as `Start Date` does `StartDate`."""
    if 2 * sum(bool(_VARIABLE.fullmatch(code)) for code in codes) <= len(codes):
        return False
    # A person may ask something too, so below plain words one question is not enough.
    return 2 * sum(map(_is_question, wording)) > len(wording) or any(
        (_is_question(text) and not code.isalpha())
        or (code != text and _letters(code) == _letters(text) != "")
        for code, text in zip(codes, wording, strict=True)
    )


def _is_unlike_answers(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether most cells are phrases above answers that recur, or words above numbers."""
    unlike = 0
    for cell, *column in zip(row, *below, strict=True):
        answers = list(filter(None, column))
        is_phrase = _is_question(cell) or len(split_words(cell)) > 2
        unlike += len(set(answers)) < len(answers) and (
            is_phrase or (cell[:1].isalpha() and all(map(str.isdigit, answers)))
        )
    return _are_distinct(row) and 2 * unlike > len(row)


def _are_variables(cells: Sequence[str]) -> bool:
    """Whether most are names such as `Q1`, `age` or `StartDate`, and not words such as `Age`."""
    names = [cell for cell in cells if _VARIABLE.fullmatch(cell)]
    return 2 * len(names) > len(cells) and not all(c.isalpha() and c.istitle() for c in names)


def _are_distinct(row: Sequence[str]) -> bool:
    """Whether most cells are filled, and most of those differ."""
    return 2 * count_filled(row) > len(row) and 2 * len(set(row) - {""}) > count_filled(row)


def _letters(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.casefold())


def _are_codes(cells: Sequence[str]) -> bool:
    return 2 * sum(bool(_CODE.fullmatch(cell)) for cell in cells) >= len(cells)


def _wording(codes: Sequence[str], wording: Sequence[str]) -> list[str]:
    return [
        text.removesuffix(" - Selected Choice") or code
        for code, text in zip(codes, wording, strict=True)
    ]


def _is_placeholder(cell: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(match_key(cell)))


def _is_question(cell: str) -> bool:
    return "?" in match_key(cell) and any(map(str.isalpha, cell))
