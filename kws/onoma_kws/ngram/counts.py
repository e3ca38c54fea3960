"""Counting n-grams in linear time.

The occurrences of one order are kept sorted. Putting each into the bucket of the word before it
gives those of the next order, sorted too, so nothing is ever compared.
"""

from typing import NamedTuple

import numpy as np

from onoma_kws.errors import OnomaError
from onoma_kws.runtime.arrays import Ints, Ragged, offsets_of
from onoma_kws.runtime.kernels import kernel

MAX_TOKENS = 2**31 - 1


class NgramCounts(NamedTuple):
    """The n-grams of one order, sorted by their words. Links index the order below."""

    occurrences: Ints
    parent: Ints  # the n-gram without its last word
    suffix: Ints  # the n-gram without its first word
    by_first: Ints  # [word + 1]: where the n-grams that start with each word begin


def with_boundaries(sentences: Ragged, begin: int, end: int) -> Ints:
    """All the sentences in one array, each between `begin` and `end`."""
    return _join(sentences.values, sentences.offsets, begin, end)


@kernel
def _join(values: Ints, offsets: Ints, begin: int, end: int) -> Ints:
    tokens = np.empty(offsets[-1] - offsets[0] + 2 * (len(offsets) - 1), np.int32)
    at = 0
    for row in range(len(offsets) - 1):
        tokens[at] = begin
        for position in range(offsets[row], offsets[row + 1]):
            at += 1
            tokens[at] = values[position]
        tokens[at + 1] = end
        at += 2
    return tokens


def count_ngrams(tokens: Ints, num_words: int, begin: int, order: int) -> list[NgramCounts]:
    """The counts of each order. Every word has a unigram, seen or not."""
    if len(tokens) * order > MAX_TOKENS:
        raise OnomaError(f"a {order}-gram model takes at most {MAX_TOKENS // order:,} tokens")
    count = word_counts(tokens, num_words)
    buckets = offsets_of(count)
    positions = _sort_by_word(tokens, buckets)
    root = np.zeros(num_words, np.int32)
    orders = [NgramCounts(count, root, root, np.arange(num_words + 1))]
    for _ in range(order - 1):
        below = orders[-1]
        positions, count, suffix, by_first = _extend(
            tokens, positions, below.occurrences, buckets, begin
        )
        parent = _parents(suffix, by_first, below.parent, below.suffix, below.by_first)
        orders.append(NgramCounts(count, parent, suffix, by_first))
    return orders


@kernel
def word_counts(tokens: Ints, num_words: int) -> Ints:
    """`np.bincount`, without its 64-bit copy of the input."""
    count = np.zeros(num_words, np.int32)
    for token in tokens:
        count[token] += 1
    return count


@kernel
def _sort_by_word(tokens: Ints, buckets: Ints) -> Ints:
    positions, free = np.empty(len(tokens), np.int32), buckets.copy()
    for position, token in enumerate(tokens):
        positions[free[token]] = position
        free[token] += 1
    return positions


@kernel
def _extend(
    tokens: Ints, positions: Ints, below: Ints, buckets: Ints, begin: int
) -> tuple[Ints, Ints, Ints, Ints]:
    before = np.empty(len(positions), np.int32)
    for at, position in enumerate(positions):  # apart, so that the cache misses overlap
        before[at] = -1 if tokens[position] == begin else tokens[position - 1]
    longer, suffixes = np.empty(len(tokens), np.int32), np.empty(len(tokens), np.int32)
    free, at = buckets.copy(), 0
    for ngram in range(len(below)):
        for _ in range(below[ngram]):
            word = before[at]
            if word >= 0:
                longer[free[word]], suffixes[free[word]] = positions[at] - 1, ngram
                free[word] += 1
            at += 1
    count, by_first = before, np.zeros(len(buckets), np.int64)
    kept = distinct = 0
    for word in range(len(buckets) - 1):
        last = -1
        for slot in range(buckets[word], free[word]):
            if suffixes[slot] != last:
                last = suffixes[distinct] = suffixes[slot]
                count[distinct] = 0
                distinct += 1
            count[distinct - 1] += 1
            longer[kept] = longer[slot]
            kept += 1
        by_first[word + 1] = distinct
    return longer[:kept], count[:distinct].copy(), suffixes[:distinct].copy(), by_first


@kernel
def _parents(
    suffix: Ints, by_first: Ints, below_parent: Ints, below_suffix: Ints, below_by_first: Ints
) -> Ints:
    parent = np.empty(len(suffix), np.int32)
    for word in range(len(by_first) - 1):
        candidate = below_by_first[word]
        for ngram in range(by_first[word], by_first[word + 1]):
            while below_suffix[candidate] != below_parent[suffix[ngram]]:
                candidate += 1
            parent[ngram] = candidate
    return parent
