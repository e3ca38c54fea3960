"""A prefix tree over symbol strings, as flat arrays."""

from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

import numpy as np

from onoma_kws.arrays import Floats, Ints, Ragged, load_array, save_arrays
from onoma_kws.kernels import kernel


@dataclass(frozen=True)
class Trie:
    """Nodes are in depth-first order, so a walk is a loop and pruning a subtree is a jump."""

    symbol: Ints  # [node] int32; node 0 is the root
    depth: Ints  # [node] int16
    longest: Ints  # [node] int16: the length of the longest string through the node
    after: Ints  # [node] int32: the first node past its subtree
    first: Ints  # [node + 1] int32: the strings that end at a node are rows[first[n]:first[n + 1]]
    rows: Ints  # int32 numbers of the strings

    @staticmethod
    def from_strings(strings: Ragged) -> "Trie":
        return Trie(*_build(strings.values, strings.offsets))

    def best_below(self, row_scores: Floats) -> Floats:
        """For each node, the highest score of a string through it."""
        return _best_below(*self._links, row_scores)

    @cached_property
    def _links(self) -> tuple[Ints, Ints]:
        return _links(self.depth, self.first, self.rows)

    def save(self, directory: Path) -> None:
        save_arrays(directory, **{each.name: getattr(self, each.name) for each in fields(self)})

    @staticmethod
    def load(directory: Path) -> "Trie":
        return Trie(*(load_array(directory, field.name) for field in fields(Trie)))


@kernel
def _build(values: Ints, offsets: Ints) -> tuple[Ints, Ints, Ints, Ints, Ints, Ints]:
    rows = np.arange(len(offsets) - 1).astype(np.int32)
    keys = np.empty(len(rows), np.int32)
    size = len(values) + 1
    symbol, first = np.empty(size, np.int32), np.empty(size + 1, np.int32)
    depth, longest = np.empty(size, np.int16), np.empty(size, np.int16)
    stop = np.empty(size, np.int32)
    pending, nodes = [(0, len(rows), 0, 0)], 0
    while pending:
        low, high, level, label = pending.pop()
        most, ordered = 0, True
        for index in range(low, high):
            length = offsets[rows[index] + 1] - offsets[rows[index]]
            keys[index] = values[offsets[rows[index]] + level] if length > level else -1
            most = max(most, length)
            ordered = ordered and (index == low or keys[index - 1] <= keys[index])
        if not ordered:
            order = np.argsort(keys[low:high], kind="mergesort")
            rows[low:high], keys[low:high] = rows[low:high][order], keys[low:high][order]
        symbol[nodes], depth[nodes], longest[nodes] = label, level, most
        first[nodes], stop[nodes] = low, high
        nodes += 1
        for index in range(high - 1, low - 1, -1):
            if keys[index] >= 0 and (index == low or keys[index - 1] != keys[index]):
                pending.append((index, high, level + 1, np.int64(keys[index])))  # type: ignore[arg-type]
                high = index
    first[nodes] = len(rows)
    after = np.searchsorted(first[:nodes], stop[:nodes]).astype(np.int32)
    return (
        symbol[:nodes].copy(),
        depth[:nodes].copy(),
        longest[:nodes].copy(),
        after,
        first[: nodes + 1].copy(),
        rows,
    )


@kernel
def _links(depth: Ints, first: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """Each node's parent, and the node at which each row ends."""
    parent, end = np.zeros(len(depth), np.uint32), np.empty(len(rows), np.uint32)
    path = np.zeros(depth.max() + 2, np.uint32)
    for node in range(len(depth)):
        parent[node], path[depth[node] + 1] = path[depth[node]], node
        for index in range(first[node], first[node + 1]):
            end[rows[index]] = node
    return parent, end


@kernel(fastmath={"nnan"})
def _best_below(parent: Ints, end: Ints, row_scores: Floats) -> Floats:
    """It runs for every story over the whole pool, so its loops have no branch to mispredict."""
    best = np.full(len(parent), -np.inf, np.float32)
    for row in range(len(end)):
        best[end[row]] = max(best[end[row]], row_scores[row])
    for node in range(len(parent) - 1, 0, -1):
        best[parent[node]] = max(best[parent[node]], best[node])
    return best
