"""Best paths, posteriors and expected counts."""

from collections import Counter

import numpy as np

from onoma_kws.languages.spelling import is_filler, lower
from onoma_kws.lattice.word_lattice import Lattice, TimedWord
from onoma_kws.runtime.arrays import Bools, Floats, Ints
from onoma_kws.runtime.kernels import kernel


@kernel(inline="always")
def hash_with_word(key: int, word: int) -> int:
    """The hash of a word sequence, from that of all but its last word. The empty one's is 0."""
    return key * 1_000_003 + word + 1


@kernel
def sweep(
    source: Ints, target: Ints, scores: Floats, num_states: int, summed: bool
) -> tuple[Floats, Floats]:
    forward, backward = np.full(num_states, -np.inf), np.full(num_states, -np.inf)
    forward[0] = backward[-1] = 0.0
    for arc in range(len(source)):
        old, new = forward[target[arc]], forward[source[arc]] + scores[arc]
        forward[target[arc]] = np.logaddexp(old, new) if summed else max(old, new)
    for arc in range(len(source) - 1, -1, -1):
        old, new = backward[source[arc]], backward[target[arc]] + scores[arc]
        backward[source[arc]] = np.logaddexp(old, new) if summed else max(old, new)
    return forward, backward


def forward_backward(lattice: Lattice, summed: bool = True) -> tuple[Floats, Floats]:
    """Each state's score from the start and to the end: over all paths, or of the best one."""
    return sweep(lattice.source, lattice.target, lattice.scores, lattice.num_states, summed)


def arc_posteriors(lattice: Lattice) -> Floats:
    forward, backward = forward_backward(lattice)
    return np.exp(forward[lattice.source] + lattice.scores + backward[lattice.target] - forward[-1])


@kernel
def _follow(source: Ints, target: Ints, onward: Floats) -> Ints:
    path, state, arc = [np.int64(each) for each in range(0)], 0, 0
    while True:
        best = -1
        while arc < len(source) and source[arc] <= state:
            if source[arc] == state and (best < 0 or onward[arc] > onward[best]):
                best = arc
            arc += 1
        if best < 0:
            return np.array(path, np.int64)
        path.append(np.int64(best))
        state = target[best]


def best_arcs(lattice: Lattice) -> Ints:
    """The arcs of the best path, in order, epsilons included."""
    _, backward = forward_backward(lattice, summed=False)
    return _follow(lattice.source, lattice.target, lattice.scores + backward[lattice.target])


def spoken_arcs(lattice: Lattice) -> Bools:
    """Which arcs carry a word, rather than epsilon or a filler."""
    if len(lattice.words) <= 2 * lattice.num_arcs:  # its own table, and not a recogniser's
        return np.array([not is_filler(word) for word in lattice.words], bool)[lattice.word]
    ids, inverse = np.unique(lattice.word, return_inverse=True)
    return np.array([not is_filler(lattice.words[word]) for word in ids.tolist()], bool)[inverse]


def word_confidences(lattice: Lattice, arcs: Ints) -> Floats:
    """For each given arc, the posterior of its word at its midpoint, over all arcs."""
    if lattice.confidence is not None:
        return lattice.confidence[arcs]
    return posteriors_in(lattice, lattice, arcs)


def posteriors_in(lattice: Lattice, other: Lattice, arcs: Ints) -> Floats:
    """For some arcs of `other`, the posterior in `lattice` of their word ids at their midpoints."""
    order, mass = np.argsort(lattice.word, kind="stable"), np.zeros(len(arcs))
    low, high = (
        np.searchsorted(lattice.word[order], other.word[arcs], side) for side in ("left", "right")
    )
    middle = (other.time[other.source[arcs]] + other.end[arcs]) / 2
    times = lattice.time[lattice.source[order]], lattice.end[order]
    _add_mass(*times, arc_posteriors(lattice)[order], low, high, middle, mass)
    return np.minimum(mass, 1.0)


@kernel
def _add_mass(
    start: Floats, end: Floats, posterior: Floats, low: Ints, high: Ints, at: Floats, mass: Floats
) -> None:
    for index in range(len(at)):
        for arc in range(low[index], high[index]):
            if start[arc] == at[index] or start[arc] < at[index] < end[arc]:
                mass[index] += posterior[arc]


def best_words(lattice: Lattice) -> list[TimedWord]:
    """Find the one-best.

    Args:
        lattice: it may be empty.

    Returns:
        The best path's words, less fillers. Times are seconds from the start of the segment, and a
        confidence is the word's posterior at its midpoint.
    """
    arcs = best_arcs(lattice)
    columns = (
        lattice.word[arcs],
        lattice.time[lattice.source[arcs]],
        lattice.end[arcs],
        word_confidences(lattice, arcs),
    )
    return [
        TimedWord(lattice.words[word], start, end, confidence)
        for word, start, end, confidence in zip(*(each.tolist() for each in columns), strict=True)
        if not is_filler(lattice.words[word])
    ]


def expected_counts(lattice: Lattice) -> dict[str, float]:
    """How often each word, in lower case, is expected to have been said."""
    ids, inverse = np.unique(lattice.word, return_inverse=True)
    counts: dict[str, float] = Counter()  # type: ignore[assignment]
    for word, count in zip(ids, np.bincount(inverse, arc_posteriors(lattice)), strict=True):
        if not is_filler(lattice.words[word]):
            counts[lower(lattice.words[word])] += float(count)
    return dict(counts)
