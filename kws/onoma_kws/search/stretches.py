"""The short word sequences that a lattice holds, with their times and posteriors."""

from dataclasses import dataclass

import numpy as np

from onoma_kws.arrays import Bools, Floats, Ints, Ragged, offsets_of
from onoma_kws.kernels import kernel
from onoma_kws.lattice.paths import forward_backward, hash_with_word, spoken_arcs
from onoma_kws.lattice.word_lattice import Lattice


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
    words, lengths, start, end, posterior = _walk(
        (first_arc, lattice.source, lattice.target, lattice.word, spoken_arcs(lattice)),
        (lattice.time, lattice.end, lattice.scores, forward - forward[-1], backward),
        max_words,
        np.log(min_posterior),
    )
    return Stretches(Ragged(words, offsets_of(lengths)), start, end, np.minimum(posterior, 1))


@kernel
def _walk(
    graph: tuple[Ints, Ints, Ints, Ints, Bools],
    measures: tuple[Floats, Floats, Floats, Floats, Floats],
    max_words: int,
    floor: float,
) -> tuple[Ints, Ints, Floats, Floats, Floats]:
    first_arc, source, target, word, spoken = graph
    time, arc_end, scores, forward, backward = measures
    places = {(0, np.float32(0), np.float32(0)): 0 for _ in range(0)}
    words, lengths = [np.int32(0) for _ in range(0)], [0 for _ in range(0)]
    starts, ends = [np.float32(0) for _ in range(0)], [np.float32(0) for _ in range(0)]
    posteriors = [0.0 for _ in range(0)]
    sequence = np.empty(max_words, np.int32)
    for opening in np.flatnonzero(spoken):
        start = time[source[opening]]
        pending = [(opening, forward[source[opening]], 0, 0)]
        while pending:
            arc, score, length, key = pending.pop()
            score += scores[arc]
            if score + backward[target[arc]] < floor:
                continue
            if spoken[arc]:
                sequence[length] = word[arc]
                length, key = length + 1, hash_with_word(key, word[arc])
                place = places.setdefault((key, start, arc_end[arc]), len(lengths))
                if place == len(lengths):
                    words.extend(sequence[:length])
                    lengths.append(length)
                    starts.append(start)
                    ends.append(arc_end[arc])
                    posteriors.append(0.0)
                posteriors[place] += np.exp(score + backward[target[arc]])
            if length < max_words:
                for following in range(first_arc[target[arc]], first_arc[target[arc] + 1]):
                    pending.append((following, score, length, key))
    return (
        np.array(words),
        np.array(lengths),
        np.array(starts),
        np.array(ends),
        np.array(posteriors),
    )
