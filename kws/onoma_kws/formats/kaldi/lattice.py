"""A lattice as Kaldi stores it: words are not yet tied to their frames."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from onoma_kws.arrays import Floats, Ints
from onoma_kws.formats.entry import scales_of
from onoma_kws.kernels import kernel
from onoma_kws.lattice.builder import Finals, build_lattice, group_arcs, sort_states
from onoma_kws.lattice.word_lattice import Lattice

PLACEHOLDER = 1  # the transition id of every frame that onoma writes without a model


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

    @staticmethod
    def from_columns(
        start: int, num_states: int, is_compact: bool, columns: Ints, transitions: Ints
    ) -> "KaldiLattice":
        """From the seven columns of the arcs as int32 rows, the costs as their bits."""
        ids, costs = columns, columns.view(np.float32)
        arcs = ids[0], ids[1], ids[2], ids[3], ids[4], costs[5], costs[6]
        return KaldiLattice(start, num_states, is_compact, *arcs, transitions)


def as_stored(
    raw: KaldiLattice, words: Sequence[str], frame_shift: float, lm_weight: float
) -> Lattice:
    """The lattice with its arcs unchanged, whose word times are right only if it is aligned."""
    time = _state_times(raw.source, raw.target, raw.length, raw.num_states, raw.start, frame_shift)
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


@kernel
def holds_placeholders(first: Ints, length: Ints, transitions: Ints) -> bool:
    """Whether there are no real transition ids, as after onoma or `lattice-rmali`."""
    for arc in range(len(first)):
        for index in range(first[arc], first[arc] + length[arc]):
            if transitions[index] != PLACEHOLDER:
                return False
    return True


@kernel
def _state_times(
    source: Ints, target: Ints, length: Ints, count: int, start: int, frame_shift: float
) -> Floats:
    order, first = group_arcs(source, count)
    frames = np.zeros(count)
    for state in sort_states(target, order, first, start)[0]:
        for arc in order[first[state] : first[state + 1]]:
            frames[target[arc]] = max(frames[target[arc]], frames[state] + length[arc])
    for state in range(count):
        frames[state] *= frame_shift
    return frames
