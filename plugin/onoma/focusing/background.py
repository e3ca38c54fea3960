"""The general trigram, with what it takes to rescale it and to describe a history.

Write p(w|h) = excess(h w) + backoff(h) p(w|h'). The mean of any function of the next word is then a
sum over the n-grams of h alone, so a rescaled model is normalised exactly and cheaply.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from onoma_kws.arrays import Floats, Ints, Ragged
from onoma_kws.kernels import kernel
from onoma_kws.ngram import ROOT, NgramModel, NgramTrie, estimate
from onoma_kws.ngram.counts import word_counts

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
        expectations(general.trie, excess, values, np.arange(size + 1), after)
        for values in (rare.astype(np.float32), topicality)
    )
    columns = [name_rate / (name_rate @ frequency), topical_rate + 1e-3, count]
    features = np.log(np.stack(columns, axis=1) + 1e-6).astype(np.float32)
    return general, Background(excess, frequency, topicality, features)


@kernel
def _excess(trie: NgramTrie) -> Floats:
    excess = np.exp(trie.log_prob)
    for history in range(ROOT + 1, len(trie.backoff)):
        for node in range(trie.first_child[history], trie.first_child[history + 1]):
            shorter = np.exp(trie.backoff[history] + trie.log_prob[trie.suffix[node]])
            excess[node] = max(excess[node] - shorter, 0)
    return excess


def expectations(
    trie: NgramTrie, excess: Floats, values: Floats, nodes: Ints, histories: Ints
) -> Floats:
    """The mean value of the next word after histories [n, 2], which are as in `GeneralScores`."""
    starts = trie.first_child.take(nodes)
    stops = np.where(nodes == ROOT, starts, trie.first_child.take(nodes + 1))
    own = _sums(trie.word, excess, values, starts, stops).take(histories)
    backoff = np.exp(trie.backoff.take(nodes)).take(histories)
    overall = excess[1 : 1 + len(values)] @ values
    return own[:, 1] + backoff[:, 1] * (own[:, 0] + backoff[:, 0] * overall)


@kernel(fastmath=True)
def _sums(words: Ints, excess: Floats, values: Floats, starts: Ints, stops: Ints) -> Floats:
    sums = np.empty(len(starts), np.float32)
    for span in range(len(starts)):
        total = np.float32(0)
        for node in range(np.uint64(starts[span]), np.uint64(stops[span])):
            total += excess[node] * values[np.uint32(words[node])]
        sums[span] = total
    return sums
