"""The short word sequences that a lattice holds, with their times and posteriors."""

from dataclasses import dataclass

import numpy as np

from onoma_kws.lattice.paths import forward_backward, hash_with_word, spoken_arcs
from onoma_kws.lattice.word_lattice import Lattice
from onoma_kws.runtime.arrays import Bools, Floats, Ints, Ragged
from onoma_kws.runtime.kernels import kernel

_MIX = 0x2545F4914F6CDD1D  # odd, so that multiplying by it spreads keys over a hash table


@dataclass(frozen=True)
class Stretches:
    words: Ragged  # ids in the lattice's `words`
    start: Floats  # seconds from the start of the segment
    end: Floats
    posterior: Floats


def stretches(lattice: Lattice, max_words: int, min_posterior: float) -> Stretches:
    """Every sequence of up to `max_words` words, with the posterior of all paths through it.

    Sequences with the same words and times are one. A path below `min_posterior` is not followed.
    """
    forward, backward = forward_backward(lattice)
    first_arc = np.searchsorted(lattice.source, np.arange(lattice.num_states + 1))
    graph = first_arc, lattice.source, lattice.target, lattice.word, spoken_arcs(lattice)
    measures = lattice.time, lattice.end, lattice.scores, forward - forward[-1], backward
    room, count = 1 << (lattice.num_arcs + 16).bit_length(), -1
    while count < 0:
        room *= 4
        words, offsets = np.empty(max_words * (room + 1), np.int32), np.empty(room + 1, np.int64)
        times, posterior = np.empty((2, room), np.float32), np.empty(room)
        found = words, offsets, times, posterior
        count = _walk(graph, measures, found, max_words, float(np.log(min_posterior)))
    sequences = Ragged(words[: offsets[count]].copy(), offsets[: count + 1].copy())
    start, end = times[:, :count].copy()
    return Stretches(sequences, start, end, np.minimum(posterior[:count], 1))


@kernel
def _walk(
    graph: tuple[Ints, Ints, Ints, Ints, Bools],
    measures: tuple[Floats, Floats, Floats, Floats, Floats],
    found: tuple[Ints, Ints, Floats, Floats],
    max_words: int,
    floor: float,
) -> int:
    """Fill `found`, which has room for a power of two. Return how many, or -1 if they overflow."""
    first_arc, source, target, word, spoken = graph
    time, arc_end, scores, forward, backward = measures
    words, offsets, times, posterior = found
    slots, keys = np.zeros(2 * len(posterior), np.int32), np.empty(len(posterior), np.int64)
    # The arcs still to be followed, each with the length, the hash and the score of its path.
    pending, paid = np.empty((len(source), 3), np.int64), np.empty(len(source))
    sequence, count, offsets[0] = np.empty(max_words, np.int32), 0, 0
    for opening in range(len(source)):
        start, depth = time[source[opening]], int(spoken[opening])
        pending[0, 0], pending[0, 1], pending[0, 2] = opening, 0, 0
        paid[0] = forward[source[opening]]
        while depth:
            depth -= 1
            arc, length, key = pending[depth, 0], pending[depth, 1], pending[depth, 2]
            score = paid[depth] + scores[arc]
            if score + backward[target[arc]] < floor:
                continue
            if spoken[arc]:
                sequence[length] = word[arc]
                length, key = length + 1, hash_with_word(key, word[arc])
                slot = (key + int(1000 * start) * 8191 + int(1000 * arc_end[arc])) * _MIX >> 24
                while True:  # the table holds each place plus one, and is at most half full
                    slot = (slot + 1) & (len(slots) - 1)
                    place = slots[slot] - 1
                    if place < 0 or (
                        keys[place] == key
                        and times[0, place] == start
                        and times[1, place] == arc_end[arc]
                    ):
                        break
                if place < 0:
                    if count == len(posterior):
                        return -1
                    place, count = count, count + 1
                    slots[slot], keys[place], posterior[place] = count, key, 0.0
                    times[0, place], times[1, place] = start, arc_end[arc]
                    offsets[count] = offsets[place] + length
                    for index in range(length):
                        words[offsets[place] + index] = sequence[index]
                posterior[place] += np.exp(score + backward[target[arc]])
            if length < max_words:
                for following in range(first_arc[target[arc]], first_arc[target[arc] + 1]):
                    pending[depth, 0], pending[depth, 1], pending[depth, 2] = following, length, key
                    paid[depth], depth = score, depth + 1
    return count
