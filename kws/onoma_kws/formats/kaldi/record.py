"""A lattice as Kaldi stores it: words are not yet tied to their frames."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from onoma_kws.arrays import Floats, Ints
from onoma_kws.formats.record import scales_of
from onoma_kws.lattice.building import Finals, build_lattice, group_arcs, useful_states
from onoma_kws.lattice.record import Lattice

PLACEHOLDER = 1  # the transition id of every frame in the lattices that onoma writes


class KaldiLattice(NamedTuple):
    """Either kind of Kaldi lattice. Final weights are arcs to one more state, the last."""

    start: int
    num_states: int
    is_compact: bool
    source: Ints  # [arc] int32, as are the next four
    target: Ints
    word: Ints
    first: Ints  # where the arc's transition ids, one a frame, begin in `transitions`
    length: Ints
    graph: Floats  # [arc] float32 costs: negated natural logs
    acoustic: Floats
    transitions: Ints  # int32


def sorted_states(raw: KaldiLattice) -> Ints:
    """The states that lie on a path, in topological order."""
    return useful_states(raw.source, raw.target, np.zeros(raw.num_states, np.float32), raw.start)[0]


def as_stored(
    raw: KaldiLattice, words: Sequence[str], frame_shift: float, lm_weight: float
) -> Lattice:
    """The lattice with its arcs unchanged, whose word times are right only if it is aligned."""
    frames = _count_frames(raw.source, raw.target, raw.length, sorted_states(raw), raw.num_states)
    time = frames * frame_shift
    loose = Lattice(
        words,
        time,
        raw.source,
        raw.target,
        raw.word,
        time[raw.target],
        -raw.acoustic,
        -raw.graph,
        **scales_of(lm_weight),
    )
    return build_lattice(loose, Finals([raw.num_states - 1]), raw.start)


def seems_aligned(raw: KaldiLattice) -> bool:
    """Whether nothing shows that words are apart from their frames."""
    wordless = raw.word == 0
    could_be_silence = (raw.target < raw.num_states - 1) & raw.is_compact
    return bool(np.all(np.where(raw.length > 0, ~wordless | could_be_silence, wordless)))


@njit(cache=True)
def holds_placeholders(first: Ints, length: Ints, transitions: Ints) -> bool:
    """Whether there are no real transition ids, as after onoma or `lattice-rmali`."""
    for arc in range(len(first)):
        for index in range(first[arc], first[arc] + length[arc]):
            if transitions[index] != PLACEHOLDER:
                return False
    return True


@njit(cache=True)
def _count_frames(source: Ints, target: Ints, length: Ints, states: Ints, count: int) -> Ints:
    order, first = group_arcs(source, count)
    frames = np.zeros(count, np.int64)
    for state in states:
        for arc in order[first[state] : first[state + 1]]:
            frames[target[arc]] = max(frames[target[arc]], frames[state] + length[arc])
    return frames
