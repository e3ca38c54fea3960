"""k2 lattices with one frame an arc, as `intersect_dense_pruned` and `fast_beam_search` give."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from onoma_kws.lattice.builder import LatticeError, path_states
from onoma_kws.lattice.fsa import FINAL, FsaArrays
from onoma_kws.lattice.paths import sweep
from onoma_kws.lattice.posteriors import TokenSet
from onoma_kws.runtime.arrays import Bools, Floats, Ints, Ragged
from onoma_kws.runtime.kernels import kernel


@dataclass(frozen=True)
class FrameLattice:
    """Trimmed, with its states in the order of their frames and its arcs by source."""

    frame: Ints  # [state] int32: how many arcs lie before it
    source: Ints  # [arc] int32
    target: Ints
    label: Ints  # [arc] int32: a token, 0 for the blank, or FINAL
    score: Floats  # [arc] float64: the total
    lm: Floats  # [arc] float64: the graph's part of it
    outputs: Ragged  # words, or tokens where the graph has none
    has_words: bool
    marked: Bools | None  # [arc]: starts a token, where the graph's `tokens` attribute says so
    is_partial: bool  # no path reached the final state, so the longest ones end where they stop

    @staticmethod
    def from_arrays(fsa: FsaArrays) -> "FrameLattice | None":
        """None for an empty lattice."""
        frame: Ints = np.zeros(fsa.num_states, np.int32)
        is_partial = False
        if not _is_trim(fsa.source, fsa.target, fsa.label, fsa.score, frame):  # k2's mostly are
            usable = np.flatnonzero(fsa.score > -np.inf)
            if len(usable) == 0:
                return None
            if is_partial := not (fsa.label[usable] == FINAL).any():
                fsa = _with_final_arcs(fsa, usable)
            fsa, frame = _trimmed(fsa)
            if len(frame) == 0:
                return None
        tokens, outputs = fsa.columns.get("tokens"), fsa.outputs
        is_ragged = isinstance(fsa.columns.get("aux_labels"), Ragged)
        return FrameLattice(
            frame=frame,
            source=fsa.source,
            target=fsa.target,
            label=fsa.label,
            score=fsa.score.astype(np.float64),
            lm=fsa.lm_scores.astype(np.float64),
            outputs=outputs,
            has_words=is_ragged
            or bool((outputs.values != np.repeat(fsa.label, outputs.lengths)).any()),
            marked=tokens > 0 if isinstance(tokens, np.ndarray) else None,
            is_partial=is_partial,
        )

    @property
    def num_frames(self) -> int:
        return int(self.frame[-1]) - 1

    def forward_backward(self, summed: bool) -> tuple[Floats, Floats]:
        return sweep(self.source, self.target, self.score, len(self.frame), summed)

    def best_path(self) -> Ints:
        """Its arcs, one a frame. As in k2, the last arc into a state wins ties."""
        forward, path = self.forward_backward(summed=False)[0], np.empty(self.frame[-1], np.int64)
        _trace_back(self.source, self.target, self.score, forward, path)
        return path

    def ctc_starts(self) -> Bools:
        """The arcs that start a token, if a label that repeats is one token."""
        previous = np.zeros(len(self.frame), np.int32)
        previous[self.target] = self.label
        return (self.label > 0) & (self.label != previous[self.source])


@kernel
def _trace_back(source: Ints, target: Ints, score: Floats, forward: Floats, path: Ints) -> None:
    state, frame = len(forward) - 1, len(path)
    for arc in range(len(source) - 1, -1, -1):
        if target[arc] == state and forward[source[arc]] + score[arc] >= forward[state]:
            state, frame = source[arc], frame - 1
            path[frame] = arc


@kernel
def _is_trim(source: Ints, target: Ints, label: Ints, score: Floats, frame: Ints) -> bool:
    """Whether the arcs are a `FrameLattice`'s as they stand. If so, `frame` is filled in."""
    if len(source) == 0 or label[-1] != FINAL or source[0] != 0 or source[-1] != len(frame) - 2:
        return False
    for arc in range(len(source)):
        state, before = source[arc], source[max(arc - 1, 0)]
        if state > before + 1 or frame[state] < max(frame[before], min(state, 1)):
            return False
        later = frame[target[arc]]
        if target[arc] <= state or score[arc] == -np.inf or 0 < later != frame[state] + 1:
            return False
        frame[target[arc]] = frame[state] + 1
    return True


def _trimmed(fsa: FsaArrays) -> tuple[FsaArrays, Ints]:
    """The states on a path, in the order of their frames, and those frames."""
    usable = np.flatnonzero(fsa.score > -np.inf)
    source, target = fsa.source[usable], fsa.target[usable]
    states = path_states(source, target, fsa.num_states, 0)
    frame = _depths(source, target, states, fsa.num_states)
    states = states[np.lexsort((states, frame[states]))]  # k2's order settles its ties
    number = np.full(fsa.num_states, -1, np.int32)
    number[states] = np.arange(len(states))
    arcs = usable[(number[source] >= 0) & (number[target] >= 0)]
    arcs = arcs[np.argsort(number[fsa.source[arcs]], kind="stable")]
    if (frame[fsa.target[arcs]] != frame[fsa.source[arcs]] + 1).any():
        raise LatticeError("its paths differ in length, so its times are lost: keep epsilons")
    columns = {
        name: column.take(arcs) if isinstance(column, Ragged) else column[arcs]
        for name, column in fsa.columns.items()
    }
    ends = number[fsa.source[arcs]], number[fsa.target[arcs]]
    trimmed = FsaArrays(*ends, fsa.label[arcs], fsa.score[arcs], columns, fsa.properties)
    return trimmed, frame[states]


def _with_final_arcs(fsa: FsaArrays, usable: Ints) -> FsaArrays:
    source, target, final = fsa.source[usable], fsa.target[usable], fsa.num_states
    if (source >= target).any():
        raise LatticeError("it has no final state, and it has a cycle or is not sorted")
    depth = _depths(source, target, np.arange(final), final)
    ends = np.flatnonzero(depth == depth.max())
    order = np.argsort(np.append(fsa.source, ends), kind="stable")

    def extend(column: Any, value: Any = 0) -> Any:
        if isinstance(column, Ragged):
            return Ragged.concatenate([column, Ragged.from_rows([[]] * len(ends))]).take(order)
        return np.append(column, np.full(len(ends), value, column.dtype))[order]

    arcs = (extend(fsa.source, ends), extend(fsa.target, final), extend(fsa.label, FINAL))
    columns = {name: extend(column) for name, column in fsa.columns.items()}
    return FsaArrays(*arcs, extend(fsa.score), columns, fsa.properties)


@kernel
def _depths(source: Ints, target: Ints, sorted_states: Ints, num_states: int) -> Ints:
    """How many arcs lead from the start to each state; -1 where none do."""
    first = np.searchsorted(source, np.arange(num_states + 1))
    depth = np.full(num_states, -1, np.int32)
    depth[0] = 0
    for state in sorted_states:
        for arc in range(first[state], first[state + 1] if depth[state] >= 0 else 0):
            depth[target[arc]] = depth[state] + 1
    return depth


def token_order(tokens: TokenSet) -> Ints:
    """The token of each graph label, and the reverse. Label 0 is the blank, so those two swap."""
    order = np.arange(len(tokens.symbols))
    order[[0, tokens.blank]] = tokens.blank, 0
    return order
