"""Rows of cells, from CSV and from workbooks."""

import csv
import json
import re
import resource
import subprocess
import sys
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from onoma_kws.errors import InputError
from onoma_kws.files import MAX_LINE_CHARACTERS

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
HEADER_LINES = 50  # in which a header and a separator are looked for
THOUSANDS_OR_DECIMAL = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_LONGEST_HEADING = 200
_SEPARATORS = ",\t;|"
_MOST_CELLS, _MOST_UNPACKED, _MOST_MEMORY = 10_000_000, 200_000_000, 1_500_000_000
_TOO_LARGE = (
    f"too large: a workbook may unpack to {_MOST_UNPACKED // 10**6} MB, and its values may span "
    f"{_MOST_CELLS:,} cells. Delete any stray cell far from the rest, or save it as CSV"
)

Line = tuple[int, str]
Row = tuple[int, list[str]]


def read_sheets(path: Path) -> dict[str, list[Line]]:
    """Return each visible sheet of a workbook that has a value, as tab-separated lines.

    calamine holds the whole rectangle around a sheet's cells, and aborts if that is too large. So
    it runs in a process of its own, with a limit on its memory.

    Raises:
        InputError: it is no workbook, or is past the limits.
    """
    script = f"import sys; sys.path[:] = sys.argv[1:]; import {__name__} as m; m._print_sheets()"
    try:
        with path.open("rb") as file:
            command = [sys.executable, "-I", "-c", script, *map(str, sys.path)]
            done = subprocess.run(command, stdin=file, capture_output=True)
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from error
    sheets = _TOO_LARGE if done.returncode else json.loads(done.stdout)
    if isinstance(sheets, str):
        raise InputError(path, sheets)
    return {name: list(map(tuple, lines)) for name, lines in sheets.items() if lines}


def _print_sheets() -> None:
    """Turn the workbook on standard input into JSON: its sheets, or what is wrong with it."""
    for limit, most in (resource.RLIMIT_CORE, 0), (resource.RLIMIT_AS, _MOST_MEMORY):
        with suppress(ValueError):  # it is lower already
            resource.setrlimit(limit, (most, most))
    try:
        print(json.dumps(_sheets(sys.stdin.buffer)))
    except Exception as error:
        # Newer versions of calamine have a limit of their own.
        is_large = isinstance(error, MemoryError) or "limit exceeded" in str(error)
        print(json.dumps(_TOO_LARGE if is_large else f"cannot be read as a workbook ({error})"))


def _sheets(file: BinaryIO) -> dict[str, list[Line]]:
    import python_calamine as calamine

    members = zipfile.ZipFile(file).infolist() if zipfile.is_zipfile(file) else []
    if sum(each.file_size for each in members) > _MOST_UNPACKED:
        raise MemoryError
    file.seek(0)
    book, sheets, cells = calamine.CalamineWorkbook.from_filelike(file), {}, 0
    for each in book.sheets_metadata:
        is_shown = each.visible == calamine.SheetVisibleEnum.Visible
        if is_shown and each.typ == calamine.SheetTypeEnum.WorkSheet:
            sheet = book.get_sheet_by_name(each.name)
            if (cells := cells + sheet.height * sheet.width) > _MOST_CELLS:
                raise MemoryError
            lines = enumerate(map(join_cells, sheet.to_python()), (sheet.start or (0,))[0] + 1)
            sheets[each.name] = [line for line in lines if line[1].strip()]
    return sheets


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
