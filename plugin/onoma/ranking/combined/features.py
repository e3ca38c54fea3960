"""The features of each pool word, given a document."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from onoma.corpus.tables import load_array
from onoma.ranking.combined.articles import DETAILS, SHARED, SUMS, ArticleScores, DatedArticles
from onoma.ranking.embedding.network import Dcbow
from onoma.ranking.lexical.matches import MATCHES, TRAITS, ProfileIndex
from onoma.ranking.lexical.part import LexicalPart
from onoma.ranking.ranker import TermCounts, log_softmax
from onoma_kws.runtime.arrays import Floats, Ints

BROAD = ("lexical", *SUMS)  # known for every pool word
FINE = (  # known for the shortlist
    *(*BROAD, *DETAILS, "d-cbow2+", "dense", "lexical_bias"),
    *(*MATCHES, "top_lexical", *SHARED, *TRAITS),
)


@dataclass(frozen=True)
class PoolFeatures:
    query: TermCounts
    articles: ArticleScores
    broad: Floats  # [BROAD, pool word]


class FeatureIndex:
    """The stored index from which features are computed."""

    def __init__(self, directory: Path) -> None:
        self._articles = DatedArticles(directory)
        self._network, self._lexical = Dcbow.load(directory), LexicalPart.load(directory)
        self._profiles, self._traits = ProfileIndex.load(directory), load_array(directory, "traits")

    def pool_features(self, query: TermCounts) -> PoolFeatures:
        articles = self._articles.scores(query)
        lexical = self._lexical.logits(query, self._network.salience)
        return PoolFeatures(query, articles, np.vstack([lexical, articles.sums]))

    def fine_features(self, pool: PoolFeatures, words: Ints) -> Floats:
        """[word, FINE]"""
        query, lexical = pool.query, pool.broad[0, words]
        dense, _ = self._network.pool_logits(query, words)
        shared = np.append(lexical.max(), pool.articles.shared)
        features = (
            pool.broad[:, words],
            self._articles.details(pool.articles, words),
            log_softmax(lexical + self._lexical.dense * dense),
            log_softmax(dense),
            self._lexical.bias[words],
            self._profiles.matches(query.terms, np.minimum(query.counts, 1), words).T,
            np.broadcast_to(shared[:, None], (len(shared), len(words))),
            self._traits[words].T,
        )
        return np.vstack(features, dtype=np.float32).T
