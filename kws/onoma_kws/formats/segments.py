"""Kaldi's `segments`, and the table that gives each segment's document."""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path

from onoma_kws.errors import InputError
from onoma_kws.files import atomic_text
from onoma_kws.formats.fields import parse_number, parse_seconds, read_rows
from onoma_kws.utterance import Segment


def read_segments(path: Path) -> list[Segment]:
    """Read lines of `segment recording start end [channel]`, in the file's order.

    An end of -1, Kaldi's mark for the end of the recording, is read as infinity.
    """
    segments: dict[str, Segment] = {}
    for line, fields in read_rows(path):
        if len(fields) not in (4, 5):
            cause = f"expected 'segment recording start end', not {len(fields)} fields"
            raise InputError(path, cause, line)
        start = parse_seconds(fields[2], "start", path, line)
        to_the_end = parse_number(fields[3], "end", path, line) == -1
        end = math.inf if to_the_end else parse_seconds(fields[3], "end", path, line)
        if end < start:
            raise InputError(path, f"{fields[0]} ends before it starts", line)
        segment = Segment(fields[0], fields[1], start, end, *fields[4:])
        if segments.setdefault(segment.id, segment) != segment:
            raise InputError(path, f"segment {segment.id} is given twice", line)
    if not segments:
        raise InputError(path, "holds no segments")
    return list(segments.values())


def write_segments(path: Path, segments: Iterable[Segment]) -> None:
    with atomic_text(path) as file:
        for each in segments:
            end = "-1" if math.isinf(each.end) else round(float(each.end), 6)
            channel = "" if each.channel == "1" else f" {each.channel}"
            file.write(f"{each.id} {each.recording} {round(float(each.start), 6)} {end}{channel}\n")


def read_documents(*paths: Path) -> dict[str, str]:
    """Read lines of `segment document`. A recording may stand for all of its segments."""
    documents: dict[str, str] = {}
    for path, line, fields in ((each, *row) for each in paths for row in read_rows(each)):
        if len(fields) != 2:
            raise InputError(path, f"expected 'segment document', not {len(fields)} fields", line)
        if documents.setdefault(*fields) != fields[1]:
            raise InputError(path, f"{fields[0]} is put in two documents", line)
    return documents


def group_segments(
    segments: Iterable[Segment], documents: Mapping[str, str] | None = None
) -> dict[str, list[Segment]]:
    """Each document's segments in the order spoken. By default a recording is a document."""
    documents = documents or {}
    grouped: dict[str, list[Segment]] = {}
    recordings: dict[str, int] = {}
    for each in segments:
        recordings.setdefault(each.recording, len(recordings))
        document = documents.get(each.id) or documents.get(each.recording, each.recording)
        grouped.setdefault(document, []).append(each)
    for members in grouped.values():
        members.sort(key=lambda each: (recordings[each.recording], each.start, each.channel))
    return grouped
