"""Saving someone else's k2 decode, batch by batch, as a decode directory."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from onoma.first_pass.batches import BatchReader, DecodedCut
from onoma.parallel.resume import locked
from onoma_kws.errors import OnomaError
from onoma_kws.formats.lang_dir import LangDir
from onoma_kws.formats.posteriors import write_segment_posteriors
from onoma_kws.lattice.archive import write_archive
from onoma_kws.lattice.builder import empty_lattice
from onoma_kws.speech.decode_dir import (
    LATTICES,
    POSTERIORS,
    DecodeDir,
    Transcribed,
    claim_decode_dir,
    mark_unfinished,
)
from onoma_kws.utterance import Segment


class Saver:
    """Gathers batches, in any order, into a decode directory. Call `close` after the last.

    Args:
        lang_dir: as for `NameRecovery`.
        out_dir: the decode directory, which commands take as --lattices.
        reading: as for `NameRecovery`.
    """

    def __init__(self, lang_dir: str | Path, out_dir: str | Path, **reading: Any) -> None:
        self.lang, self._directory = LangDir(Path(lang_dir)), Path(out_dir)
        self._reader = BatchReader(self.lang, **reading)
        self._segments: list[Segment] = []
        self._document_of: dict[str, str] = {}
        self._transcripts: dict[str, Transcribed] = {}
        self._has_lattices = self._has_posteriors = False
        self._closed: DecodeDir | None = None
        self._words = self.lang.words if (self.lang.directory / "words.txt").exists() else None
        claim_decode_dir(self._directory)
        with ExitStack() as self._open:
            self._open.enter_context(locked(self._directory))
            mark_unfinished(self._directory)
            self._writing = self._open.enter_context(ExitStack())
            self._archive = self._writing.enter_context(
                write_archive(self._directory / LATTICES, self._words or ["<eps>"])
            )
            self._open = self._open.pop_all()

    def add(
        self,
        decoded: Any,
        cuts: Sequence[Any],
        ctc_output: Any = None,
        supervision_segments: Any = None,
        *,
        lattice: Any = None,
    ) -> None:
        """Write a batch of one setting. The arguments are those of `NameRecovery.add`."""
        if self._closed is not None:
            raise OnomaError("a batch was added after the end")
        if isinstance(decoded, dict) and len(decoded) > 1:
            raise OnomaError(f"give one of the {len(decoded)} settings, such as {min(decoded)}")
        for cut in self._reader.read(decoded, cuts, ctc_output, supervision_segments, lattice):
            self._add_one(cut)

    def close(self) -> DecodeDir:
        """Finish the directory, which no command takes until then, and return it."""
        if self._closed is not None:
            return self._closed
        with self._open:
            self._writing.close()
            self._closed = DecodeDir(
                self._directory,
                sorted(self._segments, key=lambda each: (each.recording, each.start, each.id)),
                self._reader.tokens,
                self._reader.frame_shift,
                posteriors=self._directory / POSTERIORS if self._has_posteriors else None,
                has_lattices=self._has_lattices,
                document_of=dict(sorted(self._document_of.items())),
                transcripts=dict(sorted(self._transcripts.items())),
            )
            self._closed.save()
        return self._closed

    def _add_one(self, cut: DecodedCut) -> None:
        key, said = cut.segment.id, next(iter(cut.transcripts.values()), Transcribed((), True))
        if cut.posteriors:
            write_segment_posteriors(self._directory / POSTERIORS, key, cut.posteriors.log_probs)
        # The archive's words are the vocabulary, which an n-best list's own spellings are not.
        lattice = cut.lattice if cut.lattice and cut.lattice.words is self._words else None
        self._archive.add(key, lattice or empty_lattice())
        self._has_lattices |= lattice is not None or self._reader.rescore
        self._has_posteriors |= cut.posteriors is not None
        if not self._reader.rescore:
            self._transcripts[key] = replace(said, has_posteriors=cut.posteriors is not None)
        self._segments.append(cut.segment)
        if cut.document is not None:
            self._document_of[key] = cut.document
