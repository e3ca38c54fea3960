"""A linear screen of the whole pool, then a small network on its best words."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from onoma.ranking.combined.evidence import BROAD, FINE, Evidence, Witness
from onoma.ranking.combined.weights import Weights
from onoma.ranking.ranker import Query, Ranker, highest
from onoma_kws.arrays import Floats

SHORTLIST = 1536
_QUERY_LENGTH = FINE.index("query_length")


class CombinedRanker(Ranker):
    def __init__(self, directory: Path, term_ids: Mapping[str, int]) -> None:
        super().__init__(directory, term_ids)
        self.witness = Witness(directory)
        self.weights = Weights.load()

    def score(self, query: Query) -> Floats:
        if not len(self.article_count):
            return np.zeros(0, np.float32)
        evidence = self.witness.gather(query)
        screened = self.weights.screen @ evidence.broad
        words = highest(screened, SHORTLIST)
        details = self.witness.details(evidence, words)
        own, shared = np.split(self.weights.tail, [len(BROAD)])
        odds = own @ evidence.broad + shared @ tail_context(evidence, details)
        odds[words] = self.weights.log_odds(details)
        odds = np.clip(odds, -30, 10)
        return odds - np.log(1 + np.exp(odds))


def tail_context(evidence: Evidence, details: Floats) -> Floats:
    """What all words outside the shortlist share: the sizes of document, corpus and period."""
    period = details[0, FINE.index("season_share")]
    return np.array(
        [details[0, _QUERY_LENGTH], np.log(len(evidence.cosines)), period, 1], np.float32
    )
