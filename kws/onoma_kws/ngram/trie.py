"""The arrays of an n-gram model, and the query that other kernels call."""

from typing import NamedTuple

import numpy as np

from onoma_kws.runtime.arrays import Floats, Ints
from onoma_kws.runtime.kernels import kernel

ROOT = 0


class NgramTrie(NamedTuple):
    """One node an n-gram, by order and then by words. A state is the node of a history.

    Node 0 is the empty history and node `1 + w` is the unigram of word `w`.
    """

    word: Ints  # [node] int32: its last word
    log_prob: Floats  # [node] float32, natural log
    suffix: Ints  # [node] int32: the longest n-gram that is left when first words are dropped
    backoff: Floats  # [node below the top order] float32, natural log
    first_child: Ints  # [node below the top order + 1] int32


@kernel(inline="always")
def find_child(keys: Ints, bits: int, first_child: Ints, node: int, word: int) -> int:
    """Return the node that extends `node` by `word`, or `ROOT` if there is none.

    A node's last word is `keys[node] >> bits`, so that a packed trie can use the lower bits.
    """
    low, limit = np.uint64(first_child[node]), (word + 1) << bits
    size = np.uint64(first_child[node + 1]) - low
    if not size:
        return ROOT
    while size > 1:  # without a branch, which would often be mispredicted
        half = size >> np.uint64(1)
        low += half if keys[low + half] < limit else np.uint64(0)
        size -= half
    return np.int64(low) if keys[low] >> bits == word else ROOT  # type: ignore[return-value]


@kernel(inline="always")
def longest_match(trie: NgramTrie, state: int, word: int) -> tuple[float, int]:
    """Return the natural log probability of a word in a state, and the n-gram that gave it."""
    history, penalty, node = np.int64(state), 0.0, np.int64(ROOT)
    while history != ROOT and node == ROOT:
        node = find_child(trie.word, 0, trie.first_child, history, word)
        if node == ROOT:
            penalty += trie.backoff[history]
            history = np.int64(trie.suffix[history])
    node = node if node != ROOT else np.int64(1 + word)
    return penalty + trie.log_prob[node], node  # type: ignore[return-value]


@kernel
def step(trie: NgramTrie, state: int, word: int) -> tuple[float, int]:
    """The natural log probability of a word in a state, and the next state.

    States are as short as they can be, so histories with one future share one state.
    """
    log_prob, node = longest_match(trie, state, word)
    while node >= len(trie.backoff) or (
        trie.first_child[node] == trie.first_child[node + 1] and trie.backoff[node] == 0
    ):
        node = np.int64(trie.suffix[node])
    return log_prob, node


@kernel
def score_rows(trie: NgramTrie, start: int, end: int, values: Ints, offsets: Ints) -> Floats:
    log_probs = np.empty(offsets[-1] - offsets[0] + len(offsets) - 1)
    token = 0
    for row in range(len(offsets) - 1):
        state = start
        for position in range(offsets[row], offsets[row + 1] + 1):
            word = values[position] if position < offsets[row + 1] else end
            log_probs[token], state = step(trie, state, word)
            token += 1
    return log_probs


def first_children(parent: Ints, num_histories: int) -> Ints:
    """`NgramTrie.first_child`, from the parents of all the nodes after the root."""
    histories = np.arange(num_histories + 1, dtype=parent.dtype)
    return (1 + np.searchsorted(parent, histories)).astype(np.int32)
