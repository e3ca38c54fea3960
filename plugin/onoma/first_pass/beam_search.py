"""A CTC beam search through a prefix tree of spellings, under a trigram, that keeps a word lattice.

A word may be split into tokens in any way. Each OOV of the greedy spelling is an arc of its own, so
the search always gets through, and does not have to spell a name in known words.
"""

from typing import Any, NamedTuple

import numpy as np

from onoma.first_pass.lexicon import JOIN_COST
from onoma_kws.ngram.packed import PackedTrie, step
from onoma_kws.runtime.arrays import Bools, Floats, Ints
from onoma_kws.runtime.kernels import kernel

NO_WORD = -1

_SEARCH_BEAM = 16.0  # a multiple of the LM scale, chosen on VOA dev with both recognisers
_MOST_ACTIVE, _CAPACITY = 200, 1024  # hypotheses a frame: past the first, the beam narrows
_SLOTS = 4 * _CAPACITY

_Table = Any  # an array of one of these records
_HYPOTHESIS = np.dtype(
    [
        ("score", "f8"),  # with `lm`, scaled
        ("lm", "f8"),  # of its word; until that ends, of the likeliest that it can become
        ("node", "i4"),
        ("history", "i4"),  # the trigram's state before its word
        ("onward", "i4"),  # and after it, once a space has ended it; else -1
        ("token", "i4"),  # of its last frame
        ("source", "i4"),  # the lattice state at which its word starts
        ("end", "i4"),  # the frame after its last letter
        ("slot", "i8"),  # in the hash table
    ]
)
_STATE = np.dtype(
    [
        ("score", "f8"),  # of the best path to it
        ("frame", "i8"),
        ("history", "i4"),
        ("spaced", "i4"),  # whether a space came before it; if not, one must follow
    ]
)
_ARC = np.dtype(
    [
        # `lm`, scaled, and the log probability of its frames over the greedy path's
        ("score", "f8"),
        ("lm", "f8"),
        ("source", "i4"),
        ("target", "i4"),
        ("word", "i4"),
        ("end", "i4"),
    ]
)


class TokenTable(NamedTuple):
    blank: int
    letters: Ints  # code points
    first_letter: Ints  # [token + 1]
    breaks_before: Bools  # [token] it starts with a space
    breaks_after: Bools


class SpellingTree(NamedTuple):
    """Its nodes are a `Trie`'s. The root spells epsilon, whose `lm_id` is NO_WORD."""

    letter: Ints
    first_child: Ints
    word: Ints  # [node] the one that ends there, or NO_WORD
    look_ahead: Floats  # [node] the best unigram log probability at or below it
    lm_id: Ints  # [word]


class GreedyPath(NamedTuple):
    """Its words, after one that stands for the leading silence."""

    word: Ints  # the tree's number for it, or a higher one for an OOV
    lm_id: Ints
    spelling: Floats  # the log probability of its letters, if the trigram lacks it
    first: Ints  # [word + 1] frames; the last is the segment's length
    stop: Ints


class Trigram(NamedTuple):
    trie: PackedTrie
    start: int  # a state
    end: int  # a word
    scale: float


class _Lattice(NamedTuple):
    states: _Table
    arcs: _Table
    sizes: Ints  # how many states and arcs there are; then how many there were before this frame


def beam_search(
    log_probs: Floats,
    tokens: TokenTable,
    tree: SpellingTree,
    greedy: GreedyPath,
    trigram: Trigram,
    lattice_beam: float,
) -> tuple[Ints, _Table]:
    """Return the frame of each lattice state, and the arcs. The last state is the final one.

    Args:
        log_probs: [frame, token] float32.
        lattice_beam: a multiple of the LM scale.
    """
    room, is_whole = 4 * len(log_probs) + _CAPACITY, False
    while not is_whole:
        room *= 2
        lattice = _Lattice(np.empty(room, _STATE), np.empty(room, _ARC), np.zeros(4, np.int64))
        beams = np.empty(2 * _CAPACITY, _HYPOTHESIS), np.empty(2 * _CAPACITY, _HYPOTHESIS)
        slots, offered = np.zeros(_SLOTS, np.int64), np.empty(log_probs.shape[1], np.int64)
        is_whole = _search(
            log_probs, tokens, tree, greedy, trigram, lattice, *beams, slots, offered
        )
    states, arcs = lattice.states[: lattice.sizes[0]], lattice.arcs[: lattice.sizes[1]]
    backward, kept = np.full(len(states), -np.inf), np.empty(len(arcs), np.bool_)
    _prune(states, arcs, lattice_beam * trigram.scale, backward, kept)
    return states["frame"], arcs[kept]


@kernel
def _search(
    log_probs: Floats,
    tokens: TokenTable,
    tree: SpellingTree,
    greedy: GreedyPath,
    trigram: Trigram,
    lattice: _Lattice,
    active: _Table,
    grown: _Table,
    slots: Ints,
    offered: Ints,
) -> bool:
    """Fill in the lattice, and return whether there was room for it."""
    states, sizes, widest = lattice.states, lattice.sizes, _SEARCH_BEAM * trigram.scale
    states[0]["score"], states[0]["frame"], states[0]["history"] = 0.0, 0, trigram.start
    _start(active, 0, states, 0)
    active[0]["onward"], sizes[0] = trigram.start, 1  # the leading silence may end at any time
    size, top, beam, was_silent = 1, 0.0, widest, False
    spelt, low, high = 0, 0, 1  # the greedy word under way, and the states at which it starts
    for frame in range(len(log_probs) + 1):
        is_last, count, best = frame == len(log_probs), 0, -1
        if not is_last:
            count = _offer(log_probs[frame], tokens.blank, beam, offered)
            best = offered[0]
        is_silent = count == 1 and best == tokens.blank
        is_between = frame == greedy.first[spelt + 1]
        if is_silent and was_silent:
            continue
        if sizes[1] + size + high - low >= len(lattice.arcs):
            return False
        was_silent, sizes[2], sizes[3] = is_silent, sizes[0], sizes[1]
        _end_words(active, size, top - beam, tokens, offered, count, tree, trigram, lattice, frame)
        if is_between:
            # A known word needs an arc here only if the search has lost it.
            if greedy.word[spelt] >= len(tree.lm_id) or sizes[0] == sizes[2]:
                spaced = is_last or not tokens.breaks_before[best]
                _end_greedy_word(greedy, spelt, low, high, spaced, is_last, trigram, lattice)
            spelt, low, high = spelt + 1, sizes[2], sizes[0]
        for state in range(sizes[2], min(sizes[0], sizes[2] + _CAPACITY)):
            _start(active, size, states, state)
            size += 1
        if not is_last:
            now = log_probs[frame], offered[:count], frame
            size, top = _advance(
                active[:size], grown, slots, now, beam, tokens, tree, trigram, states
            )
        active, grown = grown, active
        beam = min(beam * (0.9 if size > _MOST_ACTIVE else 1.1), widest)
    return True


@kernel
def _offer(row: Floats, blank: int, beam: float, offered: Ints) -> int:
    """List the tokens within the beam, the best first, and return how many there are."""
    count, best = 1, blank
    if row[blank] < -np.exp(-beam):  # else all the others together are outside it
        for token in range(len(row)):
            if row[token] > row[best]:
                best = token
        floor = row[best] - beam
        for token in range(len(row)):
            if row[token] > floor and token != best:
                offered[count], count = token, count + 1
    offered[0] = best
    return count


@kernel(inline="always")
def _start(active: _Table, index: int, states: _Table, state: int) -> None:
    new = active[index]
    new["score"], new["history"] = states[state]["score"], states[state]["history"]
    new["lm"], new["node"], new["onward"], new["token"] = 0.0, 0, -1, -1
    new["source"], new["end"] = state, 0


@kernel
def _end_words(
    active: _Table,
    size: int,
    floor: float,
    tokens: TokenTable,
    offered: Ints,
    count: int,
    tree: SpellingTree,
    trigram: Trigram,
    lattice: _Lattice,
    frame: int,
) -> None:
    """Give an arc to each whole word that a token on offer, or the segment's end, can follow."""
    is_last = after_space = after_letter = count == 0
    for index in range(count):
        token = offered[index]
        if tokens.first_letter[token + 1] > tokens.first_letter[token]:
            after_space, after_letter = True, after_letter or tokens.breaks_before[token]
    for index in range(size if after_space else 0):
        old = active[index]
        word, spaced = tree.word[old["node"]], old["onward"] >= 0
        is_held = not is_last and old["token"] == offered[0] and old["token"] != tokens.blank
        if word == NO_WORD or old["score"] < floor or is_held or not (spaced or after_letter):
            continue
        lm, history = old["lm"], np.int64(old["onward"])
        if not spaced:
            lm, history = step(trigram.trie, np.int64(old["history"]), tree.lm_id[word])
        score = old["score"] + trigram.scale * (lm - old["lm"])
        if score >= floor:
            arc = np.int64(old["source"]), word, np.int64(old["end"]), score, lm
            _link(lattice, arc, frame, history, spaced, is_last, trigram)


@kernel
def _end_greedy_word(
    greedy: GreedyPath,
    number: int,
    low: int,
    high: int,
    spaced: bool,
    is_last: bool,
    trigram: Trigram,
    lattice: _Lattice,
) -> None:
    """Give it an arc from each of states [low, high)."""
    for source in range(low, high):
        lm, history = 0.0, np.int64(lattice.states[source]["history"])
        if greedy.lm_id[number] != NO_WORD:
            lm, history = step(trigram.trie, history, greedy.lm_id[number])
        lm += greedy.spelling[number]
        score = lattice.states[source]["score"] + trigram.scale * lm
        arc = source, greedy.word[number], greedy.stop[number], score, lm
        _link(lattice, arc, greedy.first[number + 1], history, spaced, is_last, trigram)


@kernel
def _link(
    lattice: _Lattice,
    new: tuple[int, int, int, float, float],
    frame: int,
    history: int,
    spaced: bool,
    is_last: bool,
    trigram: Trigram,
) -> None:
    """Add an arc to this frame's state for a history. Two alignments of a word make one arc."""
    (states, arcs, sizes), (source, word, end, score, lm) = lattice, new
    if is_last:
        closing = step(trigram.trie, history, trigram.end)[0]
        score, lm, history, spaced = score + trigram.scale * closing, lm + closing, 0, True
    target, at = sizes[2], sizes[3]
    while target < sizes[0] and (
        states[target]["history"] != history or states[target]["spaced"] != spaced
    ):
        target += 1
    while at < sizes[1] and (
        arcs[at]["source"] != source or arcs[at]["word"] != word or arcs[at]["target"] != target
    ):
        at += 1
    state, arc, own = states[target], arcs[at], score - states[source]["score"]
    if target == sizes[0]:
        state["score"], state["frame"] = score, frame
        state["history"], state["spaced"] = history, spaced
        sizes[0] += 1
    if at == sizes[1]:
        arc["source"], arc["target"], arc["word"], arc["end"] = source, target, word, end
        arc["score"], arc["lm"] = own, lm
        sizes[1] += 1
    else:
        arc["score"] = _log_sum(arc["score"], own)
    state["score"] = max(state["score"], states[source]["score"] + arc["score"])


@kernel
def _advance(
    active: _Table,
    grown: _Table,
    slots: Ints,
    now: tuple[Floats, Ints, int],
    beam: float,
    tokens: TokenTable,
    tree: SpellingTree,
    trigram: Trigram,
    states: _Table,
) -> tuple[int, float]:
    """Take each hypothesis one frame on. Return how many `grown` holds, and the best score."""
    (row, offered, frame), scale, size, top = now, trigram.scale, 0, -np.inf
    for token in offered:
        gain = np.float64(row[token] - row[offered[0]])
        low, high = tokens.first_letter[token], tokens.first_letter[token + 1]
        before, after = tokens.breaks_before[token], tokens.breaks_after[token]
        for index in range(len(active)):
            old = active[index]
            score, lm, node, onward = old["score"] + gain, old["lm"], old["node"], old["onward"]
            is_new, is_starting = token != old["token"], node == 0 and onward < 0
            if score < top - beam or (is_starting and high == low):
                continue
            if is_new and high > low:
                if onward >= 0 or (is_starting and not (before or states[old["source"]]["spaced"])):
                    continue
                for at in range(low, high):
                    node, stop = tree.first_child[node], tree.first_child[node + 1]
                    while node < stop and tree.letter[node] != tokens.letters[at]:
                        node += 1
                    if node == stop:
                        score = -np.inf
                        break
                if score == -np.inf:
                    continue
                score += scale * (tree.look_ahead[node] - lm) - JOIN_COST * (
                    before and not is_starting
                )
                lm = tree.look_ahead[node]
            # A space either ends the word or, at a cost, does not.
            is_space = is_new and after and onward < 0
            score -= JOIN_COST * is_space
            for is_ending in range(1 + (is_space and tree.word[node] != NO_WORD)):
                if is_ending:
                    own, onward = step(
                        trigram.trie, np.int64(old["history"]), tree.lm_id[tree.word[node]]
                    )
                    score, lm = score + JOIN_COST + scale * (own - lm), own
                if score < top - beam:
                    continue
                key = ((node * 1_000_003 + old["history"]) * 7_919 + token) * 2 + (onward >= 0)
                slot = (key * 2_654_435_761 >> 16) & (_SLOTS - 1)
                # A slot is taken only if its hypothesis points back, so none is ever cleared.
                while is_known := slots[slot] < size and grown[slots[slot]]["slot"] == slot:
                    new = grown[slots[slot]]
                    is_same = new["node"] == node and new["history"] == old["history"]
                    if is_same and new["token"] == token and new["onward"] == onward:
                        break
                    slot = (slot + 1) & (_SLOTS - 1)
                if not is_known:
                    if size == _CAPACITY:
                        continue
                    slots[slot], size = size, size + 1
                new, total = grown[slots[slot]], score
                if is_known and new["source"] == old["source"]:
                    total = _log_sum(score, new["score"])
                if not is_known or score > new["score"]:
                    new["node"], new["history"], new["onward"] = node, old["history"], onward
                    new["token"], new["source"], new["slot"] = token, old["source"], slot
                    new["lm"], new["end"] = lm, frame + 1 if high > low else old["end"]
                new["score"] = max(total, new["score"]) if is_known else total
                top = max(top, total)
    return size, top


@kernel(inline="always")
def _log_sum(one: float, other: float) -> float:
    return max(one, other) + np.log1p(np.exp(-abs(one - other)))


@kernel
def _prune(states: _Table, arcs: _Table, beam: float, backward: Floats, kept: Bools) -> None:
    """Mark the arcs on paths within the beam. They are in the order of their targets' frames."""
    backward[-1] = 0.0
    for index in range(len(arcs) - 1, -1, -1):
        source = arcs[index]["source"]
        onward = arcs[index]["score"] + backward[arcs[index]["target"]]
        backward[source] = max(backward[source], onward)
        kept[index] = states[source]["score"] + onward >= states[-1]["score"] - beam
