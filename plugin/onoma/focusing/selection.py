"""Choosing the articles that a model is focused on."""

from dataclasses import dataclass

import numpy as np

from onoma.focusing import som
from onoma.focusing.document_map import DocumentMap, MapPosition
from onoma_kws.runtime.arrays import Bools, Floats, Ints, best_of

_NEIGHBOUR_RADIUS = 0.4
_CANDIDATE_ENTRIES = 250_000
_TOPIC_TOKENS = 300_000
_TOPIC_POWER = 2
_NEAR_TOKENS = 120_000
_NEAR_POWERS = np.array([2, 7], np.float32)
_UNIT_POWERS = np.array([0, 8], np.float32)
_TOPIC_UNITS = 3  # times as many as give their n-grams
_TOPIC_UNIT_POWER = 4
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
    return select_evenly(_of_best_units(document_map, place, count, usable)[0])


def select_weighted_units(
    document_map: DocumentMap, place: MapPosition, count: int, usable: Bools
) -> FocusArticles:
    """The articles of the best units, weighted by their units' cosines."""
    articles, relative = _of_best_units(document_map, place, count, usable)
    topic, wider = _of_best_units(document_map, place, _TOPIC_UNITS * count, usable)
    weights = relative[:, None] ** _UNIT_POWERS
    return FocusArticles(articles, weights, topic, wider**_TOPIC_UNIT_POWER, relative[:0])


def _of_best_units(
    document_map: DocumentMap, place: MapPosition, count: int, usable: Bools
) -> tuple[Ints, Floats]:
    """Articles, and the cosine of each one's unit over that of the best unit."""
    filled = np.where(document_map.articles.lengths > 0, place.similarity.ravel(), -np.inf)
    units = best_of(filled, count)
    members = document_map.articles.take(units)
    relative = np.repeat(_relative(filled[units]), members.lengths)
    return members.values[usable[members.values]], relative[usable[members.values]]


def _relative(cosines: Floats) -> Floats:
    return np.maximum(cosines / np.maximum(cosines[:1], 1e-6), 0.01).astype(np.float32)


def select_nearest(
    document_map: DocumentMap, place: MapPosition, lengths: Ints, usable: Bools
) -> FocusArticles:
    """The articles of the best units and their neighbours, weighted by their own cosines."""
    articles = _candidates(document_map, place)
    articles = articles[usable[articles]]
    cosine = document_map.cosines(articles, place.histogram)
    order = _descending(cosine)[: np.count_nonzero(cosine > 0)]
    articles, cosine = articles[order], cosine[order]
    relative = _relative(cosine)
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
    units = _descending(backed)
    enough = np.searchsorted(np.cumsum(document_map.unit_entries[units]), _CANDIDATE_ENTRIES) + 1
    return document_map.articles.take(units[:enough]).values


def _descending(values: Floats) -> Ints:
    return np.argsort(-values.astype(np.float64))  # NumPy's fast sort takes only 64 bits
