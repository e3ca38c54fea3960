"""Weighted edit distance: against a whole trie to shortlist, and between given pairs to score."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from onoma_kws.arrays import Floats, Ints, Ragged
from onoma_kws.search.trie import Trie
from onoma_kws.search.variants import Variants

NO_MATCH = -100.0


@dataclass(frozen=True)
class EditCosts:
    """Negative natural logs, float32, of turning a stored string into a query."""

    substitute: Floats  # [stored symbol, query symbol]
    delete: Floats  # [stored symbol]
    insert: Floats  # [query symbol]

    def transposed(self) -> "EditCosts":
        """The same costs, for when what was heard is stored and what was said is the query."""
        return EditCosts(np.ascontiguousarray(self.substitute.T), self.insert, self.delete)


@dataclass(frozen=True)
class Matches:
    query: Ints
    row: Ints  # of the strings that the trie was built from
    cost: Floats


@dataclass(frozen=True)
class WeightedTrie:
    """A trie whose strings have log priors; -inf leaves a string out."""

    trie: Trie
    priors: Floats  # [row] float32
    best_below: Floats  # [node]

    @staticmethod
    def from_priors(trie: Trie, priors: Floats) -> "WeightedTrie":
        priors = priors.astype(np.float32)
        return WeightedTrie(trie, priors, trie.best_below(priors))

    def shortlist(
        self,
        queries: Ragged,
        costs: EditCosts,
        floors: Floats,
        max_costs: Floats,
        keep: int,
        beam: float = np.inf,
    ) -> Matches:
        """Each query's `keep` best strings by prior less cost, best first. The search is exact.

        A match reaches its query's floor, costs at most its `max_costs`, and is within `beam` of
        the query's best.
        """
        trie = self.trie
        return Matches(
            *_shortlist(
                (trie.symbol, trie.depth, trie.longest, trie.after, trie.first, trie.rows),
                (self.priors, self.best_below),
                (queries.values, queries.offsets),
                (costs.substitute, costs.delete, costs.insert),
                (floors.astype(np.float32), max_costs.astype(np.float32)),
                keep,
                np.float32(beam),
            )
        )


@njit(cache=True, inline="always")
def extend_column(
    old: Floats, new: Floats, query: Ints, substitute: Floats, delete: float, insert: Floats
) -> None:
    """One more stored symbol: `old[i]` and `new[i]` are costs against the query's first i."""
    cost = new[0] = old[0] + delete
    for i in range(len(query)):
        symbol = query[i]
        cost = min(min(old[i] + substitute[symbol], old[i + 1] + delete), cost + insert[symbol])
        new[i + 1] = cost


@njit(cache=True, inline="always")
def start_column(column: Floats, query: Ints, insert: Floats) -> None:
    column[0] = 0.0
    for i in range(len(query)):
        column[i + 1] = column[i] + insert[query[i]]


@njit(cache=True)
def _shortlist(
    trie: tuple[Ints, Ints, Ints, Ints, Ints, Ints],
    weights: tuple[Floats, Floats],
    queries: tuple[Ints, Ints],
    costs: tuple[Floats, Floats, Floats],
    limits: tuple[Floats, Floats],
    keep: int,
    beam: np.float32,
) -> tuple[Ints, Ints, Floats]:
    symbol, depth, longest, after, first, rows = trie
    priors, best_below = weights
    values, offsets = queries
    substitute, delete, insert = costs
    cheapest_insert = insert.min()
    found = [(0, 0, np.float32(0)) for _ in range(0)]
    best_rows, best_costs = np.empty(keep + 1, np.int64), np.empty(keep + 1, np.float32)
    best_scores = np.empty(keep + 1, np.float32)
    lowest = np.zeros(longest[0] + 1, np.float32)  # by depth: a bound on any match's cost
    for number in range(len(offsets) - 1):
        floor, max_cost = limits[0][number], limits[1][number]
        query = values[offsets[number] : offsets[number + 1]]
        length, held, node = len(query), 0, 1
        if best_below[0] < floor:
            continue
        columns = np.empty((longest[0] + 1, length + 1), np.float32)
        start_column(columns[0], query, insert)
        while node < len(symbol):
            level = depth[node]
            budget = min(max_cost, best_below[node] - floor)
            if lowest[level - 1] > budget or (length - longest[node]) * cheapest_insert > budget:
                node = after[node]
                continue
            column, stored = columns[level], symbol[node]
            extend_column(
                columns[level - 1], column, query, substitute[stored], delete[stored], insert
            )
            # Query symbols that even the longest string below cannot cover must be inserted.
            uncovered = length - (longest[node] - level)
            bound = column[length]
            for i in range(length):
                bound = min(bound, column[i] + np.float32(max(uncovered - i, 0)) * cheapest_insert)
            if bound > budget:
                node = after[node]
                continue
            lowest[level], cost = bound, column[length]
            for index in range(first[node], first[node + 1] if cost <= budget else 0):
                score = priors[rows[index]] - cost
                if score < floor or score == -np.inf:
                    continue
                place = held
                while place > 0 and best_scores[place - 1] < score:
                    best_scores[place] = best_scores[place - 1]
                    best_rows[place] = best_rows[place - 1]
                    best_costs[place] = best_costs[place - 1]
                    place -= 1
                best_scores[place], best_rows[place], best_costs[place] = score, rows[index], cost
                held = min(held + 1, keep)
                floor = max(floor, best_scores[0] - beam)
                if held == keep:
                    floor = max(floor, best_scores[keep - 1])
            node += 1
        for place in range(held):
            if best_scores[place] >= floor:
                found.append((number, best_rows[place], best_costs[place]))
    query_of, row_of = np.empty(len(found), np.int64), np.empty(len(found), np.int64)
    cost_of = np.empty(len(found), np.float32)
    for index, match in enumerate(found):
        query_of[index], row_of[index], cost_of[index] = match
    return query_of, row_of, cost_of


def pair_scores(
    stored: Variants, stored_item: Ints, queries: Variants, query_item: Ints, costs: EditCosts
) -> Floats:
    """For each pair of items, the log probability of the query given the stored item.

    It is summed over the variants of both, with their weights; `NO_MATCH` where either has none.
    """
    return _pair_scores(
        (stored.strings.values, stored.strings.offsets, stored.log_prob, stored.first_row),
        stored_item.astype(np.int64),
        (queries.strings.values, queries.strings.offsets, queries.log_prob, queries.first_row),
        query_item.astype(np.int64),
        (costs.substitute, costs.delete, costs.insert),
    )


@njit(cache=True)
def _pair_scores(
    stored: tuple[Ints, Ints, Floats, Ints],
    stored_item: Ints,
    queries: tuple[Ints, Ints, Floats, Ints],
    query_item: Ints,
    costs: tuple[Floats, Floats, Floats],
) -> Floats:
    substitute, delete, insert = costs
    scores = np.full(len(stored_item), NO_MATCH)
    width = 1
    for row in range(len(queries[1]) - 1):
        width = max(width, queries[1][row + 1] - queries[1][row] + 1)
    old, new = np.empty(width, np.float32), np.empty(width, np.float32)
    for pair in range(len(scores)):
        for row in range(queries[3][query_item[pair]], queries[3][query_item[pair] + 1]):
            query = queries[0][queries[1][row] : queries[1][row + 1]]
            for other in range(stored[3][stored_item[pair]], stored[3][stored_item[pair] + 1]):
                start_column(old, query, insert)
                for symbol in stored[0][stored[1][other] : stored[1][other + 1]]:
                    extend_column(old, new, query, substitute[symbol], delete[symbol], insert)
                    old, new = new, old
                score = queries[2][row] + stored[2][other] - old[len(query)]
                scores[pair] = np.logaddexp(scores[pair], score)
    return scores
