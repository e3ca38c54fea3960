"""The first step of every search: the indexed items that sound nearest to each query.

Recovery indexes names and asks about stretches of speech. Keyword search indexes the speech and
asks about keywords, with the costs transposed.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from onoma_kws.runtime.arrays import Floats, Ints
from onoma_kws.search.matching import WeightedTrie, row_sums
from onoma_kws.search.sounds import ALPHABETS, SoundCosts, SoundIndex, Sounds

_NEARLY_EXACT = 0.5  # a cost


@dataclass(frozen=True)
class Limits:
    """What a match must reach, in natural logs, by query. Its cost is that over a perfect match."""

    least_score: Floats  # of the prior less the cost
    least_odds: Floats  # of the prior times the likelihood against chance
    most_cost: Floats
    leeway: float = 0.0  # that the score and the cost gain with each symbol beyond the usual 8
    keep: int = 4  # items for each of a query's strings
    beam: float = np.inf  # below a string's best

    def narrowed(self, nats: float) -> "Limits":
        """Allow that much less cost, and a third as much less score. Exact matches cost nothing."""
        most = np.maximum(self.most_cost - nats, np.minimum(self.most_cost, _NEARLY_EXACT))
        return replace(self, most_cost=most, least_score=self.least_score + nats / 3)

    def take(self, queries: Ints) -> "Limits":
        by_query = ("least_score", "least_odds", "most_cost")
        return replace(self, **{name: getattr(self, name)[queries] for name in by_query})


@dataclass(frozen=True)
class Shortlist:
    """One row a match. A pair may come once for each alphabet and variant."""

    query: Ints
    item: Ints
    score: Floats  # the prior less the cost
    odds: Floats  # the prior times the likelihood against chance


@dataclass(frozen=True)
class WeightedIndex:
    index: SoundIndex
    priors: Floats  # [item] natural logs; -inf leaves an item out

    @cached_property
    def _tries(self) -> dict[str, WeightedTrie]:
        return {each: self.index[each].weighted(self.priors) for each in ALPHABETS}

    def shortlist(self, queries: Sounds, costs: SoundCosts, limits: Limits) -> Shortlist:
        """Return each query's best matches in letters and in phones."""
        columns = []
        for alphabet, trie in self._tries.items():
            asked, table = queries[alphabet], costs[alphabet]
            query, strings = asked.item, asked.strings
            perfect = row_sums(strings, table.substitute.diagonal())
            chance = row_sums(strings, table.chance)
            floor = np.maximum(
                limits.least_score[query] - perfect, limits.least_odds[query] - chance
            )
            most = limits.most_cost[query] + perfect
            found = trie.shortlist(
                strings,
                table,
                floor - asked.log_prob,
                most,
                limits.keep,
                limits.beam,
                limits.leeway,
            )
            row = found.query
            score = trie.priors[found.row] - found.cost + asked.log_prob[row]
            item = self.index[alphabet].item[found.row]
            columns.append((query[row], item, score + perfect[row], score + chance[row]))
        return Shortlist(*map(np.concatenate, zip(*columns, strict=True)))
