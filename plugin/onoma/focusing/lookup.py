"""A packed trigram's scores of a batch of queries."""

from typing import NamedTuple

import numpy as np

from onoma.focusing.queries import NgramQueries
from onoma_kws.ngram import ROOT
from onoma_kws.ngram.packed import PackedTrie, PackedTrigram
from onoma_kws.runtime.arrays import Floats, Ints
from onoma_kws.runtime.kernels import kernel


class TrigramScores(NamedTuple):
    probs: Floats  # [query]
    nodes: Ints  # the distinct trie nodes that are histories; the root for an unseen one
    histories: Ints  # [2, query]: where the last word, and the last two, are among `nodes`


def look_up(model: PackedTrigram, queries: NgramQueries, ids: Ints) -> TrigramScores:
    """`ids` [query node] are the model's, for `queries.word`."""
    count, markers = len(queries.events), (model.begin, model.end)
    nodes = np.zeros(len(ids), np.int32)
    _find_nodes(model.trie, queries.events, queries.contexts, queries.parent, ids, nodes, *markers)
    probs, histories = np.empty(count, np.float32), np.empty((2, count), np.int64)
    distinct, number = np.zeros(len(ids) + 1, np.int64), np.zeros(len(ids), np.int32)
    arrays = nodes, probs, histories, distinct, number
    found = _back_off(model.trie, queries.events, queries.contexts, *arrays, *markers)
    return TrigramScores(probs, distinct[:found], histories)


def describe(model: PackedTrigram, scores: TrigramScores) -> Floats:
    """Features [6, query] of both histories: how much and how variously they were followed."""
    trie, nodes = model.trie, scores.nodes
    followers = (trie.first_child.take(nodes + 1) - trie.first_child.take(nodes)) * (nodes != ROOT)
    flag = (nodes == model.start) | (nodes > len(model.words))
    backoff = np.log(trie.levels.take(trie.backoff.take(nodes)))
    columns = np.stack([flag, backoff, np.log1p(followers, dtype=np.float32)])
    return np.concatenate([columns.take(each, axis=1) for each in scores.histories])


@kernel
def _find_nodes(
    trie: PackedTrie,
    events: Ints,
    contexts: Ints,
    parent: Ints,
    ids: Ints,
    nodes: Ints,
    begin: int,
    end: int,
) -> None:
    """Set the trie's node for each query node of up to three words that it has."""
    searches, count = np.empty((len(ids), 4), np.int64), 0
    for node in range(1, len(ids)):
        if not parent[node]:
            nodes[node] = 1 + ids[node]
        elif not parent[parent[node]]:
            history = 1 + (begin if ids[node] == end else ids[node])
            searches[count, 0], searches[count, 1] = history, ids[parent[node]]
            searches[count, 3] = node
            count += 1
    _find_children(trie, searches, count, nodes)
    count = 0
    for query in range(len(events)):
        node, history = events[query, 2], nodes[contexts[query, 2]]
        if node and not nodes[node] and history and nodes[events[query, 1]]:
            searches[count, 0], searches[count, 1] = history, ids[events[query, 0]]
            searches[count, 3], nodes[node] = node, -1
            count += 1
    _find_children(trie, searches, count, nodes)


@kernel
def _find_children(trie: PackedTrie, searches: Ints, count: int, nodes: Ints) -> None:
    """Rows of `searches` hold a history, a word, a spare column, and a place in `nodes`.

    The binary searches run in step, so that their cache misses overlap.
    """
    entries, _, first_child, _, bits = trie
    active, probed = np.empty(count + 1, np.uint32), np.empty(count, np.uint32)
    for search in range(count):
        history = np.uint64(searches[search, 0])
        searches[search, 0] = first_child[history]
        searches[search, 2] = first_child[history + np.uint64(1)] - first_child[history]
    left = np.uint64(0)
    for search in range(count):
        active[left] = search
        left += np.uint64(searches[search, 2] > 1)
    while left:
        for at in range(left):
            probed[at] = entries[
                np.uint64(searches[active[at], 0] + (searches[active[at], 2] >> 1))
            ]
        running, left = left, np.uint64(0)
        for at in range(running):
            own = active[left] = active[at]
            half = searches[own, 2] >> 1
            searches[own, 0] += half * (probed[at] >> bits <= searches[own, 1])
            searches[own, 2] -= half
            left += np.uint64(searches[own, 2] > 1)
    for search in range(count):
        probed[search] = entries[np.uint64(searches[search, 0] * searches[search, 2])]
    for search in range(count):
        is_found = searches[search, 2] * (probed[search] >> bits == searches[search, 1])
        nodes[searches[search, 3]] = searches[search, 0] * is_found


@kernel
def _back_off(
    trie: PackedTrie,
    events: Ints,
    contexts: Ints,
    nodes: Ints,
    probs: Floats,
    histories: Ints,
    distinct: Ints,
    number: Ints,
    begin: int,
    end: int,
) -> int:
    entries, backoff, _, levels, _ = trie
    found, codes = 1, np.uint32(len(levels) - 1)
    for query in range(len(events)):
        for length in range(2):
            own = np.uint32(contexts[query, length + 1])
            if nodes[own] != ROOT and not number[own]:
                distinct[found] = 1 + begin if nodes[own] == 1 + end else nodes[own]
                number[own] = found
                found += 1
            histories[length, query] = number[own]
    for query in range(len(events)):
        prob = levels[entries[np.uint32(nodes[np.uint32(events[query, 0])])] & codes]
        for length in range(2):
            history = np.uint64(distinct[np.uint64(histories[length, query])])
            node = np.uint32(nodes[np.uint32(events[query, length + 1])])
            prob = levels[entries[node] & codes] + levels[backoff[history]] * prob
        probs[query] = prob
    return found
