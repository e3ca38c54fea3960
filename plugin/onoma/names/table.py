"""The rows of a list of names, whether it was typed, exported or written by a program."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from rapidfuzz import fuzz

from onoma.corpus.documents import kind_of, read_document, text_lines
from onoma.corpus.spreadsheets import (
    HEADER_LINES,
    WORKBOOKS,
    Line,
    Row,
    join_cells,
    read_sheets,
    split_line,
    split_rows,
)
from onoma.names.headings import COLUMNS, Header, column_of, find_header
from onoma.names.typed import NUMBER, is_suffix, split_enumeration, split_item, strip_layout
from onoma_kws.errors import InputError

_JSON = re.compile(r"""\s*(\{|\[\s*(["'\[\]{]|$))""")
_YAML = (".yaml", ".yml")


@dataclass(frozen=True)
class Table:
    header: Header | None
    columns: dict[str, int]  # where each kind of column lies
    width: int  # how many cells a row may have
    rows: Iterator[Row]
    titles: list[Line]  # lines that are no rows; it grows as the rows are read
    notes: list[tuple[int, str, str]]  # what else is left out: its line, its text and why


def read_tables(path: Path, encoding: str | None) -> list[Table]:
    """Return the file's table, or that of each sheet of a workbook that has a header."""
    suffix = kind_of(path)
    if suffix in WORKBOOKS:
        return _read_workbook(path)
    if suffix in (".docx", ".pdf", ".html"):
        text = "\n".join(article.text for article in read_document(path, suffix))
        numbered = enumerate(text.splitlines(), 1)
        return [_to_table(path, (line for line in numbered if line[1].strip()), False)]
    lines = text_lines(path, encoding)
    if suffix == ".json":  # as editors and chat programs leave it
        lines = (line for line in lines if not line[1].lstrip().startswith(("//", "```")))
    first = list(islice(lines, 1))
    if first and first[0][1].lstrip().startswith(("<?xml", "{\\rtf")):
        raise InputError(path, "mark-up, not a list; save it as plain text or CSV", first[0][0])
    first = [(number, re.sub(r"^\w+ ?= ?(?=\[)", "", text)) for number, text in first]  # from code
    lines = chain(first, lines)
    if first and (suffix in _YAML or _JSON.match(first[0][1])):
        return [_to_table(path, _record_lines(path, _load(path, list(lines))), True)]
    return [_to_table(path, lines, suffix in (".csv", ".tsv"))]


def _read_workbook(path: Path) -> list[Table]:
    sheets = {name: _to_table(path, iter(rows), True) for name, rows in read_sheets(path).items()}
    chosen = [name for name, table in sheets.items() if table.header] or list(sheets)[:1]
    for name in sorted(sheets.keys() - chosen):
        sheets[chosen[0]].notes.append((1, name, "sheet ignored; it has no header"))
    return [sheets[name] for name in chosen]


def _to_table(path: Path, lines: Iterator[Line], is_spreadsheet: bool) -> Table:
    sample = list(islice(lines, HEADER_LINES))
    sample = [
        line for line in sample if not re.fullmatch(r'"?sep=."?|[-|: ]*\|', line[1].strip(" "))
    ]
    header = find_header(path, sample, is_spreadsheet)
    columns = {column: place for place, column in enumerate(COLUMNS)}
    notes = []
    if header:
        above = [line for line in sample[: header.place] if line[1].strip('\t;," ')]
        notes += [(line, text.strip(), "above the header") for line, text in above]
        reason = f"column ignored; the columns are {', '.join(COLUMNS)}"
        notes += [(sample[header.place][0], heading, reason) for heading in header.ignored]
        sample = sample[header.place + 1 :]
        if len(header.cells) > 1:
            rows = split_rows(path, chain(sample, lines), header.separator)
            return Table(header, header.columns, len(header.cells), rows, [], notes)
        columns = header.columns | {"weight": 1}
    titles: list[Line] = []
    items = strip_layout(chain(sample, lines), sample, titles)
    sample = list(islice(items, HEADER_LINES))
    rows = _split(
        path, sample, items, bool(header and (header.is_literal or "name" not in columns))
    )
    return Table(header, columns, len(columns), rows, titles, notes)


def _split(path: Path, sample: list[Line], rest: Iterable[Line], whole: bool) -> Iterator[Row]:
    """Split rows that have no header. A comma parts cells only where weights follow it."""
    filled = [line for line in sample if not line[1].startswith("# ")]
    if len(filled) == 1 and not whole and len(names := split_enumeration(filled[0][1])) > 1:
        return ((filled[0][0], split_item(name)) for name in names)
    if separator := _choose_separator([text for _, text in filled]):
        return split_rows(path, chain(sample, rest), separator)
    return ((number, split_item(text)) for number, text in chain(sample, rest))


def _choose_separator(texts: Sequence[str]) -> str:
    def weighted(separator: str) -> int:
        rows = (split_line(text, separator) for text in texts if not split_item(text)[1:])
        others = ([cell for cell in cells[1:] if not is_suffix(cell)] for cells in rows)
        return sum(bool(NUMBER.fullmatch(cells[0] or "1")) for cells in others if any(cells))

    best = max("\t;,|", key=weighted)
    if weighted(best):
        return best
    return "\t" if any("\t" in text.strip() or "\n" in text for text in texts) else ""


def _load(path: Path, lines: list[Line]) -> Any:
    """JSON, JSON Lines, YAML, or a list as Python prints it, which is YAML too."""
    import yaml

    text = "\n".join(line for _, line in lines)
    try:
        if kind_of(path) in _YAML or re.match(r"[\s\[{]*'", text):
            return yaml.load(text, yaml.BaseLoader)  # builds only strings, lists and dicts
        if len(lines) > 1 and re.fullmatch(r"\s*\{.*\}\s*", lines[0][1]):
            text = "[" + ",\n".join(line for _, line in lines) + "]"
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(path, f"not JSON ({error.msg})", lines[error.lineno - 1][0]) from error
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(path, "not a list: " + " ".join(str(error).split())) from error


def _record_lines(path: Path, data: Any) -> Iterator[Line]:
    """Tab-separated lines under a header, numbered by item."""
    if isinstance(data, dict):
        lists = [key for key, value in data.items() if isinstance(value, list)]
        named = [key for key in lists if column_of(key) in ("name", "phrase")]
        if not named and len(lists) == len(data) and _are_aliases(data):
            data = [{"name": name, "aliases": aliases} for name, aliases in data.items()]
        elif len(named) == 1 or len(lists) == len(data) == 1:
            data = data[(named or lists)[0]]
        elif any(column_of(key) in ("name", "phrase") for key in data):
            data = [data]
        elif not lists:
            data = [
                {"name": name, **(value if isinstance(value, dict) else {"weight": value})}
                for name, value in data.items()
            ]
    if not isinstance(data, list):
        cause = 'expected a list of names, or of objects such as {"name": ..., "aliases": [...]}'
        raise InputError(path, cause)
    given = (item for item in data if isinstance(item, dict))
    keys = list(dict.fromkeys(key for item in given for key in item))
    keys = keys or [*COLUMNS[: max((len(i) for i in data if isinstance(i, list)), default=1)]]
    name = next((key for key in keys if column_of(key) in ("name", "phrase")), keys[0])
    yield 1, join_cells(keys) + "\t"  # two cells, so that the rows are not taken for typed lines
    for number, item in enumerate(data, 1):
        if not isinstance(item, list):
            item = map((item if isinstance(item, dict) else {name: item}).get, keys)
        yield number, join_cells(map(_flatten, item))


def _are_aliases(lists: dict[Any, list[Any]]) -> bool:
    """Whether the items are spelt much like their keys, and so are not names under headings."""
    pairs = ((str(key), str(each)) for key, items in lists.items() for each in items)
    alike = [fuzz.ratio(*pair, processor=str.lower) >= 50 for pair in islice(pairs, HEADER_LINES)]
    return 2 * sum(alike) > len(alike)


def _flatten(value: Any) -> Any:
    if isinstance(value, list):
        return "|".join(each for each in value if isinstance(each, str))
    return "" if isinstance(value, dict) else value
