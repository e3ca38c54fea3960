"""Plain text. A name may cross a line, but not a blank one or a speaker's label."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from onoma_kws.transcripts.edits import Replacement
from onoma_kws.transcripts.lines import (
    Caption,
    Line,
    Piece,
    edit_captions,
    mark_lines,
    read_captions,
)
from onoma_kws.transcripts.tracks import Cue, FileToken, Track, tokens_of

LABEL = "<label>"
_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
_WRITTEN = re.compile(r"[^\s\ufeff](?:[^\r\n]*\S)?")


def lines_of(source: str) -> Iterator[tuple[int, re.Match[str]]]:
    """Yield the number of each line that is not blank, and its text less the space around it."""
    for number, line in enumerate(_LINE.finditer(source), 1):
        if written := _WRITTEN.search(source, *line.span(1)):
            yield number, written


def read(source: str, path: Path) -> list[Track]:
    return read_captions(_paragraphs(source))


def tokens_with_labels(source: str) -> list[FileToken]:
    """Return every word of a text. Those of a label have the speaker `LABEL`."""
    mark_lines(paragraphs := _paragraphs(source))
    cues = []
    for paragraph in paragraphs:
        for line in paragraph.lines:
            opens_turn = line is paragraph.lines[0]
            cues.append(Cue(line.text[: line.label], speaker=LABEL, opens_turn=opens_turn))
            cues.append(Cue(f"{line.text[line.label :]} "))
    return tokens_of(cues)


def edit(source: str, replacements: Sequence[Replacement]) -> str:
    return edit_captions(source, _paragraphs(source), replacements, lambda text, _: text)


def _paragraphs(source: str) -> list[Caption]:
    paragraphs, last, end = list[Caption](), -1, 0
    for number, line in lines_of(source):
        if number > last + 1:
            paragraphs.append(Caption([]))
        paragraphs[-1].lines.append(Line([Piece(*line.span(), line[0])], (end, line.start())))
        last, end = number, line.end()
    return paragraphs
