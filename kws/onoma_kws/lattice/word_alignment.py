"""Word alignment: from a lattice of tokens, k2's or Kaldi's, to one whose arcs each span a word.

Along a path the k-th word label belongs to the k-th word's tokens, but it may come before or after
them. So boundaries come from walking the tokens through the lexicon, and the labels only have to
agree in their order. The words that one side has given and the other has not yet wait in a queue.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from onoma_kws.lattice.builder import Finals, LatticeError, build_lattice
from onoma_kws.lattice.frames import FrameLattice
from onoma_kws.lattice.paths import sweep
from onoma_kws.lattice.realignments import drop_realignments
from onoma_kws.lattice.word_lattice import EPSILON, Lattice
from onoma_kws.runtime.arrays import Bools, Floats, Ints, Ragged
from onoma_kws.runtime.kernels import kernel

ANY_WORD = -1  # in a tree that knows where words end, but not which they are
_ROOT = 0
# A queue is a number: its first word, plus _BASE times the place of the rest in a table of tails.
# It is positive where the labels are ahead, and negative where the lexicon is.
_BASE = 1 << 30
_MISMATCH = 1 << 62
# A hostile lattice could take for ever. These limits are far above what real ones need.
_MOST_WALKS_AN_ARC, _MOST_WALKS_A_STATE = 256, 5000
_Table = Any  # an array of one of these records
# A word under way: its tree node, queue and first node; then its best alignment's last sounding
# state and scores. `older` links the walks that stand at one state.
_WALK = np.dtype(
    [(name, "i8") for name in ("place", "queue", "first", "last", "older")]
    + [("total", "f8"), ("lm", "f8")]
)
_NODE = np.dtype([("state", "i8"), ("queue", "i8"), ("score", "f8")])
# For those that allocate nothing: counting references to their arrays would double the time.
_plain_kernel = kernel(_nrt=False)


class TokenTree(NamedTuple):
    """A lexicon as a prefix tree of tokens or phones. Node 0 is the root."""

    first_edge: Ints  # [node + 1] int64
    label: Ints  # [edge] int32, ascending for each node
    child: Ints  # [edge] int32
    first_word: Ints  # [node + 1] int64
    word: Ints  # int32: the words that end at each node
    silent: Bools  # [label]: a separator or silence, which is no part of a word's sound

    @staticmethod
    def from_entries(entries: Iterable[tuple[int, Sequence[int]]], silent: Bools) -> "TokenTree":
        """Build it from (word id, labels) entries. A silent label may also stand between words."""
        children: dict[int, int] = {}
        ending: list[list[int]] = [[]]
        for word, labels in [*((EPSILON, [each]) for each in np.flatnonzero(silent)), *entries]:
            node = _ROOT
            for label in labels:
                node = children.setdefault(node * len(silent) + label, len(ending))
                if node == len(ending):
                    ending.append([])
            ending[node].append(word)
        parent, label = np.divmod(np.array(list(children), np.int64), len(silent))
        return TokenTree.from_edges(parent, label, np.arange(1, len(ending)), ending, silent)

    @staticmethod
    def from_edges(
        parent: Ints, label: Ints, child: Ints, ending: Sequence[Sequence[int]], silent: Bools
    ) -> "TokenTree":
        """The edges are in any order, and may loop. `ending` has the words of each node."""
        order, words = np.lexsort((label, parent)), Ragged.from_rows(ending)
        first = np.searchsorted(parent[order], np.arange(len(ending) + 1))
        label, child = label[order].astype(np.int32), child[order].astype(np.int32)
        return TokenTree(first, label, child, words.offsets, words.values, silent)


class TokenLattice(NamedTuple):
    """Arcs by source, each to a higher state. State 0 is the start, and the last one the end."""

    source: Ints  # [arc] int32
    target: Ints
    label: Ints  # the token that sounds on the arc; 0 or less for none
    starts: Bools  # whether that token starts on it
    score: Floats  # float64: the total, as a natural log
    lm: Floats  # float64: a part of it that is also summed apart
    first_output: Ints  # [arc + 1] int64
    output: Ints  # int32: the word labels


class WordArcs(NamedTuple):
    """Arcs between nodes, some on no path. Node 0 is the start and node 1 the end."""

    state: Ints  # [node]: the state at which the node's words start
    source: Ints  # [arc]
    target: Ints
    word: Ints
    last: Ints  # the source of the last arc on which the word sounds, or -1
    score: Floats
    lm: Floats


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
    """Return the word lattice of a k2 lattice, with one alignment of each pair of words.

    Args:
        frames: it may end inside a word, as with k2's `allow_partial`.
        tree: the lexicon of its graph.
        words: the symbols of its word labels.
        timing: the seconds of its frames.
        lm_scale: what the graph's scores were scaled by.
        beam: paths within this of the best stay.

    Raises:
        LatticeError: the lattice does not fit the lexicon.
    """
    if frames.label.max() >= len(tree.silent):
        raise LatticeError(f"token id {frames.label.max()} is not among the {len(tree.silent)}")
    if frames.outputs.values.max(initial=0) >= len(words):
        raise LatticeError(f"word id {frames.outputs.values.max()} is not among the {len(words)}")
    # With no marks it may be a transducer's, where every label starts a token, or a CTC model's.
    readings = [frames.label > 0, frames.ctc_starts()] if frames.marked is None else [frames.marked]
    for partial, starts in product([False, True], readings):
        arcs = frames.source, frames.target, frames.label, starts, frames.score, frames.lm
        tokens = TokenLattice(*arcs, frames.outputs.offsets, frames.outputs.values)
        if found := find_words(tokens, tree, beam, partial, leading_epsilon=True):
            break
    else:
        raise LatticeError("the tokens of its best path do not spell its words")
    time = timing.start[np.minimum(frames.frame[found.state], frames.num_frames)]
    time[0] = 0
    end = np.append(timing.end, [0, 0])[frames.frame[found.last]]  # no sound: it ends as it starts
    scores = found.score - found.lm, found.lm / lm_scale, 1, lm_scale
    loose = Lattice(words, time, found.source, found.target, found.word, end, *scores)
    return drop_realignments(build_lattice(loose, Finals([1])), beam)


def find_words(
    tokens: TokenLattice, tree: TokenTree, beam: float, partial: bool, leading_epsilon: bool
) -> WordArcs | None:
    """Return the words of the paths that fit the tree, or None if the best path does not.

    Args:
        tokens: the lattice.
        tree: the tokens of each word.
        beam: paths within this of the best stay.
        partial: whether a path may end inside a word.
        leading_epsilon: whether all that comes before the first token is an arc of its own.
    """
    num_states, room = int(tokens.target.max()) + 1, len(tokens.target) + 100
    first = np.searchsorted(tokens.source, np.arange(num_states + 1))
    backward = sweep(tokens.source, tokens.target, tokens.score, num_states, False)[1]
    settings = backward[0] - beam - 1e-3, partial, leading_epsilon
    for _ in range(int(math.log(_MOST_WALKS_AN_ARC, 4))):
        room *= 4
        nodes: _Table = np.empty(room, _NODE)
        rows, tails = np.empty((room, 6)), np.zeros(room, np.int64)
        space = np.empty(room, _WALK), nodes, rows, tails, np.full(num_states, -1)
        num_nodes, num_rows = _walk(tokens, first, backward, tree, *settings, *space)
        if num_nodes > 0:
            if not math.isclose(nodes["score"][1], backward[0], rel_tol=1e-5, abs_tol=0.01):
                return None
            ids, scores = rows[:num_rows, :4].T.astype(np.int32), rows[:num_rows, 4:].T
            return WordArcs(nodes["state"][:num_nodes], *ids, *scores)
    return None


@kernel
def _walk(
    tokens: TokenLattice,
    first: Ints,
    backward: Floats,
    tree: TokenTree,
    floor: float,
    partial: bool,
    leading_epsilon: bool,
    walks: _Table,
    nodes: _Table,
    rows: Floats,
    tails: Ints,
    newest: Ints,
) -> tuple[int, int]:
    """Fill in `nodes` and `rows`, and return their numbers, or 0 if there is too little room."""
    final, num_nodes, num_rows = len(newest) - 1, 2, 0
    nodes[0]["state"], nodes[0]["score"] = 0, 0.0
    nodes[1]["state"], nodes[1]["queue"], nodes[1]["score"] = final, 0, -np.inf
    num_walks = _keep_best(walks, 0, newest, 0, _ROOT, 0, 0, -1, 0.0, 0.0)
    words = [EPSILON]
    for state in range(final + 1):
        may_start, first_node = state == final, num_nodes
        for arc in range(first[state], first[state + 1]):
            may_start |= tokens.starts[arc]
        at = newest[state] if may_start else -1
        while at >= 0:  # the words that end here
            old, at = walks[at], walks[at]["older"]
            place, queue = old["place"], old["queue"]
            words.clear()
            if place == _ROOT and leading_epsilon:
                words.append(EPSILON)
            _add_ending_words(tokens, first, tree, tails, state, place, queue, words)
            if state == final and partial and len(words) == 0 and abs(queue) < _BASE:
                words.append(max(queue, EPSILON))  # one cut short has a label only if it came early
            if max(num_rows + 2, num_walks) + len(words) > len(rows):
                return 0, 0
            for word in words:
                left, node = _enqueue(tails, queue, word, -1), 1 if state == final else first_node
                while first_node <= node < num_nodes and nodes[node]["queue"] != left:
                    node += 1
                new, score = nodes[node], nodes[old["first"]]["score"] + old["total"]
                if node == num_nodes:
                    new["state"], new["queue"], new["score"] = state, left, score
                    num_nodes += 1
                    num_walks = _keep_best(
                        walks, num_walks, newest, state, _ROOT, left, node, -1, 0.0, 0.0
                    )
                new["score"] = max(new["score"], score)
                rows[num_rows, 0], rows[num_rows, 1], rows[num_rows, 2] = old["first"], node, word
                rows[num_rows, 3], rows[num_rows, 4] = old["last"], old["total"]
                rows[num_rows, 5], num_rows = old["lm"], num_rows + 1
        at = newest[state]
        while at >= 0:  # every walk goes one arc on, if it can still end above the floor
            old, at = walks[at], walks[at]["older"]
            if max(num_walks + first[state + 1] - first[state], 2 * tails[0]) > len(walks):
                return 0, 0
            place, node = old["place"], old["first"]
            for arc in range(first[state], first[state + 1]):
                label, target = tokens.label[arc], tokens.target[arc]
                total, left = old["total"] + tokens.score[arc], old["queue"]
                if not nodes[node]["score"] + total + backward[target] > floor:
                    continue
                reached = _descend(tree, place, label) if tokens.starts[arc] else place
                # A word starts with a token. Only what comes before the first waits at the root.
                if reached < 0 or (node > 0 if reached == _ROOT else node == 0 and leading_epsilon):
                    continue
                for index in range(tokens.first_output[arc], tokens.first_output[arc + 1]):
                    left = _enqueue(tails, left, tokens.output[index], 1)
                if left != _MISMATCH:
                    last = state if label > 0 and not tree.silent[label] else old["last"]
                    lm = old["lm"] + tokens.lm[arc]
                    num_walks = _keep_best(
                        walks, num_walks, newest, target, reached, left, node, last, total, lm
                    )
    return num_nodes, num_rows


@kernel(inline="always")
def _add_ending_words(
    tokens: TokenLattice,
    first: Ints,
    tree: TokenTree,
    tails: Ints,
    state: int,
    place: int,
    queue: int,
    words: list[int],
) -> None:
    """Add the words of a tree node that the labels allow. At the end, none may be left waiting."""
    may_wait = state < len(first) - 2
    for index in range(tree.first_word[place], tree.first_word[place + 1]):
        word = tree.word[index]
        if word == ANY_WORD and queue > 0:
            word = queue % _BASE
        if word == ANY_WORD or (word != EPSILON and queue <= -_BASE):
            # The lexicon is far ahead, or cannot say: guess only labels that do come.
            _add_coming_labels(tokens, first, tails, state, queue, word, words)
        else:
            left = _enqueue(tails, queue, word, -1)
            if left == 0 or (left != _MISMATCH and may_wait):
                words.append(word)


@kernel(inline="always")
def _descend(tree: TokenTree, node: int, label: int) -> int:
    low, high = tree.first_edge[node], tree.first_edge[node + 1]
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if tree.label[middle] <= label else (low, middle)
    return tree.child[low] if low < high and tree.label[low] == label else -1


@_plain_kernel
def _enqueue(tails: Ints, queue: int, word: int, side: int) -> int:
    """Match a label (side 1) or a word of the lexicon (-1) with the other side's, or queue it."""
    size = abs(queue)
    if word == EPSILON or queue == _MISMATCH:
        return queue
    if queue * side < 0:
        return -side * _rest(tails, size) if size % _BASE == word else _MISMATCH
    backwards, longer = 0, word
    while size:
        backwards, size = _join(tails, size % _BASE, backwards), _rest(tails, size)
    while backwards:
        longer, backwards = _join(tails, backwards % _BASE, longer), _rest(tails, backwards)
    return side * longer


@kernel(inline="always")
def _rest(tails: Ints, queue: int) -> int:
    return tails[queue // _BASE] if queue >= _BASE else 0


@_plain_kernel
def _join(tails: Ints, word: int, rest: int) -> int:
    """Put a word before a queue. `tails` is a hash table, whose place 0 counts the others."""
    if rest == 0 or tails[0] + 2 >= len(tails):  # once it is full, the walk starts again
        return word
    place = (rest * 2654435761) % (len(tails) - 1) + 1
    while tails[place] != rest and tails[place] != 0:
        place = place % (len(tails) - 1) + 1
    tails[0] += tails[place] == 0
    tails[place] = rest
    return word + _BASE * place


@kernel
def _add_coming_labels(
    tokens: TokenLattice,
    first: Ints,
    tails: Ints,
    state: int,
    queue: int,
    wanted: int,
    words: list[int],
) -> None:
    """Add each label that comes, on some path from a state, right after the queue's words."""
    stack, seen = [(state, queue)], {(state, queue)}
    while stack:
        at, waiting = stack.pop()
        for arc in range(first[at], first[at + 1]):
            left = waiting
            for index in range(tokens.first_output[arc], tokens.first_output[arc + 1]):
                label = tokens.output[index]
                if left == 0 and (wanted < 0 or wanted == label) and label not in words:
                    words.append(label)
                left = _enqueue(tails, left, label, 1) if left else _MISMATCH
            reached: Any = np.int64(tokens.target[arc]), left
            if left != _MISMATCH and reached not in seen:
                seen.add(reached)
                stack.append(reached)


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
    at, passed = newest[state], 0
    while at >= 0 and not (
        walks[at]["first"] == first and walks[at]["place"] == place and walks[at]["queue"] == queue
    ):
        at, passed = walks[at]["older"], passed + 1
    if passed >= _MOST_WALKS_A_STATE:
        return count
    new = walks[count if at < 0 else at]
    if at < 0:
        new["place"], new["queue"], new["first"], new["older"] = place, queue, first, newest[state]
        newest[state] = count
    if at < 0 or total > new["total"]:
        new["last"], new["total"], new["lm"] = last, total, lm
    return count + (at < 0)
