"""Choosing the articles that a model is focused on."""

from dataclasses import dataclass

import numpy as np

from onoma.focusing import som
from onoma.focusing.document_map import DocumentMap, MapPosition
from onoma_kws.arrays import Bools, Floats, Ints, best_of
from onoma_kws.kernels import kernel

_NEIGHBOUR_RADIUS = 0.4
_CANDIDATE_ENTRIES = 500_000
_TOPIC_TOKENS = 500_000
_TOPIC_POWER = 2
_NEAR_TOKENS = 120_000
_NEAR_POWERS = np.array([2, 7], np.float32)
_CLOSENESS_RANKS = np.array([0, 9, 99])


@dataclass(frozen=True)
class FocusArticles:
    articles: Ints  # whose n-grams are counted
    weights: Floats  # [article, scale]
    topic: Ints  # the wider set whose words rescale the general model
    topic_weights: Floats
    closeness: Floats  # log cosines of the 1st, 10th and 100th nearest article


def select_evenly(articles: Ints) -> FocusArticles:
    nothing = np.zeros(0, np.float32)
    weights = np.ones((len(articles), 1), np.float32)
    return FocusArticles(articles, weights, articles[:0], nothing, nothing)


def select_units(
    document_map: DocumentMap, place: MapPosition, count: int, usable: Bools
) -> FocusArticles:
    """The paper's choice: all the articles of the best units."""
    members = document_map.articles
    filled = np.where(members.lengths > 0, place.similarity.ravel(), -np.inf)
    articles = members.take(best_of(filled, count)).values
    return select_evenly(articles[usable[articles]])


def select_nearest(
    document_map: DocumentMap, place: MapPosition, lengths: Ints, usable: Bools
) -> FocusArticles:
    """The articles of the best units and their neighbours, weighted by their own cosines."""
    articles = _candidates(document_map, place)
    articles = articles[usable[articles]]
    rows = document_map.values, document_map.terms, document_map.offsets
    cosine = _cosines(*rows, articles, place.histogram)
    order = np.argsort(-cosine)[: np.count_nonzero(cosine > 0)]
    articles, cosine = articles[order], cosine[order]
    relative = np.maximum(cosine / cosine[:1], 0.01)
    near, topic = np.searchsorted(np.cumsum(lengths[articles]), (_NEAR_TOKENS, _TOPIC_TOKENS)) + 1
    ranked = np.append(cosine, np.float32(0))[np.minimum(_CLOSENESS_RANKS, len(cosine))]
    return FocusArticles(
        articles[:near],
        relative[:near, None] ** _NEAR_POWERS,
        articles[:topic],
        relative[:topic] ** _TOPIC_POWER,
        np.log(ranked + np.float32(0.01)),
    )


def _candidates(document_map: DocumentMap, place: MapPosition) -> Ints:
    if not np.isfinite(place.similarity).any():
        return np.zeros(0, np.int64)
    backed = som.spread(np.maximum(place.similarity, 0)[..., None], _NEIGHBOUR_RADIUS).ravel()
    units = np.argsort(-backed)
    enough = np.searchsorted(np.cumsum(document_map.unit_entries[units]), _CANDIDATE_ENTRIES) + 1
    return document_map.articles.take(units[:enough]).values


@kernel(fastmath=True)
def _cosines(values: Floats, terms: Ints, offsets: Ints, rows: Ints, histogram: Floats) -> Floats:
    """The dot product of each given row with a dense histogram."""
    products = np.empty(len(rows), np.float32)
    for index, row in enumerate(rows):
        total = np.float32(0)
        for entry in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            total += values[entry] * histogram[np.uint32(terms[entry])]
        products[index] = total
    return products
