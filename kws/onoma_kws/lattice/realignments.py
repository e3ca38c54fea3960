"""Thinning out the paths that say the same words at nearly the same times.

A decode gives each phrase many times over: a boundary moves by a frame, or the language model is
entered by its back-off arcs. What stays here is the best path through each pair of words in a row.
"""

import numpy as np

from onoma_kws.lattice.builder import group_arcs, keep_arcs
from onoma_kws.lattice.paths import sweep
from onoma_kws.lattice.word_lattice import Lattice
from onoma_kws.runtime.arrays import Bools, Floats, Ints
from onoma_kws.runtime.kernels import kernel

MAX_PAIRS_PER_SECOND = 300


def drop_realignments(lattice: Lattice, beam: float) -> Lattice:
    """Keep the best path, and the best through each pair of words within `beam` of it."""
    if not lattice.num_arcs:
        return lattice
    arcs, scores = (lattice.source, lattice.target), lattice.scores
    forward, backward = sweep(*arcs, scores, lattice.num_states, False)
    reaching, leaving = forward[lattice.source] + scores, backward[lattice.target] + scores
    before, after = _pairs(lattice.source, lattice.target, reaching, leaving, forward[-1] - beam)
    score = reaching[before] + leaving[after]
    order = np.lexsort((-score, lattice.word[after], lattice.word[before]))
    chosen = order[: _distinct(order, before, after, *arcs, lattice.word, lattice.time)]
    if len(chosen) > (limit := int(MAX_PAIRS_PER_SECOND * (lattice.time[-1] + 1))):
        chosen = chosen[np.argsort(-score[chosen], kind="stable")[:limit]]
    kept = np.zeros(lattice.num_arcs, np.bool_)
    kept[before[chosen]] = kept[after[chosen]] = True
    _complete(kept, *arcs, reaching, leaving)
    return lattice if kept.all() else keep_arcs(lattice, kept)


@kernel
def _pairs(source: Ints, target: Ints, reaching: Floats, leaving: Floats, floor: float) -> Ints:
    """[2, pair] the arcs that follow each other on a path above the floor."""
    entering, first = group_arcs(target, source[-1] + 2)
    pairs = np.empty((2, 0), np.int64)
    for is_counted in (False, True):
        count = 0
        for arc in range(len(source)):
            for index in range(first[source[arc]], first[source[arc] + 1]):
                if reaching[entering[index]] + leaving[arc] >= floor - 1e-3:
                    if is_counted:
                        pairs[0, count], pairs[1, count] = entering[index], arc
                    count += 1
        pairs = pairs if is_counted else np.empty((2, count), np.int64)
    return pairs


@kernel
def _distinct(
    order: Ints, before: Ints, after: Ints, source: Ints, target: Ints, word: Ints, time: Floats
) -> int:
    """Move to the front of `order` the pairs that overlap no better one of the same words.

    `order` is by words and then best first. Returns how many stay.
    """
    count = 0
    for pair in order:
        is_repeat = False
        for index in range(count - 1, -1, -1):
            one, two = before[order[index]], after[order[index]]
            if is_repeat or word[one] != word[before[pair]] or word[two] != word[after[pair]]:
                break
            is_repeat = True
            for ours, theirs in ((before[pair], one), (after[pair], two)):
                start, other = time[source[ours]], time[source[theirs]]
                end = min(time[target[ours]], time[target[theirs]])
                is_repeat &= max(start, other) < end or start == other
        if not is_repeat:
            order[count], count = pair, count + 1
    return count


@kernel
def _complete(kept: Bools, source: Ints, target: Ints, reaching: Floats, leaving: Floats) -> None:
    """Add the best path, and the best arcs from each kept one to both ends of the lattice."""
    final = source[-1] + 1
    best_in, best_out = np.full(final + 1, -1), np.full(final + 1, -1)
    for arc in range(len(source)):
        if best_in[target[arc]] < 0 or reaching[arc] > reaching[best_in[target[arc]]]:
            best_in[target[arc]] = arc
        if best_out[source[arc]] < 0 or leaving[arc] > leaving[best_out[source[arc]]]:
            best_out[source[arc]] = arc
    kept[best_out[0]] = True
    must_leave, must_enter = np.zeros(final + 1, np.bool_), np.zeros(final + 1, np.bool_)
    for arc in range(len(source)):
        kept[arc] |= source[arc] == 0 and target[arc] == final  # a path of one arc has no pair
        must_enter[source[arc]] |= kept[arc]
        kept[arc] |= must_leave[source[arc]] and arc == best_out[source[arc]]
        must_leave[target[arc]] |= kept[arc]
    for state in range(final, 0, -1):
        if must_enter[state]:
            kept[best_in[state]] = must_enter[source[best_in[state]]] = True
