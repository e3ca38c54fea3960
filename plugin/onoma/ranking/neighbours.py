"""Rankers that learn nothing: frequency, and the names of similar articles."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from onoma.corpus.tables import load_array
from onoma.corpus.tfidf import damp, tf_idf, unit
from onoma.ranking.postings import Postings, sum_rows
from onoma.ranking.ranker import Ranker, TermCounts
from onoma_kws.runtime.arrays import Floats

if TYPE_CHECKING:
    from onoma.ranking.training_set import TrainingSet

_POWER = 6
_SMOOTHING = 1e-12


class FrequencyRanker(Ranker):
    def score(self, query: TermCounts) -> Floats:
        return self.from_logits(np.log(self.article_count))


class ArticleIndex:
    """The articles' tf-idf vectors, by term, and the pool words of each article."""

    def __init__(self, directory: Path) -> None:
        self.idf = load_array(directory, "idf")
        self.mentions = Postings.load(directory, "mentions")
        self._by_term = Postings.load(directory, "articles")

    @staticmethod
    def postings(data: "TrainingSet", least_weight: float = 0.0) -> dict[str, Postings]:
        """Terms under `least_weight` are left out: they add little to a cosine, and are many."""
        vectors = tf_idf(data.counts, data.idf).T.tocsr()
        vectors.data[vectors.data < least_weight] = 0
        vectors.eliminate_zeros()
        return {
            "articles": Postings.from_matrix(vectors),
            "mentions": Postings.from_matrix(data.mentions),
        }

    def vector(self, query: TermCounts) -> Floats:
        return unit(damp(query.counts) * self.idf[query.terms])

    def cosines(self, query: TermCounts) -> Floats:
        articles = len(self.mentions.offsets) - 1
        return sum_rows(self._by_term, query.terms, self.vector(query), articles)


class NeighbourRanker(Ranker):
    """Sums a power of the cosine over the articles that hold a name."""

    def __init__(self, directory: Path, term_ids: Mapping[str, int]) -> None:
        super().__init__(directory, term_ids)
        self._index = ArticleIndex(directory)

    def score(self, query: TermCounts) -> Floats:
        weights = self._index.cosines(query) ** _POWER + np.float32(_SMOOTHING)
        articles = np.arange(len(weights), dtype=np.int32)
        totals = sum_rows(self._index.mentions, articles, weights, len(self.article_count))
        return self.from_logits(np.log(totals))
