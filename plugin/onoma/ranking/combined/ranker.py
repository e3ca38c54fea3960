"""A linear screen of the whole pool, then a small network on its best words."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from onoma.ranking.combined.features import FeatureIndex, PoolFeatures
from onoma.ranking.lexical.part import SHIPPED
from onoma.ranking.perceptron import Perceptron
from onoma.ranking.ranker import Ranker, TermCounts, from_log_odds
from onoma_kws.runtime.arrays import Floats, highest

SHORTLIST = 1024


@dataclass(frozen=True)
class RankerWeights:
    screen: Floats  # [BROAD]: chooses the shortlist
    tail: Floats  # [BROAD, then `tail_context`]: log odds outside it
    head: Perceptron  # log odds within it

    @staticmethod
    def load(path: Path = SHIPPED) -> "RankerWeights":
        fields = json.loads(path.read_text(encoding="utf-8"))["combined"]
        screen, tail = (np.array(fields[name], np.float32) for name in ("screen", "tail"))
        return RankerWeights(screen, tail, Perceptron.from_json(fields["head"]))


class CombinedRanker(Ranker):
    def __init__(self, directory: Path, term_ids: Mapping[str, int]) -> None:
        super().__init__(directory, term_ids)
        self.index = FeatureIndex(directory)
        self.weights = RankerWeights.load()

    def score(self, query: TermCounts) -> Floats:
        if not len(self.article_count):
            return np.zeros(0, np.float32)
        pool = self.index.pool_features(query)
        screened = self.weights.screen @ pool.broad
        words = highest(screened, SHORTLIST)
        own, shared = np.split(self.weights.tail, [len(pool.broad)])
        odds = own @ pool.broad + shared @ tail_context(pool, screened[words])
        odds[words] = self.weights.head(self.index.fine_features(pool, words))[:, 0]
        return from_log_odds(odds)


def tail_context(pool: PoolFeatures, shortlisted: Floats) -> Floats:
    """What all words outside the shortlist share, given the screen's scores of those in it."""
    return np.array([*pool.articles.shared, shortlisted.min(), 1], np.float32)
