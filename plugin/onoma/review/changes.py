"""`changes.tsv`: a row for each edit, in which an editor can give a verdict."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count, islice
from pathlib import Path

from onoma.corpus.documents import kind_of, text_lines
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
from onoma.review.typed_names import repeated, sounds_like, with_surroundings
from onoma_kws.errors import InputError
from onoma_kws.outputs import is_ours

CHANGES = "changes.tsv"
HEADER = "document\tstart\tend\told\tnew\tprobability\treason\tverdict\tcontext\trecording\tid\n"
COLUMNS = HEADER.split()
RIGHT, WRONG = "right", "wrong"
RESCORED = "rescoring"  # the reason of an edit that writes no name
VERBATIM = "typed in the report"  # the reason of a row whose new words lack no punctuation
_SAYINGS = {
    RIGHT: "right ok okay yes y true 1 correct good accept accepted ✓ ✔",
    WRONG: "wrong no n x false 0 incorrect bad reject rejected undo ✗ ✘",
}
_VERDICTS = {word: verdict for verdict, words in _SAYINGS.items() for word in words.split()}

CONTEXT = 5  # words on each side
_LONGEST = 500  # characters
_NEIGHBOURS = 8  # words on each side, by which a place is told from one in another recording
# Digests of the document, of the place's words and of the new words; the place's first and stop.
_ID = re.compile(r"(?P<place>d\w{8}-(?P<first>\d{1,9})-(?P<stop>\d{1,9})-\w{8})-(?P<new>\w{4})")
_FORMULA = re.compile(r"'*[=+\-@]")
_LOST_LETTER = re.compile(r"\?\w|\ufffd")


@dataclass(frozen=True)
class Change:
    """A row of `changes.tsv`. With the verdict `WRONG` the old words stand, else the new."""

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
    span: tuple[int, int] = (0, 0)  # the first and stop of `old` among the document's tokens
    replaced: str | None = None  # where the editor typed `new`: what onoma had proposed, or ""
    source: str = ""  # the file and line that it was read from

    def neighbours(self) -> tuple[list[str], list[str]]:
        """Return the words of `context` before the old words, and those after."""
        before, old, after = self.context.partition(f"[{self.old}]")
        return (before.split(), after.split()) if old else ([], [])

    def cells(self) -> dict[str, str]:
        """Return its text in each of `COLUMNS`."""
        values = vars(self) | {"id": self.place and f"{self.place}-{_digest(self.new, 4)}"}
        return {name: "" if values[name] is None else str(values[name]) for name in COLUMNS}


def document_id(document: str) -> str:
    """Return how the id of each place in a document begins."""
    return f"d{_digest(document, 8)}"


def place_id(document: str, words: Sequence[str], first: int, stop: int) -> str:
    """Return an id for tokens [first, stop) of a document's first pass, which Excel leaves be."""
    around = " ".join(words[max(first - _NEIGHBOURS, 0) : stop + _NEIGHBOURS])
    return f"{document_id(document)}-{first}-{stop}-{_digest(around, 8)}"


def find_span(row: Change, document: str, words: Sequence[str]) -> tuple[int, int] | None:
    """Return where a row with an id is among a document's tokens: by its id, else its context."""
    first, stop = map(int, row.place.split("-")[1:3])
    if row.place == place_id(document, words, first, stop):
        return row.span
    text, context = (re.sub(r"[][]", "", f" {x} ") for x in (" ".join(words), row.context))
    if len(context.split()) < CONTEXT or text.count(context) != 1:
        return None
    shift = text[: text.index(context)].count(" ") + min(first, CONTEXT) - first
    return row.span[0] + shift, row.span[1] + shift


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
    return "".join(
        join_cells("'" * bool(_FORMULA.match(text)) + text for text in each.cells().values()) + "\n"
        for each in changes
    )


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
            row = dict.fromkeys(COLUMNS, "") | dict(zip(headings, map(_text, cells), strict=False))
            yield _change(row, f"{path}:{line}")
        except ValueError as error:
            raise InputError(path, str(error), line) from error


def _text(cell: str) -> str:
    text = " ".join(cell.split())
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _change(row: dict[str, str], source: str) -> Change:
    old, new, said = row["old"], row["new"], row["verdict"]
    found = _ID.fullmatch(row["id"])
    if row["id"] and not found:
        raise ValueError(f"{row['id']!r} is not an id that onoma wrote; have the columns moved?")
    if not (found or (old and (new or said))):
        raise ValueError("a row with no id needs the old words and the new")
    if max(map(len, (old, new, said))) > _LONGEST:
        raise ValueError(f"old, new and verdict can each have up to {_LONGEST} characters")
    start, end, probability = (_number(row[name]) for name in ("start", "end", "probability"))
    if row["start"] and start is None and not found:
        raise ValueError(f"the start must be in seconds, not {row['start']!r}")
    verdict = _VERDICTS.get(said.lower().rstrip(".!"), "")
    change = Change(
        *(row["document"], start, end, old, new, probability, row["reason"], verdict),
        *(row["context"], row["recording"], found["place"] if found else ""),
        span=(int(found["first"]), int(found["stop"])) if found else (0, 0),
        source=source,
    )
    if said and not verdict:
        return _retyped(change, said, new, is_verdict=True)
    is_retyped = found["new"] != _digest(new, 4) if found else probability is None
    if verdict == WRONG or not is_retyped:
        return change
    if _LOST_LETTER.search(new):
        raise ValueError(f"{new!r} lost a letter in saving; save as UTF-8 or as a workbook")
    return _retyped(change, new, "") if new else replace(change, verdict=WRONG)


def _retyped(row: Change, typed: str, proposed: str, is_verdict: bool = False) -> Change:
    """Return the row with a typed name, and widened to any neighbours that the name repeats."""
    before, after = row.neighbours()
    head, tail = repeated(typed, before, row.old, after)
    own = " ".join(typed.split()[head : -tail or None])
    if is_verdict and not sounds_like(own, row.old, proposed):
        raise ValueError(
            f'the verdict {typed!r} is not "right" or "wrong", and does not sound like '
            f"{row.old or proposed!r}. To write these very words, type them in the column new"
        )

    def widened(text: str) -> str:
        return " ".join([*before[len(before) - head :], *text.split(), *after[:tail]])

    old, proposed = widened(row.old), proposed and widened(proposed)
    is_whole = row.reason == VERBATIM and not (is_verdict or head or tail)
    new = typed if is_whole else with_surroundings(typed, old, proposed)
    if new == old:
        return replace(row, verdict=WRONG)
    span = (row.span[0] - head, row.span[1] + tail) if row.place else row.span
    return replace(row, old=old, new=new, verdict=RIGHT, span=span, replaced=proposed)


def _number(cell: str) -> float | None:
    """Return a cell's number, or None if a spreadsheet has made a date of it."""
    return float(cell.replace(",", ".")) if re.fullmatch(r"\d+([.,]\d+)?", cell) else None
