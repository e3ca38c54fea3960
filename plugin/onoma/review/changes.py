"""`changes.tsv`: a row for each edit, in which an editor can give a verdict."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice
from pathlib import Path

from rapidfuzz.distance import Indel

from onoma.corpus.documents import kind_of, text_lines
from onoma.corpus.lexical import is_common_word
from onoma.corpus.spreadsheets import (
    HEADER_LINES,
    WORKBOOKS,
    Line,
    heading_key,
    join_cells,
    read_sheets,
    split_rows,
    splits_of,
)
from onoma_kws.errors import InputError
from onoma_kws.languages.spelling import fold
from onoma_kws.outputs import is_ours

CHANGES = "changes.tsv"
HEADER = "document\tstart\tend\told\tnew\tprobability\treason\tverdict\tcontext\trecording\tid\n"
RIGHT, WRONG = "right", "wrong"
_COLUMNS = HEADER.split()
_SAYINGS = {
    RIGHT: "right ok okay yes y true 1 correct good accept accepted ✓ ✔",
    WRONG: "wrong no n x false 0 incorrect bad reject rejected undo ✗ ✘",
}
_VERDICTS = {word: verdict for verdict, words in _SAYINGS.items() for word in words.split()}

_NEIGHBOURS = 8  # words on each side, by which a place is told from one in another recording
# Digests of the document, of the place's words and of the new words; the place's first and stop.
_ID = re.compile(r"(?P<place>d\w{8}-(?P<first>\d{1,9})-(?P<stop>\d{1,9})-\w{8})-(?P<new>\w{4})")
_FORMULA = re.compile(r"'*[=+\-@]")
_LOST_LETTER = re.compile(r"\?\w|\ufffd")
_BOUNDARY = re.compile(r"(?<!\w)|(?!\w)")
_OUTSIDE = re.compile(r"(\W*).*?((?:['’][sS])?\W*)", re.DOTALL)
_LEAST_LIKENESS = 0.5  # to the row's words, of a typed name that could be a remark
_MISTYPED = 0.75  # the likeness of a word to the verdict that it was meant for


@dataclass(frozen=True)
class Change:
    """A row. With the verdict `WRONG` the old words stand, and otherwise the new."""

    document: str
    start: float | None  # seconds in the recording
    end: float | None
    old: str
    new: str
    probability: float | None
    reason: str
    verdict: str = ""  # or RIGHT, or WRONG
    context: str = ""  # the old words among their neighbours
    recording: str = ""
    place: str = ""  # from `place_id`; empty in a row that the editor added
    span: tuple[int, int] = (0, 0)  # the place's first and stop among the document's tokens
    replaced: str | None = None  # what onoma had proposed, where the editor typed `new`
    source: str = ""  # the file and line that it was read from


def document_id(document: str) -> str:
    """Return how the id of each place in a document begins."""
    return f"d{_digest(document, 8)}"


def place_id(document: str, words: Sequence[str], first: int, stop: int) -> str:
    """Return an id for tokens [first, stop) of a document's first pass, which Excel leaves be."""
    around = " ".join(words[max(first - _NEIGHBOURS, 0) : stop + _NEIGHBOURS])
    return f"{document_id(document)}-{first}-{stop}-{_digest(around, 8)}"


def _digest(text: str, length: int) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:length]


def changes_path(out_dir: Path, corrections: Sequence[Path]) -> Path:
    """Return where to list the edits: `CHANGES`, or changes-2.tsv if that is the editor's."""
    numbered = (out_dir / f"changes-{number}.tsv" for number in count(2))
    return next(
        path
        for path in chain([out_dir / CHANGES], numbered)
        if not (corrections and path.exists())
        or (is_ours(path) and not any(map(path.samefile, corrections)))
    )


def change_lines(changes: Iterable[Change]) -> str:
    """Return the rows that go under `HEADER`. Text that would be a formula gets an apostrophe."""
    lines = []
    for each in changes:
        cells = vars(each) | {"id": f"{each.place}-{_digest(each.new, 4)}"}
        texts = ("" if cells[name] is None else str(cells[name]) for name in _COLUMNS)
        lines.append(join_cells("'" * bool(_FORMULA.match(text)) + text for text in texts) + "\n")
    return "".join(lines)


def read_changes(path: Path, encoding: str | None = None) -> list[Change]:
    """Read `changes.tsv`, also as a spreadsheet program saves it.

    A name that the editor typed, as the verdict or over the new words, comes back as `new` with the
    punctuation that goes with it, and with the verdict `RIGHT`.

    Raises:
        InputError: the file has no header, or a verdict is not understood.
    """
    sheets = (
        read_sheets(path).values() if kind_of(path) in WORKBOOKS else [text_lines(path, encoding)]
    )
    for lines in map(iter, sheets):
        for _, text in islice(lines, HEADER_LINES):
            for separator, cells in splits_of(text):
                if {"old", "new"} <= set(headings := list(map(heading_key, cells))):
                    return list(_changes(path, lines, separator, headings))
    raise InputError(path, f'not a list of changes: no header has "old" and "new", as in {CHANGES}')


def _changes(
    path: Path, lines: Iterable[Line], separator: str, headings: list[str]
) -> Iterator[Change]:
    for line, cells in split_rows(path, lines, separator):
        if not "".join(cells).strip() or list(map(heading_key, cells)) == headings:
            continue
        try:
            if "".join(cells[len(headings) :]).strip():
                raise ValueError("more cells than headings; a verdict goes in the column verdict")
            row = dict.fromkeys(_COLUMNS, "") | dict(zip(headings, map(_text, cells), strict=False))
            yield _change(row, f"{path}:{line}")
        except ValueError as error:
            raise InputError(path, str(error), line) from error


def _text(cell: str) -> str:
    text = " ".join(cell.split())
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _change(row: dict[str, str], source: str) -> Change:
    old, new, typed, replaced = row["old"], row["new"], row["verdict"], None
    found = _ID.fullmatch(row["id"])
    if row["id"] and not found:
        raise ValueError(f"{row['id']!r} is not an id that onoma wrote; have the columns moved?")
    if not (found or (old and (new or typed))):
        raise ValueError("a row with no id needs the old words and the new")
    is_retyped = found["new"] != _digest(new, 4) if found else not row["probability"]
    verdict = _VERDICTS.get(typed.lower().rstrip(".!"), "")
    if typed and not verdict:
        _require_name(typed, old, new)
        new, replaced = _with_surroundings(typed, old, new), new
    elif verdict != WRONG and is_retyped:
        if _LOST_LETTER.search(new):
            raise ValueError(f"{new!r} lost a letter in saving; save as UTF-8 or as a workbook")
        if not new:  # the editor struck the new words out
            verdict = WRONG
        else:
            new, replaced = _with_surroundings(new, old, ""), ""
    if replaced is not None:
        verdict = RIGHT
        if new == old:
            new, replaced, verdict = replaced, None, WRONG
    start, end, probability = (_number(row[name]) for name in ("start", "end", "probability"))
    if row["start"] and start is None and not found:
        raise ValueError(f"the start must be in seconds, not {row['start']!r}")
    return Change(
        *(row["document"], start, end, old, new, probability, row["reason"], verdict),
        *(row["context"], row["recording"], found["place"] if found else ""),
        (int(found["first"]), int(found["stop"])) if found else (0, 0),
        replaced,
        source,
    )


def _number(cell: str) -> float | None:
    """None for what a spreadsheet has made a date of: the id says where the row belongs."""
    return float(cell.replace(",", ".")) if re.fullmatch(r"\d+([.,]\d+)?", cell) else None


def _require_name(typed: str, old: str, new: str) -> None:
    """A remark such as "check", or a mistyped verdict, must not be written into the transcript."""

    def likeness(*texts: str) -> float:
        return max(Indel.normalized_similarity(fold(typed), fold(each)) for each in texts)

    has_rare_name = any(
        word[0].isupper() and not is_common_word(word, "en") for word in re.findall(r"\w+", typed)
    )
    is_name = has_rare_name and likeness(*_VERDICTS) < _MISTYPED
    if typed.endswith("?") or not (is_name or likeness(old, new) >= _LEAST_LIKENESS):
        raise ValueError(
            f'the verdict {typed!r} is not "right" or "wrong", nor a name like {new or old!r}. '
            "To write these very words, type them in the column new"
        )


def _with_surroundings(typed: str, old: str, proposed: str) -> str:
    """Add what the edit had left alone and the editor did not type again: marks, 's, a forename."""
    if not proposed:
        opening, closing = _OUTSIDE.fullmatch(old).groups()  # type: ignore[union-attr]
        proposed = f"{opening}_{closing}"
    cuts = [each.start() for each in _BOUNDARY.finditer(proposed)]
    heads = [proposed[:at] for at in cuts if old.startswith(proposed[:at])]
    tails = [proposed[at:] for at in cuts if old.endswith(proposed[at:])]
    return min(
        (
            head + typed + tail
            for head in ["", *heads]
            for tail in ["", *tails]
            if not (head[-1:].isalnum() or tail[:1].isalnum())
        ),
        key=lambda text: (Indel.distance(fold(text), fold(proposed)), len(text)),
    )
