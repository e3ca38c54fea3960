"""Lattices and transcripts in the order stored, each with its segment."""

import math
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from onoma_kws.errors import InputError
from onoma_kws.formats.entry import Entry
from onoma_kws.formats.inputs import SpeechInputs, all_of
from onoma_kws.formats.lattices import reweigh, stream_lattices
from onoma_kws.speech.decode_dir import DecodeDir, is_decode_dir
from onoma_kws.transcripts.placement import Placement
from onoma_kws.transcripts.store import TranscriptReader
from onoma_kws.utterance import Segment, one_path


def read_entries(
    paths: Sequence[Path],
    inputs: SpeechInputs,
    stated: Sequence[Segment],
    timed: bool = True,
    skipped: Container[str] = (),
) -> Iterator[tuple[Segment, Entry]]:
    """Read `inputs.ctm` if there is one, and else the lattices at `paths`."""
    if isinstance(inputs.ctm, Path):
        entries = _of_transcript(inputs.ctm, stated)
    elif len(paths) == 1 and is_decode_dir(paths[0]):
        entries = _of_decode_dir(paths[0], inputs.lm_weight)
    else:
        listed = next(iter(all_of(inputs.segments)), None)
        entries = _place(stream_lattices(paths, inputs, timed, skipped), stated, listed)
    seen = set()
    for segment, entry in entries:
        if segment.id in seen:
            raise InputError(entry.path, f"there is a second lattice for {segment.id}")
        seen.add(segment.id)
        yield segment, entry


def require_times(entry: Entry) -> None:
    lattice = entry.lattice
    if lattice is not None and lattice.word.any() and lattice.time[-1] == 0 and entry.is_lattice:
        raise InputError(entry.path, f"lattice {entry.key} has no times; only its text can be had")


def _of_transcript(path: Path, stated: Sequence[Segment]) -> Iterator[tuple[Segment, Entry]]:
    for _, _, part in TranscriptReader(Placement(stated), is_ctm=True).segments({"": [path]}):
        lattice = one_path(part.to_utterance().tokens or ())
        yield part.segment, Entry(path, part.segment.id, lattice, is_lattice=False)


def _of_decode_dir(path: Path, lm_weight: float | None) -> Iterator[tuple[Segment, Entry]]:
    decoded = DecodeDir.open(path, use_posteriors=False)
    for segment in (each for held in decoded.documents.values() for each in held):
        lattice = reweigh(decoded.load_lattice(segment), lm_weight)
        yield segment, Entry(path, segment.id, lattice, decoded.problems.get(segment.id))


def _place(
    entries: Iterator[Entry], stated: Sequence[Segment], path: Path | None
) -> Iterator[tuple[Segment, Entry]]:
    """Give each lattice its segment in the file `path`, or else a recording of its own."""
    by_id, is_confirmed = {each.id: each for each in stated}, False
    for entry in entries:
        length = 0.0 if entry.lattice is None else round(float(entry.lattice.time[-1]), 4)
        segment = by_id.get(entry.key) if path else Segment(entry.key, entry.key, 0.0, length)
        if segment is None:
            raise InputError(path or "", f"it has no segment {entry.key}, which {entry.path} has")
        if math.isinf(segment.end):
            segment = replace(segment, end=segment.start + length)
        cause = _length_problem(length, segment.end - segment.start, entry.frame_shift)
        if cause and not is_confirmed:
            raise InputError(entry.path, f"lattice {entry.key}: {cause}")
        is_confirmed |= length > 1
        yield segment, Entry.failed(entry.path, entry.key, cause, entry.lattice) if cause else entry


def _length_problem(length: float, duration: float, frame_shift: float | None) -> str | None:
    # A recording may end before its last segment does, but not by a whole subsampling factor.
    is_short = frame_shift is not None and 0 < length < 0.55 * duration - 0.1
    if not is_short and length <= 1.4 * duration + 0.3:
        return None
    cause = f"it lasts {length:.2f} s, but its segment {duration:.2f} s"
    if frame_shift is None:
        return cause
    return f"{cause}; try --frame-shift {max(frame_shift * duration / length, 0.01):.2f}"
