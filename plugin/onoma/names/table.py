"""The rows of a list of names, whether it was typed one a line or exported by a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from onoma_kws.errors import InputError
from onoma_kws.files import read_lines

COLUMNS = ("name", "weight", "aliases", "pronunciations", "document")
_HEADINGS = {
    "name": "name names fullname word words term terms phrase phrases entity entities keyword "
    "keywords hotword hotwords",
    "weight": "weight weights",
    "aliases": "alias aliases soundslike",
    "pronunciations": "pronunciation pronunciations phones phonemes",
    "document": "document documents documentid doc docid",
}
_COLUMN_OF = {word: column for column, words in _HEADINGS.items() for word in words.split()}
_SEPARATORS = "\t;,"
_SAMPLE = 50  # lines, in which the header and the separator are looked for
_NUMERIC = re.compile(r"[\d.,%\s]+")

Line = tuple[int, str]
Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Table:
    columns: dict[str, int]  # where each of COLUMNS lies, if the file has it
    width: int  # how many cells a row may have
    rows: Iterator[Row]
    ignored_lines: list[Line] = field(default_factory=list)  # those above the header
    ignored_columns: list[Line] = field(default_factory=list)


def read_table(path: Path) -> Table:
    lines = read_lines(path)
    sample = list(islice(lines, _SAMPLE))
    if sample and re.fullmatch(r'"?sep=."?', sample[0][1].strip(" ")):  # Excel's hint
        del sample[0]
    for place, (number, text) in enumerate(sample):
        if header := _as_header(text, is_first=place == 0):
            separator, cells = header
            if len(cells) == 1 and not _is_spreadsheet(path):
                separator = ""
            rows = _split(path, chain(sample[place + 1 :], lines), separator)
            above = [line for line in sample[:place] if line[1].strip(_SEPARATORS + '" ')]
            columns, unknown = _place_columns(path, number, cells)
            return Table(columns, len(cells), rows, above, unknown)
    rows = _split(path, chain(sample, lines), _choose_separator(path, sample))
    return Table({column: place for place, column in enumerate(COLUMNS)}, len(COLUMNS), rows)


def _is_spreadsheet(path: Path) -> bool:
    return bool({".csv", ".tsv"} & {suffix.lower() for suffix in path.suffixes})


def _cells(text: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([text], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return [text]


def _column_of(heading: str) -> str | None:
    return _COLUMN_OF.get(re.sub(r"\(.*\)|[\W_]", "", heading.lower()))


def _as_header(text: str, is_first: bool) -> tuple[str, list[str]] | None:
    """The separator and the cells, if the line is a header.

    Below the first line one heading is too little, as "Term" may be a name; "name" is enough.
    """
    for separator in sorted(_SEPARATORS, key=lambda each: (-text.count(each), each != ",")):
        cells = _cells(text, separator)
        known = [cell for cell in cells if _column_of(cell)]
        if len(known) > 1 or (known and is_first and _column_of(known[0]) == "name"):
            return separator, cells
        if any(cell.strip().lower() == "name" for cell in known):
            return separator, cells
        if is_first and len(cells) > 1 and known and not _column_of(cells[0]):
            return separator, cells  # it lacks a column of names, which is then reported
    return None


def _place_columns(path: Path, line: int, cells: list[str]) -> tuple[dict[str, int], list[Line]]:
    columns: dict[str, int] = {}
    unknown = []
    for place, cell in enumerate(cells):
        column = _column_of(cell)
        if column in columns:
            first = cells[columns[column]]
            raise InputError(path, f"{first!r} and {cell!r} both head the {column} column", line)
        if column:
            columns[column] = place
        elif cell.strip():
            unknown.append((line, cell.strip()))
    if "name" not in columns:
        raise InputError(path, f"the header has no name column; use {', '.join(COLUMNS)}", line)
    return columns, unknown


def _choose_separator(path: Path, sample: list[Line]) -> str:
    """For a file with no header. In a plain list a comma is part of a name: Apple, Inc."""
    if any("\t" in text.strip() for _, text in sample):
        return "\t"
    weighted = {
        separator: sum(
            len(cells := _cells(text, separator)) > 1 and bool(_NUMERIC.fullmatch(cells[1]))
            for _, text in sample
        )
        for separator in ";,"
    }
    best = max(weighted, key=weighted.__getitem__)
    if weighted[best]:
        return best
    if not _is_spreadsheet(path):
        return ""
    firsts = [found[0] for _, text in sample if (found := re.search(r'[;,](?=[^"]*$)', text))]
    return ";" if firsts.count(";") > firsts.count(",") else ","


def _split(path: Path, lines: Iterable[Line], separator: str) -> Iterator[Row]:
    if separator:
        return _split_quoted(path, lines, separator)
    return ((number, _unquote(text.strip()).split("\t")) for number, text in lines)


def _unquote(text: str) -> str:
    return text[1:-1] if text[0] == text[-1] == '"' and text.count('"') == 2 else text


def _split_quoted(path: Path, lines: Iterable[Line], separator: str) -> Iterator[Row]:
    numbers: list[int] = []  # of the lines that the reader has taken for its current row

    def texts() -> Iterator[str]:
        for number, text in lines:
            numbers.append(number)
            yield text + "\n"

    try:
        for cells in csv.reader(texts(), delimiter=separator, skipinitialspace=True):
            if cells[-1].endswith("\n"):
                raise InputError(path, "a quotation mark is never closed", numbers[0])
            yield numbers[0], cells
            numbers.clear()
    except csv.Error as error:
        raise InputError(path, f"a cell never ends ({error})", numbers[0]) from error
