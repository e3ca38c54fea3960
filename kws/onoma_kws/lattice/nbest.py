"""Exact n-best lists of distinct word sequences."""

import heapq

import numpy as np

from onoma_kws.lattice.paths import forward_backward, hash_with_word, spoken_arcs
from onoma_kws.lattice.word_lattice import Lattice
from onoma_kws.runtime.arrays import Bools, Floats, Ints, Ragged, offsets_of
from onoma_kws.runtime.kernels import kernel


def n_best(lattice: Lattice, count: int, beam: float = np.inf) -> Ragged:
    """The arcs of the best path of each of the `count` best word sequences, best first.

    Epsilons and fillers do not tell sequences apart. Those more than `beam` below the best are
    left out.
    """
    _, backward = forward_backward(lattice, summed=False)
    # What taking an arc loses against the best way on: exactly zero along that way.
    regret = backward[lattice.source] - (backward[lattice.target] + lattice.scores)
    first_arc = np.searchsorted(lattice.source, np.arange(lattice.num_states + 1))
    graph = first_arc, lattice.target, lattice.word, spoken_arcs(lattice)
    arcs, lengths = _search(graph, regret, count, beam)
    return Ragged(arcs, offsets_of(lengths))


@kernel
def _search(
    graph: tuple[Ints, Ints, Ints, Bools], regret: Floats, count: int, beam: float
) -> tuple[Ints, Ints]:
    """A* with an exact heuristic. Only the first path to reach a state with given words goes on."""
    first_arc, target, word, spoken = graph
    steps = [(-1, -1, 0, 0)]  # (earlier step, arc, state, hash of the words)
    queue = [(0.0, 0)]  # (regret, -step): the newest wins a tie, so that ties go deep, not wide
    seen = {(-1, 0)}
    arcs, lengths = [np.int32(0) for _ in range(0)], [0 for _ in range(0)]
    while queue and len(lengths) < count:
        loss, negated = heapq.heappop(queue)
        step = -negated
        _, _, state, key = steps[step]
        if (state, key) in seen:
            continue
        seen.add((state, key))
        for arc in range(first_arc[state], first_arc[state + 1]):
            if loss + regret[arc] <= beam:
                longer = hash_with_word(key, word[arc]) if spoken[arc] else key
                steps.append((step, arc, np.int64(target[arc]), longer))  # type: ignore[arg-type]
                heapq.heappush(queue, (loss + regret[arc], 1 - len(steps)))
        if state == len(first_arc) - 2:
            backwards = [np.int32(0) for _ in range(0)]
            while step > 0:
                backwards.append(np.int32(steps[step][1]))
                step = steps[step][0]
            arcs.extend(backwards[::-1])
            lengths.append(len(backwards))
    return np.array(arcs), np.array(lengths)
