"""The general trigram's scores of a batch of queries."""

from typing import NamedTuple

import numpy as np

from onoma.focusing.queries import UV, UVW, VW, NgramQueries, V, W
from onoma_kws.arrays import Floats, Ints
from onoma_kws.kernels import kernel
from onoma_kws.ngram import ROOT, NgramModel, NgramTrie


class GeneralScores(NamedTuple):
    log_probs: Floats  # [query]
    nodes: Ints  # the distinct trie nodes that are histories; the root for an unseen one
    histories: Ints  # [query, 2]: where v and u v are among `nodes`


def look_up(general: NgramModel, queries: NgramQueries) -> GeneralScores:
    """Words past the general model's count as <unk>."""
    parent, trie = queries.parent, general.trie
    words = np.where(queries.word < len(general.words), queries.word, np.int32(general.unknown))
    nodes = np.where(parent == 0, words + 1, np.int32(ROOT))
    nodes[0] = ROOT
    longest = parent.take(parent) > 0
    for level in ((parent > 0) & ~longest, longest):
        chosen = np.flatnonzero(level & (nodes.take(parent) != ROOT))
        histories = nodes[parent[chosen]]
        histories[histories == 1 + general.end] = 1 + general.begin
        low = trie.first_child.take(histories)
        sizes = trie.first_child.take(histories + 1) - low
        _find_children(trie.word, low, sizes, words[chosen])
        nodes[chosen] = low
    return GeneralScores(*_back_off(trie, nodes, queries.nodes, general.begin, general.end))


def describe(general: NgramModel, scores: GeneralScores) -> Floats:
    """Features [query, 6] of v and of u v: how much and how variously they were followed."""
    trie, nodes = general.trie, scores.nodes
    followers = (trie.first_child.take(nodes + 1) - trie.first_child.take(nodes)) * (nodes != ROOT)
    flag = (nodes == 1 + general.begin) | (nodes > len(general.words))
    columns = [flag, trie.backoff.take(nodes), np.log1p(followers, dtype=np.float32)]
    return np.stack(columns, axis=1).take(scores.histories, axis=0).reshape(-1, 6)


@kernel
def _find_children(word_of: Ints, low: Ints, sizes: Ints, words: Ints) -> None:
    """Move each `low` to its word among the next `sizes` nodes, or to the root.

    The binary searches run in step, so that their cache misses overlap.
    """
    active, left = np.empty(len(low) + 1, np.int64), 0
    for search in range(len(low)):
        active[left] = search
        left += sizes[search] > 1
    probed = np.empty(left, np.int32)
    while left:
        for at in range(left):
            probed[at] = word_of[low[active[at]] + (sizes[active[at]] >> 1)]
        running, left = left, 0
        for at in range(running):
            search = active[left] = active[at]
            half = sizes[search] >> 1
            low[search] += half * (probed[at] <= words[search])
            sizes[search] -= half
            left += sizes[search] > 1
    for search in range(len(low)):
        node = low[search] * sizes[search]
        low[search] = node * (word_of[node] == words[search])


@kernel
def _back_off(
    trie: NgramTrie, nodes: Ints, asked: Ints, begin: int, end: int
) -> tuple[Floats, Ints, Ints]:
    log_probs, histories = np.empty(len(asked), np.float32), np.empty((len(asked), 2), np.int32)
    distinct, number, found = np.zeros(len(nodes) + 1, np.int32), np.zeros(len(nodes), np.int32), 1
    for query in range(len(asked)):
        for column, own in enumerate((asked[query, V], asked[query, UV])):
            if nodes[own] != ROOT and not number[own]:
                distinct[found] = 1 + begin if nodes[own] == 1 + end else nodes[own]
                number[own] = found
                found += 1
            histories[query, column] = number[own]
    for query in range(len(asked)):
        v, uv = distinct[histories[query, 0]], distinct[histories[query, 1]]
        three, two = nodes[asked[query, UVW]], nodes[asked[query, VW]]
        penalty = (three == ROOT) * trie.backoff[uv] + (two == ROOT) * trie.backoff[v]
        log_probs[query] = penalty + trie.log_prob[max(three, two, nodes[asked[query, W]])]
    return log_probs, distinct[:found], histories
