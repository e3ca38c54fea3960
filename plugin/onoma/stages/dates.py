"""The day on which each document was spoken."""

import datetime
import json
import re
from collections.abc import Iterator
from pathlib import Path

from onoma.corpus.dates import parse_date
from onoma.corpus.spreadsheets import HEADER_LINES, Line, heading_key, split_rows, splits_of
from onoma_kws.errors import InputError
from onoma_kws.files import read_lines

_ID_HEADINGS = ("document", "id", "recording")


def read_dates(path: Path) -> dict[str, datetime.date]:
    """Read lines of `document date`, or a table or JSON Lines with an `id` and a `date`."""
    dates: dict[str, datetime.date] = {}
    for number, (document, written) in _rows(path, list(read_lines(path))):
        try:
            if written and dates.setdefault(document, day := parse_date(written)) != day:
                raise ValueError(f"{document} has two dates")
        except ValueError as error:
            raise InputError(path, str(error), number) from error
    if not dates:
        raise InputError(path, "holds no dates")
    return dates


def _rows(path: Path, lines: list[Line]) -> Iterator[tuple[int, tuple[str, str]]]:
    for place, (_, text) in enumerate(lines[:HEADER_LINES]):
        separator, cells = next(splits_of(text))
        headings = list(map(heading_key, cells))
        if "date" in headings and headings[1:] not in ([], ["date"]) and not text.startswith("{"):
            date = headings.index("date")
            key = next((headings.index(h) for h in _ID_HEADINGS if h in headings), int(date == 0))
            for number, row in split_rows(path, lines[place + 1 :], separator):
                if row != cells and len(row) > max(key, date):
                    yield number, (row[key].strip(), row[date].strip())
            return
    for number, line in lines:
        try:
            if (fields := _fields(line.strip()))[1].lower() != "date":
                yield number, fields
        except ValueError as error:
            raise InputError(path, str(error), number) from error


def _fields(line: str) -> tuple[str, str]:
    if line.startswith("{"):
        row = json.loads(line)
        if "id" not in row:
            raise ValueError("the line has no id")
        return str(row["id"]), str(row.get("date") or "")
    document, *rest = re.split(r"[\s,;]+", line.replace('"', ""), maxsplit=1)
    if not rest:
        raise ValueError("expected a document and its date")
    return document, rest[0]
