"""A user's own list of names: `--names FILE`."""

import math
import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from onoma.names.table import COLUMNS, Table, read_table
from onoma_kws.errors import InputError
from onoma_kws.pronounce.pronouncer import LONGEST_NAME
from onoma_kws.spelling import lower

MAX_ROWS = 5_000_000
_TYPOGRAPHY = str.maketrans("’", "'", "\ufeff\u200b\u200e\u200f\u00ad\u2060")
_ITEM_BREAK = re.compile(r"[|;,\n]")
_DOCUMENT_BREAK = re.compile(r"[|;\n]")
_LETTER = re.compile(r"[^\W\d_]")
_NO_VALUE = {"-", "n/a", "na", "null", "none", "nan", "#n/a"}
_WEIGHT = re.compile(r"\+?((?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d{1,2})?) ?(%?)", re.I)
_GROUPING = re.compile(r",(?=[\d,]+\.)|\.(?=[\d.]+,)|(?<=\d) (?=\d{3})")
_CONTROL = re.compile("[\x00-\x1f\ufffd]")
_THOUSANDS_OR_DECIMAL = re.compile(r"[1-9]\d{0,2},\d{3}")


class ListedName(NamedTuple):
    written: str
    weight: float = 1.0  # multiplies the odds that the name is said
    aliases: tuple[str, ...] = ()  # other spellings to listen for; `written` is what is written
    pronunciations: tuple[tuple[str, ...], ...] = ()  # phones, as the file has them
    document: str | None = None  # the only document in which to look for it
    line: int = 0


class Unusable(NamedTuple):
    line: int
    text: str
    reason: str


@dataclass(frozen=True)
class NameList:
    names: list[ListedName]  # in the file's order; rows for one name and document are merged
    unusable: list[Unusable]


class _BadRowError(Exception):
    pass


def read_names(path: Path) -> NameList:
    """Read names one a line, or as CSV or TSV. A file with no usable name is an error."""
    table = read_table(path)
    unusable = [Unusable(*line, "above the header") for line in table.ignored_lines]
    unusable += [
        Unusable(*heading, f"column ignored; the columns are {', '.join(COLUMNS)}")
        for heading in table.ignored_columns
    ]
    notes = len(unusable)
    names: dict[str | tuple[str, str], ListedName] = {}
    for count, (line, cells) in enumerate(table.rows):
        if count == MAX_ROWS:
            raise InputError(path, f"a list may have {MAX_ROWS:,} rows at most", line)
        try:
            for name in _parse_row(table, cells, line):
                word = lower(name.written)
                key = word if name.document is None else (word, name.document)
                names[key] = _merge(names[key], name) if key in names else name
        except _BadRowError as error:
            text = " ".join(" ".join(cells).split())[:LONGEST_NAME]
            unusable.append(Unusable(line, text, str(error)))
    if not names and len(unusable) > notes:
        line, text, reason = unusable[notes]
        raise InputError(path, f"no name can be used; the first is {text!r}: {reason}", line)
    if not names:
        raise InputError(path, "the list has no names")
    listed = list(names.values())
    if _ends_with_total(listed):
        total = listed.pop()
        unusable.append(Unusable(total.line, total.written, "the sum of the weights above it"))
    return NameList(listed, unusable)


def _ends_with_total(names: list[ListedName]) -> bool:
    """Total is also a company, so the word alone does not tell."""
    if len(names) < 3 or names[-1].written.lower() not in ("total", "grand total", "sum"):
        return False
    return math.isclose(names[-1].weight, sum(name.weight for name in names[:-1]))


def _parse_row(table: Table, cells: list[str], line: int) -> list[ListedName]:
    """One name for each of the row's documents; none for an empty row or a comment."""
    if cells[0].startswith("# ") or not _clean("".join(cells)):
        return []
    if len(cells) == 1 and table.columns["name"] == 0:
        return [ListedName(_parse_name(cells[0]), 1.0, (), (), None, line)]
    if "".join(cells[table.width :]).strip():
        raise _BadRowError("more cells than columns; put quotation marks round a cell with a comma")
    cell = {column: cells[place] for column, place in table.columns.items() if place < len(cells)}
    name = ListedName(
        _parse_name(cell.get("name", "")),
        _parse_weight(cell.get("weight", "")),
        tuple(map(_parse_name, _items(cell.get("aliases"), _ITEM_BREAK))),
        tuple(
            tuple(phones.strip("/").split())
            for phones in _items(cell.get("pronunciations"), _ITEM_BREAK)
        ),
        None,
        line,
    )
    documents = _items(cell.get("document"), _DOCUMENT_BREAK)
    return [name._replace(document=document) for document in documents] or [name]


def _clean(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_TYPOGRAPHY))
    return " ".join(text.split())


def _items(cell: str | None, separator: re.Pattern[str]) -> list[str]:
    if not cell or cell.strip().lower() in _NO_VALUE:
        return []
    return [item for text in separator.split(cell) if (item := _clean(text))]


def _parse_name(cell: str) -> str:
    name = _clean(cell)
    if not name:
        raise _BadRowError("the name is empty")
    if "\n" in cell.strip():
        raise _BadRowError("the name runs over several lines; is a quotation mark left open?")
    if len(name) > LONGEST_NAME:
        raise _BadRowError(f"longer than {LONGEST_NAME} characters")
    if not _LETTER.search(name):
        raise _BadRowError(f"{name!r} has no letters")
    if name[0] in "#=`":
        raise _BadRowError("a comment, mark-up, or a spreadsheet's formula or error")
    if _CONTROL.search(name):
        raise _BadRowError("it has a control character, or a letter lost in saving the file")
    return name


@lru_cache(maxsize=1024)
def _parse_weight(cell: str) -> float:
    text = unicodedata.normalize("NFKC", cell).strip()
    if not text or text.lower() in _NO_VALUE:
        return 1.0
    if _THOUSANDS_OR_DECIMAL.fullmatch(text):
        whole, decimal = text.replace(",", ""), text.replace(",", ".")
        raise _BadRowError(f"the weight {text} is ambiguous: write {whole} or {decimal}")
    match = _WEIGHT.fullmatch(_GROUPING.sub("", text))
    weight = float(match[1].replace(",", ".")) / (100 if match[2] else 1) if match else 0.0
    if not 0 < weight <= 1e9:
        raise _BadRowError(f"the weight must be a number above 0, such as 2.5, not {text!r}")
    return weight


def _merge(first: ListedName, second: ListedName) -> ListedName:
    return first._replace(
        weight=max(first.weight, second.weight),
        aliases=tuple(dict.fromkeys(first.aliases + second.aliases)),
        pronunciations=tuple(dict.fromkeys(first.pronunciations + second.pronunciations)),
    )
