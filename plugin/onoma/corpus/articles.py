"""Articles from files and folders, with a count of what was read and what was skipped."""

import datetime
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from onoma.corpus.collection import Article
from onoma.corpus.dates import date_in_name, parse_date
from onoma.corpus.documents import READERS, UnreadableError, kind_of, read_document, text_lines
from onoma.corpus.spreadsheets import (
    HEADER_LINES,
    WORKBOOKS,
    Line,
    heading_key,
    read_sheets,
    split_rows,
    splits_of,
)
from onoma_kws.errors import InputError
from onoma_kws.files import json_records

logger = logging.getLogger(__name__)

MAX_ARTICLE_CHARACTERS = 20_000_000
_JSON = (".jsonl", ".ndjson", ".json")
_TABLES = (".csv", ".tsv", *WORKBOOKS)
_TEXT = (".txt", ".text", ".md", "")
_UNSUPPORTED = (".rtf", ".doc", ".odt", ".ppt", ".epub", ".eml", ".mht", ".mhtml", ".parquet")
# The names of each field, by precedence.
_FIELDS = {
    "text": ("text", "body", "content", "article", "fulltext", "summary", "description"),
    "title": ("title", "headline"),
    "date": ("date", "published", "publishedat", "publisheddate", "publishdate", "pubdate"),
    "id": ("id",),
    "category": ("category", "section"),
}
_NAMED = 20  # files that are named for each reason to skip


def read_articles(
    paths: Iterable[Path | Article], encoding: str | None = None
) -> Iterator[Article]:
    """Stream the articles of each path in turn, then log how many were read and what was skipped.

    Args:
        paths: files and folders in the formats of docs/training.md. A text file in a folder is
            one article; named directly, it holds one article a line. An `Article` is passed on.
        encoding: that of text files which are neither UTF-8 nor UTF-16.
    """
    reader = ArticleReader(encoding)
    for each in paths:
        yield from [each] if isinstance(each, Article) else reader.read(Path(each))
    reader.report()


def holds_articles(path: Path) -> bool:
    """Whether a path holds articles in a form other than lines of text."""
    return path.is_dir() or kind_of(path) in (*_JSON, *_TABLES, *READERS)


class ArticleReader:
    """Reads files and folders, and counts what it has read and skipped."""

    def __init__(self, encoding: str | None = None, as_texts: bool = False) -> None:
        """With `as_texts`, each text file or table is one article, even when named directly."""
        self.file = Path()  # the one that the last article came from
        self._encoding, self._as_texts = encoding, as_texts
        self._files = self._articles = self._undated = self._empty = 0
        self._skipped: dict[str, list[Path]] = defaultdict(list)

    def read(self, path: Path) -> Iterator[Article]:
        """Yield the articles of a file, or of a folder's files in order of name."""
        if not path.is_dir():
            yield from self._read_file(path, path.name, self._as_texts)
            return
        before = self._files
        for file in self._files_in(path):
            try:
                yield from self._read_file(file, file.relative_to(path).as_posix(), True)
            except UnreadableError as error:
                self._skipped[error.cause].append(file)
        if self._files == before and not self._as_texts:
            self.report_skipped()
            raise InputError(path, "holds no text, JSON, table, web page, feed, Word file or PDF")

    def report(self) -> None:
        gaps = {"with no date": 0 if self._as_texts else self._undated, "with no text": self._empty}
        said = "".join(f", {count:,} {gap}" for gap, count in gaps.items() if count)
        if self._files:
            counts = _some(self._files, "file"), _some(self._articles, "article")
            logger.info("Read %s: %s%s", *counts, said)
        self.report_skipped()

    def report_skipped(self) -> None:
        for reason, paths in self._skipped.items():
            more = [f"and {len(paths) - _NAMED:,} more"] if len(paths) > _NAMED else []
            named = ", ".join([*map(str, paths[:_NAMED]), *more])
            logger.warning("Skipped %s, %s: %s", _some(len(paths), "file"), reason, named)
        self._skipped.clear()

    def _files_in(self, folder: Path) -> Iterator[Path]:
        for path in sorted(set(folder.iterdir()) - set(folder.glob(".onoma-*"))):
            if reason := _reason_to_skip(path):
                self._skipped[reason].append(path)
            else:
                yield from self._files_in(path) if path.is_dir() else [path]

    def _read_file(self, path: Path, name: str, is_whole: bool) -> Iterator[Article]:
        before, date = self._articles, date_in_name(name)
        self.file = path
        if self._as_texts and kind_of(path) in _TABLES:
            articles = _table_as_text(path, name, self._encoding)
        else:
            articles = _articles_in(path, name, is_whole, self._encoding)
        for article in articles:
            if date and not article.date:
                article = replace(article, date=date)
            self._articles += 1
            self._undated += not article.date
            self._empty += not (article.text or article.title)
            yield article
        if self._articles == before:
            self._skipped["empty"].append(path)
        else:
            self._files += 1


def _some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _reason_to_skip(path: Path) -> str:
    if path.name.startswith((".", "~$")):
        return "hidden"
    if not path.is_dir():
        is_known = path.is_file() and (holds_articles(path) or kind_of(path) in _TEXT)
        return "" if is_known else "not in a known format"
    if path.is_symlink() and any(path.samefile(each) for each in path.absolute().parents):
        return "a link to a folder above it"
    stem = path.name.removesuffix("_files")
    pages = (path.with_name(stem + suffix) for suffix in (".html", ".htm"))
    return "a saved page's resources" if stem != path.name and any(map(Path.exists, pages)) else ""


def _articles_in(path: Path, name: str, is_whole: bool, encoding: str | None) -> Iterator[Article]:
    kind = kind_of(path)
    if kind in _UNSUPPORTED:
        raise InputError(path, f"{kind} cannot be read; save it as .docx, CSV or plain text")
    if kind in (".opml", ".sitemap"):
        raise UnreadableError(path, "it holds addresses, not articles; see docs/feeds.md")
    if kind in READERS:
        articles = read_document(path, kind)
        for number, article in enumerate(articles, 1):
            text = _unwrap(path, enumerate(article.text.split("\n"), 1))
            yield replace(article, id=f"{name}:{number}" if articles[1:] else name, text=text)
        return
    lines = text_lines(path, encoding)
    records: Iterator[tuple[int, Any]]
    if kind in WORKBOOKS:
        records = chain.from_iterable(_rows(path, iter(s)) for s in read_sheets(path).values())
    elif kind in _TABLES:
        records = _rows(path, lines)
    elif kind in _JSON:
        records = json_records(path, lines)
    elif is_whole:
        yield from (Article(name, text) for text in [_unwrap(path, lines)] if text)
        return
    else:
        first = list(islice(lines, 1))
        lines = chain(first, lines)
        if first and first[0][1].lstrip().startswith('{"'):  # a pipe has no suffix
            records = json_records(path, lines)
        else:
            records = ((number, {"text": line}) for number, line in lines)
    for number, record in records:
        try:
            article = _to_article(record, f"{name}:{number}")
        except ValueError as error:
            raise InputError(path, str(error), number) from error
        _check_size(len(article.text), path, number)
        yield article


def _table_as_text(path: Path, name: str, encoding: str | None) -> Iterator[Article]:
    is_workbook = kind_of(path) in WORKBOOKS
    lines = chain(*read_sheets(path).values()) if is_workbook else text_lines(path, encoding)
    yield Article(name, _unwrap(path, lines))


def _unwrap(path: Path, lines: Iterable[Line]) -> str:
    """Join hard-wrapped lines, since a line end closes a sentence."""
    parts, size, previous = [], 0, 0
    for number, line in lines:
        if line.strip():
            size += len(line)
            _check_size(size, path, number)
            wrapped = number == previous + 1 and line.lstrip()[:1].islower()
            parts += [" " if wrapped else "\n", line]
            previous = number
    return "".join(parts[1:])


def _check_size(characters: int, path: Path, line: int) -> None:
    if characters > MAX_ARTICLE_CHARACTERS:
        cause = f"an article of over {MAX_ARTICLE_CHARACTERS:,} characters; split it"
        raise InputError(path, cause, line)


def _rows(path: Path, lines: Iterator[Line]) -> Iterator[tuple[int, Any]]:
    sample = list(islice(lines, HEADER_LINES))
    headers = (
        (place, separator, cells)
        for wanted in (_FIELDS["text"], _FIELDS["title"])
        for place, (_, text) in enumerate(sample)
        for separator, cells in splits_of(text)
        if any(heading_key(cell) in wanted for cell in cells)
    )
    place, separator, headings = next(headers, (0, "", []))
    if sample and not headings:
        raise UnreadableError(path, 'a table with no column headed "text" or "title"')
    if len(headings) == 1 and kind_of(path) != ".csv":
        separator = "\t"
    for number, cells in split_rows(path, chain(sample[place + 1 :], lines), separator or ","):
        if "".join(cells[len(headings) :]).strip():
            cause = "more cells than columns; put a cell with a comma in quotation marks"
            raise InputError(path, cause, number)
        if "".join(cells).strip() and cells != headings:
            yield number, dict(zip(headings, chain(cells, [""] * len(headings)), strict=False))


def _to_article(record: Any, name: str) -> Article:
    if not isinstance(record, dict):
        raise ValueError('expected an object with a "text" field')
    given = {heading_key(key): value for key, value in record.items()}
    if given.keys().isdisjoint(_FIELDS["text"] + _FIELDS["title"]):
        raise ValueError(f'no "text" field among {", ".join(map(repr, list(record)[:10]))}')
    key, text, title, date, category = (
        _field(given, each) for each in ("id", "text", "title", "date", "category")
    )
    day: datetime.date | None = parse_date(date.strip()) if date.strip() else None
    return Article(key or name, text, title, day, category.strip())


def _field(given: Mapping[str, Any], field: str) -> str:
    key = next((key for key in _FIELDS[field] if given.get(key) not in (None, "")), "")
    value = given.get(key, "") if key else ""
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return "\n".join(value)
    if isinstance(value, list | dict):
        raise ValueError(f'"{key}" must be a string')
    return str(value)
