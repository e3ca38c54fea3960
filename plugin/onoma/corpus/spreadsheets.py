"""Rows of cells, from CSV and from workbooks."""

import csv
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from onoma_kws.errors import InputError
from onoma_kws.files import MAX_LINE_CHARACTERS

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
HEADER_LINES = 50  # in which a header and a separator are looked for
THOUSANDS_OR_DECIMAL = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_LONGEST_HEADING = 200
_SEPARATORS = ",\t;|"

Line = tuple[int, str]
Row = tuple[int, list[str]]


def read_sheets(path: Path) -> dict[str, list[Line]]:
    """Return each visible sheet of a workbook that has a value, as tab-separated lines."""
    import python_calamine as calamine

    try:
        with path.open("rb") as file:
            book = calamine.CalamineWorkbook.from_filelike(file)
        sheets = {
            sheet.name: book.get_sheet_by_name(sheet.name)
            for sheet in book.sheets_metadata
            if sheet.visible == calamine.SheetVisibleEnum.Visible
            and sheet.typ == calamine.SheetTypeEnum.WorkSheet
        }
    except (OSError, calamine.CalamineError) as error:
        raise InputError(path, f"cannot be read as a workbook ({error})") from error
    lines = {
        name: [
            (number, line)
            for number, row in enumerate(sheet.to_python(), sheet.start[0] + 1)
            if (line := join_cells(row)).strip()
        ]
        for name, sheet in sheets.items()
        if sheet.start
    }
    return {name: rows for name, rows in lines.items() if rows}


def join_cells(values: Iterable[object]) -> str:
    """Return typed values as one tab-separated line that `split_rows` reads back."""
    return "\t".join(map(_cell, values))


def _cell(value: object) -> str:
    if isinstance(value, float):
        text = f"{value:.15g}"
        return text + "0" if THOUSANDS_OR_DECIMAL.fullmatch(text) else text  # 1.2340 is decimal
    text = "" if value is None else str(value)
    return '"' + text.replace('"', '""') + '"' if '"' in text or not text.isprintable() else text


def heading_key(heading: str) -> str:
    """Return a heading without case, punctuation or a note in brackets: firstname."""
    return re.sub(r"\(.*\)|[\W_]", "", heading[:_LONGEST_HEADING].lower())


def splits_of(text: str) -> Iterator[tuple[str, list[str]]]:
    """Yield each separator with the cells that it gives, the commonest in the line first."""
    for separator in sorted(_SEPARATORS, key=text.count, reverse=True):
        yield separator, split_line(text, separator)


def split_line(text: str, separator: str) -> list[str]:
    """Return the cells of a line taken on its own."""
    try:
        return next(csv.reader([text], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return [text]


def split_rows(path: Path, lines: Iterable[Line], separator: str) -> Iterator[Row]:
    """Yield the cells of each row and its first line; a quoted cell may run over several."""
    numbers: list[int] = []  # of the lines that the reader has taken for its current row
    has_ended = False

    def texts() -> Iterator[str]:
        nonlocal has_ended
        for number, text in lines:
            numbers.append(number)
            yield text + "\n"
        has_ended = True

    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))  # a cell is an article
    try:
        for cells in csv.reader(texts(), delimiter=separator, skipinitialspace=True):
            if has_ended:
                raise InputError(path, "a quotation mark is never closed", numbers[0])
            yield numbers[0], cells
            numbers.clear()
    except csv.Error as error:
        raise InputError(path, f"a cell never ends ({error})", numbers[0]) from error
