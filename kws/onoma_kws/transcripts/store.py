"""Transcripts read once into a scratch file, so that a worker can load any segment on its own."""

import json
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import NamedTuple

from onoma_kws.errors import InputError
from onoma_kws.transcripts import ctm
from onoma_kws.transcripts.files import TranscriptFile, find_transcripts
from onoma_kws.transcripts.placement import Placement
from onoma_kws.transcripts.segmentation import SegmentTokens
from onoma_kws.transcripts.tracks import FileToken
from onoma_kws.utterance import Segment


class StoredFile(NamedTuple):
    path: Path
    checksum: int
    is_kaldi_text: bool  # which may have been told by the ids of the segments


class PlacedTokens(NamedTuple):
    document: str  # of the file
    is_by_recording: bool  # its recording is its document, and not its file
    part: SegmentTokens


@dataclass(frozen=True)
class TranscriptStore:
    """It pickles cheaply."""

    path: Path  # a line of JSON for each segment
    offsets: Mapping[str, int]  # of those lines, by segment
    files: Mapping[str, list[StoredFile]]  # by their document; the first was read, and all edited
    is_ctm: bool  # given as --ctm
    share: int | None = None  # which it is, if `offsets` holds only a share of the segments

    def load(self, segment: Segment) -> SegmentTokens:
        _, stated, rows = self._record(segment.id)
        return SegmentTokens(
            segment, [FileToken(*row) for row in rows], stated and Segment(*stated)
        )

    def tokens_in_file(self, segment_id: str) -> tuple[str, list[str], list[int]]:
        """The document of a segment's file, and the texts and numbers of its tokens."""
        document, _, rows = self._record(segment_id)
        return document, [row[1] for row in rows], [row[0] for row in rows]

    def to_share(self, share: int, segments: Iterable[Segment]) -> "TranscriptStore":
        """The store of only these segments, and of the files that have any of them."""
        offsets = {each.id: self.offsets[each.id] for each in segments}
        held = {self._record(id)[0] for id in offsets}
        files = {key: each for key, each in self.files.items() if key in held or self.is_ctm}
        return replace(self, offsets=offsets, files=files, share=share)

    def _record(self, segment_id: str) -> list:
        with self.path.open("rb") as file:
            file.seek(self.offsets[segment_id])
            return json.loads(file.readline())


def checksum(file: TranscriptFile) -> int:
    return zlib.crc32(file.encode(file.source))


def place_transcripts(
    path: Path, placement: Placement, is_ctm: bool, files: dict[str, list[StoredFile]]
) -> Iterator[PlacedTokens]:
    """Yield every segment of a file or a folder of transcripts, and note the files in `files`."""
    found = find_transcripts(path)
    seen, used = set[str](), set[str]()
    stray = None
    for document, paths in found.items():
        first, *copies = opened = [
            TranscriptFile.open(p, placement.segments, is_ctm) for p in paths
        ]
        files[document] = [
            StoredFile(each.path, checksum(each), each.is_kaldi_text) for each in opened
        ]
        for copy in copies:
            _require_same_words(first, copy)
        for track in first.tracks():
            stray = stray or track.id or document
            for part in placement.place(track, document, len(found) == 1):
                id, count = part.segment.id, 1
                while id in seen:  # two files, or two folders of audio, may use the same ids
                    count += 1
                    id = f"{part.segment.id}~{count}"
                seen.add(id)
                if part.stated:
                    used.add(part.stated.id)
                    for token in part.tokens:
                        token.speaker = token.speaker or placement.speakers.get(part.stated.id)
                part = replace(part, segment=replace(part.segment, id=id))
                yield PlacedTokens(
                    document, bool(track.channel or (track.id and part.stated)), part
                )
    if is_ctm and not (stray or placement.segments):
        raise InputError(path, "holds no words")
    if stray and placement.segments and not used:
        wanted = next(iter(placement.segments.values())).recording
        cause = f"its recordings, such as {stray}, are not the segments' ({wanted})"
        raise InputError(path, f"{cause}, or their words are not")
    for each in placement.segments.values() if is_ctm else ():
        if each.id not in used:
            yield PlacedTokens(next(iter(found)), True, SegmentTokens(each, [], each))


def _require_same_words(first: TranscriptFile, other: TranscriptFile) -> None:
    """Whisper writes a recording in several formats. They are read as one, and edited alike."""
    one, two = ("".join(t.text for k in each.tracks() for t in k.tokens) for each in (first, other))
    if one != two or ctm in (first.format, other.format):
        cause = f"{first.path.name} is of the same document, and cannot take the same edits"
        raise InputError(other.path, f"{cause}; rename one, or give them one at a time")


def write_store(
    store: Path, path: Path, placement: Placement, is_ctm: bool
) -> tuple[TranscriptStore, dict[Segment, tuple[Segment | None, str]]]:
    """Read the transcripts at `path` into the file `store`.

    Returns:
        The store; and for each segment the stated one that it is of, and its default document.
    """
    offsets, segments, files = {}, {}, dict[str, list[StoredFile]]()
    with store.open("wb") as file:
        for document, is_recording, part in place_transcripts(path, placement, is_ctm, files):
            segments[part.segment] = (
                part.stated,
                part.segment.recording if is_recording else document,
            )
            offsets[part.segment.id] = file.tell()
            rows = [
                (t.number, t.text, t.start, t.end, t.confidence, t.speaker, t.is_timed)
                for t in part.tokens
            ]
            stated = part.stated and astuple(part.stated)
            file.write(json.dumps([document, stated, rows]).encode() + b"\n")
    return TranscriptStore(store, offsets, files, is_ctm), segments
