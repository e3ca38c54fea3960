"""A decode directory: a first pass that describes itself, so that its path is all one needs.

`decode.json` gives the tokens, the frame shift and where the posteriors and the lang dir lie.
Beside it are `segments`, the archive `lattices` and, if they were computed, `posteriors/`.
"""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from onoma_kws.errors import InputError
from onoma_kws.files import atomic_text
from onoma_kws.formats.posteriors import PosteriorStore
from onoma_kws.formats.segments import group_segments, read_segments, write_segments
from onoma_kws.lattice.archive import LatticeArchive
from onoma_kws.lattice.record import Lattice
from onoma_kws.speech.record import Segment, TokenSet, Utterance
from onoma_kws.spelling import is_filler

FORMAT_VERSION = 1
MANIFEST, SEGMENTS, LATTICES, POSTERIORS = "decode.json", "segments", "lattices", "posteriors"


def is_decode_dir(path: Path) -> bool:
    return (path / MANIFEST).is_file()


@dataclass(frozen=True)
class DecodeDir:
    """A `Speech`."""

    directory: Path
    segments: Sequence[Segment]
    tokens: TokenSet
    frame_shift: float  # seconds, of the posteriors
    posteriors: Path | None = None
    has_lattices: bool = False
    lang_dir: Path | None = None
    document_of: Mapping[str, str] = field(default_factory=dict)  # where it is not the recording
    problems: Mapping[str, str] = field(default_factory=dict)  # by segment
    options: Mapping[str, Any] = field(default_factory=dict)  # of the decode, for the record

    @staticmethod
    def open(directory: Path, use_posteriors: bool = True, unfinished: bool = False) -> "DecodeDir":
        """With `unfinished`, take even one whose posteriors were being decoded when it stopped."""
        if not is_decode_dir(directory):
            raise InputError(directory, f"not a decode directory: it has no {MANIFEST}")
        opened = _read(directory.absolute(), unfinished)
        if not use_posteriors:
            if not opened.has_lattices:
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
            "format_version": FORMAT_VERSION,
            "unfinished": unfinished,
            "frame_shift": self.frame_shift,
            "blank": self.tokens.blank,
            "posteriors": self._pointer(self.posteriors, self.directory),
            "has_lattices": self.has_lattices,
            # EXP/lang moves with EXP/SET/decode.
            "lang_dir": self._pointer(self.lang_dir, self.directory / "../.."),
            "options": self.options,
            "problems": self.problems,
            "documents": self.document_of,
            "tokens": self.tokens.symbols,
        }
        with atomic_text(self.directory / MANIFEST) as file:
            json.dump(manifest, file, indent=1, ensure_ascii=False)

    def _pointer(self, path: Path | None, home: Path) -> str | None:
        """Relative where the path is inside `home`, with which the directory is moved."""
        if path is None:
            return None
        if (path := path.resolve()).is_relative_to(home.resolve()):
            return os.path.relpath(path, self.directory.resolve())
        return str(path)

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
        return self._archive.get(segment.id) if self.has_lattices else None

    def load(self, segment: Segment) -> Utterance:
        utterance = Utterance(segment, problem=self.problems.get(segment.id))
        try:
            utterance = replace(utterance, lattice=self.load_lattice(segment))
            store = self.store
            return (
                utterance if store is None else replace(utterance, posteriors=store.load(segment))
            )
        except InputError as error:
            return replace(utterance, problem=str(error))


def mark_unfinished(directory: Path) -> None:
    """Call before changing a decode directory, so that no reader takes it for whole."""
    with atomic_text(directory / MANIFEST) as file:
        json.dump({"format_version": FORMAT_VERSION, "unfinished": True}, file)


def _read(directory: Path, unfinished: bool) -> DecodeDir:
    path = directory / MANIFEST
    try:
        manifest = json.loads(path.read_text(encoding="utf-8-sig"))
        if manifest["format_version"] != FORMAT_VERSION:
            raise InputError(
                path, f"format version {manifest['format_version']} needs a newer onoma"
            )
        if manifest.get("unfinished") and not (unfinished and "tokens" in manifest):
            raise InputError(directory, "its decode did not finish; run it again")
        posteriors, lang_dir = (
            manifest[name] and directory / manifest[name] for name in ("posteriors", "lang_dir")
        )
        tokens = TokenSet(tuple(map(str, manifest["tokens"])), int(manifest["blank"]))
        if not (0 <= tokens.blank < len(tokens.symbols) and manifest["frame_shift"] > 0):
            raise ValueError("the blank or the frame shift is out of range")
        segments = directory / SEGMENTS
        return DecodeDir(
            directory,
            read_segments(segments) if segments.stat().st_size else [],
            tokens,
            manifest["frame_shift"],
            posteriors,
            bool(manifest["has_lattices"]),
            lang_dir,
            *(dict(manifest[name]) for name in ("documents", "problems", "options")),
        )
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(path, f"damaged ({error})") from error
