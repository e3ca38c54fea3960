"""Weighted edit distance: against a whole trie to shortlist, and between given pairs to score."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from onoma_kws.runtime.arrays import Floats, Ints, Ragged
from onoma_kws.runtime.kernels import kernel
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

    @cached_property
    def reduced(self) -> tuple[Floats, Floats, Floats, Floats, Floats]:
        """The tables of a trie search, less what each query symbol must cost at the least.

        With that taken off in advance, a bad start is seen to be bad.

        Returns:
            That least cost; the costs of substituting, shape [query symbol, stored symbol], of
            deleting and of inserting; and the lower of the first two.
        """
        least = np.minimum(self.substitute.min(axis=0), self.insert)
        substitute = np.ascontiguousarray((self.substitute - least).T)
        either = np.minimum(substitute, self.delete)
        return least, substitute, self.delete, self.insert - least, either

    def transposed(self) -> "EditCosts":
        """The same costs, for when what was heard is stored and what was said is the query."""
        return EditCosts(np.ascontiguousarray(self.substitute.T), self.insert, self.delete)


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
    ) -> tuple[Ints, Ints, Floats]:
        """Return the query, stored row and cost of each query's `keep` best by prior less cost.

        A match reaches its query's floor, costs at most its `max_costs`, and is within `beam` of
        the query's best.
        """
        trie, (least, *tables) = self.trie, costs.reduced
        fixed, levels, symbols = (
            row_sums(queries, least),
            int(trie.longest[0]) + 1,
            len(costs.delete),
        )
        limits = [each.astype(np.float32) for each in (floors + fixed, max_costs - fixed)]
        size = len(queries) * min(keep, len(self.priors)) + 1
        (query, row), score = np.empty((2, size), np.int32), np.empty(size, np.float32)
        count = _walk(
            (trie.symbol, trie.depth, trie.longest, trie.first_child, trie.first, trie.rows),
            (self.priors, self.best_below),
            (queries.values.astype(np.uint32), queries.offsets),
            tuple(tables),
            (*limits, keep, np.float32(beam), tables[2].min()),
            (
                np.empty((levels, queries.lengths.max(initial=0) + 1), np.float32),
                np.empty((levels, 2), np.uint32),
                np.empty(levels * symbols + 1, np.uint32),
                np.empty(symbols, np.float32),
            ),
            (query, row, score),
        )
        query, row = query[:count].astype(np.int64), row[:count].astype(np.int64)
        return query, row, self.priors[row] - score[:count] + fixed[query]


def row_sums(strings: Ragged, by_symbol: Floats) -> Floats:
    """Return the sum of `by_symbol` over each string."""
    sums = np.zeros(len(strings))
    _add_rows(sums, strings.values, strings.offsets, by_symbol.astype(np.float64))
    return sums


@kernel
def _add_rows(sums: Floats, values: Ints, offsets: Ints, by_symbol: Floats) -> None:
    for row in range(len(sums)):
        total = 0.0
        for at in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            total += by_symbol[np.uint32(values[at])]
        sums[row] = total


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


@kernel(fastmath={"nnan", "nsz"})
def _walk(
    trie: tuple[Ints, Ints, Ints, Ints, Ints, Ints],
    weights: tuple[Floats, Floats],
    queries: tuple[Ints, Ints],
    costs: tuple[Floats, Floats, Floats, Floats],
    limits: tuple[Floats, Floats, int, float, float],
    scratch: tuple[Floats, Ints, Ints, Floats],
    found: tuple[Ints, Ints, Floats],
) -> int:
    """Fill `found` with each query's best rows and their scores, and return how many there are.

    The walk is depth first. `columns[depth, i]` is the cost of the path to the current node
    against the query's first i symbols, and only the band of it that is within budget is computed.
    Nineteen children in twenty have no such band, so a loop with no branch sifts them first.
    Indexes are unsigned, which spares numba a test for negative ones.
    """
    symbol, depth, longest, first_child, first, rows = trie
    (priors, best_below), (values, offsets) = weights, queries
    substitute, delete, insert, either = costs
    floors, max_costs, keep, beam, cheapest = limits
    columns, bands, pending, least = scratch
    query_of, row_of, scores = found
    zero, one, never, count = np.uint64(0), np.uint64(1), np.float32(np.inf), 0
    for number in range(len(floors)):
        begin, length = np.uint64(offsets[number]), offsets[number + 1] - offsets[number]
        floor, max_cost, opening = floors[number], max_costs[number], count
        pending[0], top = 0, one
        while top:
            top -= one
            node = pending[top]
            level, stored = np.uint64(depth[node]), np.uint64(symbol[node])
            budget = min(max_cost, best_below[node] - floor)
            # Query symbols that even the longest string below cannot cover must be inserted.
            uncovered = length - longest[node] + depth[node]
            i, stop, cost = zero, zero, np.float32(0)
            if level:
                i, stop = np.uint64(bands[level - one, 0]), np.uint64(bands[level - one, 1])
                cost = never
            low, high = np.uint64(length + 1), zero
            while True:
                above = columns[level - one, i] if i < stop else never
                cost = columns[level, i] = min(cost, above + delete[stored])
                if cost + np.float32(max(uncovered - np.int64(i), 0)) * cheapest <= budget:
                    low, high = min(low, i), i + one
                if i == np.uint64(length) or (i >= stop and cost > budget):
                    break
                said = values[begin + i]
                cost, i = min(above + substitute[said, stored], cost + insert[said]), i + one
            if not high:
                continue
            bands[level, 0], bands[level, 1] = low, high

            is_whole = high > np.uint64(length)
            for index in range(first[node], first[node + one] if is_whole and level else 0):
                score, place = priors[rows[index]] - columns[level, length], count
                if score >= floor and score > -np.inf:
                    while place > opening and scores[place - 1] < score:
                        scores[place], row_of[place] = scores[place - 1], row_of[place - 1]
                        place -= 1
                    scores[place], row_of[place], query_of[count] = score, rows[index], number
                    count = min(count + 1, opening + keep)
                    floor = max(floor, scores[opening] - beam)  # it rises with the matches found
                    floor = max(floor, scores[count - 1]) if count == opening + keep else floor

            eldest = np.uint64(first_child[node])
            children = np.uint64(first_child[node + one]) - eldest
            for each in range(children):
                least[each] = columns[level, length] if is_whole else never
            for at in range(low, min(high, np.uint64(length))):
                cost, said = columns[level, at], values[begin + at]
                for each in range(children):
                    step = either[said, np.uint32(symbol[eldest + each])]
                    least[each] = min(least[each], cost + step)
            needed = length + 1 + np.int64(level) - np.int64(high)
            while children:
                children -= one
                child = pending[top] = eldest + children
                cost = least[children] + np.float32(max(needed - longest[child], 0)) * cheapest
                top += np.uint64(cost <= min(max_cost, best_below[child] - floor))
        while count > opening and scores[count - 1] < floor:
            count -= 1
    return count


def pair_scores(
    stored: Variants, stored_item: Ints, queries: Variants, query_item: Ints, costs: EditCosts
) -> Floats:
    """For each pair of items, the log probability of the query given the stored item.

    It is summed over the variants of both, with their weights; NaN where either has none.
    """
    scores, width = np.full(len(stored_item), -np.inf), queries.strings.lengths.max(initial=0) + 1
    _pair_scores(
        (stored.strings.values, stored.strings.offsets, stored.log_prob, stored.first_row),
        stored_item.astype(np.int64),
        (queries.strings.values, queries.strings.offsets, queries.log_prob, queries.first_row),
        query_item.astype(np.int64),
        (costs.substitute, costs.delete, costs.insert),
        *np.empty((2, width), np.float32),
        scores,
    )
    return np.where(scores > -np.inf, scores, np.nan)


@kernel
def _pair_scores(
    stored: tuple[Ints, Ints, Floats, Ints],
    stored_item: Ints,
    queries: tuple[Ints, Ints, Floats, Ints],
    query_item: Ints,
    costs: tuple[Floats, Floats, Floats],
    old: Floats,
    new: Floats,
    scores: Floats,
) -> None:
    substitute, delete, insert = costs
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
