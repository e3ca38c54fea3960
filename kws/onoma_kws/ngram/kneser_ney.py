"""Interpolated modified Kneser-Ney estimation."""

from collections.abc import Sequence

import numpy as np

from onoma_kws.ngram.counts import NgramCounts, count_ngrams, with_boundaries, word_counts
from onoma_kws.ngram.model import BEGIN, END, LOG_ZERO, UNKNOWN, NgramModel, with_markers
from onoma_kws.ngram.pruning import select_by_entropy
from onoma_kws.ngram.trie import NgramTrie, first_children
from onoma_kws.runtime.arrays import Bools, Floats, Ints, Ragged
from onoma_kws.runtime.kernels import kernel

_FALLBACK_DISCOUNTS = (0.0, 0.5, 1.0, 1.5)


def estimate(
    sentences: Ragged,
    words: Sequence[str],
    order: int,
    vocabulary: Sequence[str] | None = None,
    max_ngrams: int | None = None,
) -> NgramModel:
    """Estimate an interpolated modified Kneser-Ney model.

    Args:
        sentences: rows of indexes into `words`, without sentence markers.
        words: the text's words.
        order: the length of the longest n-grams.
        vocabulary: the model's words, outside which a word counts as <unk>; by default, `words`.
        max_ngrams: prune the n-grams past the unigrams to this many, by relative entropy. The
            counts of the pruned ones go to the order below.

    Returns:
        A model whose ids are those of the vocabulary, followed by <s>, </s> and <unk>.
    """
    known = with_markers(words if vocabulary is None else vocabulary)
    if vocabulary is not None:
        index = {word: number for number, word in enumerate(known)}
        ids = np.array([index.get(word, index[UNKNOWN]) for word in words], np.int32)
        sentences = Ragged(ids[sentences.values], sentences.offsets)
    begin = known.index(BEGIN)
    orders = count_ngrams(
        with_boundaries(sentences, begin, known.index(END)), len(known), begin, order
    )
    kept = [np.ones(len(counts.occurrences), np.bool_) for counts in orders]
    adjusted = _adjusted_counts(orders, kept, begin)
    discounts = [estimate_discounts(count) for count in adjusted]
    probs, backoffs = _smooth(orders, adjusted, discounts, kept, begin)
    if max_ngrams is not None:
        kept = select_by_entropy(orders, probs, backoffs, max_ngrams)
        adjusted = _adjusted_counts(orders, kept, begin)
        probs, backoffs = _smooth(orders, adjusted, discounts, kept, begin)
    del adjusted
    return _assemble(known, orders, probs, backoffs, kept)


def estimate_discounts(counts: Ints) -> Floats:
    """What is taken from a count of 0, 1, 2, and 3 or more; fixed values where data is too thin."""
    seen = word_counts(np.minimum(counts, 5), 6).astype(np.float64)
    if seen[1:5].all():
        ranks = np.arange(1, 4)
        discounts = ranks - (ranks + 1) * seen[1] / (seen[1] + 2 * seen[2]) * seen[2:5] / seen[1:4]
        if (discounts > 0).all():
            return np.concatenate([[0.0], discounts])
    return np.array(_FALLBACK_DISCOUNTS)


def _adjusted_counts(orders: list[NgramCounts], kept: list[Bools], begin: int) -> list[Ints]:
    """Return Kneser-Ney's counts: below the top order, the number of distinct words before."""
    adjusted = [orders[-1].occurrences.copy() if len(orders) == 1 else orders[-1].occurrences]
    for below, above, stays in zip(orders[-2::-1], orders[:0:-1], kept[:0:-1], strict=True):
        count = _continuations(above.suffix, adjusted[0], stays, len(below.occurrences))
        opening = slice(below.by_first[begin], below.by_first[begin + 1])
        count[opening] = below.occurrences[opening]
        adjusted.insert(0, count)
    adjusted[0][begin] = 0
    return adjusted


@kernel
def _continuations(suffix: Ints, count: Ints, kept: Bools, size: int) -> Ints:
    below = np.zeros(size, np.int32)
    for ngram in range(len(suffix)):
        below[suffix[ngram]] += 1 if kept[ngram] else count[ngram]
    return below


def _smooth(
    orders: list[NgramCounts],
    adjusted: list[Ints],
    discounts: list[Floats],
    kept: list[Bools],
    begin: int,
) -> tuple[list[Floats], list[Floats]]:
    """The probabilities of each order, and the back-off weights of its histories."""
    probs, backoffs = [np.array([1 / (len(adjusted[0]) - 1)], np.float32)], []
    for counts, count, discount, stays in zip(orders, adjusted, discounts, kept, strict=True):
        prob, backoff = _interpolate(
            count, counts.parent, counts.suffix, stays, discount, probs[-1]
        )
        probs.append(prob)
        backoffs.append(backoff)
    probs[1][begin] = 0
    return probs[1:], backoffs


@kernel
def _interpolate(
    count: Ints, parent: Ints, suffix: Ints, kept: Bools, discounts: Floats, below: Floats
) -> tuple[Floats, Floats]:
    prob, backoff = np.empty(len(count), np.float32), np.ones(len(below), np.float32)
    first = 0
    while first < len(count):
        last, total, freed = first, 0.0, 0.0
        while last < len(count) and parent[last] == parent[first]:
            total += count[last]
            freed += discounts[min(count[last], 3)] if kept[last] else count[last]
            last += 1
        weight = backoff[parent[first]] = freed / total if total else 1.0
        for ngram in range(first, last):
            own = count[ngram] - discounts[min(count[ngram], 3)] if kept[ngram] else 0.0
            prob[ngram] = own / max(total, 1.0) + weight * below[suffix[ngram]]
        first = last
    return prob, backoff


def _assemble(
    words: list[str],
    orders: list[NgramCounts],
    probs: list[Floats],
    backoffs: list[Floats],
    kept: list[Bools],
) -> NgramModel:
    sizes = tuple(int(stays.sum()) for stays in kept)
    word, parent, suffix = (np.zeros(1 + sum(sizes), np.int32) for _ in range(3))
    log_prob = np.zeros(len(word), np.float32)
    node, first = np.zeros(1, np.int32), 1  # the nodes of the order below
    for counts, prob, stays, size in zip(orders, probs, kept, sizes, strict=True):
        nodes = slice(first, first + size)
        parent[nodes], suffix[nodes] = node[counts.parent[stays]], node[counts.suffix[stays]]
        word[nodes] = np.arange(size) if first == 1 else word[suffix[nodes]]
        with np.errstate(divide="ignore"):
            log_prob[nodes] = np.maximum(np.log(prob[stays]), LOG_ZERO)
        node = np.cumsum(stays, dtype=np.int32) + np.int32(first - 1)
        first += size
    weights = [weight[stays] for weight, stays in zip(backoffs[1:], kept[:-1], strict=True)]
    backoff = np.log(np.concatenate([np.ones(1, np.float32), *weights]))
    first_child = first_children(parent[1:], len(backoff))
    return NgramModel(words, sizes, NgramTrie(word, log_prob, suffix, backoff, first_child))
