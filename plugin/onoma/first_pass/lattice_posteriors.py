"""Approximate CTC posteriors, read off the arcs of a lattice."""

import numpy as np

from onoma_kws.lattice.builder import LatticeError
from onoma_kws.lattice.frames import FrameLattice, token_order
from onoma_kws.lattice.fsa import FINAL
from onoma_kws.lattice.posteriors import TokenSet
from onoma_kws.runtime.arrays import Floats

_LEAST_LEFT = 1e-6  # of a frame's probability; less is lost in the rounding of float32 scores
_ROUNDING = 0.01  # nats


def is_ctc(frames: FrameLattice) -> bool:
    """Whether its acoustic scores are a CTC model's log probabilities.

    A transducer's depend on the tokens before, and a token that it repeats is said twice. A word
    graph's scores can be taken off only if it has `lm_scores`.
    """
    if frames.has_words and not frames.lm.any():
        return False
    if not frames.has_words and ((frames.outputs.lengths > 0) != frames.ctc_starts()).any():
        return False
    arcs = frames.label != FINAL
    frame, acoustic = frames.frame[frames.source[arcs]], (frames.score - frames.lm)[arcs]
    cell = frame.astype(np.int64) * (frames.label.max() + 1) + frames.label[arcs]
    _, first, inverse = np.unique(cell, return_index=True, return_inverse=True)
    totals = np.bincount(frame[first], np.exp(np.minimum(acoustic[first], 1)))
    is_shared = np.allclose(acoustic, acoustic[first][inverse], atol=_ROUNDING)
    return bool(is_shared and (totals < 1 + _ROUNDING).all())


def lattice_posteriors(frames: FrameLattice, tokens: TokenSet) -> Floats:
    """Return log probabilities [frame, token]: the arcs' own, and even shares of what they leave.

    A closed vocabulary swallows a name by taking the blank in frames where the blank is unlikely.
    The name's tokens are then on no arc, but their probability shows as what the frame lacks.
    """
    if frames.label.max() >= len(tokens.symbols):
        raise LatticeError(f"token id {frames.label.max()} is not among the {len(tokens.symbols)}")
    arcs = frames.label != FINAL
    log_probs = np.full((frames.num_frames, len(tokens.symbols)), -np.inf, np.float32)
    cells = frames.frame[frames.source[arcs]], token_order(tokens)[frames.label[arcs]]
    log_probs[cells] = (frames.score - frames.lm)[arcs]
    left, absent = np.maximum(1 - np.exp(log_probs).sum(axis=1), _LEAST_LEFT), np.isinf(log_probs)
    share = np.log(left / np.maximum(absent.sum(axis=1), 1))
    return np.where(absent, share[:, None], log_probs).astype(np.float32)
