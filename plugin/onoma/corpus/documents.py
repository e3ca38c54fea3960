"""The text of web pages, feeds, Word files, slides and PDF, through the `documents` extra."""

import datetime
import io
import json
import logging
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from onoma.corpus.collection import Article
from onoma.corpus.dates import parse_date
from onoma.corpus.spreadsheets import Line, join_cells
from onoma_kws.errors import InputError
from onoma_kws.files import open_binary, read_lines
from onoma_kws.runtime.extras import MissingExtraError, naming_extras

MAX_DOCUMENT_BYTES = 200_000_000  # unpacked
_HEAD_BYTES = 4096
_COMPRESSED = (".gz", ".xz", ".bz2", ".zst")
_SIGNATURE = re.compile(
    r"""(?:\s|<\?[^>]*>|<!--(?:(?!-->).)*-->)*
    (?:(?P<html><!doctype\ html|<html) | (?P<rss><rss|<feed|<rdf:) | (?P<pdf>%PDF-)
    | (?P<sitemap><urlset|<sitemapindex) | (?P<opml><opml))""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


class UnreadableError(InputError):
    """A file gives no text. In a folder it is skipped and reported."""


def kind_of(path: Path) -> str:
    """Return the suffix that says how to read a file: its own, or the one that its start shows."""
    suffix = (path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path).suffix.lower()
    if suffix in (".html", ".docx", ".pptx", ".pdf") or not path.is_file():
        return suffix
    with suppress(Exception), open_binary(path) as file:  # its reader will name the fault
        return kind_of_content(file.read(_HEAD_BYTES)) or suffix
    return suffix


def kind_of_content(data: bytes) -> str:
    """Return .html, .rss (also for Atom), .pdf, .sitemap or .opml if the start shows it, or ""."""
    found = _SIGNATURE.match(data[:_HEAD_BYTES].decode(json.detect_encoding(data), "ignore"))
    return f".{found.lastgroup}" if found else ""


def text_lines(path: Path, encoding: str | None) -> Iterator[Line]:
    """`read_lines`, for the commands that take --encoding."""
    try:
        yield from read_lines(path, encoding)
    except InputError as error:
        if not error.cause.endswith("as UTF-8"):
            raise
        cause = f"{error.cause}, or give --encoding (cp1252 for Windows in Western languages)"
        raise InputError(path, cause, error.line) from error


def read_document(path: Path, kind: str) -> list[Article]:
    """Return a feed's entries, or another file's one article, with a line for each paragraph.

    Args:
        path: the file, compressed or not.
        kind: a key of `READERS`.

    Raises:
        UnreadableError: the file is damaged, too large or without text.
    """
    try:
        with open_binary(path) as file:
            data = file.read(MAX_DOCUMENT_BYTES + 1)
        return parse_document(data, kind)
    except InputError as error:
        raise UnreadableError(path, f"cannot be read as {kind} ({error.cause})") from error
    except ValueError as error:
        raise UnreadableError(path, str(error)) from error


def parse_document(data: bytes, kind: str, charset: str | None = None) -> list[Article]:
    """`read_document` for bytes, in the `charset` that a server stated. Raises ValueError."""
    try:
        if _unpacked_size(data) > MAX_DOCUMENT_BYTES:
            raise ValueError(f"it has over {MAX_DOCUMENT_BYTES:,} bytes")
        with naming_extras():
            articles = _page(data, charset) if kind == ".html" else READERS[kind](data)
            found = [each for each in articles if each.full_text.strip()]
    except MissingExtraError:
        raise
    except Exception as error:  # each library has its own ways to fail on a damaged file
        raise ValueError(f"cannot be read as {kind} ({error})") from error
    if not found:
        raise ValueError("has no text" + "; a scan needs OCR" * (kind == ".pdf"))
    return found


def feed_entries(data: bytes, charset: str | None = None) -> Iterator[tuple[str, Article]]:
    """Yield the link and the content of each entry of an RSS or Atom feed. Raises ValueError."""
    import feedparser

    headers = {"content-type": f"application/xml; charset={charset}"} if charset else {}
    # As a file, since feedparser would open a string that is an address.
    feed = feedparser.parse(io.BytesIO(data), response_headers=headers, resolve_relative_uris=False)
    if not feed.get("version"):
        raise ValueError("it is neither RSS nor Atom")
    if not data.rstrip(b"\0 \t\r\n").endswith(b">"):
        raise ValueError("it is cut short")
    for entry in feed.entries:
        text = "\n".join(part.value for part in entry.get("content", ())) or entry.get("summary")
        title, category = entry.get("title", ""), entry.get("category") or ""
        date = _date(entry.get("published") or entry.get("updated"))
        yield entry.get("link", ""), Article("", text or "", title, date, category)


def _date(written: str | None) -> datetime.date | None:
    """Return a publisher's date, or None if it is missing or unclear."""
    try:
        return parse_date(written) if written else None
    except ValueError:
        return None


def _unpacked_size(data: bytes) -> int:
    if not data.startswith(b"PK\3\4"):
        return len(data)
    return sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist())


def _page(data: bytes, charset: str | None = None) -> Iterator[Article]:
    """The page's own text, without menus, scripts, style sheets or readers' comments."""
    import trafilatura

    logging.getLogger("trafilatura").setLevel(logging.CRITICAL)  # we report an empty page
    page: Any = trafilatura.bare_extraction(
        data.decode(charset, "replace") if charset else data,
        with_metadata=True,
        include_comments=False,
        prune_xpath=["//nav", "//footer", "//aside"],  # it keeps these on a short page
        date_extraction_params={"extensive_search": False, "original_date": True},
    )
    if page:
        yield Article("", page.text or "", page.title or "", _date(page.date))


def _feed(data: bytes) -> Iterator[Article]:
    return (article for _, article in feed_entries(data))


def _word(data: bytes) -> Iterator[Article]:
    import docx

    yield Article("", "\n".join(_word_lines(docx.Document(io.BytesIO(data)).element.body)))


def _word_lines(parent: Any) -> Iterator[str]:
    """Paragraphs and table rows, with those in content controls and tracked insertions."""
    for child in parent:
        if child.tag == f"{_WORD}p":
            runs = child.xpath(".//w:r[not(ancestor::w:moveFrom)]")
            yield "".join(run.text for run in runs)
        elif child.tag == f"{_WORD}tr":
            yield join_cells(" ".join(_word_lines(cell)) for cell in child.findall(f"{_WORD}tc"))
        else:
            yield from _word_lines(child)


def _slides(data: bytes) -> Iterator[Article]:
    import pptx

    lines: list[str] = []
    for slide in pptx.Presentation(io.BytesIO(data)).slides:
        lines += _shape_lines(slide.shapes)
        if slide.has_notes_slide and slide.notes_slide.notes_text_frame:
            lines.append(slide.notes_slide.notes_text_frame.text)
    yield Article("", "\n\n".join(lines).replace("\v", "\n"))


def _shape_lines(shapes: Iterable[Any]) -> Iterator[str]:
    for shape in shapes:
        yield from _shape_lines(getattr(shape, "shapes", ()))
        if shape.has_text_frame:
            yield shape.text_frame.text
        if getattr(shape, "has_table", False):
            yield from (join_cells(cell.text for cell in row.cells) for row in shape.table.rows)


def _pdf(data: bytes) -> Iterator[Article]:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.ERROR)  # it warns of each fault that it mends
    text = "\n\n".join(page.extract_text() for page in pypdf.PdfReader(io.BytesIO(data)).pages)
    yield Article("", unicodedata.normalize("NFKC", text.replace("™", "")))  # parts ligatures


READERS: dict[str, Callable[[bytes], Iterator[Article]]] = {
    **dict.fromkeys((".html", ".htm", ".xhtml"), _page),
    **dict.fromkeys((".rss", ".atom", ".xml"), _feed),
    ".docx": _word,
    ".pptx": _slides,
    ".pdf": _pdf,
}
