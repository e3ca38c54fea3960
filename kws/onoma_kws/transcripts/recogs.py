"""icefall's `recogs-*.txt`: lines of `CUT:<tab>hyp=['WORD', ...]`, beside `ref` and timestamps."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

from onoma_kws.errors import InputError
from onoma_kws.languages.spelling import is_filler
from onoma_kws.transcripts.edits import Replacement, share_time
from onoma_kws.transcripts.json_files.times import parse_time
from onoma_kws.transcripts.letters import letters_of, patch_strings, patched, spliced
from onoma_kws.transcripts.plain import lines_of
from onoma_kws.transcripts.tracks import Cue, Track, reporting, tokens_of
from onoma_kws.transcripts.word_lists import regroup

ROW = re.compile(r"(\S+):\s+(ref|hyp|timestamp_ref|timestamp_hyp)=(.*)")


@dataclass
class _Cut:
    id: str
    span: tuple[int, int]  # of the hypothesis
    is_list: bool  # some recipes write a sentence
    words: list[Cue] = field(default_factory=list)
    times_span: tuple[int, int] | None = None  # where there is a time for each word


def read(source: str, path: Path) -> Iterator[Track]:
    letters = 0
    for cut in _cuts(source, path):
        for word, following in zip(cut.words, cut.words[1:], strict=False):
            word.end = following.start if word.end is None else word.end
        text = " ".join(each.text for each in cut.words)
        yield Track(tokens_of(cut.words, text, letters), cut.id)
        letters += len(letters_of(text))


def edit(source: str, replacements: Sequence[Replacement]) -> str:
    cuts = _cuts(source, Path())
    texts = [each.text for each in chain.from_iterable(cut.words for cut in cuts)]
    patches, first, splices = patch_strings(texts, _in_case_of(texts, replacements)), 0, []
    for cut in cuts:
        if not cut.is_list and first in patches:
            splices.append((*cut.span, patched(texts[first], patches[first])))
        elif any(index in patches for index in range(first, first + len(cut.words))):
            own = [patched(w.text, patches.get(at, {})) for at, w in enumerate(cut.words, first)]
            words = list(_regrouped(cut.words, own))
            splices.append((*cut.span, repr([each.text for each in words])))
            if cut.times_span:
                splices.append((*cut.times_span, f"[{', '.join(map(_time, words))}]"))
        first += len(cut.words)
    return spliced(source, splices)


def _regrouped(old: Sequence[Cue], texts: Sequence[str]) -> Iterator[Cue]:
    changed = {at: word.text for at, word in enumerate(old) if word.text != texts[at]}
    for index, last, words in regroup(texts, changed):
        start, end = old[index].start or 0.0, old[last].end
        for word, span in zip(words, share_time(words, start, end or start), strict=True):
            yield Cue(word, span[0], None if end is None else span[1])


def _in_case_of(texts: Sequence[str], replacements: Sequence[Replacement]) -> list[Replacement]:
    """icefall compares words letter for letter, so a name takes the case that all others have."""
    said = "".join(each for each in texts if not is_filler(each))
    style = str.upper if said.isupper() else str.lower if said.islower() else str
    return [replace(each, new=list(map(style, each.new))) for each in replacements]


def _time(word: Cue) -> str:
    return f"{word.start:.3f}" if word.end is None else f"({word.start:.3f}, {word.end:.3f})"


def _cuts(source: str, path: Path) -> list[_Cut]:
    cuts: list[_Cut] = []
    for number, line in lines_of(source):
        if not (row := ROW.match(source, *line.span())):
            raise InputError(path, "expected 'CUT:<tab>ref=...' or 'CUT:<tab>hyp=...'", number)
        with reporting(path, "a line of icefall's recogs", number):
            if row[2] == "hyp":
                is_list = row[3].startswith(("['", '["', "[]"))
                texts = _list(row[3]) if is_list else [row[3]]
                cuts.append(_Cut(row[1], row.span(3), is_list, [Cue("" + each) for each in texts]))
            elif row[2] == "timestamp_hyp" and cuts and (cut := cuts[-1]).id == row[1]:
                times = _list(row[3])
                if cut.is_list and len(times) == len(cut.words):
                    cut.times_span = row.span(3)
                    for word, time in zip(cut.words, times, strict=True):
                        span = time if isinstance(time, tuple) else (time, None)
                        word.start, word.end = map(parse_time, span)
    return cuts


def _list(text: str) -> list[Any]:
    try:
        return list(ast.literal_eval(text))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise ValueError("expected a list, as Python prints it") from error
