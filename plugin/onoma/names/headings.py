"""The header of a list of names: where it is, and what each column holds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from onoma.corpus.spreadsheets import Line, heading_key, splits_of
from onoma_kws.errors import InputError

COLUMNS = ("name", "weight", "aliases", "pronunciations", "document")
_HEADINGS = {
    "name": "name names fullname nom nombre",
    "phrase": "word words term terms phrase phrases entity entities keyword keywords hotword "
    "hotwords",
    "first": "first firstname firstnames givenname givennames forename prénom prenom vorname",
    "middle": "middle middlename middlenames",
    "last": "last lastname surname familyname nomdefamille nachname apellido apellidos",
    "inverted": "lastfirst lastnamefirstname surnamefirstname surnameforename",
    "weight": "weight weights boost",
    "aliases": "alias aliases soundslike",
    "pronunciations": "pronunciation pronunciations phones phonemes",
    "document": "document documents documentid doc docid",
}
_COLUMN_OF = {word: column for column, words in _HEADINGS.items() for word in words.split()}
_NAME_COLUMNS = {"name", "phrase", "first", "last", "inverted"}
# These head the names only where no other column does.
_LESSER = re.compile(
    r"\w+names?|person|people|content|text|value|compan(y|ies)|organi[sz]ations?"
    r"|(speaker|guest|participant|attendee|product|place)s?"
)
_TITLE_LINES = 5  # below these, a lone heading is a name in the list


@dataclass(frozen=True)
class Header:
    place: int  # among the lines that were looked at
    separator: str
    cells: list[str]
    columns: dict[str, int]  # where each kind of column lies; "name" also stands for "phrase"
    ignored: list[str]  # the other headings
    is_literal: bool  # whether the names are phrases, in which a comma or a dash means no more


def column_of(heading: str) -> str | None:
    """Return the kind of column that a heading stands for."""
    if _COLUMN_OF.get(re.sub(r"^name|\W", "", heading.lower())) == "inverted":
        return "inverted"  # Name (Last, First)
    return _COLUMN_OF.get(heading_key(heading))


def find_header(path: Path, lines: Sequence[Line], is_spreadsheet: bool) -> Header | None:
    """Return the line with the most known headings, if it is surely not a row of names."""
    best, most = None, 0.0
    for place, (_, text) in enumerate(lines):
        for separator, cells in splits_of(text):
            score = _score(cells, place, is_spreadsheet)
            if score > most:
                best, most = (place, separator, cells), score
    return best and _to_header(path, lines[best[0]][0], *best)


def _score(cells: list[str], place: int, is_spreadsheet: bool) -> float:
    filled = [cell for cell in cells if cell.strip()]
    kinds = {column_of(cell) for cell in filled} - {None}
    is_table = len(filled) > 1
    has_lesser = any(_LESSER.fullmatch(heading_key(cell)) for cell in filled)
    if len(kinds) > 1 or (kinds - _NAME_COLUMNS and has_lesser):
        return len(kinds) + 1
    if place >= _TITLE_LINES and not (is_table and "name" in kinds):
        return 0
    # Term, First and People may be names. So may any cell beside a weight.
    if any(re.fullmatch(r"[\d.,]+", cell.strip()) for cell in filled):
        return 0
    is_plural = heading_key("".join(filled)).endswith("s")
    if kinds & {"name", "inverted"} or ("phrase" in kinds and (is_table or is_plural or not place)):
        return 1 + is_table / 2
    # In Navalny,PERSON the second cell is a label.
    keys = list(map(heading_key, filled))
    heads = has_lesser and (bool(_LESSER.fullmatch(keys[0])) or any("name" in key for key in keys))
    if place:
        return 0.5 * (heads and is_table and is_spreadsheet)
    return 0.5 * ((is_table or is_spreadsheet) and (heads or bool(kinds)))


def _to_header(path: Path, line: int, place: int, separator: str, cells: list[str]) -> Header:
    columns: dict[str, int] = {}
    for index, cell in enumerate(cells):
        if kind := column_of(cell):
            kind = "name" if kind == "phrase" else kind
            if columns.setdefault(kind, index) != index:
                cause = f"{cells[columns[kind]]!r} and {cell!r} both head the {kind} column"
                raise InputError(path, cause, line)
    others = [index for index, cell in enumerate(cells) if cell.strip() and not column_of(cell)]
    if not _NAME_COLUMNS & columns.keys():
        lesser = [index for index in others if _LESSER.fullmatch(heading_key(cells[index]))]
        if len(lesser) != 1:
            cause = f"the header has no name column; use {', '.join(COLUMNS)}"
            raise InputError(path, cause, line)
        columns["name"] = lesser[0]
        others.remove(lesser[0])
    is_literal = any(column_of(cell) == "phrase" for cell in cells)
    ignored = [cells[index].strip() for index in others]
    return Header(place, separator, cells, columns, ignored, is_literal)
