"""A decode directory: a first pass that describes itself, so that its path is all one needs.

`decode.json` gives the tokens and the frame shift, and any words that another's decoder chose.
Beside it are `segments`, the archive `lattices` and `posteriors/`. It names no path outside itself,
so it can be moved.
"""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from onoma_kws.errors import InputError
from onoma_kws.formats.posteriors import PosteriorStore
from onoma_kws.formats.segments import group_segments, read_segments, write_segments
from onoma_kws.languages.spelling import is_filler
from onoma_kws.lattice.archive import LatticeArchive
from onoma_kws.lattice.posteriors import TokenSet
from onoma_kws.lattice.word_lattice import Lattice
from onoma_kws.outputs import claim
from onoma_kws.storage.versions import read_versioned, write_versioned
from onoma_kws.utterance import Segment, Token, Utterance, one_path

MANIFEST, SEGMENTS, LATTICES, POSTERIORS = "decode.json", "segments", "lattices", "posteriors"
DECODE_FILES = (MANIFEST, SEGMENTS, LATTICES, POSTERIORS)


def is_decode_dir(path: Path) -> bool:
    return (path / MANIFEST).is_file()


@dataclass(frozen=True)
class Transcribed:
    """A segment's words as another's decoder chose them. Only their names may change."""

    tokens: Sequence[Token]
    is_timed: bool
    has_posteriors: bool = False


@dataclass(frozen=True)
class DecodeDir:
    """A `Speech`."""

    directory: Path
    segments: Sequence[Segment]
    tokens: TokenSet
    frame_shift: float  # seconds, of the posteriors
    posteriors: Path | None = None  # inside it, but for those to which onoma 0.1 only pointed
    has_lattices: bool = False
    document_of: Mapping[str, str] = field(default_factory=dict)  # where it is not the recording
    problems: Mapping[str, str] = field(default_factory=dict)  # by segment
    options: Mapping[str, Any] = field(default_factory=dict)  # of the decode, for the record
    transcripts: Mapping[str, Transcribed] = field(default_factory=dict)  # by segment

    @staticmethod
    def open(directory: Path, use_posteriors: bool = True, unfinished: bool = False) -> "DecodeDir":
        """With `unfinished`, take even one whose posteriors were being decoded when it stopped."""
        opened = _read(directory.absolute(), unfinished)
        if not use_posteriors:
            if not (opened.has_lattices or opened.transcripts):
                raise InputError(directory, "holds posteriors only; decode them with a lang dir")
            return replace(opened, posteriors=None)
        if opened.posteriors is not None and not opened.posteriors.is_dir():
            cause = f"its posteriors are no longer at {opened.posteriors}; give --posteriors"
            raise InputError(directory, cause)
        return opened

    def save(self, unfinished: bool = False) -> None:
        """Write the segments and then the manifest, which declares the directory whole."""
        write_segments(self.directory / SEGMENTS, self.segments)
        manifest = {
            "unfinished": unfinished,
            "frame_shift": self.frame_shift,
            "blank": self.tokens.blank,
            "posteriors": self.posteriors and POSTERIORS,
            "has_lattices": self.has_lattices,
            "options": self.options,
            "problems": self.problems,
            "documents": self.document_of,
            "tokens": self.tokens.symbols,
        }
        if self.transcripts:
            manifest["transcripts"] = {key: astuple(each) for key, each in self.transcripts.items()}
        indent = None if self.transcripts else 1
        write_versioned(self.directory / MANIFEST, manifest, indent=indent, ensure_ascii=False)

    @cached_property
    def documents(self) -> Mapping[str, Sequence[Segment]]:
        return group_segments(self.segments, self.document_of)

    @cached_property
    def _archive(self) -> LatticeArchive:
        return LatticeArchive(self.directory / LATTICES)

    @property
    def vocabulary(self) -> Sequence[str] | None:
        if not self.has_lattices:
            return None
        return [word for word in self._archive.words if not is_filler(word)]

    @property
    def files(self) -> Sequence[Path]:
        names = [MANIFEST, SEGMENTS, LATTICES] if self.has_lattices else [MANIFEST, SEGMENTS]
        own = [self.directory / name for name in names]
        return own if self.posteriors is None else [*own, self.posteriors]

    @property
    def store(self) -> PosteriorStore | None:
        if self.posteriors is None:
            return None
        return PosteriorStore(self.posteriors, self.tokens, self.frame_shift)

    def load_lattice(self, segment: Segment) -> Lattice | None:
        if self.has_lattices:
            return self._archive.get(segment.id)
        return one_path(said.tokens) if (said := self.transcripts.get(segment.id)) else None

    def load(self, segment: Segment) -> Utterance:
        utterance, store = Utterance(segment, problem=self.problems.get(segment.id)), self.store
        if said := self.transcripts.get(segment.id):
            utterance = replace(utterance, tokens=said.tokens, is_timed=said.is_timed)
            store = store if said.has_posteriors else None
        try:
            if self.has_lattices:
                utterance = replace(utterance, lattice=self.load_lattice(segment))
            return replace(utterance, posteriors=store.load(segment) if store else None)
        except InputError as error:
            return replace(utterance, problem=str(error))


def claim_decode_dir(directory: Path, inputs: Any = ()) -> None:
    """`outputs.claim` for all of a decode directory."""
    claim("decode", [directory / name for name in DECODE_FILES], inputs)


def mark_unfinished(directory: Path) -> None:
    """Call before changing a decode directory, so that no reader takes it for whole."""
    write_versioned(directory / MANIFEST, {"unfinished": True})


def _read(directory: Path, unfinished: bool) -> DecodeDir:
    with read_versioned(directory / MANIFEST, kind="a decode directory") as manifest:
        if manifest.get("unfinished") and not (unfinished and "tokens" in manifest):
            raise InputError(directory, "its decode did not finish; run it again")
        tokens = TokenSet(tuple(map(str, manifest["tokens"])), int(manifest["blank"]))
        if not (0 <= tokens.blank < len(tokens.symbols) and manifest["frame_shift"] > 0):
            raise ValueError("the blank or the frame shift is out of range")
        segments = directory / SEGMENTS
        return DecodeDir(
            directory,
            read_segments(segments) if segments.stat().st_size else [],
            tokens,
            manifest["frame_shift"],
            manifest["posteriors"] and directory / manifest["posteriors"],
            bool(manifest["has_lattices"]),
            dict(manifest["documents"]),
            dict(manifest["problems"]),
            dict(manifest["options"]),
            {
                key: Transcribed([Token(*each) for each in said], *flags[:2])
                for key, (said, *flags) in manifest.get("transcripts", {}).items()
            },
        )
