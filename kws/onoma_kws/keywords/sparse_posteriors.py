"""CTC posteriors kept sparse in the index, to check a keyword against the sound."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from onoma_kws.lattice.posteriors import Posteriors, TokenSet
from onoma_kws.runtime.arrays import Floats, Ints, code_points, offsets_of
from onoma_kws.runtime.kernels import kernel
from onoma_kws.search.ctc import FLOOR, IMPOSSIBLE, ctc_scores, letters_of, silence, spelt

_LOWEST = -14.0  # less likely tokens are dropped
_STEP = 1 / 16
_MOST_TOKENS = 24  # a frame
_PADDING = 0.16  # seconds of the silence on each side that a keyword may use
_HALF = float(np.log(0.5))


@dataclass(frozen=True)
class SparseFrames:
    first_frame: Ints  # [segment + 1]
    first_entry: Ints  # [frame + 1]
    quiet: Floats  # [frame] float32: the log probability that it writes no letter
    token: Ints  # [entry] the likely tokens that write letters
    cost: Ints  # [entry] uint8: minus the log probability, in steps of `_STEP`

    @staticmethod
    def from_posteriors(posteriors: Posteriors) -> "SparseFrames":
        log_probs, silent = posteriors.log_probs, letters_of(posteriors.tokens).silent
        likely = log_probs > _LOWEST
        likely[:, silent] = False
        frame, token = np.nonzero(likely)
        order = np.lexsort((-log_probs[frame, token], frame))
        order = order[np.arange(len(order)) - np.searchsorted(frame, frame) < _MOST_TOKENS]
        frame, token = frame[order], token[order]
        return SparseFrames(
            offsets_of([len(log_probs)]),
            offsets_of(np.bincount(frame, minlength=len(log_probs))),
            np.log(silence(log_probs, silent)).astype(np.float32),
            token.astype(np.promote_types(np.uint16, np.min_scalar_type(log_probs.shape[1]))),
            np.rint(-log_probs[frame, token] / _STEP).astype(np.uint8),
        )

    @staticmethod
    def concatenate(parts: Sequence["SparseFrames"]) -> "SparseFrames":
        return SparseFrames(
            offsets_of([len(part.quiet) for part in parts]),
            offsets_of(np.concatenate([np.diff(part.first_entry) for part in parts])),
            np.concatenate([part.quiet for part in parts]),
            np.concatenate([part.token for part in parts]),
            np.concatenate([part.cost for part in parts]),
        )


NO_FRAMES = SparseFrames(
    offsets_of([0]), offsets_of([]), np.zeros(0, "f4"), np.zeros(0, "u2"), np.zeros(0, "u1")
)


@dataclass(frozen=True)
class SparsePosteriors:
    frames: SparseFrames
    tokens: TokenSet
    frame_shift: float

    @cached_property
    def _letters(self) -> list[str]:
        return [spelt(text) for text in self.tokens.spellings]

    def scores(self, text: str, segment: Ints, start: Floats, end: Floats) -> Floats:
        """The log probability that each span spells the text."""
        spelling, frames = spelt(text), self.frames
        # Only the tokens that occur in the text get a column; column 0 is silence.
        used = [token for token, part in enumerate(self._letters) if part and part in spelling]
        if not used:
            return np.full(len(segment), IMPOSSIBLE)
        column = np.zeros(len(self._letters), np.int64)
        column[used] = np.arange(1, len(used) + 1)
        low, high = frames.first_frame[segment], frames.first_frame[segment + 1]
        first, stop = (
            np.minimum(low + np.rint(time / self.frame_shift).astype(np.int64), high)
            for time in (start, end)
        )
        _pad(frames.quiet, first, stop, low, high, round(_PADDING / self.frame_shift))
        log_probs = np.full(((stop - first).sum(), len(used) + 1), FLOOR, np.float32)
        _spread(
            frames.first_entry,
            frames.quiet,
            frames.token,
            frames.cost,
            column,
            first,
            stop,
            log_probs,
        )
        tokens = TokenSet(("<blank>", *(self._letters[token] for token in used)), 0)
        edges = offsets_of(stop - first)
        spellings = code_points([spelling]).take(np.zeros(len(segment), np.int64))
        posteriors = Posteriors(log_probs, tokens, self.frame_shift)
        return ctc_scores(posteriors, edges[:-1], edges[1:], spellings)


@kernel
def _pad(quiet: Floats, first: Ints, stop: Ints, low: Ints, high: Ints, padding: int) -> None:
    for span in range(len(first)):
        for _ in range(padding):
            if first[span] > low[span] and quiet[first[span] - 1] > _HALF:
                first[span] -= 1
            if stop[span] < high[span] and quiet[stop[span]] > _HALF:
                stop[span] += 1


@kernel
def _spread(
    first_entry: Ints,
    quiet: Floats,
    token: Ints,
    cost: Ints,
    column: Ints,
    first: Ints,
    stop: Ints,
    out: Floats,
) -> None:
    row = 0
    for span in range(len(first)):
        for frame in range(first[span], stop[span]):
            for entry in range(first_entry[frame], first_entry[frame + 1]):
                out[row, column[token[entry]]] = -_STEP * cost[entry]
            out[row, 0] = quiet[frame]
            row += 1
