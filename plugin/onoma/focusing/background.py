"""The general trigram, with what it takes to rescale it and to describe a history.

Write p(w|h) = excess(h w) + backoff(h) p(w|h'). The mean of any function of the next word is then a
sum over the n-grams of h alone, so a rescaled model is normalised exactly and cheaply.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit

from onoma.focusing.queries import UV, UVW, VW, Queries, V, W
from onoma_kws.arrays import Floats, Ints, Ragged
from onoma_kws.ngram import ROOT, NgramModel, Trie, estimate
from onoma_kws.ngram.counting import word_counts
from onoma_kws.ngram.trie import find_child

ORDER = 3
_RARE_SHARE = 0.01  # the rarest words, up to this share of the text, stand for new names

# The columns of `Background.word_features`, all logs.
NAME_ODDS, TOPICAL_NEXT, COUNT = range(3)


@dataclass(frozen=True, eq=False)
class Background:
    excess: Floats  # [trie node]
    frequency: Floats  # [word]: its share of the text, never zero
    topicality: Floats  # [word]: the weight of its term, 0 for a stop word
    word_features: Floats  # [word, feature]: of the word as a history


def estimate_background(
    sentences: Ragged, words: Sequence[str], topicality: Floats
) -> tuple[NgramModel, Background]:
    general = estimate(sentences, words, ORDER)
    size, excess = len(general.words), _excess(general.trie)
    count = word_counts(sentences.values, size) + 0.5
    count[general.end] += len(sentences)
    frequency = (count / count.sum()).astype(np.float32)
    topicality = np.pad(topicality, (0, size - len(topicality)))
    ordered = np.sort(frequency)
    rare = frequency <= ordered[np.searchsorted(np.cumsum(ordered), _RARE_SHARE)]
    after = np.stack([np.arange(1, size + 1, dtype=np.int32), np.zeros(size, np.int32)], axis=1)
    after[general.end, 0] = 1 + general.begin
    name_rate, topical_rate = (
        expectations(general.trie, excess, values, after)
        for values in (rare.astype(np.float32), topicality)
    )
    columns = [name_rate / (name_rate @ frequency), topical_rate + 1e-3, count]
    features = np.log(np.stack(columns, axis=1) + 1e-6).astype(np.float32)
    return general, Background(excess, frequency, topicality, features)


@njit(cache=True)
def _excess(trie: Trie) -> Floats:
    excess = np.exp(trie.log_prob)
    for history in range(ROOT + 1, len(trie.backoff)):
        for node in range(trie.first_child[history], trie.first_child[history + 1]):
            shorter = np.exp(trie.backoff[history] + trie.log_prob[trie.suffix[node]])
            excess[node] = max(excess[node] - shorter, 0)
    return excess


@njit(cache=True)
def look_up(
    trie: Trie, queries: Queries, begin: int, end: int, unknown: int
) -> tuple[Floats, Ints, Floats]:
    """For each query: its log probability, the nodes of v and of u v (or the root), and features.

    Words past the general model's count as <unk>.
    """
    num_words = trie.first_child[1] - 1
    general = np.zeros(len(queries.parent), np.int32)
    for node in range(1, len(general)):
        word = queries.word[node] if queries.word[node] < num_words else unknown
        if queries.parent[node] == 0:
            general[node] = 1 + word
        elif general[queries.parent[node]]:
            history = general[queries.parent[node]]
            history = 1 + begin if history == 1 + end else history
            general[node] = max(find_child(trie.word, trie.first_child, history, word), ROOT)
    log_probs = np.empty(len(queries.nodes), np.float32)
    histories = np.empty((len(log_probs), 2), np.int32)
    features = np.zeros((len(log_probs), 6), np.float32)
    for query, nodes in enumerate(queries.nodes):
        v, uv = general[nodes[V]], general[nodes[UV]]
        if v == 1 + end:
            v, features[query, 0] = 1 + begin, 1
        histories[query, 0], histories[query, 1] = v, uv
        if general[nodes[UVW]]:
            log_probs[query] = trie.log_prob[general[nodes[UVW]]]
        elif general[nodes[VW]]:
            log_probs[query] = trie.backoff[uv] + trie.log_prob[general[nodes[VW]]]
        else:
            log_probs[query] = trie.backoff[uv] + trie.backoff[v] + trie.log_prob[general[nodes[W]]]
        features[query, 1] = trie.backoff[v]
        features[query, 2] = np.log1p(trie.first_child[v + 1] - trie.first_child[v])
        if uv:
            features[query, 3], features[query, 4] = 1, trie.backoff[uv]
            features[query, 5] = np.log1p(trie.first_child[uv + 1] - trie.first_child[uv])
    return log_probs, histories, features


@njit(cache=True, fastmath=True)
def expectations(trie: Trie, excess: Floats, values: Floats, histories: Ints) -> Floats:
    """The mean value of the next word after each history [n, 2], as `look_up` gives them."""
    words, first_child = trie.word, trie.first_child
    overall = 0.0
    for word in range(len(values)):
        overall += excess[1 + word] * values[word]
    means = np.empty(len(histories))
    for column in range(2):
        last, own = -1, np.float32(0)
        for row in np.argsort(histories[:, column]):
            history = histories[row, column]
            if history != last:
                last, own = history, np.float32(0)
                if history != ROOT:
                    first, stop = first_child[history], first_child[history + 1]
                    for node in range(np.uint64(first), np.uint64(stop)):
                        own += excess[node] * values[np.uint32(words[node])]
            means[row] = own + np.exp(trie.backoff[history]) * (means[row] if column else overall)
    return means
