"""A lattice as Kaldi stores it: words are not yet tied to their frames."""

from typing import NamedTuple

import numpy as np

from onoma_kws.lattice.builder import build_arrays, group_arcs, sort_states
from onoma_kws.runtime.arrays import Bools, Floats, Ints
from onoma_kws.runtime.kernels import kernel

PLACEHOLDER = 1  # the transition id of every frame that onoma writes without a model
Built = tuple[int, Floats, Ints, Floats]  # the fault, times, ids and values of `build_arrays`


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


@kernel
def as_stored(raw: KaldiLattice, is_label: Bools, frame_shift: float) -> tuple[int, Built]:
    """Convert a lattice without aligning its words, whose times are then only right if it was.

    Returns a word id that `is_label` lacks, or -1; and the result of `build_arrays`.
    """
    order, first = group_arcs(raw.source, raw.num_states)
    frames, time = np.zeros(raw.num_states, np.int64), np.empty(raw.num_states, np.float32)
    for state in sort_states(raw.target, order, first, raw.start)[0]:
        for arc in order[first[state] : first[state + 1]]:
            frames[raw.target[arc]] = max(frames[raw.target[arc]], frames[state] + raw.length[arc])
    for state in range(raw.num_states):
        time[state] = frames[state] * frame_shift
    ids, values = np.empty((3, len(order)), np.int32), np.empty((3, len(order)), np.float32)
    unknown = -1
    for arc in range(len(order) - 1, -1, -1):
        word = raw.word[arc]
        unknown = unknown if word < len(is_label) and is_label[word] else word
        ids[0, arc], ids[1, arc], ids[2, arc] = raw.source[arc], raw.target[arc], word
        values[0, arc] = time[raw.target[arc]]
        values[1, arc], values[2, arc] = -raw.acoustic[arc], -raw.graph[arc]
    last, free = np.empty(1, np.int32), np.zeros((2, 1), np.float32)
    last[0] = raw.num_states - 1
    fault, time, _, ids, values = build_arrays(
        time, ids, values, last, free, raw.start, len(is_label)
    )
    return unknown, (fault, time, ids, values)


def seems_aligned(raw: KaldiLattice) -> bool:
    """Whether every arc with frames has a word or may be silence, and no other has a word."""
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
