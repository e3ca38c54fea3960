"""Kaldi's `text`: an utterance's id and its words on each line."""

import re
from collections.abc import Container, Iterator, Sequence
from pathlib import Path

from onoma_kws.errors import InputError
from onoma_kws.transcripts.edits import Replacement
from onoma_kws.transcripts.letters import letters_of, patch_spans
from onoma_kws.transcripts.plain import lines_of
from onoma_kws.transcripts.tracks import Cue, Track, tokens_of

_ID = re.compile(r"(?=.*[\d_])\w[\w.+=/-]*\w")  # such as 1089-134686-0000 or sw02001-A_000098


def is_kaldi_text(source: str, ids: Container[str]) -> bool:
    """Whether most lines begin with a known id, or all with something like one."""
    firsts = [id for _, id, _ in _rows(source)]
    if 2 * sum(id in ids for id in firsts) > len(firsts):
        return True
    return len(set(firsts)) == len(firsts) > 0 and all(
        _ID.fullmatch(id) and (len(firsts) > 1 or not id.isdigit()) for id in firsts
    )


def read(source: str, path: Path) -> Iterator[Track]:
    letters, seen = 0, set()
    for line, id, (start, stop) in _rows(source):
        if id in seen:
            cause = f"{id} is given twice; the name of a CTM or STM file must end in .ctm or .stm"
            raise InputError(path, cause, line)
        seen.add(id)
        yield Track(tokens_of([Cue(source[start:stop])], first_number=letters), id)
        letters += len(letters_of(source[start:stop]))


def edit(source: str, replacements: Sequence[Replacement]) -> str:
    return patch_spans(source, [span for _, _, span in _rows(source)], replacements)


def _rows(source: str) -> Iterator[tuple[int, str, tuple[int, int]]]:
    """Each line's number, its id and the span of its words."""
    for number, line in lines_of(source):
        id = line[0].split(maxsplit=1)[0]
        yield number, id, (line.start() + len(id), line.end())
