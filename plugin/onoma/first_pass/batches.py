"""The batches of an icefall-style decode, as utterances: its words, and the evidence for names."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from onoma.first_pass.cut_spans import as_id, spans_of, stated_document
from onoma.first_pass.hypotheses import HypothesisReader, TokenPath, marks_words, timed_like
from onoma.first_pass.lattice_posteriors import is_ctc, lattice_posteriors
from onoma_kws.errors import OnomaError
from onoma_kws.formats.k2_files import ZIPFORMER_FRAME_SHIFT
from onoma_kws.formats.lang_dir import LangDir
from onoma_kws.formats.posteriors import check_posteriors, fits, to_log_probs
from onoma_kws.lattice.builder import LatticeError, empty_lattice
from onoma_kws.lattice.frames import FrameLattice
from onoma_kws.lattice.fsa import FsaArrays, from_k2
from onoma_kws.lattice.paths import best_words
from onoma_kws.lattice.posteriors import Posteriors
from onoma_kws.lattice.word_lattice import Lattice
from onoma_kws.speech.decode_dir import Transcribed
from onoma_kws.transcripts.token_times import retime
from onoma_kws.transcripts.tracks import FileToken
from onoma_kws.utterance import Segment, Utterance

UNNAMED = ""  # the setting of results that came in no dict

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class DecodedCut:
    segment: Segment
    transcripts: Mapping[str, Transcribed]  # by setting
    lattice: Lattice | None  # of words
    posteriors: Posteriors | None
    reference: str = ""
    document: str | None = None  # by default, the recording

    def utterance(self, setting: str) -> Utterance:
        said = self.transcripts.get(setting, Transcribed((), True))
        evidence = self.lattice, self.posteriors
        return Utterance(self.segment, *evidence, None, said.tokens, said.is_timed)


class BatchReader:
    """Nothing given to it is changed.

    Args:
        frame_shift: the seconds of a frame after subsampling.
        rescore: the word lattices will be rescored, so that any word may change.
        lm_scale: what the graph's scores were multiplied by. Only rescoring depends on it.
        document: maps a cut to the id of its document, which by default is the cut's
            `custom["document"]` or else its recording.
    """

    def __init__(
        self,
        lang: LangDir,
        frame_shift: float = ZIPFORMER_FRAME_SHIFT,
        *,
        rescore: bool = False,
        lm_scale: float | None = None,
        document: Callable[[Any], str] | None = None,
    ) -> None:
        if not (frame_shift > 0 and (lm_scale is None or lm_scale > 0)):
            raise OnomaError("frame_shift and lm_scale must be above 0")
        if rescore and lm_scale is None:
            raise OnomaError("rescore needs lm_scale: params.hlg_scale, or 1 for an unscaled graph")
        self.lang, self.tokens = lang, lang.tokens
        self.frame_shift, self.rescore, self._lm_scale = frame_shift, rescore, lm_scale or 1.0
        self._document = document or stated_document
        self._hypotheses = HypothesisReader(lang, frame_shift)
        self._seen: set[str] = set()

    def read(
        self,
        decoded: Any,
        cuts: Sequence[Any],
        ctc_output: Any = None,
        supervision_segments: Any = None,
        lattice: Any = None,
    ) -> list[DecodedCut]:
        """Read a batch, whole or not at all. `NameRecovery.add` describes the arguments."""
        spans = spans_of(list(cuts), supervision_segments, self.frame_shift)
        decoded = {} if decoded is None else decoded  # icefall's, when a rescorer finds nothing
        by_setting = decoded if isinstance(decoded, Mapping) else {UNNAMED: decoded}
        settings = {name: _by_cut(each, len(spans)) for name, each in by_setting.items()}
        if lattice is None and _is_fsa(decoded):
            automata = settings[UNNAMED]
        else:
            automata = [None] * len(spans) if lattice is None else _by_cut(lattice, len(spans))
        if ctc_output is not None and spans:
            self._check_shape(tuple(ctc_output.shape), max(span.row for span in spans))
            seconds = max(span.cut.duration for span in spans)
            if ctc_output.shape[1] and all(each is None for each in automata):
                with _naming("ctc_output"):
                    self._check_length(ctc_output.shape[1], seconds)
        found: dict[str, DecodedCut] = {}
        for number, span in enumerate(spans):
            if span.segment.id in self._seen or span.segment.id in found:
                raise OnomaError(f"{span.segment.id} was added twice")
            given = {name: each[number] for name, each in settings.items()}
            scores = None if ctc_output is None else ctc_output[span.row, span.frames]
            cut = self._read_cut(span.segment, given, automata[number], scores)
            document = None if (name := self._document(span.cut)) is None else as_id(name)
            found[span.segment.id] = replace(cut, reference=span.reference, document=document)
        self._seen.update(found)
        return list(found.values())

    def utterance(self, segment: Segment, decoded: Any, ctc_output: Any = None) -> Utterance:
        """Read one lattice or hypothesis, with its `ctc_output` [frame, token] if there is one."""
        given = _by_cut(decoded, 1)[0] if _is_fsa(decoded) else decoded
        fsa = given if isinstance(given, FsaArrays) else None
        return self._read_cut(segment, {UNNAMED: given}, fsa, ctc_output).utterance(UNNAMED)

    def _read_cut(
        self, segment: Segment, given: Mapping[str, Any], fsa: FsaArrays | None, scores: Any
    ) -> DecodedCut:
        with _naming(f"the result for {segment.id}"):
            duration = segment.end - segment.start
            frames = FrameLattice.from_arrays(fsa) if fsa else None
            lattice, posteriors = self._evidence(fsa, frames, scores, duration)
            if not np.isfinite(duration):
                count = frames.num_frames if frames else 0 if scores is None else len(scores)
                duration = count * self.frame_shift
            known = best_words(lattice) if lattice else []
            whole, transcripts = replace(segment, start=0.0, end=duration), {}
            for setting, each in given.items():
                if isinstance(each, FsaArrays):
                    each = frames if each is fsa else FrameLattice.from_arrays(each)
                tokens, n_best = self._hypotheses.read(each, duration)
                lattice = lattice or n_best
                if known:
                    tokens = timed_like([token.text for token in tokens], known, duration)
                if posteriors and (scores is not None or not known):
                    posteriors = self._retimed(tokens, whole, posteriors)
                is_timed = 2 * sum(token.is_timed for token in tokens) >= len(tokens)
                transcripts[setting] = Transcribed([t.within(whole) for t in tokens], is_timed)
            return DecodedCut(segment, transcripts, lattice, posteriors)

    def _evidence(
        self, fsa: FsaArrays | None, frames: FrameLattice | None, scores: Any, duration: float
    ) -> tuple[Lattice | None, Posteriors | None]:
        lattice = empty_lattice() if self.rescore else None
        if self.rescore and (fsa is None or (frames and not frames.has_words)):
            raise LatticeError("rescore needs a lattice of HLG or LG")
        if frames and not frames.is_partial:
            self._check_length(frames.num_frames, duration)
            scores = scores if scores is None else scores[: frames.num_frames]  # less the padding
        if frames and frames.has_words:
            lattice = self.lang.word_lattice(frames, self.frame_shift, self._lm_scale)
        if scores is not None:
            scores = scores.detach().float().cpu().numpy() if hasattr(scores, "cpu") else scores
            try:
                log_probs = to_log_probs(check_posteriors(scores, self.tokens.blank))
            except ValueError as error:
                raise LatticeError(f"its ctc_output {error}") from error
        elif frames and not self.rescore and is_ctc(frames):
            log_probs = lattice_posteriors(frames, self.tokens)
        else:
            return lattice, None
        spells = marks_words(self.lang) or not (frames and frames.has_words)  # phones do not
        return lattice, Posteriors(log_probs, self.tokens, self.frame_shift) if spells else None

    def _retimed(
        self, tokens: Sequence[FileToken], whole: Segment, posteriors: Posteriors
    ) -> Posteriors | None:
        """A transducer's times lag CTC's, so words take the times of the frames that spell them."""
        if retime(tokens, [whole], lambda _: posteriors) or not tokens or self.rescore:
            return posteriors
        logger.warning("%s: the posteriors do not spell its words, and are not used", whole.id)
        return None

    def _check_shape(self, shape: tuple[int, ...], last_row: int) -> None:
        if not (len(shape) == 3 and shape[0] > last_row and shape[2] == len(self.tokens.symbols)):
            raise OnomaError(
                f"ctc_output has shape {shape}; expected [cut, frame, {len(self.tokens.symbols)}], "
                f"by {self.lang.directory / 'tokens.txt'}"
            )

    def _check_length(self, num_frames: int, duration: float) -> None:
        if np.isfinite(duration) and not fits(num_frames, self.frame_shift, duration):
            raise LatticeError(
                f"it has {num_frames} frames of {self.frame_shift} s, but its cut lasts "
                f"{duration:.2f} s; give frame_shift or supervision_segments"
            )


@contextmanager
def _naming(subject: str) -> Iterator[None]:
    try:
        yield
    except LatticeError as error:
        raise OnomaError(f"{subject}: {error}") from error


def _is_fsa(value: Any) -> bool:
    return hasattr(value, "as_dict") and hasattr(value, "arcs")


def _by_cut(decoded: Any, count: int) -> Sequence[Any]:
    if _is_fsa(decoded):
        items: Sequence[Any] = from_k2(decoded)
    elif hasattr(decoded, "timestamps"):  # icefall's DecodingResults
        items = list(map(TokenPath, _listed(decoded.hyps), decoded.timestamps))
    else:
        items = _listed(decoded)
    if len(items) != count:
        kind = "lattices" if _is_fsa(decoded) else "hypotheses"
        raise OnomaError(f"there are {len(items)} {kind}, but {count} cuts")
    return items


def _listed(values: Any) -> Sequence[Any]:
    values = values.tolist() if hasattr(values, "tolist") else values
    if not isinstance(values, list | tuple):
        raise OnomaError(f"expected lattices or a hypothesis a cut, not a {type(values).__name__}")
    return values
