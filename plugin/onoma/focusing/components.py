"""The distributions that are mixed, and the features of a history that their weights depend on.

Each distribution sums to one wherever it is available, and no feature looks at the next word. Any
mixture of them therefore sums to one.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from onoma.focusing.queries import UV, UVW, VW, NgramQueries, V, W, count_queries
from onoma_kws.arrays import Floats, Ints
from onoma_kws.kernels import kernel

ABSENT = -1.0  # the probability from a distribution that has not seen the history
_SMALL_COUNT = 0.03
_GENERAL_SHARE = 0.15  # of a topic's unigram, so that no word is ruled out


class Components(NamedTuple):
    probs: Floats  # [query, distribution] float32
    features: Floats  # [query, feature] float32


def joined(components: Sequence[Components]) -> Components:
    """Components side by side."""
    return Components(
        *(np.concatenate(columns, axis=1) for columns in zip(*components, strict=True))
    )


def stacked(components: Sequence[Components]) -> Components:
    """The same components' rows for several sets of queries."""
    return Components(*(np.concatenate(rows) for rows in zip(*components, strict=True)))


@kernel
def frequencies(nodes: Ints, counts: Floats, totals: Floats, order: int) -> Components:
    """Relative frequencies of each order at each scale, with the counts of their histories."""
    probs = np.empty((len(nodes), order * len(totals)), np.float32)
    seen = np.empty_like(probs)
    for query in range(len(nodes)):
        for scale in range(len(totals)):
            for length, (event, history) in enumerate(((W, W), (VW, V), (UVW, UV))):
                if length < order:
                    total = counts[nodes[query, history], scale] if length else totals[scale]
                    count, column = counts[nodes[query, event], scale], scale * order + length
                    probs[query, column] = count / total if total > 0 else ABSENT
                    seen[query, column] = np.log(np.float32(total + _SMALL_COUNT))
    return Components(probs, seen)


@kernel
def cached(
    queries: NgramQueries,
    left_out: Ints,
    tokens: Ints,
    offsets: Ints,
    topicality: Floats,
    boundary: int,
) -> Components:
    """The n-grams of the document's segments, less segment `left_out[query]` if it is not -1.

    The last distribution is the unigram again, with each word weighted by its topicality.
    """
    starts, stops, once = offsets[:-1], offsets[1:], np.ones((len(offsets), 1), np.float32)
    counts, undo = np.zeros((len(queries.parent), 1), np.float32), np.full((1, 1), -1, np.float32)
    count_queries(counts, queries, tokens, starts, stops, once, boundary)
    topical = np.zeros(len(tokens) + 1)
    for place, word in enumerate(tokens):
        topical[place + 1] = topical[place] + topicality[word]
    probs = np.empty((len(left_out), 4), np.float32)
    features = np.empty((len(left_out), 3), np.float32)
    first = 0
    for last in range(1, len(left_out) + 1):
        if last < len(left_out) and left_out[last] == left_out[first]:
            continue
        own = left_out[first]
        start, stop = (starts[own], stops[own]) if own >= 0 else (0, 0)
        span = np.array([start, stop])
        count_queries(counts, queries, tokens, span[:1], span[1:], undo, boundary)
        total = np.array([len(tokens) - (stop - start)], np.float32)
        part = frequencies(queries.nodes[first:last], counts, total, 3)
        mass = topical[-1] - (topical[stop] - topical[start])
        for query in range(first, last):
            for column in range(3):
                probs[query, column] = part.probs[query - first, column]
                features[query, column] = part.features[query - first, column]
            node = queries.nodes[query, W]
            weight = counts[node, 0] * topicality[queries.word[node]]
            probs[query, 3] = weight / mass if mass > 1e-6 else ABSENT
        count_queries(counts, queries, tokens, span[:1], span[1:], once, boundary)
        first = last
    return Components(probs, features)


@kernel(fastmath=True, error_model="numpy")
def topic_ratios(counts: Floats, frequency: Floats) -> Floats:
    """How much more likely each word is in the topic than in general, to the power 3/4."""
    total = np.float32(1e-9)
    for word in range(len(counts)):
        total += counts[word]
    share = np.float32(1 - _GENERAL_SHARE) / total
    ratios = np.empty(len(counts), np.float32)
    for word in range(len(counts)):
        root = np.sqrt(np.float32(_GENERAL_SHARE) + share * counts[word] / frequency[word])
        ratios[word] = root * np.sqrt(root)
    return ratios
