"""A linear screen of the whole pool, then a small network on its best words."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from onoma.ranking.combined.features import BROAD, FINE, FeatureIndex, PoolFeatures
from onoma.ranking.ranker import Ranker, TermCounts
from onoma_kws.arrays import Floats, highest

SHIPPED = Path(__file__).with_name("weights.json")  # from recipes/news/fit_ranker.py
SHORTLIST = 1536
_QUERY_LENGTH = FINE.index("query_length")


@dataclass(frozen=True)
class RankerWeights:
    screen: Floats  # [BROAD]: chooses the shortlist
    tail: Floats  # [BROAD + 4]: log odds outside it, with the terms of `tail_context`
    hidden: Floats  # [FINE + 1, unit]; the last row is the bias
    output: Floats  # [unit + 1]

    @staticmethod
    def load(path: Path = SHIPPED) -> "RankerWeights":
        fields = json.loads(path.read_text(encoding="utf-8"))
        return RankerWeights(
            **{name: np.array(value, np.float32) for name, value in fields.items()}
        )

    def log_odds(self, fine: Floats) -> Floats:
        units = np.maximum(fine @ self.hidden[:-1] + self.hidden[-1], 0)
        return units @ self.output[:-1] + self.output[-1]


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
        fine = self.index.fine_features(pool, words)
        own, shared = np.split(self.weights.tail, [len(BROAD)])
        odds = own @ pool.broad + shared @ tail_context(pool, fine)
        odds[words] = self.weights.log_odds(fine)
        odds = np.clip(odds, -30, 10)
        return odds - np.log(1 + np.exp(odds))


def tail_context(pool: PoolFeatures, fine: Floats) -> Floats:
    """What all words outside the shortlist share: the sizes of document, corpus and period."""
    period = fine[0, FINE.index("season_share")]
    return np.array([fine[0, _QUERY_LENGTH], np.log(len(pool.cosines)), period, 1], np.float32)
