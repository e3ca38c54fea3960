"""The features of each pool word, given a document."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from onoma.ranking.combined.ridge import local_ridge
from onoma.ranking.embedding.network import Dcbow
from onoma.ranking.neighbours import ArticleIndex
from onoma.ranking.postings import Postings, sum_rows
from onoma.ranking.ranker import TermCounts
from onoma.tfidf import tf_idf, unit_rows
from onoma_kws.arrays import Floats, Ints, best_of, load_array, save_arrays
from onoma_kws.kernels import kernel

if TYPE_CHECKING:
    from onoma.ranking.training_set import TrainingSet

# Known for every pool word, and logged. Each sum runs over the articles that hold the word.
BROAD = ("articles", "similar", "near", "beside", "timely", "season")
# Known for the shortlist.
FINE = (
    *BROAD,
    *("closest", "related", "timely_related", "ridge", "network", "in_network", "near_linear"),
    *("repeats", "capitalised", "article_length"),
    *("query_length", "top_cosine", "corpus_size", "dated", "timely_share", "season_share"),
)
_NEIGHBOURS = 64
_DATING_NEIGHBOURS = 16
_DAYS = np.array([3, 45], np.float32)  # the half-widths of "timely" and "season"
_FLOORS = np.array([0, 1e-8, 0.01, 0.003, 0.01, 0.01], np.float32)  # added to BROAD
_BESIDE_SMOOTHING = 2.0


@dataclass(frozen=True)
class PoolFeatures:
    query: TermCounts
    cosines: Floats  # [article]
    nearest: Ints  # articles, best first
    closeness: Floats  # [scale, article] in time
    near: Floats  # [pool word]
    broad: Floats  # [BROAD, pool word]


class FeatureIndex:
    """The stored index from which features are computed."""

    def __init__(self, directory: Path) -> None:
        self._index = ArticleIndex(directory)
        self._network = Dcbow.load(directory)
        self._holders, self._near, self._beside, self._vectors = (
            Postings.load(directory, name) for name in ("holders", "near", "beside", "vectors")
        )
        self._days, self._traits = load_array(directory, "days"), load_array(directory, "traits")
        dated = self._days[self._days > 0]
        self._period = (dated.min(), dated.max()) if len(dated) else (0, 0)
        self._is_dated = (self._days > 0).astype(np.float32)
        articles = np.diff(self._holders.offsets)
        self._articles = articles.astype(np.float32)
        self._holder_words = np.repeat(np.arange(len(articles), dtype=np.uint32), articles)
        self._network_row = np.full(len(self._traits), -1)
        self._network_row[self._network.targets] = np.arange(len(self._network.targets))

    @staticmethod
    def build(data: "TrainingSet", directory: Path) -> None:
        """All but the network."""
        ArticleIndex.build(data, directory)
        Postings.save(directory, "vectors", tf_idf(data.counts, data.idf))
        Postings.save(directory, "holders", data.mentions.T)
        near, beside = map(data.profiles, (data.contexts.near, data.contexts.beside))
        near = unit_rows(near, np.sqrt(near.data) * data.idf[near.indices])
        beside.data /= data.counts.getnnz(axis=0)[beside.indices] + _BESIDE_SMOOTHING
        Postings.save(directory, "near", near.T)
        Postings.save(directory, "beside", beside.T)
        articles = data.pool.article_count
        lengths = data.mentions.T @ np.log1p(data.counts.getnnz(axis=1)) / articles
        traits = np.stack([np.log(data.pool.count / articles), data.pool.capitalised, lengths], 1)
        save_arrays(directory, days=data.corpus.days, traits=traits.astype(np.float32))

    def pool_features(self, query: TermCounts) -> PoolFeatures:
        """The BROAD features of every pool word, with what `fine_features` reuses."""
        words = len(self._traits)
        cosines = self._index.cosines(query)
        nearest = best_of(cosines, _NEIGHBOURS)
        apart = (self._days - np.int32(self._day(query, cosines, nearest))).astype(np.float32)
        closeness = self._is_dated * _closeness(apart, _DAYS[:, None])
        near = sum_rows(self._near, query.terms, self._index.vector(query), words)
        beside = sum_rows(self._beside, query.terms, np.minimum(query.counts, 1), words)
        sums = _sum_by_word(self._holder_words, self._holders.columns, cosines, closeness, words)
        broad = np.stack([self._articles, sums[:, 0], near, beside, sums[:, 1], sums[:, 2]])
        broad += _FLOORS[:, None]
        return PoolFeatures(query, cosines, nearest, closeness, near, np.log(broad, out=broad))

    def fine_features(self, pool: PoolFeatures, words: Ints) -> Floats:
        """[word, FINE]"""
        query, cosines, nearest = pool.query, pool.cosines, pool.nearest
        closest, related, timely_related = _inspect(self._holders, words, cosines, pool.closeness)
        weights = local_ridge(self._vectors, nearest, cosines[nearest], len(self._index.idf))
        ridge = sum_rows(self._index.mentions, nearest.astype(np.int32), weights, len(self._traits))
        rows = self._network_row[words]
        logits = self._network.logits(query, rows[rows >= 0])
        network = np.zeros(len(words), np.float32)
        network[rows >= 0] = logits - np.logaddexp.reduce(logits, initial=-np.inf)
        own = (
            *pool.broad[:, words],
            closest,
            np.log(related + 1e-5),
            np.log(timely_related + 1e-7),
            np.arcsinh(100 * ridge[words]),
            np.where(rows >= 0, np.maximum(network, -15), -10),
            rows >= 0,
            pool.near[words],
            *self._traits[words].T,
        )
        shared = (
            np.log1p(np.minimum(query.counts, 1).sum()),
            cosines[nearest[0]],
            np.log(len(cosines)),
            query.day > 0 and self._period[1] > 0,
            *np.log(pool.closeness.mean(axis=1) + 1e-4),
        )
        return np.array([*own, *(np.full(len(words), each) for each in shared)], np.float32).T

    def _day(self, query: TermCounts, cosines: Floats, nearest: Ints) -> int:
        """The document's date, or else the one on which its nearest articles agree."""
        if query.day:
            return int(np.clip(query.day, *self._period))
        nearest = nearest[:_DATING_NEIGHBOURS]
        days, votes = self._days[nearest], cosines[nearest] ** 4 * self._is_dated[nearest]
        return int(days[np.argmax(_closeness(days[:, None] - days, _DAYS[0]) @ votes)])


def _closeness(apart: Floats, days: Floats) -> Floats:
    return 1 / (1 + np.square(apart / days))


@kernel
def _sum_by_word(
    word: Ints, article: Ints, cosines: Floats, closeness: Floats, words: int
) -> Floats:
    """One flat loop: most words have one or two articles, so an inner loop would mispredict."""
    totals = np.zeros((words, 3), np.float32)
    for entry in range(len(word)):
        row, holder = word[entry], np.uint32(article[entry])
        square = cosines[holder] * cosines[holder]
        totals[row, 0] += square * square * square
        totals[row, 1] += closeness[0, holder]
        totals[row, 2] += closeness[1, holder]
    return totals


@kernel
def _inspect(holders: Postings, words: Ints, cosines: Floats, closeness: Floats) -> Floats:
    found = np.zeros((3, len(words)), np.float32)
    for index, word in enumerate(words):
        closest = related = timely = np.float32(0)
        for entry in range(holders.offsets[word], holders.offsets[word + 1]):
            article = np.uint32(holders.columns[entry])
            cosine = cosines[article]
            closest = max(closest, cosine)
            related += cosine * cosine * cosine
            timely += cosine * cosine * cosine * closeness[0, article]
        found[0, index], found[1, index], found[2, index] = closest, related, timely
    return found
