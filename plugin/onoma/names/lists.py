"""A user's own list of names: `--names FILE`."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from onoma.corpus.spreadsheets import HEADER_LINES, THOUSANDS_OR_DECIMAL, Row
from onoma.names.headings import column_of
from onoma.names.respellings import respelt, split_respellings
from onoma.names.table import Table, read_tables
from onoma.names.typed import check_one_name_each, is_enumeration, is_suffix
from onoma_kws.errors import InputError, OnomaError
from onoma_kws.languages.spelling import lower
from onoma_kws.pronounce.pronouncer import LONGEST_NAME

MAX_ROWS = 5_000_000
_HIGHEST_WEIGHT = 1e9
_TYPOGRAPHY = str.maketrans("’", "'", "\ufeff\u200b\u200e\u200f\u00ad\u2060")
_ITEM_BREAK = re.compile(r"[|;,\n]")
_DOCUMENT_BREAK = re.compile(r"[|;\n]")
_LETTER = re.compile(r"[^\W\d_]")
_NO_VALUE = {"-", "n/a", "na", "null", "none", "nan", "#n/a"}
_WEIGHT = re.compile(r"\+?((?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d{1,2})?) ?(%?)", re.I)
_GROUPING = re.compile(r",(?=[\d,]+\.)|\.(?=[\d.]+,)|(?<=\d) (?=\d{3})")
_CONTROL = re.compile("[\x00-\x1f\ufffd]")
_DECIMAL = re.compile(r"(?:[\d.,]*\d)?([.,])(?:\d\d?|\d{4,}|(?<=^0.)\d+)")
_ASIDE_SIGN = re.compile(r"[(\[/]| .*-")
# Most rows of a long list are of these forms, which need no other check.
_PLAIN_NAME = re.compile(r"[A-Za-z]{1,40}(?: [A-Za-z]{1,30}){0,4}")
_PLAIN_WEIGHT = re.compile(r"[1-9]\d?(?:\.\d\d?)?")
_YEAR = re.compile(r"(1[89]|20)\d\d")


class ListedName(NamedTuple):
    """A name to look for, as one row of a list gives it. Only `written` is required."""

    written: str  # as the transcript should have it
    weight: float = 1.0  # multiplies the odds that the name is said
    aliases: tuple[str, ...] = ()  # other spellings to listen for; `written` is what is written
    pronunciations: tuple[tuple[str, ...], ...] = ()  # phones, IPA or a respelling, split at spaces
    document: str | None = None  # the only document in which to look for it
    line: int = 0
    source: str = "names"  # the file that the line is in


class Unusable(NamedTuple):
    line: int
    text: str
    reason: str
    source: str = "names"

    def __str__(self) -> str:
        return f"{self.source}:{self.line}: {self.text}: {self.reason}"


@dataclass(frozen=True)
class NameList:
    names: list[ListedName]  # in the file's order; rows for one name and document are merged
    unusable: list[Unusable]


class _BadRowError(Exception):
    """The row is left out and reported."""


class _AmbiguousError(Exception):
    """The row has two readings, and so may the others: reading stops."""


def read_names(paths: Path | Iterable[Path], encoding: str | None = None) -> NameList:
    """Read lists of names in any of the layouts of docs/names.md, and merge them.

    Args:
        paths: one file or several: typed lines, CSV, TSV, a workbook, JSON, YAML or Word.
        encoding: that of a text file which is neither UTF-8 nor UTF-16.

    Returns:
        The names, and each line that was left out, with the reason.

    Raises:
        InputError: a list has no usable name, or can be read in two ways.
    """
    files = [paths] if isinstance(paths, Path) else dict.fromkeys(paths)
    lists = [_read_file(path, encoding) for path in files]
    if len(lists) == 1:
        return lists[0]
    names = _merged(name for each in lists for name in each.names)
    return NameList(names, [row for each in lists for row in each.unusable])


def _read_file(path: Path, encoding: str | None) -> NameList:
    rows: list[ListedName] = []
    notes: list[Unusable] = []
    bad: list[Unusable] = []
    for table in read_tables(path, encoding):
        rows += _parse_table(path, table, bad)
        notes += [Unusable(*note) for note in table.notes]
        notes += [Unusable(*title, "a title or heading") for title in table.titles]
    names = _merged(rows)
    if not names and bad:
        line, text, reason, _ = bad[0]
        if not table.header and "weight" in reason:
            reason += '. For other columns, add a header such as "first name,last name"'
        raise InputError(path, f"no name can be used; the first is {text!r}: {reason}", line)
    if not names:
        raise InputError(path, "the list has no names")
    if _ends_with_total(names):
        total = names.pop()
        bad.append(Unusable(total.line, total.written, "the sum of the weights above it"))
    return NameList(names, [each._replace(source=str(path)) for each in sorted(notes + bad)])


def parse_names(given: Iterable[Any] | None) -> NameList:
    """Check a list that is in memory. It may be empty.

    Args:
        given: strings, `ListedName`s, or dicts with a table's headings as keys; or one dict from
            each name to its weight.

    Returns:
        The names, and those left out. A `line` counts the items from 1.
    """
    if isinstance(given, str | bytes) or not isinstance(given, Iterable | None):
        raise OnomaError(f"names must be a list, as in [{given!r:.40}]; give a file to Recoverer")
    names, bad = [], []
    items = given.items() if isinstance(given, Mapping) else () if given is None else given
    for number, item in enumerate(items, 1):
        try:
            names.append(_parse_item(item, number))
        except _BadRowError as error:
            bad.append(Unusable(number, str(item)[:LONGEST_NAME], str(error)))
        except (TypeError, ValueError, AttributeError) as error:
            expected = "a string, or a name with a weight, aliases and pronunciations"
            raise OnomaError(f"item {number} of the names is not {expected}: {item!r}") from error
    return NameList(_merged(names), bad)


def _parse_item(item: Any, number: int) -> ListedName:
    if isinstance(item, str):
        return _named(item, number)
    if isinstance(item, Mapping):
        cells = {column_of(key) or key: each for key, each in item.items() if each is not None}
        name = ListedName(cells.pop("name", None) or cells.pop("phrase", None), **cells)
    else:
        name = ListedName(*item)
    if not 0 < float(name.weight) <= _HIGHEST_WEIGHT:
        raise _BadRowError(f"the weight must be a number above 0, not {name.weight}")
    several: tuple[Any, Any] = name.aliases, name.pronunciations
    aliases, said = ([each] if isinstance(each, str) else each for each in several)
    return ListedName(
        _parse_name(name.written),
        float(name.weight),
        tuple(map(_parse_name, aliases)),
        tuple(tuple((each if isinstance(each, str) else " ".join(each)).split()) for each in said),
        None if name.document is None else str(name.document),
        number,
    )


def _parse_table(path: Path, table: Table, bad: list[Unusable]) -> Iterator[ListedName]:
    sample = list(islice(table.rows, HEADER_LINES))
    parser = _RowParser(table, sample, str(path))
    if not (table.header and table.header.is_literal):
        rows = ((line, parser.written(cells)) for line, cells in sample if parser.is_row(cells))
        check_one_name_each(path, [(line, _without_respelling(each)[0]) for line, each in rows])
    for count, (line, cells) in enumerate(chain(sample, table.rows)):
        if count == MAX_ROWS:
            raise InputError(path, f"a list may have {MAX_ROWS:,} rows at most", line)
        try:
            yield from parser.parse(cells, line)
        except _AmbiguousError as error:
            raise InputError(path, str(error), line) from error
        except _BadRowError as error:
            text = " ".join(" ".join(cells).split())[:LONGEST_NAME]
            bad.append(Unusable(line, text, str(error)))


def _ends_with_total(names: list[ListedName]) -> bool:
    """Whether the last row is named Total and has the sum of the weights: it may be the company."""
    if len(names) < 3 or names[-1].written.lower() not in ("total", "grand total", "sum"):
        return False
    return math.isclose(names[-1].weight, sum(name.weight for name in names[:-1]))


class _RowParser:
    def __init__(self, table: Table, sample: list[Row], source: str) -> None:
        self._source = source
        self._columns, self._width = table.columns, table.width
        self._headings = table.header.cells if table.header else None
        self._is_literal = bool(table.header and table.header.is_literal)
        self._name = table.columns.get("name", -1)
        self._is_whole = self._name >= 0 and not {"first", "last"} & table.columns.keys()
        self._is_plain = self._is_whole and self._name == 0
        self._is_weighted = table.columns.get("weight") == 1 < table.width
        self._has_weights = any(column_of(each) == "weight" for each in self._headings or ())
        weights = (self._cell(cells, "weight").strip() for _, cells in sample)
        sure = (each for each in weights if not THOUSANDS_OR_DECIMAL.fullmatch(each))
        marks = {found[1] for each in sure if (found := _DECIMAL.fullmatch(each))}
        self._decimal_mark = marks.pop() if len(marks) == 1 else ""

    def is_row(self, cells: list[str]) -> bool:
        """Not a comment, an empty row, or the header again, as in files that were joined."""
        is_comment = cells[0].startswith("# ")
        return not is_comment and cells != self._headings and bool(_clean("".join(cells)))

    def written(self, cells: list[str]) -> str:
        """The name, put together from the columns that hold its parts."""
        name = self._cell(cells, "name")
        if self._is_whole:
            return name
        if inverted := self._cell(cells, "inverted"):
            last, *rest = map(str.strip, inverted.split(","))
            name = ", ".join([" ".join([*rest[:1], last]), *rest[1:]])
        first, middle, last = (
            "" if part == "-" or (name and lower(part) in lower(name).split()) else part
            for part in (self._cell(cells, each).strip() for each in ("first", "middle", "last"))
        )
        if name and {"first", "last"} <= self._columns.keys():
            return name
        return " ".join([first, name, middle, last] if last else [first, middle, name])

    def parse(self, cells: list[str], line: int) -> list[ListedName]:
        """One name for each of the row's documents."""
        if _PLAIN_NAME.fullmatch(cells[0]) and self._is_plain and cells != self._headings:
            weight = cells[1] if len(cells) == 2 else ""
            if len(cells) == 1 or (self._is_weighted and _PLAIN_WEIGHT.fullmatch(weight)):
                return [ListedName(cells[0], float(weight or 1), (), (), None, line, self._source)]
        if not self.is_row(cells):
            return []
        if len(cells) == 1:
            if not self._is_literal and is_enumeration(cells[0]):
                raise _BadRowError('several names? Write one a line, or add the header "phrase"')
            return [_named(self.written(cells), line, self._source)]
        cells = self._rejoin(cells)
        if "".join(cells[self._width :]).strip():
            raise _BadRowError(
                "more cells than columns; put a cell with a comma in quotation marks"
            )
        cell = {kind: cells[place] for kind, place in self._columns.items() if place < len(cells)}
        weight = cell.get("weight", "").strip()
        if not self._has_weights and _YEAR.fullmatch(weight):
            raise _AmbiguousError(
                f'{weight} may be a year or a weight; add a header: "name,year" or "name,weight"'
            )
        written, said = _without_respelling(self.written(cells))
        given = (tuple(each.split()) for each in _items(cell.get("pronunciations"), _ITEM_BREAK))
        name = ListedName(
            _parse_name(written),
            _parse_weight(weight, self._decimal_mark),
            tuple(map(_parse_name, _items(cell.get("aliases"), _ITEM_BREAK))),
            (*said, *given),
            None,
            line,
            self._source,
        )
        documents = _items(cell.get("document"), _DOCUMENT_BREAK)
        return [name._replace(document=document) for document in documents] or [name]

    def _rejoin(self, cells: list[str]) -> list[str]:
        """Join a name's cell with a suffix that an unquoted comma cut off, as in Apple, Inc."""
        name, after = self._name, self._name + 1
        if not (0 < after < len(cells) and is_suffix(cells[after])) or cells[after] == "NA":
            return cells
        if len(cells) <= self._width and self._columns.get("weight") != after:
            return cells
        return [*cells[:name], f"{cells[name]}, {cells[after]}", *cells[after + 1 :]]

    def _cell(self, cells: list[str], kind: str) -> str:
        place = self._columns.get(kind, len(cells))
        return cells[place] if place < len(cells) else ""


def _clean(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_TYPOGRAPHY))
    return " ".join(text.split())


def _items(cell: str | None, separator: re.Pattern[str]) -> list[str]:
    if not cell or cell.strip().lower() in _NO_VALUE:
        return []
    return [item for text in separator.split(cell) if (item := _clean(text))]


def _named(cell: str, line: int, source: str = "names") -> ListedName:
    written, said = _without_respelling(cell)
    return ListedName(_parse_name(written), 1.0, (), said, None, line, source)


def _without_respelling(cell: str) -> tuple[str, tuple[tuple[str, ...], ...]]:
    """Split a cell such as Navalny (nah-VAHL-nee) into its name and its pronunciations."""
    if not _ASIDE_SIGN.search(cell):
        return cell, ()
    name, said = split_respellings(cell)
    return name, respelt(name.strip(), said)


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
def _parse_weight(cell: str, decimal_mark: str) -> float:
    """`decimal_mark` is the one that the list's other weights show, or empty."""
    text = unicodedata.normalize("NFKC", cell).strip()
    if not text or text.lower() in _NO_VALUE:
        return 1.0
    if THOUSANDS_OR_DECIMAL.fullmatch(text) and text[-4] != decimal_mark:
        whole, decimal = text[:-4] + text[-3:], f"{text[:-4]}.{text[-3:]}0"
        if not decimal_mark:
            raise _AmbiguousError(f"the weight {text} is ambiguous: write {whole} or {decimal}")
        text = whole
    match = _WEIGHT.fullmatch(_GROUPING.sub("", text))
    weight = float(match[1].replace(",", ".")) / (100 if match[2] else 1) if match else 0.0
    if not 0 < weight <= _HIGHEST_WEIGHT:
        raise _BadRowError(f"the weight must be a number above 0, such as 2.5, not {text!r}")
    return weight


def _merged(rows: Iterable[ListedName]) -> list[ListedName]:
    """Rows for one name and document, in any case, become one, in the first's written form."""
    names: dict[str | tuple[str, str], ListedName] = {}
    for row in rows:
        key = lower(row.written) if row.document is None else (lower(row.written), row.document)
        if (first := names.setdefault(key, row)) is not row:
            names[key] = first._replace(
                weight=max(first.weight, row.weight),
                aliases=tuple(dict.fromkeys(first.aliases + row.aliases)),
                pronunciations=tuple(dict.fromkeys(first.pronunciations + row.pronunciations)),
            )
    return list(names.values())
