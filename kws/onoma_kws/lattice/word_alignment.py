"""From a k2 lattice of frames to a lattice of words with their times.

In a determinised graph a word's id comes late, even among the next word's tokens. So boundaries
come from walking the tokens through the lexicon, and the ids only have to agree in their order.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from onoma_kws.lattice.builder import Finals, LatticeError, build_lattice
from onoma_kws.lattice.frames import FrameLattice
from onoma_kws.lattice.fsa import FINAL
from onoma_kws.lattice.realignments import drop_realignments
from onoma_kws.lattice.word_lattice import EPSILON, Lattice
from onoma_kws.runtime.arrays import Bools, Floats, Ints, Ragged
from onoma_kws.runtime.kernels import kernel

_ROOT = 0
_BASE = 1 << 30  # a queue of one or two word ids is a number with these digits
_MISMATCH = 1 << 62
_Table = Any  # an array of one of these records
# A word under way: its tree node, queue and first lattice node; then its best alignment's last
# sounding frame and scores. `older` links the walks that stand at one state.
_WALK = np.dtype(
    [(name, "i8") for name in ("place", "queue", "first", "last", "older")]
    + [("total", "f8"), ("lm", "f8")]
)
_NODE = np.dtype([("frame", "i8"), ("queue", "i8"), ("score", "f8")])


class TokenTree(NamedTuple):
    """A lexicon as a prefix tree of graph labels."""

    first_edge: Ints  # [node + 1] int64
    label: Ints  # [edge] int32, ascending for each node
    child: Ints  # [edge] int32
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
        parent, label = np.divmod(edge[order], len(silent))
        first = np.searchsorted(parent, np.arange(len(ending) + 1))
        return TokenTree(first, label.astype(np.int32), child, words.offsets, words.values, silent)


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
        node_frame, found, best = _find_words(arcs, frames.frame, backward, tree, floor, partial)
        if math.isclose(best, backward[0], rel_tol=1e-5, abs_tol=0.01):
            return drop_realignments(_assemble(node_frame, found, words, timing, lm_scale), beam)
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
    time = timing.start[node_frame]
    time[0] = 0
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


@kernel(inline="always")
def _descend(tree: TokenTree, node: int, label: int) -> int:
    for edge in range(tree.first_edge[node], tree.first_edge[node + 1]):
        if tree.label[edge] >= label:
            return tree.child[edge] if tree.label[edge] == label else -1
    return -1


@kernel(inline="always")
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


def _find_words(
    arcs: _Arcs, frame: Ints, backward: Floats, tree: TokenTree, floor: float, partial: bool
) -> tuple[Ints, Floats, float]:
    """Return each node's frame, the arcs between the nodes, and the best path's score.

    Node 0 is the start and node 1 the end. Another is a state where a word starts, with a queue.
    An arc is a row of source, target, word, last sounding frame, total and LM score.
    """
    room, num_nodes, num_rows = len(arcs.target) + 2, -1, 0
    while num_nodes < 0:
        room *= 4
        nodes: _Table = np.empty(room, _NODE)
        rows, newest = np.empty((room, 6)), np.full(len(frame), -1)
        space = newest, np.empty(room, _WALK), nodes, rows
        num_nodes, num_rows = _walk(arcs, frame, backward, tree, floor, partial, *space)
    return nodes["frame"][:num_nodes], rows[:num_rows], nodes["score"][1]


@kernel
def _walk(
    arcs: _Arcs,
    frame: Ints,
    backward: Floats,
    tree: TokenTree,
    floor: float,
    partial: bool,
    newest: Ints,
    walks: _Table,
    nodes: _Table,
    rows: Floats,
) -> tuple[int, int]:
    """Fill in `nodes` and `rows`, and return their numbers, or -1 if there is too little room."""
    nodes[0]["frame"], nodes[0]["score"] = 0, 0.0
    nodes[1]["frame"], nodes[1]["score"] = frame[-1] - 1, -np.inf
    num_nodes, num_rows = 2, 0
    num_walks = _keep_best(walks, 0, newest, 0, _ROOT, 0, 0, -1, 0.0, 0.0)
    for state in range(len(frame) - 1):
        low, high, now = arcs.first[state], arcs.first[state + 1], frame[state]
        may_start, first_node, at = False, num_nodes, newest[state]
        for arc in range(low, high):
            may_start |= arcs.starts[arc]
        while at >= 0:  # the words that end here
            old, at = walks[at], walks[at]["older"]
            first_word, stop_word = tree.first_word[old["place"]], tree.first_word[old["place"] + 1]
            if max(num_rows, num_walks) + high - low + stop_word - first_word + 2 > len(rows):
                return -1, 0
            for arc in range(low, high if now == frame[-1] - 1 else low):
                word = _last_word(
                    tree, old["place"], _take_outputs(arcs, arc, old["queue"]), partial
                )
                if word >= 0:
                    _write(rows, num_rows, old, 1, word, arcs.score[arc], arcs.lm[arc])
                    score = nodes[old["first"]]["score"] + rows[num_rows, 4]
                    nodes[1]["score"], num_rows = max(nodes[1]["score"], score), num_rows + 1
            for index in range(first_word, stop_word if may_start else 0):
                left, node = _enqueue(old["queue"], tree.word[index], -1), first_node
                if left == _MISMATCH:
                    continue
                while node < num_nodes and nodes[node]["queue"] != left:
                    node += 1
                new, score = nodes[node], nodes[old["first"]]["score"] + old["total"]
                if node == num_nodes:
                    new["frame"], new["queue"], new["score"], num_nodes = now, left, score, node + 1
                    num_walks = _keep_best(
                        walks, num_walks, newest, state, _ROOT, left, node, -1, 0.0, 0.0
                    )
                new["score"] = max(new["score"], score)
                _write(rows, num_rows, old, node, tree.word[index], 0.0, 0.0)
                num_rows += 1
        at = newest[state]
        while at >= 0:  # every walk goes one frame on, if it can still end above the floor
            old, at = walks[at], walks[at]["older"]
            if num_walks + high - low > len(walks):
                return -1, 0
            place, first = old["place"], old["first"]
            for arc in range(low, high):
                label, target, total = (
                    arcs.label[arc],
                    arcs.target[arc],
                    old["total"] + arcs.score[arc],
                )
                if label == FINAL or nodes[first]["score"] + total + backward[target] < floor:
                    continue
                reached = _descend(tree, place, label) if arcs.starts[arc] else place
                left = _take_outputs(arcs, arc, old["queue"])
                # Only the leading silence waits at the root, and it never leaves it.
                if reached >= 0 and (reached == _ROOT) == (first == 0) and left != _MISMATCH:
                    last = now if label > 0 and not tree.silent[label] else old["last"]
                    lm = old["lm"] + arcs.lm[arc]
                    num_walks = _keep_best(
                        walks, num_walks, newest, target, reached, left, first, last, total, lm
                    )
    return num_nodes, num_rows


@kernel(inline="always")
def _write(
    rows: Floats, row: int, walk: Any, node: int, word: int, score: float, lm: float
) -> None:
    rows[row, 0], rows[row, 1], rows[row, 2], rows[row, 3] = walk["first"], node, word, walk["last"]
    rows[row, 4], rows[row, 5] = walk["total"] + score, walk["lm"] + lm


@kernel(inline="always")
def _keep_best(
    walks: _Table,
    count: int,
    newest: Ints,
    state: int,
    place: int,
    queue: int,
    first: int,
    last: int,
    total: float,
    lm: float,
) -> int:
    """Put a walk at a state, unless a better alignment is there. Return the number of walks."""
    at = newest[state]
    while at >= 0 and not (
        walks[at]["first"] == first and walks[at]["place"] == place and walks[at]["queue"] == queue
    ):
        at = walks[at]["older"]
    new = walks[count if at < 0 else at]
    if at < 0:
        new["place"], new["queue"], new["first"], new["older"] = place, queue, first, newest[state]
        newest[state] = count
    if at < 0 or total > new["total"]:
        new["last"], new["total"], new["lm"] = last, total, lm
    return count + (at < 0)
