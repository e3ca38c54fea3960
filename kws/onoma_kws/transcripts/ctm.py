"""A CTM as a transcript: a token is a line, and lines that are not edited stay as they are."""

import io
import math
import re
from array import array
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import numpy as np

from onoma_kws.errors import InputError
from onoma_kws.formats.ctm import Channel, ctm_lines, parse_ctm, speaker_of
from onoma_kws.formats.manifests import read_supervisions
from onoma_kws.transcripts.edits import Replacement, share_time
from onoma_kws.transcripts.tracks import FileToken, Track

_FIELD = re.compile(r"([^\s\ufeff]+)")
_START, _DURATION, _WORD, _CONFIDENCE = 5, 7, 9, 11  # among a line's fields and spaces


def read(source: str, path: Path) -> Iterator[Track]:
    """A track for each channel. The lines may come in any order, so all are held, as numbers."""
    tables: dict[Channel, array[float]] = {}
    labels: dict[tuple[str, str | None], int] = {}
    lines = enumerate(io.StringIO(source, newline=""), 1)
    rows = ((number, line.lstrip("\ufeff").split()) for number, line in lines)
    for line, fields, word in parse_ctm(rows, path):
        label = labels.setdefault((word.word, speaker_of(fields)), len(labels))
        confidence = math.nan if word.confidence is None else word.confidence
        row = word.start, word.end, confidence, label, line
        tables.setdefault((fields[0], fields[1]), array("d")).extend(row)
    names, channels = list(labels), Counter(recording for recording, _ in tables)
    for recording, channel in list(tables):
        table = np.array(tables.pop((recording, channel))).reshape(-1, 5)
        table = table[np.argsort(table[:, 0], kind="stable")]
        tokens = []
        for start, end, stated, label, line in table.tolist():
            (text, speaker), known = names[int(label)], None if math.isnan(stated) else stated
            tokens.append(FileToken(int(line), text, start, end, known, speaker))
        yield Track(tokens, recording, channel, channels[recording] == 1)


def edit(source: str, replacements: Sequence[Replacement], dropped: Collection[int] = ()) -> str:
    """New words copy the first line that they replace. The lines `dropped` are left out."""
    lines = ["", *io.StringIO(source.removeprefix("\ufeff"), newline="")]
    lines[0] = "\ufeff" * source.startswith("\ufeff")
    line_end = lines[1][len(lines[1].rstrip("\r\n")) :] or "\n" if source[len(lines[0]) :] else ""
    for each in replacements:
        old = [_FIELD.split(lines[number]) for number in each.numbers]
        end = max(float(fields[_START]) + float(fields[_DURATION]) for fields in old)
        times = share_time(each.new, float(old[0][_START]), end)
        new = [
            _line(old[0], word, *span, each.probability)
            for word, span in zip(each.new, times, strict=True)
        ]
        between = "" if old[0][-1].endswith(("\r", "\n")) else line_end
        for number in each.numbers:
            lines[number] = between.join(new) if number == each.numbers[0] else ""
    return "".join(line for number, line in enumerate(lines) if number not in dropped)


def _line(like: list[str], word: str, start: float, end: float, probability: float) -> str:
    fields = list(like)
    fields[_WORD] = word
    values = {_START: start, _DURATION: end - start, _CONFIDENCE: probability}
    for index, value in values.items():
        if index < len(fields):
            fields[index] = _number(value, fields[index])
    return "".join(fields)


def _number(value: float, like: str) -> str:
    """`like` if that is the value, and else to 3 decimals, or fewer where `like` has fewer."""
    if re.fullmatch(r"[\d.]+", like) and math.isclose(float(like), value, abs_tol=1e-9):
        return like
    needed = len(f"{value:.3f}".rstrip("0").partition(".")[2])
    return f"{value:.{max(needed, min(len(like.partition('.')[2]), 3))}f}"


def ctm_of_manifest(path: Path) -> str:
    """The word alignments of a lhotse manifest."""
    lines: list[str] = []
    for each in read_supervisions(path):
        if each.words is None and each.text:
            cause = f"{each.segment.id} has text but no 'word' alignment; give it as --transcript"
            raise InputError(path, cause)
        lines += ctm_lines((each.segment.recording, each.segment.channel), each.words or ())
    return "".join(lines)
