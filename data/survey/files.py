"""Reads the rows of a survey's CSV file or workbook as text."""

from collections.abc import Iterator
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from askfirst.core.errors import UsageError, unknown
from askfirst.core.files import ENCODINGS, FileError, read_lines
from askfirst.data.selection import Selection
from askfirst.data.tables import csv_records

TextRows = Iterator[list[str]]

SPREADSHEET_ENCODINGS = (
    *ENCODINGS,
    *(f"cp{n}" for n in (874, 932, 949, *range(1250, 1259))),
    *("gb18030", "big5hkscs", "mac-roman"),
)
"""More than for other files, since --encoding can correct a wrong guess."""


def text_rows(path: Path, selection: Selection, warnings: list[str]) -> TextRows:
    separator = {"tab": "\t", r"\t": "\t"}.get(selection.separator or "", selection.separator)
    if separator and (len(separator) > 1 or separator in '"\r\n '):
        raise UsageError(
            f"--separator cannot be {separator!r}. Give one sign, such as ';', or tab."
        )
    encoding = selection.encoding
    lines = read_lines(path, encoding, SPREADSHEET_ENCODINGS, warnings.append)
    try:
        for record in csv_records(lines, path, separator):
            yield record.cells
    except LookupError:
        raise UsageError(f"Unknown --encoding {encoding!r}. Give one such as cp1252.") from None
    except FileError as error:
        raise UsageError(
            f"{error}\nGive --separator or --encoding if either was guessed wrongly."
        ) from None


def sheet_rows(path: Path, selection: Selection) -> TextRows:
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
