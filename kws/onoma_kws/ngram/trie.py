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
def find_child(word_of: Ints, first_child: Ints, node: int, word: int) -> int:
    """The node that extends `node` by `word`, or -1."""
    if node == ROOT:
        return word + 1
    low, end = np.int64(first_child[node]), np.int64(first_child[node + 1])
    high = end
    while low < high:
        middle = (low + high) >> 1
        if word_of[middle] < word:
            low = middle + 1
        else:
            high = middle
    return int(low) if low < end and word_of[low] == word else -1


@kernel(inline="always")
def longest_match(trie: NgramTrie, state: int, word: int) -> tuple[float, int]:
    """The natural log probability of a word in a state, and the n-gram that gave it."""
    history, penalty = np.int64(state), 0.0
    node = find_child(trie.word, trie.first_child, history, word)
    while node < 0:
        penalty += trie.backoff[history]
        history = np.int64(trie.suffix[history])
        node = find_child(trie.word, trie.first_child, history, word)
    return penalty + trie.log_prob[node], node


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
    return (1 + np.searchsorted(parent, np.arange(num_histories + 1, dtype=parent.dtype))).astype(
        np.int32
    )
