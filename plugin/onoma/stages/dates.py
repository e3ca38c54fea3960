"""The day on which each document was spoken."""

import datetime
import json
import re
from pathlib import Path

from onoma.corpus.dates import parse_date
from onoma_kws.errors import InputError
from onoma_kws.files import read_lines


def read_dates(path: Path) -> dict[str, datetime.date]:
    """Read lines of `document date`, or JSON Lines with an `id` and a `date`."""
    dates = {}
    for number, line in read_lines(path):
        try:
            document, written = _fields(line.strip())
            if written and written.lower() != "date":
                dates[document] = parse_date(written)
        except ValueError as error:
            raise InputError(path, str(error), number) from error
    if not dates:
        raise InputError(path, "holds no dates")
    return dates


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
