"""Weighted edit distance: against a whole trie to shortlist, and between given pairs to score."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from onoma_kws.arrays import Floats, Ints, Ragged
from onoma_kws.kernels import kernel
from onoma_kws.search.trie import Trie
from onoma_kws.search.variants import Variants


@dataclass(frozen=True)
class EditCosts:
    """Negative natural logs, float32, of turning a stored string into a query."""

    substitute: Floats  # [stored symbol, query symbol]
    delete: Floats  # [stored symbol]
    insert: Floats  # [query symbol]

    @cached_property
    def chance(self) -> Floats:
        """[query symbol] its cost when nothing that was said accounts for it."""
        return self.insert + np.log(np.exp(-self.insert).sum())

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


@kernel(inline="always")
def extend_column(
    old: Floats, new: Floats, query: Ints, substitute: Floats, delete: float, insert: Floats
) -> None:
    """One more stored symbol: `old[i]` and `new[i]` are costs against the query's first i."""
    cost = new[0] = old[0] + delete
    for i in range(len(query)):
        symbol = query[i]
        cost = min(min(old[i] + substitute[symbol], old[i + 1] + delete), cost + insert[symbol])
        new[i + 1] = cost


@kernel(inline="always")
def start_column(column: Floats, query: Ints, insert: Floats) -> None:
    column[0] = 0.0
    for i in range(len(query)):
        column[i + 1] = column[i] + insert[query[i]]


@kernel
def _shortlist(
    trie: tuple[Ints, Ints, Ints, Ints, Ints, Ints],
    weights: tuple[Floats, Floats],
    queries: tuple[Ints, Ints],
    costs: tuple[Floats, Floats, Floats],
    limits: tuple[Floats, Floats],
    keep: int,
    beam: np.float32,
) -> tuple[Ints, Ints, Floats]:
    values, offsets = queries
    substitute, delete, insert = costs
    least = np.array([min(substitute[:, each].min(), insert[each]) for each in range(len(insert))])
    # With what a query symbol must cost taken off in advance, a bad start is seen to be bad.
    reduced = (substitute - least).astype(np.float32), delete, (insert - least).astype(np.float32)
    width = 2 + (np.diff(offsets).max() if len(offsets) > 1 else 0)
    columns = np.empty((trie[2][0] + 1, width), np.float32)
    bands = np.empty((len(columns), 2), np.uint32)
    scores, rows = np.empty(keep + 1, np.float32), np.empty(keep + 1, np.int64)
    found = [(0, 0, np.float32(0)) for _ in range(0)]
    for number in range(len(offsets) - 1):
        query = values[offsets[number] : offsets[number + 1]]
        fixed = np.float32(0)
        for symbol in query:
            fixed += least[symbol]
        floor, max_cost = limits[0][number] + fixed, limits[1][number] - fixed
        if max_cost >= 0 and weights[1][0] >= floor:
            held = _walk(
                trie, weights, query, reduced, (floor, max_cost, beam), columns, bands, scores, rows
            )
            for place in range(held):
                found.append((number, rows[place], weights[0][rows[place]] - scores[place] + fixed))
    query_of, row_of = np.empty(len(found), np.int64), np.empty(len(found), np.int64)
    cost_of = np.empty(len(found), np.float32)
    for index, match in enumerate(found):
        query_of[index], row_of[index], cost_of[index] = match
    return query_of, row_of, cost_of


@kernel
def _walk(
    trie: tuple[Ints, Ints, Ints, Ints, Ints, Ints],
    weights: tuple[Floats, Floats],
    query: Ints,
    costs: tuple[Floats, Floats, Floats],
    limits: tuple[float, float, float],
    columns: Floats,
    bands: Ints,
    scores: Floats,
    kept: Ints,
) -> int:
    """Fill `scores` and `kept` with one query's best rows, and return how many there are.

    `columns[depth, i]` is the cost of the path to the current node against the query's first i
    symbols. Only the band of it that is within budget is computed. Indexes are unsigned, which
    spares numba a test for negative ones in the innermost loop.
    """
    symbol, depth, longest, after, first, rows = trie
    priors, best_below = weights
    substitute, delete, insert = costs
    floor, max_cost, beam = limits
    one, never, length = np.uint32(1), np.float32(np.inf), len(query)
    said, cheapest = query.astype(np.uint32), insert.min()
    start_column(columns[0], query, insert)
    bands[0, 0], bands[0, 1] = 0, length
    held, node = 0, np.uint64(1)
    while node < np.uint64(len(symbol)):
        level, stored = np.uint32(depth[node]), np.uint32(symbol[node])
        budget = min(max_cost, best_below[node] - floor)
        # Query symbols that even the longest string below cannot cover must be inserted.
        uncovered = length - (longest[node] - depth[node])
        i, last = np.uint64(bands[level - one, 0]), np.uint64(bands[level - one, 1])
        low, high, diagonal, cost = length + 1, -1, never, never
        while budget >= 0:
            above = columns[level - one, i] if i <= last else never
            cost = min(min(diagonal, cost), above + delete[stored])
            columns[level, i] = cost
            if cost + np.float32(max(uncovered - np.int64(i), 0)) * cheapest <= budget:
                low, high = min(low, np.int64(i)), np.int64(i)  # type: ignore[assignment]
            if i == np.uint64(length) or (i > last and cost > budget):
                break
            diagonal, cost = above + substitute[stored, said[i]], cost + insert[said[i]]
            i += one
        if high < 0:
            node = np.uint64(after[node])
            continue
        bands[level, 0], bands[level, 1] = low, high
        for index in range(first[node], first[node + one] if high == length else 0):
            score = priors[rows[index]] - columns[level, length]
            if score >= floor and score > -np.inf:
                held = _insert(scores, kept, held, score, rows[index])
                floor = max(floor, scores[0] - beam, scores[-2] if held == len(kept) - 1 else floor)
        node += one
    return (scores[:held] >= floor).sum()


@kernel
def _insert(scores: Floats, rows: Ints, held: int, score: float, row: int) -> int:
    """Add to a list that is sorted best first, and whose last place is spare."""
    place = held
    while place > 0 and scores[place - 1] < score:
        scores[place], rows[place] = scores[place - 1], rows[place - 1]
        place -= 1
    scores[place], rows[place] = score, row
    return min(held + 1, len(rows) - 1)


def pair_scores(
    stored: Variants, stored_item: Ints, queries: Variants, query_item: Ints, costs: EditCosts
) -> Floats:
    """For each pair of items, the log probability of the query given the stored item.

    It is summed over the variants of both, with their weights; NaN where either has none.
    """
    scores = _pair_scores(
        (stored.strings.values, stored.strings.offsets, stored.log_prob, stored.first_row),
        stored_item.astype(np.int64),
        (queries.strings.values, queries.strings.offsets, queries.log_prob, queries.first_row),
        query_item.astype(np.int64),
        (costs.substitute, costs.delete, costs.insert),
    )
    return np.where(scores > -np.inf, scores, np.nan)


@kernel
def _pair_scores(
    stored: tuple[Ints, Ints, Floats, Ints],
    stored_item: Ints,
    queries: tuple[Ints, Ints, Floats, Ints],
    query_item: Ints,
    costs: tuple[Floats, Floats, Floats],
) -> Floats:
    substitute, delete, insert = costs
    scores = np.full(len(stored_item), -np.inf)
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
