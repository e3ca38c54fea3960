"""The first step of every search: the indexed items that sound nearest to each query.

Recovery indexes names and asks about stretches of speech. Keyword search indexes the speech and
asks about keywords, with the costs transposed.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from onoma_kws.runtime.arrays import Floats, Ints
from onoma_kws.search.matching import WeightedTrie, row_sums
from onoma_kws.search.sounds import ALPHABETS, SoundCosts, SoundIndex, Sounds


@dataclass(frozen=True)
class Limits:
    """How far a match may be, in natural logs. Its cost is that over a perfect match's."""

    most_cost: float
    keep: int  # items for each of a query's strings
    beam: float = np.inf  # below a string's best item


@dataclass(frozen=True)
class WeightedIndex:
    index: SoundIndex
    priors: Floats  # [item] natural logs; -inf leaves an item out

    @cached_property
    def _tries(self) -> dict[str, WeightedTrie]:
        return {each: self.index[each].weighted(self.priors) for each in ALPHABETS}

    def shortlist(
        self, queries: Sounds, least_score: Floats, limits: Limits, costs: SoundCosts
    ) -> tuple[Ints, Ints, Floats]:
        """Find each query's best items in letters and in phones.

        Args:
            least_score: [query] what an item's prior less its cost must reach.

        Returns:
            The query, the item and that score of each match, each of shape [N]. A pair may come
            once for each alphabet and variant.
        """
        columns = []
        for alphabet, trie in self._tries.items():
            asked, table = queries[alphabet], costs[alphabet]
            query, perfect = asked.item, row_sums(asked.strings, table.substitute.diagonal())
            floor, most = least_score[query] - perfect - asked.log_prob, limits.most_cost + perfect
            row, stored, cost = trie.shortlist(
                asked.strings, table, floor, most, limits.keep, limits.beam
            )
            score = trie.priors[stored] - cost + (asked.log_prob + perfect)[row]
            columns.append((query[row], self.index[alphabet].item[stored], score))
        query, item, score = map(np.concatenate, zip(*columns, strict=True))
        return query, item, score
