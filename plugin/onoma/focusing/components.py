"""The distributions that are mixed, and the features of a history that their weights depend on.

Each distribution sums to one wherever it is available, and no feature looks at the next word. Any
mixture of them therefore sums to one.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from onoma.focusing.queries import SCALES, NgramQueries, count_queries
from onoma.focusing.text import encode_text
from onoma_kws.runtime.arrays import Floats, Ints, Ragged
from onoma_kws.runtime.kernels import kernel

ABSENT = -1.0  # the probability from a distribution that has not seen the history
_CACHE_CELLS = np.array([[0, 0], [1, 1], [1, 2]])  # as `_gather` takes them
_SMALL_COUNT = np.float32(0.03)
_GENERAL_SHARE = 0.15  # of a topic's unigram, so that no word is ruled out


class Components(NamedTuple):
    probs: Floats  # [distribution, query] float32
    features: Floats  # [feature, query] float32


def joined(components: Sequence[Components]) -> Components:
    """Several components of the same queries as one."""
    return Components(*map(np.concatenate, zip(*components, strict=True)))


def stacked(components: Sequence[Components]) -> Components:
    """The same components for several sets of queries."""
    return Components(*(np.concatenate(rows, axis=1) for rows in zip(*components, strict=True)))


def of_articles(
    queries: NgramQueries,
    text: Ragged,
    articles: Ints,
    weights: Floats,
    orders: range,
    boundary: int,
) -> Components:
    """The n-grams of some orders in articles, under each column of `weights` [article, scale]."""
    counts, scales = np.zeros((len(queries.parent), SCALES), np.float32), weights.shape[1]
    weights = np.ascontiguousarray(np.broadcast_to(weights, (len(articles), SCALES)))
    rows = text.values, text.offsets, articles
    count_queries(counts, queries, *rows, weights, boundary, orders[-1])
    cells = np.array([(scale, order - 1) for scale in range(scales) for order in orders])
    found = np.empty((2, len(cells), len(queries.events)), np.float32)
    _gather(queries.events, queries.contexts, counts, cells, 0, found.shape[2], found)
    return _relative(found)


def of_cache(
    queries: NgramQueries,
    left_out: Ints,
    history: Ragged,
    recognised: int,
    topicality: Floats,
    boundary: int,
) -> Components:
    """The n-grams of the document's segments, less segment `left_out[query]` if it is not -1.

    The first `recognised` segments give only their unigrams. The last distribution is the unigram
    again, with each word weighted by its topicality.
    """
    text, counts = encode_text(history), np.zeros((len(queries.parent), SCALES), np.float32)
    found = np.empty((2, len(_CACHE_CELLS), len(left_out)), np.float32)
    segments, weights = np.arange(len(text)), np.ones((len(text), SCALES), np.float32)
    weights[:recognised, 1] = 0
    arrays = text.values, text.offsets, segments, weights, -weights
    _count_cache(counts, queries, left_out, *arrays, _CACHE_CELLS, boundary, found)
    sums = np.append(0, np.cumsum(topicality[history.values], dtype=np.float64))[history.offsets]
    mass = (sums[-1] - np.append(sums[1:] - sums[:-1], 0)).astype(np.float32).take(left_out)
    weight = found[0, 0] * topicality.take(queries.word).take(queries.events[:, 0])
    topical = np.divide(weight, mass, out=np.full_like(mass, ABSENT), where=mass > 1e-6)
    probs, features = _relative(found)
    return Components(np.concatenate([probs, topical[None]]), features)


def _relative(found: Floats) -> Components:
    events, contexts = found
    probs = events / np.maximum(contexts, np.float32(1e-30)) - (contexts <= 0)
    return Components(probs, np.log(contexts + _SMALL_COUNT))


@kernel
def _gather(
    events: Ints,
    contexts: Ints,
    counts: Floats,
    cells: Ints,
    first: int,
    stop: int,
    found: Floats,
) -> None:
    """Fill `found` [event or context, cell, query] with the counts of queries [first, stop).

    A row of `cells` holds a scale, and how many words before the predicted one count.
    """
    for row in range(len(cells)):
        scale, before = np.uint64(cells[row, 0]), np.uint64(cells[row, 1])
        for query in range(np.uint64(first), np.uint64(stop)):
            event, context = np.uint32(events[query, before]), np.uint32(contexts[query, before])
            is_asked = np.float32(event > 0)  # else it reaches back past the sentence's start
            found[0, row, query] = counts[event, scale] * is_asked
            found[1, row, query] = counts[context, scale] * is_asked


@kernel
def _count_cache(
    counts: Floats,
    queries: NgramQueries,
    left_out: Ints,
    units: Ints,
    offsets: Ints,
    segments: Ints,
    weights: Floats,
    undoing: Floats,
    cells: Ints,
    boundary: int,
    found: Floats,
) -> None:
    order, first = len(cells), np.int64(0)
    count_queries(counts, queries, units, offsets, segments, weights, boundary, order)
    for stop in range(1, len(left_out) + 1):
        if stop == len(left_out) or left_out[stop] != left_out[first]:
            own = slice(max(left_out[first], 0), left_out[first] + 1)
            rows = segments[own]
            count_queries(counts, queries, units, offsets, rows, undoing[own], boundary, order)
            _gather(queries.events, queries.contexts, counts, cells, first, stop, found)
            count_queries(counts, queries, units, offsets, rows, weights[own], boundary, order)
            first = stop  # type: ignore[assignment]


def topic_ratios(counts: Floats, frequency: Floats) -> Floats:
    """How much more likely each word is in the topic than in general, to the power 3/4."""
    ratios = np.empty_like(counts)
    _ratios(counts, frequency, ratios)
    return ratios


@kernel(fastmath=True, error_model="numpy")
def _ratios(counts: Floats, frequency: Floats, ratios: Floats) -> None:
    total = np.float32(1e-9)
    for word in range(len(counts)):
        total += counts[word]
    share = np.float32(1 - _GENERAL_SHARE) / total
    for word in range(len(counts)):
        root = np.sqrt(np.float32(_GENERAL_SHARE) + share * counts[word] / frequency[word])
        ratios[word] = root * np.sqrt(root)
