"""The general trigram, with what it takes to rescale it and to describe a history.

Write p(w|h) = excess(h w) + backoff(h) p(w|h'). The mean of any function of the next word is then a
sum over the n-grams of h alone, so a rescaled model is normalised exactly and cheaply.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from onoma_kws.ngram import ROOT, estimate
from onoma_kws.ngram.counts import word_counts
from onoma_kws.ngram.packed import PackedTrie, PackedTrigram
from onoma_kws.runtime.arrays import Floats, Ints, Ragged
from onoma_kws.runtime.kernels import kernel

ORDER = 3
_RARE_SHARE = 0.01  # the rarest words, up to this share of the text, stand for new names

# The columns of `Background.word_features`, all logs.
NAME_ODDS, TOPICAL_NEXT, COUNT = range(3)


@dataclass(frozen=True, eq=False)
class Background:
    frequency: Floats  # [word]: its share of the text, never zero
    topicality: Floats  # [word]: the weight of its term, 0 for a stop word
    word_features: Floats  # [word, feature]: of the word as a history


def estimate_background(
    sentences: Ragged, words: Sequence[str], topicality: Floats
) -> tuple[PackedTrigram, Background]:
    general = PackedTrigram.pack(estimate(sentences, words, ORDER))
    size = len(general.words)
    count = word_counts(sentences.values, size) + 0.5
    count[general.end] += len(sentences)
    frequency = (count / count.sum()).astype(np.float32)
    topicality = np.pad(topicality, (0, size - len(topicality)))
    ordered = np.sort(frequency)
    rare = frequency <= ordered[np.searchsorted(np.cumsum(ordered), _RARE_SHARE)]
    after = np.stack([np.arange(1, size + 1), np.zeros(size, np.int64)])
    after[0, general.end] = general.start
    name_rate, topical_rate = (
        expectations(general, values, np.arange(size + 1), after)
        for values in (rare.astype(np.float32), topicality)
    )
    columns = [name_rate / (name_rate @ frequency), topical_rate + 1e-3, count]
    features = np.log(np.stack(columns, axis=1) + 1e-6).astype(np.float32)
    return general, Background(frequency, topicality, features)


def expectations(general: PackedTrigram, values: Floats, nodes: Ints, histories: Ints) -> Floats:
    """The mean of `values` [word] over the next word, for histories as in `TrigramScores`."""
    trie, sums = general.trie, np.zeros(len(nodes), np.float32)
    starts = trie.first_child.take(nodes)
    stops = np.where(nodes == ROOT, starts, trie.first_child.take(nodes + 1))
    _sums(trie, values, starts, stops, sums)
    own, backoff = sums.take(histories), trie.levels.take(trie.backoff.take(nodes)).take(histories)
    return own[1] + backoff[1] * (own[0] + backoff[0] * (general.unigram_probs @ values))


@kernel
def _sums(trie: PackedTrie, values: Floats, starts: Ints, stops: Ints, sums: Floats) -> None:
    """Fill `sums` with each span's sum of excess times value, in two chains for speed."""
    entries, _, _, levels, bits = trie
    codes, shift, one = np.uint32(len(levels) - 1), np.uint32(bits), np.uint64(1)
    for span in range(len(starts)):  # a first touch of each span, so that the cache misses overlap
        sums[span] = entries[starts[span] - 1]
    for span in range(len(starts)):
        at, stop = np.uint64(starts[span]), np.uint64(stops[span])
        even = odd = np.float32(0)
        while at + one < stop:
            even += levels[entries[at] & codes] * values[entries[at] >> shift]
            odd += levels[entries[at + one] & codes] * values[entries[at + one] >> shift]
            at += one + one
        if at < stop:
            even += levels[entries[at] & codes] * values[entries[at] >> shift]
        sums[span] = even + odd
