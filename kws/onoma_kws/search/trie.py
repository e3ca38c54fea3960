"""A prefix tree over symbol strings, as flat arrays."""

from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

import numpy as np

from onoma_kws.runtime.arrays import Floats, Ints, Ragged, load_array, save_arrays
from onoma_kws.runtime.kernels import kernel


@dataclass(frozen=True)
class Trie:
    """Nodes are in breadth-first order, so a node's children lie together, in order of symbol."""

    symbol: Ints  # [node] int32; node 0 is the root
    depth: Ints  # [node] int16
    longest: Ints  # [node] int16: the length of the longest string through the node
    first_child: Ints  # [node + 1] int32
    first: Ints  # [node + 1] int32: the strings that end at a node are rows[first[n]:first[n + 1]]
    rows: Ints  # int32 numbers of the strings

    @staticmethod
    def from_strings(strings: Ragged) -> "Trie":
        most = len(strings.values) + 2
        symbol, first_child, first, head = np.zeros((4, most), np.int32)
        depth, longest = np.zeros((2, most), np.int16)
        rows, following = np.zeros((2, len(strings)), np.int32)
        buckets = np.full((2, strings.values.max(initial=0) + 1), -1, np.int32)
        nodes = symbol, depth, longest, first_child, first, rows
        size = _build(strings.values, strings.offsets, *nodes, head, following, *buckets)
        by_node = symbol[:size], depth[:size], longest[:size]
        return Trie(*map(np.copy, (*by_node, first_child[: size + 1], first[: size + 1], rows)))

    def best_below(self, row_scores: Floats) -> Floats:
        """For each node, the highest score of a string through it."""
        best = np.full(len(self.symbol), -np.inf, np.float32)
        _raise_to_best(best, *self._links, self.rows, row_scores)
        return best

    @cached_property
    def _links(self) -> tuple[Ints, Ints]:
        """The parent of each node but the root, and the node at which each of `rows` ends."""
        nodes = np.arange(len(self.symbol), dtype=np.uint32)
        return np.repeat(nodes, np.diff(self.first_child)), np.repeat(nodes, np.diff(self.first))

    def save(self, directory: Path) -> None:
        save_arrays(directory, **{each.name: getattr(self, each.name) for each in fields(self)})

    @staticmethod
    def load(directory: Path) -> "Trie":
        return Trie(*(load_array(directory, field.name) for field in fields(Trie)))


@kernel
def _build(
    values: Ints,
    offsets: Ints,
    symbol: Ints,
    depth: Ints,
    longest: Ints,
    first_child: Ints,
    first: Ints,
    rows: Ints,
    head: Ints,
    following: Ints,
    opening: Ints,
    closing: Ints,
) -> int:
    """Fill in a trie's arrays, and return how many nodes it has.

    The strings through a node are a linked list from `head[node]`. They are dealt by their next
    symbol into the children's lists, which run from `opening[symbol]` to `closing[symbol]`.
    """
    for row in range(len(rows)):
        following[row] = row + 1
    node, size, ended = 0, 1, 0
    while node < size:
        first_child[node], first[node] = size, ended
        row, low, high = head[node], len(opening), 0
        while row < len(rows):
            length, after = offsets[row + 1] - offsets[row], following[row]
            longest[node] = max(longest[node], length)
            if length == depth[node]:
                rows[ended], ended = row, ended + 1
            else:
                label = values[offsets[row] + depth[node]]
                if opening[label] < 0:
                    opening[label] = row
                else:
                    following[closing[label]] = row
                closing[label], following[row] = row, len(rows)
                low, high = min(low, label), max(high, label + 1)
            row = after
        for label in range(low, high):
            if opening[label] >= 0:
                symbol[size], depth[size], head[size] = label, depth[node] + 1, opening[label]
                opening[label], size = -1, size + 1
        node += 1
    first_child[size], first[size] = size, ended
    return size


@kernel(fastmath={"nnan"})
def _raise_to_best(best: Floats, parent: Ints, end: Ints, rows: Ints, row_scores: Floats) -> None:
    """It runs for every story over the whole pool, so its loops have no branch to mispredict."""
    for index in range(len(end)):
        best[end[index]] = max(best[end[index]], row_scores[rows[index]])
    for node in range(len(parent), 0, -1):
        best[parent[node - 1]] = max(best[parent[node - 1]], best[node])
