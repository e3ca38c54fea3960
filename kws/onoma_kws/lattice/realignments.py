"""Thinning out the paths that say the same words at nearly the same times.

A decode gives each phrase many times over: a boundary moves by a frame, or the language model is
entered by its back-off arcs. What stays here is the best path through each pair of words in a row.
"""

import numpy as np

from onoma_kws.arrays import Bools, Floats, Ints
from onoma_kws.kernels import kernel
from onoma_kws.lattice.builder import group_arcs, keep_arcs
from onoma_kws.lattice.paths import forward_backward
from onoma_kws.lattice.word_lattice import Lattice

MAX_PAIRS_PER_SECOND = 300


def drop_realignments(lattice: Lattice, beam: float) -> Lattice:
    """Keep the best path, and the best through each pair of words within `beam` of it."""
    forward, backward = forward_backward(lattice, summed=False)
    reaching = forward[lattice.source] + lattice.scores
    leaving = backward[lattice.target] + lattice.scores
    entering, first_entering = group_arcs(lattice.target, lattice.num_states)
    before, after = _pairs(
        lattice.source, entering, first_entering, reaching, leaving, forward[-1] - beam - 1e-3
    )
    score = reaching[before] + leaving[after]
    pair = lattice.word[before].astype(np.int64) * len(lattice.words) + lattice.word[after]
    order = np.lexsort((-score, pair))
    bounds = (lattice.source[before], lattice.source[after], lattice.target[after])
    times = lattice.time[np.stack(bounds, axis=1)[order]]
    distinct = order[_distinct(pair[order], times)]
    limit = int(MAX_PAIRS_PER_SECOND * (lattice.time[-1] + 1))
    chosen = distinct[np.argsort(-score[distinct], kind="stable")[:limit]]
    # A path of one arc has no pair, and the best path is to stay whatever the limit.
    alone = (lattice.source == 0) & (lattice.target == lattice.num_states - 1)
    best_first = np.argmax(np.where(lattice.source == 0, leaving, -np.inf))
    seeds = np.concatenate([before[chosen], after[chosen], np.flatnonzero(alone), [best_first]])
    kept = _extend(seeds, lattice.source, lattice.target, reaching, lattice.num_states)
    kept |= _extend(seeds, lattice.target, lattice.source, leaving, lattice.num_states)
    return keep_arcs(lattice, kept)


@kernel
def _pairs(
    source: Ints, entering: Ints, first: Ints, reaching: Floats, leaving: Floats, floor: float
) -> tuple[Ints, Ints]:
    before, after = [0 for _ in range(0)], [0 for _ in range(0)]
    for arc in range(len(source)):
        for earlier in entering[first[source[arc]] : first[source[arc] + 1]]:
            if reaching[earlier] + leaving[arc] >= floor:
                before.append(earlier)
                after.append(arc)
    return np.array(before), np.array(after)


@kernel
def _distinct(pair: Ints, times: Floats) -> Ints:
    """Of rows sorted by pair and then best first, those whose words overlap no better row's."""
    kept, count = np.empty(len(pair), np.int64), 0
    for row in range(len(pair)):
        index = count - 1
        while index >= 0 and pair[kept[index]] == pair[row]:
            ours, theirs = times[row], times[kept[index]]
            if _overlap(ours, theirs, 0) and _overlap(ours, theirs, 1):
                break
            index -= 1
        else:
            kept[count] = row
            count += 1
    return kept[:count]


@kernel
def _overlap(ours: Floats, theirs: Floats, word: int) -> bool:
    start, end = max(ours[word], theirs[word]), min(ours[word + 1], theirs[word + 1])
    return start < end or ours[word] == theirs[word]


@kernel
def _extend(seeds: Ints, near: Ints, far: Ints, score: Floats, num_states: int) -> Bools:
    """The seeds, and the best arcs on from each one's `near` state to that end of the lattice."""
    best = np.full(num_states, -1)
    for arc in range(len(far)):
        if best[far[arc]] < 0 or score[arc] > score[best[far[arc]]]:
            best[far[arc]] = arc
    kept = np.zeros(len(far), np.bool_)
    for arc in seeds:
        while arc >= 0 and not kept[arc]:
            kept[arc] = True
            arc = best[near[arc]]
    return kept
