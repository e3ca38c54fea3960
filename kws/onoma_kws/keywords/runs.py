"""The rows of the index: where each run of one to three words may have been said."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from onoma_kws.errors import OnomaError
from onoma_kws.keywords.occurrences import LONGEST_GAP
from onoma_kws.languages.spelling import lower
from onoma_kws.lattice.greedy import greedy_words
from onoma_kws.lattice.paths import best_words
from onoma_kws.lattice.posteriors import Posteriors
from onoma_kws.lattice.table_ids import TableIds
from onoma_kws.lattice.word_lattice import Lattice, TimedWord
from onoma_kws.runtime.arrays import Bools, Floats, Ints, Ragged
from onoma_kws.runtime.kernels import kernel
from onoma_kws.search.overlaps import leaders
from onoma_kws.search.stretches import stretches

MAX_WORDS = 3
WORD_BITS = 21  # three ids fill an int64
_LEAST_POSTERIOR = 1e-4


class WordIds(dict[str, int]):
    """Numbers words as they come, by their lower case. The empty word is 0."""

    def __init__(self, vocabulary: Iterable[str] = ()) -> None:
        super().__init__(zip(dict.fromkeys(["", *map(lower, vocabulary)]), count()))
        self.of_table = TableIds(self.of_word)

    def of_word(self, word: str) -> int:
        return self.get(word) or self.setdefault(lower(word), len(self))


@dataclass(frozen=True)
class WordRuns:
    key: Ints  # int64: the run's word ids, the first in the lowest bits; no word has id 0
    segment: Ints  # int32
    start: Floats  # float32 seconds from the start of the segment
    end: Floats
    posterior: Floats  # float32, in the lattice or the transcript
    greedy: Bools  # the best tokens of the CTC posteriors spell it

    def __len__(self) -> int:
        return len(self.key)

    def take(self, rows: Ints | Bools) -> "WordRuns":
        return WordRuns(*(column[rows] for column in vars(self).values()))

    @staticmethod
    def concatenate(parts: Sequence["WordRuns"]) -> "WordRuns":
        columns = zip(*(vars(part).values() for part in (_NO_RUNS, *parts)), strict=True)
        return WordRuns(*map(np.concatenate, columns))


def pack(sequences: Ragged) -> Ints:
    """Return the key of each row of up to `MAX_WORDS` word ids."""
    if len(sequences.values) and sequences.values.max() >> WORD_BITS:
        raise OnomaError(f"an index holds at most {(1 << WORD_BITS) - 1:,} distinct words")
    return _pack(sequences.values.astype(np.int64), sequences.offsets)


@kernel
def _pack(ids: Ints, offsets: Ints) -> Ints:
    keys = np.zeros(len(offsets) - 1, np.int64)
    for row in range(len(keys)):
        for at in range(offsets[row + 1] - 1, offsets[row] - 1, -1):
            keys[row] = keys[row] << WORD_BITS | ids[at]
    return keys


def unpack(keys: Ints) -> Ints:
    """Return word ids of shape [key, MAX_WORDS], padded with 0."""
    return (keys[:, None] >> (WORD_BITS * np.arange(MAX_WORDS))) & ((1 << WORD_BITS) - 1)


def find_runs(
    lattice: Lattice | None,
    transcript: Sequence[TimedWord],
    posteriors: Posteriors | None,
    segment: int,
    word_id: WordIds,
) -> WordRuns:
    """The runs of a segment. Those with the same words at about the same time become one."""
    parts = []
    if lattice is not None and lattice.confidence is not None:
        parts.append(_of_words(best_words(lattice), segment, word_id))
    elif lattice is not None and lattice.num_arcs:
        parts.append(_of_lattice(lattice, segment, word_id))
    if transcript:
        parts.append(_of_words(transcript, segment, word_id))
    if posteriors is not None and len(posteriors.log_probs):
        greedy, shift = greedy_words(posteriors), posteriors.frame_shift
        # The best tokens give a posterior only where nothing else does.
        posterior = np.exp(greedy.log_prob) * (lattice is None and not transcript)
        timed = greedy.first * shift, greedy.stop * shift, posterior
        ids = list(map(word_id.of_word, greedy.words))
        parts.append(_of_path(ids, *timed, segment, greedy=True))
    runs = parts[0] if len(parts) == 1 else WordRuns.concatenate(parts)
    leader = leaders(runs.key, runs.start, runs.end, runs.posterior + 2 * runs.greedy)
    runs.posterior[:] = np.minimum(np.bincount(leader, runs.posterior, len(leader)), 1)
    return runs.take(leader == np.arange(len(leader)))


def _of_lattice(lattice: Lattice, segment: int, word_id: WordIds) -> WordRuns:
    found = stretches(lattice, MAX_WORDS, _LEAST_POSTERIOR)
    key = pack(Ragged(word_id.of_table(lattice.words, found.words.values), found.words.offsets))
    return _runs(key, segment, found.start, found.end, found.posterior, False)


def _of_words(words: Sequence[TimedWord], segment: int, word_id: WordIds) -> WordRuns:
    rows = [(w.start, w.end, 1.0 if w.confidence is None else w.confidence) for w in words]
    start, end, posterior = np.reshape(rows, (-1, 3)).T
    return _of_path([word_id.of_word(w.word) for w in words], start, end, posterior, segment, False)


def _of_path(
    words: list[int], start: Floats, end: Floats, posterior: Floats, segment: int, greedy: bool
) -> WordRuns:
    """Along one path, a run is as sure as the least sure of its words."""
    ids, parts = np.array(words, np.int32), []
    pauses = np.cumsum(np.append(False, start[1:] - end[:-1] > LONGEST_GAP))
    for length in range(1, MAX_WORDS + 1):
        rows = np.arange(len(ids) - length + 1)[:, None] + np.arange(length)
        rows = rows[pauses[rows[:, 0]] == pauses[rows[:, -1]]]
        key = pack(Ragged(ids[rows].ravel(), length * np.arange(len(rows) + 1)))
        timed = start[rows[:, 0]], end[rows[:, -1]], posterior[rows].min(axis=1)
        parts.append(_runs(key, segment, *timed, greedy))
    return WordRuns.concatenate(parts)


def _runs(
    key: Ints, segment: int, start: Floats, end: Floats, posterior: Floats, greedy: bool
) -> WordRuns:
    start, end, posterior = (each.astype(np.float32) for each in (start, end, posterior))
    segments = np.full(len(key), segment, np.int32)
    return WordRuns(key, segments, start, end, posterior, np.full(len(key), greedy))


_NO_RUNS = _runs(np.zeros(0, np.int64), 0, np.zeros(0), np.zeros(0), np.zeros(0), False)
