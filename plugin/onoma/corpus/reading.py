"""Articles from JSON Lines files, text files and folders of either, compressed or not."""

import datetime
import json
import logging
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from onoma.corpus.dates import parse_date
from onoma.corpus.record import Article
from onoma_kws.errors import InputError
from onoma_kws.files import read_lines

log = logging.getLogger(__name__)

MAX_ARTICLE_CHARACTERS = 20_000_000
_COMPRESSED = (".gz", ".xz", ".bz2", ".zst")
_JSON_LINES = (".jsonl", ".ndjson", ".json")
_TEXT = (".txt", ".text", ".md", "")
_TABLES = (".csv", ".tsv", ".xlsx", ".parquet")
_DATE_IN_NAME = re.compile(r"(?<!\d)(?:19|20)\d\d-[01]\d-[0-3]\d(?!\d)")


def read_articles(paths: Iterable[Path]) -> Iterator[Article]:
    """Stream the articles of each path in turn, and of a folder's files in order of name.

    A JSON Lines file holds one object a line, with `text` and optionally `id`, `title`, `date` and
    `category`. A text file in a folder is one article. A text file named directly holds one
    article a line.
    """
    for path in map(Path, paths):
        if path.is_dir():
            yield from _read_folder(path)
        else:
            yield from _read_file(path)


def holds_articles(path: Path) -> bool:
    """Whether a path is a folder or JSON Lines, rather than lines of text."""
    return path.is_dir() or _kind(path) in _JSON_LINES


def _kind(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path).suffix.lower()


def _read_folder(folder: Path) -> Iterator[Article]:
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and _kind(path) in _JSON_LINES + _TEXT
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    if not files:
        raise InputError(folder, "holds no .txt or .jsonl files")
    for path in files:
        if _kind(path) in _JSON_LINES:
            yield from _read_file(path)
        else:
            name = path.relative_to(folder).as_posix()
            yield Article(name, _whole_text(path), date=_date_in_name(name))


def _whole_text(path: Path) -> str:
    """A file's text with hard-wrapped lines joined, since a line end closes a sentence."""
    parts, size, previous = [], 0, 0
    for number, line in read_lines(path):
        size += len(line)
        _check_size(size, path, number)
        wrapped = number == previous + 1 and line.lstrip()[:1].islower()
        parts += [" " if wrapped else "\n", line]
        previous = number
    return "".join(parts[1:])


def _read_file(path: Path) -> Iterator[Article]:
    if _kind(path) in _TABLES:
        raise InputError(path, 'a table is not a corpus; write JSON Lines with a "text" field')
    lines = read_lines(path)
    first = next(lines, None)
    if first is None:
        log.warning("%s is empty", path)
        return
    if _kind(path) in _JSON_LINES and first[1].lstrip().startswith("["):
        raise InputError(path, "a JSON array; `jq -c '.[]'` turns it into JSON Lines", first[0])
    is_json = _kind(path) in _JSON_LINES or first[1].lstrip().startswith('{"')
    date = _date_in_name(path.name)
    for number, line in chain([first], lines):
        _check_size(len(line), path, number)
        name = f"{path.name}:{number}"
        try:
            yield _from_json(line, name, date) if is_json else Article(name, line, date=date)
        except ValueError as error:
            raise InputError(path, str(error), number) from error


def _check_size(characters: int, path: Path, line: int) -> None:
    if characters > MAX_ARTICLE_CHARACTERS:
        cause = f"an article of over {MAX_ARTICLE_CHARACTERS:,} characters; split it"
        raise InputError(path, cause, line)


def _from_json(line: str, name: str, date: datetime.date | None) -> Article:
    try:
        record = json.loads(line.lstrip("\ufeff"), strict=False)
    except (json.JSONDecodeError, RecursionError) as error:
        cause = getattr(error, "msg", "nested too deeply")
        raise ValueError(f"not JSON Lines, which has one object a line ({cause})") from error
    if not isinstance(record, dict):
        raise ValueError("not JSON Lines, which has one object a line")
    fields = {key.strip().lower(): value for key, value in record.items()}
    if "text" not in fields:
        raise ValueError(f'no "text" field among {", ".join(map(repr, list(record)[:10]))}')
    written_date = _text(fields, "date").strip()
    return Article(
        id=_text(fields, "id") or name,
        text=_text(fields, "text"),
        title=_text(fields, "title"),
        date=parse_date(written_date) if written_date else date,
        category=_text(fields, "category").strip(),
    )


def _text(fields: dict[str, Any], key: str) -> str:
    value = fields.get(key)
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return "\n".join(value)
    if isinstance(value, list | dict):
        raise ValueError(f'"{key}" must be a string')
    return "" if value is None else str(value)


def _date_in_name(name: str) -> datetime.date | None:
    match = _DATE_IN_NAME.search(name)
    try:
        return parse_date(match[0]) if match else None
    except ValueError:
        return None
