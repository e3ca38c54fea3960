"""Plain text. A name may cross a line, but not a blank one."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from onoma_kws.transcripts.edits import Replacement
from onoma_kws.transcripts.letters import patch_spans
from onoma_kws.transcripts.tracks import Cue, Track, tokens_of

_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
_WRITTEN = re.compile(r"[^\s\ufeff](?:[^\r\n]*\S)?")


def lines_of(source: str) -> Iterator[tuple[int, re.Match[str]]]:
    """Yield the number of each line that is not blank, and its text less the space around it."""
    for number, line in enumerate(_LINE.finditer(source), 1):
        if written := _WRITTEN.search(source, *line.span(1)):
            yield number, written


def read(source: str, path: Path) -> list[Track]:
    cues, last = [], 0
    for number, line in lines_of(source):
        cues.append(Cue(line[0] + " ", opens_turn=number > last + 1))
        last = number
    return [Track(tokens_of(cues))]


def edit(source: str, replacements: Sequence[Replacement]) -> str:
    return patch_spans(source, [(0, len(source))], replacements)
