"""Recall and mean average precision of ranked names."""

from collections.abc import Collection, Sequence

import numpy as np

from onoma.ranking.embedding.phases import MAX_RANK, average_precision

LIST_SIZES = tuple(2**power for power in range(MAX_RANK.bit_length()))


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
