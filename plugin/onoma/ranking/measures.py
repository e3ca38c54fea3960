"""Recall and mean average precision of ranked names."""

from collections.abc import Collection, Sequence

import numpy as np

from onoma_kws.runtime.arrays import Floats, Ints

LIST_SIZES = tuple(2**power for power in range(11))
MAX_RANK = LIST_SIZES[-1]


def ranks_of(scores: Floats, wanted: Ints) -> Ints:
    """The ranks of some entries, from 1 and ascending. A tie counts against them."""
    own = np.sort(scores[wanted])[::-1]
    others = np.delete(scores, wanted)
    others = np.sort(others[others >= own[-1]])
    return len(others) - np.searchsorted(others, own) + np.arange(1, len(own) + 1)


def average_precision(ranks: Ints, wanted: int, size: int = MAX_RANK) -> float:
    """`ranks` ascend; a wanted name that is not among the first `size` adds nothing."""
    found = ranks[ranks <= size]
    return float((np.arange(1, len(found) + 1) / found).sum() / wanted)


def measure_lists(
    lists: Sequence[Sequence[str]], targets: Sequence[Collection[str]]
) -> dict[str, list[float]]:
    """MAP and recall at each of `LIST_SIZES`, and each document's average precision."""
    ranks = [
        np.flatnonzero([name in wanted for name in names]) + 1
        for names, wanted in zip(lists, targets, strict=True)
    ]
    counts = [len(wanted) for wanted in targets]
    precisions = np.array(
        [
            [average_precision(own, count, size) for size in LIST_SIZES]
            for own, count in zip(ranks, counts, strict=True)
        ]
    )
    found = np.concatenate(ranks)
    return {
        "map": precisions.mean(axis=0).tolist(),
        "recall": [float((found <= size).sum() / sum(counts)) for size in LIST_SIZES],
        "by_document": precisions[:, -1].tolist(),
    }
