"""The rows of a CSV file or a workbook, as text."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import chardet
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from askfirst.core.errors import UsageError, unknown
from askfirst.data.selection import Selection

Rows = Iterator[list[str]]

SEPARATORS = ",;\t|"
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))),
    *("gb18030", "big5hkscs", "mac-roman"),
)
"""Those in which spreadsheets save."""


def text_rows(path: Path, selection: Selection, warnings: list[str]) -> Rows:
    text = _text(path, selection.encoding, warnings)
    given = {"tab": "\t", r"\t": "\t"}.get(selection.separator or "", selection.separator)
    if given and (len(given) > 1 or given in '"\r\n '):
        raise UsageError(f"--separator cannot be {given!r}. Give one sign, such as ';', or tab.")
    number = 0
    try:
        for row in _split(text, given or _separator(path, text), strict=True):
            number += 1
            yield row
    except csv.Error as error:
        raise UsageError(
            f"{path}, row {number + 1}: {error}. A quotation mark is out of place or never "
            "closed. Mend it, or give --separator if the cells are divided by another sign."
        ) from None


def sheet_rows(path: Path, selection: Selection) -> Rows:
    try:
        with CalamineWorkbook.from_path(path) as book:
            sheet = book.get_sheet_by_name(_sheet(path, book, selection.sheet))
            if sheet.height:
                yield from ([str(cell) for cell in row] for row in sheet.iter_rows())
    except CalamineError as error:
        raise UsageError(
            f"{path} cannot be read as a workbook: {error}. Save it again as .xlsx or .csv, "
            "without a password."
        ) from None


def _text(path: Path, given: str | None, warnings: list[str]) -> str:
    content = path.read_bytes()
    whole = len(content) + 1
    encoding = (
        given or chardet.detect(content, max_bytes=whole, include_encodings=ENCODINGS)["encoding"]
    )
    try:
        text = content.decode(encoding or "utf-8").removeprefix("\ufeff")
    except (UnicodeError, LookupError):
        raise UsageError(
            f"{path} is not text in {encoding or 'any usual encoding'}. Save it as CSV UTF-8, or "
            "give its --encoding, such as cp1252."
        ) from None
    if not given and encoding and not encoding.lower().startswith(("utf", "ascii")):
        warnings.append(
            f"{path.name} does not say how it is encoded, and was read as {encoding}. "
            "If letters look wrong, give --encoding."
        )
    return text


def _split(text: str, separator: str, *, strict: bool = False) -> Rows:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _separator(path: Path, text: str) -> str:
    """The sign that gives the most rows one and the same width."""

    def evenness(sign: str) -> tuple[int, int]:
        # The cut keeps every cell within the csv module's limit.
        widths = Counter(len(row) for row in islice(_split(text[:130_000], sign), 200))
        return max(((rows, width) for width, rows in widths.items() if width > 1), default=(0, 0))

    first, second, *_ = sorted(SEPARATORS, key=evenness, reverse=True)
    if evenness(first) == evenness(second) != (0, 0):
        raise UsageError(
            f"The cells of {path} may be divided by {first!r} or by {second!r}. Give --separator."
        )
    return first


def _sheet(path: Path, book: CalamineWorkbook, given: str | None) -> str:
    if given:
        if given not in book.sheet_names:
            raise unknown("sheet", given, book.sheet_names)
        return given
    names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if names[1:]:
        sheets = map(book.get_sheet_by_name, names)
        names = [sheet.name for sheet in sheets if sheet.height > 2 and sheet.width > 1]
    if names[1:]:
        raise UsageError(f"{path} has several tables: {', '.join(names)}. Name one with --sheet.")
    return (names or book.sheet_names)[0]
