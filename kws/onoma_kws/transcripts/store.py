"""Transcripts read once into a scratch file, so that a worker can load any segment on its own."""

import json
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from onoma_kws.errors import InputError
from onoma_kws.transcripts import ctm
from onoma_kws.transcripts.files import TranscriptFile
from onoma_kws.transcripts.folders import Found, name_in_tree
from onoma_kws.transcripts.placement import Placement
from onoma_kws.transcripts.segmentation import SegmentTokens
from onoma_kws.transcripts.tracks import FileToken, Track
from onoma_kws.utterance import Segment


class StoredFile(NamedTuple):
    path: Path
    name: str  # its path in the tree
    checksum: int
    encoding: str
    is_kaldi_text: bool  # which may have been told by the ids of the segments


class PlacedTokens(NamedTuple):
    document: str  # of the file
    is_by_recording: bool  # its recording is its document, and not its file
    part: SegmentTokens


@dataclass(frozen=True)
class TranscriptStore:
    """An index of the scratch file. It holds no tokens, so it is cheap to send to workers."""

    path: Path  # a line of JSON for each segment
    offsets: Mapping[str, int]  # of those lines, by segment
    files: Mapping[str, list[StoredFile]]  # by their document; the first was read, and all edited
    is_ctm: bool  # given as --ctm
    unreadable: Mapping[Path, str]  # the files that were left out, with the message for each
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


@dataclass
class TranscriptReader:
    """Reads transcripts into segments, and notes their files."""

    placement: Placement
    is_ctm: bool
    encoding: str | None = None
    keep_going: bool = False  # past a file that cannot be read
    files: dict[str, list[StoredFile]] = field(default_factory=dict)
    unreadable: dict[Path, str] = field(default_factory=dict)

    def segments(self, found: Found) -> Iterator[PlacedTokens]:
        """Yield every segment of these files."""
        placement, seen, used, stray = self.placement, Counter[str](), set[str](), None
        for document, track in (each for item in found.items() for each in self._tracks(*item)):
            stray = stray or track.id or document
            for part in placement.place(track, document, len(found) == 1):
                seen[id := part.segment.id] += 1
                if seen[id] > 1:  # two files, or two folders of audio, may use the same ids
                    part = replace(part, segment=replace(part.segment, id=f"{id}~{seen[id]}"))
                if part.stated:
                    used.add(part.stated.id)
                    for token in part.tokens:
                        token.speaker = token.speaker or placement.speakers.get(part.stated.id)
                is_by_recording = bool(track.channel or (track.id and part.stated))
                yield PlacedTokens(document, is_by_recording, part)
        path = next(chain(*found.values()), Path())
        if self.is_ctm and not (stray or placement.segments):
            raise InputError(path, "holds no words")
        if stray and placement.segments and not used:
            wanted = next(iter(placement.segments.values())).recording
            cause = f"its recordings, such as {stray}, are not the segments' ({wanted})"
            raise InputError(path, f"{cause}, or their words are not")
        for each in placement.segments.values() if self.is_ctm else ():
            if each.id not in used:
                yield PlacedTokens(next(iter(found)), True, SegmentTokens(each, [], each))

    def _tracks(self, document: str, paths: Sequence[Path]) -> Iterator[tuple[str, Track]]:
        """Yield a document's tracks. Files with the same words, as Whisper writes, are read once.

        A file of the same name with other words is a document of its own, named with its suffix.
        """
        documents: dict[object, str] = {}  # by their letters
        for path in paths:
            try:
                file = TranscriptFile.open(
                    path, self.placement.segments, self.is_ctm, self.encoding
                )
                tracks = list(file.tracks()) if self.keep_going else file.tracks()
            except InputError as error:
                if not self.keep_going:
                    raise
                self.unreadable[path] = str(error)
                continue
            is_alone = len(paths) == 1 or file.format is ctm
            letters = path if is_alone else "".join(t.text for k in tracks for t in k.tokens)
            if letters not in documents:
                own = document + path.suffix * bool(documents)
                while own in self.files:
                    own += "~"
                documents[letters], self.files[own] = own, []
                yield from ((own, each) for each in tracks)
            name, encoding = name_in_tree(document, path), file.encoding
            stored = StoredFile(path, name, checksum(file), encoding, file.is_kaldi_text)
            self.files[documents[letters]].append(stored)

    def write_store(
        self, found: Found, store: Path
    ) -> tuple[TranscriptStore, dict[Segment, tuple[Segment | None, str]]]:
        """Read transcripts into the file `store`.

        Returns:
            The store; and for each segment the stated one that it is of, and its default document.
        """
        offsets, segments = {}, {}
        with store.open("wb") as file:
            for document, is_recording, part in self.segments(found):
                default = part.segment.recording if is_recording else document
                segments[part.segment] = part.stated, default
                offsets[part.segment.id] = file.tell()
                rows = [
                    (t.number, t.text, t.start, t.end, t.confidence, t.speaker, t.is_timed)
                    for t in part.tokens
                ]
                stated = part.stated and astuple(part.stated)
                file.write(json.dumps([document, stated, rows]).encode() + b"\n")
        return TranscriptStore(store, offsets, self.files, self.is_ctm, self.unreadable), segments


def checksum(file: TranscriptFile) -> int:
    return zlib.crc32(file.encode(file.source))
