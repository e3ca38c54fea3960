"""Saving the lattices of someone else's k2 decode, batch by batch, as a decode directory."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from onoma.first_pass.cut_spans import CutSpan, as_id, spans_of, stated_document
from onoma.resume import locked
from onoma_kws.arrays import Floats
from onoma_kws.errors import OnomaError
from onoma_kws.formats.k2_files import ZIPFORMER_FRAME_SHIFT
from onoma_kws.formats.lang_dir import LangDir
from onoma_kws.formats.posteriors import (
    check_posteriors,
    fits,
    to_log_probs,
    write_segment_posteriors,
)
from onoma_kws.lattice.archive import write_archive
from onoma_kws.lattice.building import LatticeError, empty_lattice
from onoma_kws.lattice.frames import FrameLattice, token_posteriors
from onoma_kws.lattice.fsa import FsaArrays, from_k2
from onoma_kws.speech.decode_dir import (
    LATTICES,
    POSTERIORS,
    DecodeDir,
    claim_decode_dir,
    mark_unfinished,
)
from onoma_kws.utterance import Segment


class Saver:
    """Gathers batches, in any order, into a decode directory. Nothing given to it is changed.

    `frame_shift` is the seconds of a frame after subsampling. `lm_scale` is what the graph's scores
    were multiplied by. `document` maps a cut to the id of its document, which by default is the
    cut's `custom["document"]` or else its recording.
    """

    def __init__(
        self,
        lang_dir: str | Path,
        out_dir: str | Path,
        *,
        frame_shift: float = ZIPFORMER_FRAME_SHIFT,
        lm_scale: float = 1.0,
        document: Callable[[Any], str] | None = None,
    ) -> None:
        if not (frame_shift > 0 and lm_scale > 0):
            raise OnomaError("frame_shift and lm_scale must be above 0")
        self.lang, self._directory = LangDir(Path(lang_dir)), Path(out_dir)
        self.references: dict[str, str] = {}  # by segment, in the order added
        self._frame_shift, self._lm_scale = frame_shift, lm_scale
        self._document = document or stated_document
        self._tokens, self._has_words = self.lang.tokens, False
        self._segments: list[Segment] = []
        self._document_of: dict[str, str] = {}
        self._stored: set[str] = set()  # the segments that have posteriors
        self._stored_shift = frame_shift
        self._closed: DecodeDir | None = None
        words = self.lang.words if (self.lang.directory / "words.txt").exists() else ["<eps>"]
        claim_decode_dir(self._directory)
        with ExitStack() as self._open:
            self._open.enter_context(locked(self._directory))
            mark_unfinished(self._directory)
            self._writing = self._open.enter_context(ExitStack())
            self._archive = self._writing.enter_context(
                write_archive(self._directory / LATTICES, words)
            )
            self._open = self._open.pop_all()

    def add(
        self,
        lattice: Any,
        cuts: Sequence[Any],
        ctc_output: Any = None,
        supervision_segments: Any = None,
    ) -> None:
        """Take an FsaVec from `get_lattice` or `fast_beam_search`, on any device, and its cuts.

        `ctc_output` is [cut, frame, token]. `supervision_segments` is [lattice, 3], as given to k2:
        it is needed only if lattice `i` is not the whole of cut `i`.
        """
        if self._closed is not None:
            raise OnomaError("a batch was added after the end")
        automata = from_k2(lattice)
        spans = spans_of(list(cuts), supervision_segments, self._frame_shift)
        if len(automata) != len(spans):
            raise OnomaError(f"there are {len(automata)} lattices, but {len(spans)} cuts")
        expected = (max((span.row for span in spans), default=0), len(self._tokens.symbols))
        shape = None if ctc_output is None else tuple(ctc_output.shape)
        if shape and not (len(shape) == 3 and shape[0] > expected[0] and shape[2] == expected[1]):
            raise OnomaError(
                f"ctc_output has shape {shape}; expected [cut, frame, {expected[1]}], "
                f"by {self.lang.directory / 'tokens.txt'}"
            )
        for fsa, span in zip(automata, spans, strict=True):
            if span.segment.id in self.references:
                raise OnomaError(f"{span.segment.id} was added twice")
            try:
                self._add_one(fsa, span, ctc_output)
            except LatticeError as error:
                raise OnomaError(f"the lattice of {span.segment.id}: {error}") from error

    def close(self) -> DecodeDir:
        """Finish the directory. Until then no command will take it."""
        if self._closed is not None:
            return self._closed
        with self._open:
            self._writing.close()
            silence = np.zeros((0, len(self._tokens.symbols)), np.float32)
            for segment in self._segments:
                if self._stored and segment.id not in self._stored:
                    self._store(segment, silence, self._stored_shift)
            self._closed = DecodeDir(
                self._directory,
                sorted(self._segments, key=lambda each: (each.recording, each.start, each.id)),
                self._tokens,
                self._stored_shift,
                posteriors=self._directory / POSTERIORS if self._stored else None,
                has_lattices=self._has_words or not self._stored,
                document_of=dict(sorted(self._document_of.items())),
            )
            self._closed.save()
        return self._closed

    def _add_one(self, fsa: FsaArrays, span: CutSpan, ctc_output: Any) -> None:
        segment, frames = span.segment, FrameLattice.from_arrays(fsa)
        duration, shift = segment.end - segment.start, self._frame_shift
        if frames and not frames.is_partial and not fits(frames.num_frames, shift, duration):
            raise LatticeError(
                f"it has {frames.num_frames} frames of {shift} s, but its cut lasts "
                f"{duration:.2f} s; give frame_shift or supervision_segments"
            )
        lattice = empty_lattice()
        if frames and frames.has_words:
            lattice, self._has_words = self.lang.word_lattice(frames, shift, self._lm_scale), True
        if ctc_output is not None:
            scores = ctc_output[span.row, span.frames].detach().float().cpu().numpy()
            if frames and not frames.is_partial:
                scores = scores[: frames.num_frames]  # past them lies the batch's padding
            try:
                scores = check_posteriors(scores, self._tokens.blank)
            except ValueError as error:
                raise LatticeError(f"its ctc_output {error}") from error
            self._store(segment, to_log_probs(scores), shift)
        elif frames and not frames.has_words and len(frames.outputs.values):
            posteriors = token_posteriors(frames, self._tokens, shift)
            self._store(segment, posteriors.log_probs, posteriors.frame_shift)
        self._archive.add(segment.id, lattice)
        self._segments.append(segment)
        self.references[segment.id] = span.reference
        if (document := self._document(span.cut)) is not None:
            self._document_of[segment.id] = as_id(document)

    def _store(self, segment: Segment, log_probs: Floats, frame_shift: float) -> None:
        if self._stored and frame_shift != self._stored_shift:
            raise LatticeError("give ctc_output with every batch or with none")
        write_segment_posteriors(self._directory / POSTERIORS, segment.id, log_probs)
        self._stored.add(segment.id)
        self._stored_shift = frame_shift
