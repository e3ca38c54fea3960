"""From a k2 lattice of frames to a lattice of words with their times.

In a determinised graph a word's id comes late, even among the next word's tokens. So boundaries
come from walking the tokens through the lexicon, and the ids only have to agree in their order.
"""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numba import float64, int64, types
from numba.typed import Dict

from onoma_kws.arrays import Bools, Floats, Ints, Ragged
from onoma_kws.kernels import kernel
from onoma_kws.lattice.builder import Finals, LatticeError, build_lattice
from onoma_kws.lattice.frames import FrameLattice
from onoma_kws.lattice.fsa import FINAL
from onoma_kws.lattice.paths import forward_backward
from onoma_kws.lattice.realignments import drop_realignments
from onoma_kws.lattice.word_lattice import EPSILON, Lattice

_ROOT = 0
_BASE = 1 << 30  # a queue of one or two word ids is a number with these digits
_MISMATCH = 1 << 62
_NODE, _WALK = types.UniTuple(int64, 2), types.UniTuple(int64, 4)
_PROGRESS = types.Tuple((int64, float64, float64))
_Walks = dict[tuple[Any, ...], tuple[Any, ...]]


class TokenTree(NamedTuple):
    """A lexicon as a prefix tree of graph labels."""

    edge: Ints  # [node - 1] int64, ascending: parent * labels + label
    child: Ints  # [node - 1] int32: where each edge leads
    first_word: Ints  # [node + 1] int64
    word: Ints  # int32: the words that end at each node
    silent: Bools  # [label]: a separator or silence, which is no part of a word's sound

    @staticmethod
    def from_entries(entries: Iterable[tuple[int, Sequence[int]]], silent: Bools) -> "TokenTree":
        """Entries are a word id and its labels. A silent label may also stand between words."""
        children: dict[int, int] = {}
        ending: list[list[int]] = [[EPSILON]]
        for word, labels in [*((EPSILON, [each]) for each in np.flatnonzero(silent)), *entries]:
            node = _ROOT
            for label in labels:
                node = children.setdefault(node * len(silent) + label, len(ending))
                if node == len(ending):
                    ending.append([])
            ending[node].append(word)
        edge, words = np.array(list(children), np.int64), Ragged.from_rows(ending)
        order = np.argsort(edge)
        child = (order + 1).astype(np.int32)
        return TokenTree(edge[order], child, words.offsets, words.values, silent)


class Timing(NamedTuple):
    start: Floats  # [frame + 1] seconds; the last is the end of the segment
    end: Floats  # [frame]

    @staticmethod
    def even(num_frames: int, frame_shift: float) -> "Timing":
        bounds = np.arange(num_frames + 1) * frame_shift
        return Timing(bounds, bounds[1:])


def align_words(
    frames: FrameLattice,
    tree: TokenTree,
    words: Sequence[str],
    timing: Timing,
    lm_scale: float,
    beam: float,
) -> Lattice:
    """The word lattice, with one alignment of each pair of words. Leading silence is an epsilon.

    `lm_scale` is what the graph's scores were scaled by. Paths within `beam` of the best stay.
    A partial lattice, as k2's `allow_partial` gives, may end inside a word.
    """
    if frames.label.max() >= len(tree.silent):
        raise LatticeError(f"token id {frames.label.max()} is not among the {len(tree.silent)}")
    if frames.outputs.values.max(initial=0) >= len(words):
        raise LatticeError(f"word id {frames.outputs.values.max()} is not among the {len(words)}")
    _, backward = frames.forward_backward(summed=False)
    floor = backward[0] - beam - 1e-3
    # With no marks it may be a transducer's, where every label starts a token, or a CTC model's.
    readings = [frames.label > 0, frames.ctc_starts()] if frames.marked is None else [frames.marked]
    for partial, starts in product([False, True], readings):
        arcs = _Arcs(
            np.searchsorted(frames.source, np.arange(len(frames.frame) + 1)),
            *(frames.target, frames.label, starts, frames.score, frames.lm),
            *(frames.outputs.offsets, frames.outputs.values),
        )
        node_frame, found = _find_words(arcs, frames.frame, backward, tree, floor, partial)
        lattice = _assemble(node_frame, found, words, timing, lm_scale)
        best = forward_backward(lattice, summed=False)[0][-1]
        if lattice.num_arcs and np.isclose(best, backward[0], rtol=1e-5, atol=0.01):
            return drop_realignments(lattice, beam)
    raise LatticeError("the tokens of its best path do not spell its words")


def _assemble(
    node_frame: Ints,
    found: Floats,
    words: Sequence[str],
    timing: Timing,
    lm_scale: float,
) -> Lattice:
    source, target, word, last_frame = found[:, :4].astype(np.int32).T
    total, lm = found[:, 4:].T
    end = np.append(timing.end, 0)[last_frame]  # a word with no sound has -1, and ends as it starts
    time = np.append(0, timing.start[node_frame[1:]])
    loose = Lattice(words, time, source, target, word, end, total - lm, lm / lm_scale, 1, lm_scale)
    return build_lattice(loose, Finals([1]))


class _Arcs(NamedTuple):
    first: Ints  # [state + 1]
    target: Ints
    label: Ints
    starts: Bools
    score: Floats
    lm: Floats
    first_output: Ints  # [arc + 1]
    output: Ints


@kernel
def _enqueue(queue: int, word: int, side: int) -> int:
    """Match a word from the graph (side 1) or the lexicon (-1) with the other side's, or queue it.

    The queue's sign is the side that is ahead.
    """
    size = abs(queue)
    if word == EPSILON or queue == _MISMATCH:
        return queue
    if queue * side < 0:
        return -side * (size // _BASE) if size % _BASE == word else _MISMATCH
    if size >= _BASE:
        return _MISMATCH
    return side * (size + word * _BASE if size else word)


@kernel
def _descend(tree: TokenTree, node: int, label: int) -> int:
    edge = node * len(tree.silent) + label
    index = np.searchsorted(tree.edge, edge)
    return tree.child[index] if index < len(tree.edge) and tree.edge[index] == edge else -1


@kernel
def _take_outputs(arcs: _Arcs, arc: int, queue: int) -> int:
    for index in range(arcs.first_output[arc], arcs.first_output[arc + 1]):
        queue = _enqueue(queue, arcs.output[index], 1)
    return queue


@kernel
def _last_word(tree: TokenTree, place: int, queue: int, partial: bool) -> int:
    """The word with which a path can end, or -1. One cut short has an id only if it came early."""
    for word in tree.word[tree.first_word[place] : tree.first_word[place + 1]]:
        if _enqueue(queue, word, -1) == 0:
            return word
    return max(queue, EPSILON) if partial and abs(queue) < _BASE else -1


@kernel
def _find_words(
    arcs: _Arcs, frame: Ints, backward: Floats, tree: TokenTree, floor: float, partial: bool
) -> tuple[Ints, Floats]:
    """Each node's frame, and rows of source, target, word, last frame, total and LM score.

    Node 0 is the start and node 1 the end. Another is a state where a word starts, with a queue.
    A walk is a word under way: its (state, tree node, queue, first node) maps to the best
    (last sounding frame, total, LM score).
    """
    node_frame, node_score = [0, frame[-1] - 1], [0.0, 0.0]
    found = [(0.0, 0.0, 0.0, 0.0, 0.0, 0.0) for _ in range(0)]
    walks = {(0, _ROOT, 0, 0): (-1, 0.0, 0.0)}
    for now in range(frame[-1]):
        nodes = Dict.empty(_NODE, int64)
        for (state, place, queue, first), (last, total, lm) in walks.items():
            low, high = arcs.first[state], arcs.first[state + 1]
            for arc in range(low, high if now == frame[-1] - 1 else low):
                word = _last_word(tree, place, _take_outputs(arcs, arc, queue), partial)
                if word >= 0:
                    ended = (total + arcs.score[arc], lm + arcs.lm[arc])
                    found.append((1.0 * first, 1.0, 1.0 * word, 1.0 * last, *ended))
            for word in tree.word[tree.first_word[place] : tree.first_word[place + 1]]:
                left, score = _enqueue(queue, word, -1), node_score[first] + total
                if left == _MISMATCH or not arcs.starts[low:high].any():
                    continue
                node = nodes.setdefault((state, left), len(node_frame))
                if node == len(node_frame):
                    node_frame.append(now)
                    node_score.append(score)
                node_score[node] = max(node_score[node], score)
                found.append((1.0 * first, 1.0 * node, 1.0 * word, 1.0 * last, total, lm))
        for (state, queue), node in nodes.items():
            walks[state, _ROOT, queue, node] = (-1, 0.0, 0.0)
        walks = _advance(walks, now, arcs, tree, node_score, backward, floor)
    rows = np.empty((len(found), 6))
    for index, row in enumerate(found):
        rows[index] = row
    return np.array(node_frame), rows


@kernel
def _advance(
    walks: _Walks,
    now: int,
    arcs: _Arcs,
    tree: TokenTree,
    node_score: list[float],
    backward: Floats,
    floor: float,
) -> _Walks:
    """Take every walk one frame on, if it can still end above the floor."""
    onward = Dict.empty(_WALK, _PROGRESS)
    for (state, place, queue, first), (last, total, lm) in walks.items():
        for arc in range(arcs.first[state], arcs.first[state + 1]):
            label, target, score = arcs.label[arc], arcs.target[arc], total + arcs.score[arc]
            if label == FINAL or node_score[first] + score + backward[target] < floor:
                continue
            reached = _descend(tree, place, label) if arcs.starts[arc] else place
            left = _take_outputs(arcs, arc, queue)
            # Only the leading silence waits at the root, and it never leaves it.
            if reached < 0 or (reached == _ROOT) != (first == 0) or left == _MISMATCH:
                continue
            key = (np.int64(target), np.int64(reached), left, first)
            if key not in onward or onward[key][1] < score:
                sounding = label > 0 and not tree.silent[label]
                onward[key] = (now if sounding else last, score, lm + arcs.lm[arc])
    return onward
