"""The rows of the index: where each run of one to three words may have been said."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from onoma_kws.arrays import Bools, Floats, Ints, Ragged
from onoma_kws.errors import OnomaError
from onoma_kws.lattice.record import Lattice
from onoma_kws.search.overlaps import leaders
from onoma_kws.search.spelling_out import greedy_words
from onoma_kws.search.stretches import stretches
from onoma_kws.speech.record import Posteriors, Utterance

MAX_WORDS = 3
WORD_BITS = 21  # three ids fill an int64
_LEAST_POSTERIOR = 1e-4
_LONGEST_PAUSE = 0.5  # seconds inside a run of words that the posteriors spell


@dataclass(frozen=True)
class Places:
    key: Ints  # int64: the run's word ids, the first in the lowest bits; no word has id 0
    segment: Ints  # int32
    start: Floats  # float32 seconds from the start of the segment
    end: Floats
    posterior: Floats  # float32, in the lattice
    greedy: Bools  # the best tokens of the CTC posteriors spell it

    def take(self, rows: Ints | Bools) -> "Places":
        return Places(*(column[rows] for column in vars(self).values()))

    @staticmethod
    def concatenate(parts: Sequence["Places"]) -> "Places":
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return Places(*map(np.concatenate, columns))


def pack(runs: Ragged) -> Ints:
    if len(runs.values) and runs.values.max() >> WORD_BITS:
        raise OnomaError(f"an index holds at most {(1 << WORD_BITS) - 1:,} distinct words")
    position = np.arange(len(runs.values)) - np.repeat(runs.offsets[:-1], runs.lengths)
    return np.add.reduceat(
        runs.values.astype(np.int64) << (WORD_BITS * position), runs.offsets[:-1]
    )


def unpack(keys: Ints) -> Ints:
    """[run, MAX_WORDS] word ids, padded with 0."""
    return (keys[:, None] >> (WORD_BITS * np.arange(MAX_WORDS))) & ((1 << WORD_BITS) - 1)


def find_places(utterance: Utterance, segment: int, word_id: Callable[[str], int]) -> Places:
    """The runs of a segment. Those with the same words at about the same time become one."""
    lattice, posteriors = utterance.lattice, utterance.posteriors
    parts = [_places(np.zeros(0, np.int64), segment, np.zeros(0), np.zeros(0), 0.0, False)]
    if lattice is not None and lattice.num_arcs:
        parts.append(_of_lattice(lattice, segment, word_id))
    if posteriors is not None and len(posteriors.log_probs):
        parts.append(_of_posteriors(posteriors, segment, word_id, alone=lattice is None))
    places = Places.concatenate(parts)
    leader = leaders(places.key, places.start, places.end, places.posterior + 2 * places.greedy)
    places.posterior[:] = np.minimum(np.bincount(leader, places.posterior, len(leader)), 1)
    return places.take(leader == np.arange(len(leader)))


def _of_lattice(lattice: Lattice, segment: int, word_id: Callable[[str], int]) -> Places:
    runs = stretches(lattice, MAX_WORDS, _LEAST_POSTERIOR)
    distinct, inverse = np.unique(runs.words.values, return_inverse=True)
    ids = np.array([word_id(lattice.words[word]) for word in distinct.tolist()], np.int32)
    key, posterior = pack(Ragged(ids[inverse], runs.words.offsets)), runs.posterior
    if lattice.confidence is not None:
        # One path: a run is as sure as the least sure of its words.
        starts = lattice.time[lattice.source]
        first = np.minimum(np.searchsorted(starts, runs.start), lattice.num_arcs - 1)
        arcs = first[:, None] + np.minimum(np.arange(MAX_WORDS), runs.words.lengths[:, None] - 1)
        posterior = lattice.confidence[np.minimum(arcs, lattice.num_arcs - 1)].min(axis=1)
    return _places(key, segment, runs.start, runs.end, posterior, False)


def _of_posteriors(
    posteriors: Posteriors, segment: int, word_id: Callable[[str], int], alone: bool
) -> Places:
    """With no lattice, a run's posterior is that of its best tokens."""
    greedy = greedy_words(posteriors)
    ids = np.array([word_id(word) for word in greedy.words], np.int32)
    start, end = greedy.first * posteriors.frame_shift, greedy.stop * posteriors.frame_shift
    pauses = np.cumsum(np.append(False, start[1:] - end[:-1] > _LONGEST_PAUSE))
    parts = []
    for length in range(1, MAX_WORDS + 1):
        words = np.arange(len(ids) - length + 1)[:, None] + np.arange(length)
        words = words[pauses[words[:, 0]] == pauses[words[:, -1]]]
        key = pack(Ragged(ids[words].ravel(), length * np.arange(len(words) + 1)))
        posterior = np.exp(greedy.log_prob[words].sum(axis=1)) if alone else 0.0
        parts.append(_places(key, segment, start[words[:, 0]], end[words[:, -1]], posterior, True))
    return Places.concatenate(parts)


def _places(
    key: Ints, segment: int, start: Floats, end: Floats, posterior: Floats | float, greedy: bool
) -> Places:
    return Places(
        key,
        np.full(len(key), segment, np.int32),
        start.astype(np.float32),
        end.astype(np.float32),
        np.full(len(key), posterior, np.float32),
        np.full(len(key), greedy),
    )
