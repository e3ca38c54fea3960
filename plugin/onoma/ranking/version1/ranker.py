"""A linear screen of six features, then a network on 22. Nothing trains it any more."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from onoma.ranking.combined.articles import SHARED, ArticleScores, DatedArticles
from onoma.ranking.embedding.network import Dcbow
from onoma.ranking.perceptron import Perceptron
from onoma.ranking.postings import Postings, sum_rows
from onoma.ranking.ranker import Ranker, TermCounts, from_log_odds, log_softmax
from onoma.ranking.version1.ridge import local_ridge
from onoma_kws.runtime.arrays import Floats, Ints, best_of, highest, load_array

_SHORTLIST, _NEIGHBOURS = 1536, 64
_TAIL_CONTEXT = [SHARED.index(name) for name in ("query_length", "corpus_size", "season_share")]


class Version1Ranker(Ranker):
    def __init__(self, directory: Path, term_ids: Mapping[str, int]) -> None:
        super().__init__(directory, term_ids)
        self._articles, self._network = DatedArticles(directory), Dcbow.load(directory)
        self._near, self._beside, self._vectors = (
            Postings.load(directory, name) for name in ("near", "beside", "vectors")
        )
        self._traits = load_array(directory, "traits")
        fields = json.loads(Path(__file__).with_name("first_weights.json").read_bytes())
        self._screen, self._tail, hidden, output = (
            np.array(fields[name], np.float32) for name in ("screen", "tail", "hidden", "output")
        )
        self._head = Perceptron(hidden, output[:, None])

    def score(self, query: TermCounts) -> Floats:
        if not (size := len(self.article_count)):
            return np.zeros(0, np.float32)
        scores = self._articles.scores(query)
        near = sum_rows(self._near, query.terms, self._articles.index.vector(query), size)
        beside = sum_rows(self._beside, query.terms, np.minimum(query.counts, 1), size)
        broad = np.vstack(
            [scores.sums[:2], np.log(near + 0.01), np.log(beside + 0.003), scores.sums[2:]]
        )
        words = highest(self._screen @ broad, _SHORTLIST)
        own, shared = np.split(self._tail, [len(broad)])
        odds = own @ broad + shared[:-1] @ scores.shared[_TAIL_CONTEXT] + shared[-1]
        fine = np.vstack([broad[:, words], *self._fine_features(query, scores, near, words)])
        odds[words] = self._head(fine.T)[:, 0]
        return from_log_odds(odds)

    def _fine_features(
        self, query: TermCounts, scores: ArticleScores, near: Floats, words: Ints
    ) -> list[Floats]:
        index, nearest = self._articles.index, best_of(scores.cosines, _NEIGHBOURS)
        weights = local_ridge(self._vectors, nearest, scores.cosines[nearest], len(index.idf))
        ridge = sum_rows(index.mentions, nearest.astype(np.int32), weights, len(near))
        logits, known = self._network.pool_logits(query, words)
        network = np.full(len(words), -10, np.float32)
        network[known] = np.maximum(log_softmax(logits[known]), -15)
        return [
            self._articles.details(scores, words),
            np.arcsinh(100 * ridge[words]),
            network,
            known.astype(np.float32),
            near[words],
            self._traits[words].T,
            np.tile(scores.shared[:, None], len(words)),
        ]
