"""Saving the lattices of someone else's k2 decode, batch by batch, as a decode directory."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from onoma.first_pass.claiming import claim_decode_dir
from onoma.resume import locked
from onoma_kws.arrays import Floats
from onoma_kws.errors import OnomaError
from onoma_kws.formats.k2_files import ZIPFORMER_FRAME_SHIFT
from onoma_kws.formats.lang_dir import LangDir
from onoma_kws.formats.posteriors import fits, to_log_probs, write_segment_posteriors
from onoma_kws.lattice.archive import write_archive
from onoma_kws.lattice.building import LatticeError, empty_lattice
from onoma_kws.lattice.frames import FrameLattice, token_posteriors
from onoma_kws.lattice.fsa import FsaArrays, from_k2
from onoma_kws.speech.decode_dir import LATTICES, POSTERIORS, DecodeDir
from onoma_kws.speech.record import Posteriors, Segment


@dataclass(frozen=True)
class _Span:
    """What one lattice of a batch covers."""

    segment: Segment
    cut: Any
    reference: str
    row: int  # of the network's output
    first_frame: int
    num_frames: int | None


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
        self._frame_shift, self._lm_scale, self._document = frame_shift, lm_scale, document
        self._tokens, self._has_words = self.lang.tokens, False
        self._segments: list[Segment] = []
        self._document_of: dict[str, str] = {}
        self._shift_of: dict[str, float] = {}  # of the segments that have posteriors
        self._closed: DecodeDir | None = None
        words = self.lang.words if (self.lang.directory / "words.txt").exists() else ["<eps>"]
        with ExitStack() as self._open:
            self._open.enter_context(locked(self._directory))
            claim_decode_dir(self._directory)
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
        automata, spans = from_k2(lattice), list(self._spans(list(cuts), supervision_segments))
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
            lacking = [each.id for each in self._segments if each.id not in self._shift_of]
            for segment in lacking if self._shift_of else ():
                self._store(segment, np.zeros((0, len(self._tokens.symbols)), np.float32))
            self._closed = DecodeDir(
                self._directory,
                sorted(self._segments, key=lambda each: (each.recording, each.start, each.id)),
                self._tokens,
                next(iter(self._shift_of.values()), self._frame_shift),
                posteriors=self._directory / POSTERIORS if self._shift_of else None,
                has_lattices=self._has_words or not self._shift_of,
                lang_dir=self.lang.directory,
                document_of=dict(sorted(self._document_of.items())),
            )
            self._closed.save()
        return self._closed

    def _add_one(self, fsa: FsaArrays, span: _Span, ctc_output: Any) -> None:
        segment, frames = span.segment, FrameLattice.from_arrays(fsa)
        duration = segment.end - segment.start
        if frames is not None and not fits(frames.num_frames, self._frame_shift, duration):
            raise LatticeError(
                f"it has {frames.num_frames} frames of {self._frame_shift} s, but its cut lasts "
                f"{duration:.2f} s; give frame_shift or supervision_segments"
            )
        lattice, posteriors = empty_lattice(), None
        if frames is not None and frames.has_words:
            lattice = self.lang.word_lattice(frames, self._frame_shift, self._lm_scale)
            self._has_words = True
        if ctc_output is not None:
            count = (
                span.num_frames or (frames and frames.num_frames) or duration / self._frame_shift
            )
            rows = ctc_output[span.row, span.first_frame : span.first_frame + round(count)]
            scores = rows.detach().float().cpu().numpy()
            if np.isnan(scores).any():
                raise LatticeError("its ctc_output holds values that are not numbers")
            posteriors = Posteriors(to_log_probs(scores), self._tokens, self._frame_shift)
        elif frames is not None and not frames.has_words and len(frames.outputs.values):
            posteriors = token_posteriors(frames, self._tokens, self._frame_shift)
        if posteriors is not None:
            if (
                next(iter(self._shift_of.values()), posteriors.frame_shift)
                != posteriors.frame_shift
            ):
                raise LatticeError("give ctc_output with every batch or with none")
            self._shift_of[segment.id] = posteriors.frame_shift
            self._store(segment.id, posteriors.log_probs)
        self._archive.add(segment.id, lattice)
        self._segments.append(segment)
        self.references[segment.id] = span.reference
        if (document := (self._document or _stated_document)(span.cut)) is not None:
            self._document_of[segment.id] = _without_spaces(document)

    def _store(self, segment: str, log_probs: Floats) -> None:
        write_segment_posteriors(self._directory / POSTERIORS, segment, log_probs)

    def _spans(self, cuts: list[Any], supervision_segments: Any) -> Iterator[_Span]:
        if supervision_segments is None:
            for row, cut in enumerate(cuts):
                yield _span(cut, cut.id, cut.supervisions, (0, cut.duration), row, 0, None)
            return
        cuts = list({cut.id: cut for cut in cuts}.values())  # lhotse lists one a supervision
        rows = supervision_segments.tolist()
        uses = Counter(row for row, _, _ in rows)
        for row, first, count in rows:
            if not 0 <= row < len(cuts):
                raise OnomaError(f"supervision_segments names cut {row}, but there are {len(cuts)}")
            cut, start = cuts[row], first * self._frame_shift
            name, held, length = cut.id, cut.supervisions, cut.duration - start
            if held and (uses[row] > 1 or len(held) == 1):
                held = [min(held, key=lambda each, start=start: abs(each.start - start))]
                name = held[0].id if uses[row] > 1 else name
                length = max(held[0].end - start, min(count * self._frame_shift, length))
            yield _span(cut, name, held, (start, length), row, first, count)


def _span(
    cut: Any, name: str, supervisions: Sequence[Any], seconds: tuple[float, float], *frames: Any
) -> _Span:
    # A padded cut is a mix, whose one track with a recording says where it lies.
    tracks = [each for each in getattr(cut, "tracks", ()) if hasattr(each.cut, "channel")]
    inner, offset = (tracks[0].cut, tracks[0].offset) if len(tracks) == 1 else (cut, 0)
    stated = getattr(inner, "recording", None) or getattr(inner, "features", None)
    recording = getattr(stated, "recording_id", None) or getattr(stated, "id", None)
    if recording is None and len(tracks) < 2 and supervisions:
        recording = supervisions[0].recording_id
    channel = getattr(inner, "channel", 0)
    start = max(inner.start - offset + seconds[0], 0)
    segment = Segment(
        _without_spaces(name),
        _without_spaces(recording or cut.id),
        round(start, 6),
        round(start + seconds[1], 6),
        str((channel[0] if isinstance(channel, list) else channel) + 1),
    )
    return _Span(segment, cut, " ".join(each.text or "" for each in supervisions), *frames)


def _stated_document(cut: Any) -> str | None:
    customs = (getattr(each, "custom", None) or {} for each in (*cut.supervisions, cut))
    return next((each["document"] for each in customs if "document" in each), None)


def _without_spaces(name: object) -> str:
    return "_".join(str(name).split())
