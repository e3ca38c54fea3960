"""The CTC probability of a spelling over all its splits into tokens.

Spaces count for nothing here, so "nomadland" scores as high where the model wrote "nomad land".
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from onoma_kws.lattice.posteriors import Posteriors, TokenSet
from onoma_kws.lattice.token_letters import HASH, letters_of
from onoma_kws.runtime.arrays import Floats, Ints, Ragged, offsets_of
from onoma_kws.runtime.kernels import kernel

IMPOSSIBLE = -200.0
# A token under the first log probability is not kept, and counts as the second probability:
# models disagree wildly on how unlikely the unlikely is.
_LOWEST, _LEAST = -14.0, math.exp(-20.0)
_STEP = 1 / 16  # nats


@dataclass(frozen=True)
class SparseFrames:
    """The likely tokens of each frame of some segments, in about a fiftieth of the memory."""

    first_frame: Ints  # [segment + 1]
    first_entry: Ints  # [frame + 1]
    quiet: Floats  # [frame] float32: the log probability that it writes no letter
    token: Ints  # [entry] the likely tokens that write letters
    cost: Ints  # [entry] uint8: minus the log probability, in steps of `_STEP`

    @staticmethod
    def from_posteriors(posteriors: Posteriors | None) -> "SparseFrames":
        """Return one segment, which has no frames if it has no posteriors."""
        if posteriors is None:
            empty = np.zeros(0, "f4"), np.zeros(0, "u2"), np.zeros(0, "u1")
            return SparseFrames(offsets_of([0]), offsets_of([]), *empty)
        log_probs, silent = posteriors.log_probs, letters_of(posteriors.tokens).silent
        (frames, tokens), likely = log_probs.shape, log_probs > _LOWEST
        likely[:, silent] = False
        entries = np.flatnonzero(likely)
        quiet = np.exp(log_probs[:, silent]).sum(axis=1, dtype=np.float64)
        return SparseFrames(
            offsets_of([frames]),
            np.searchsorted(entries, tokens * np.arange(frames + 1)),
            np.log(np.maximum(quiet, _LEAST)).astype(np.float32),
            (entries % tokens).astype(np.promote_types(np.uint16, np.min_scalar_type(tokens))),
            np.rint(-log_probs.take(entries) / _STEP).astype(np.uint8),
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


@dataclass(frozen=True)
class SparsePosteriors:
    """The CTC posteriors of a document or of a keyword index."""

    frames: SparseFrames
    tokens: TokenSet
    frame_shift: float  # seconds

    def scores(
        self, spellings: Ragged, segment: Ints, start: Floats, end: Floats, padding: float = 0.0
    ) -> Floats:
        """Return the natural log probability that each stretch of time spells its text, shape [N].

        Args:
            spellings: [N] code points, as `spelt` gives them.
            segment: [N] numbers. The score is NaN where the segment has no frames.
            start, end: [N] seconds in the segment.
            padding: the seconds of silence on each side that the text may use too.
        """
        frames, letters = self.frames, letters_of(self.tokens)
        low, high = frames.first_frame[segment], frames.first_frame[segment + 1]
        times = np.clip(np.stack([start, end]) / self.frame_shift, 0, high - low)
        first, stop = low + np.rint(times).astype(np.int64)
        quiet = frames.quiet if len(frames.quiet) else np.zeros(1)
        for _ in range(round(padding / self.frame_shift)):
            first -= (first > low) & (quiet[first - 1] > -math.log(2))
            stop += (stop < high) & (quiet[stop % len(quiet)] > -math.log(2))
        scores = np.empty(len(segment))
        _scores(
            (frames.first_entry, frames.quiet, frames.token, frames.cost),
            (letters.hashes, letters.hashed_token, letters.longest),
            (first, stop, spellings.values, spellings.offsets),
            np.exp(-_STEP * np.arange(256)),
            np.full(len(self.tokens.symbols), _LEAST),
            scores,
        )
        return np.where(high > low, scores, np.nan)


@kernel
def _splits(spelling: Ints, hashes: Ints, hashed_token: Ints, longest: int, arcs: Ints) -> int:
    """Fill `arcs` with (from letter, to letter, token, the arc before it with the same token)."""
    count = 0
    for begin in range(len(spelling)):
        key = 0
        for end in range(begin + 1, min(begin + longest, len(spelling)) + 1):
            key = key * HASH + spelling[end - 1]
            index, size = 0, len(hashes)
            while size > 0:  # a binary search, with no branch to mispredict
                half = size >> 1
                index += (size - half) * (hashes[index + half] < key)
                size = half
            while index < len(hashes) and hashes[index] == key and count < len(arcs):
                twin = -1
                for arc in range(count):
                    if arcs[arc, 1] == begin and arcs[arc, 2] == hashed_token[index]:
                        twin = arc
                arcs[count, 0], arcs[count, 1] = begin, end
                arcs[count, 2], arcs[count, 3] = hashed_token[index], twin
                count, index = count + 1, index + 1
    return count


@kernel
def _scores(
    frames: tuple[Ints, Floats, Ints, Ints],
    letters: tuple[Ints, Ints, int],
    queries: tuple[Ints, Ints, Ints, Ints],
    of_cost: Floats,
    of_token: Floats,
    scores: Floats,
) -> None:
    """The forward algorithm. `of_token` holds the probabilities of one frame at a time."""
    (first_entry, quiet, token, cost), (first, stop, values, offsets) = frames, queries
    most = 0
    for query in range(len(scores)):
        most = max(most, offsets[query + 1] - offsets[query])
    arcs = np.empty((8 * letters[2] * most, 4), np.int64)
    # Probabilities of being in an arc's token, in a blank after a letter, or just past it.
    inside, waiting, arrived = np.empty(len(arcs)), np.empty(most + 1), np.empty(most + 1)
    for query in range(len(scores)):
        spelling = values[offsets[query] : offsets[query + 1]]
        count, end = _splits(spelling, letters[0], letters[1], letters[2], arcs), len(spelling)
        for arc in range(count):
            inside[arc] = 0.0
        for letter in range(end + 1):
            waiting[letter] = arrived[letter] = 0.0
        waiting[0], scale = 1.0, 0.0
        for frame in range(first[query], stop[query]):
            for entry in range(first_entry[frame], first_entry[frame + 1]):
                of_token[token[entry]] = of_cost[cost[entry]]
            for arc in range(count - 1, -1, -1):
                begin, twin = arcs[arc, 0], arcs[arc, 3]
                # A token follows itself only across a blank.
                entering = max(arrived[begin] - (inside[twin] if twin >= 0 else 0.0), 0.0)
                inside[arc] = (inside[arc] + waiting[begin] + entering) * of_token[arcs[arc, 2]]
            for entry in range(first_entry[frame], first_entry[frame + 1]):
                of_token[token[entry]] = _LEAST
            top, silence = 0.0, math.exp(quiet[frame])
            for letter in range(end + 1):
                waiting[letter] = (waiting[letter] + arrived[letter]) * silence
                arrived[letter], top = 0.0, max(top, waiting[letter])
            if top < 1e-100:
                for arc in range(count):
                    inside[arc] *= 1e100
                for letter in range(end + 1):
                    waiting[letter] *= 1e100
                scale -= math.log(1e100)
            for arc in range(count):
                arrived[arcs[arc, 1]] += inside[arc]
        scores[query] = max(math.log(waiting[end] + arrived[end] + 1e-300) + scale, IMPOSSIBLE)
