"""Gathering spans of time that are the same event."""

import numpy as np

from onoma_kws.runtime.arrays import Floats, Ints
from onoma_kws.runtime.kernels import kernel

SHARE = 0.3  # of the shorter span: neighbouring words overlap by less


def leaders(group: Ints, start: Floats, end: Floats, score: Floats) -> Ints:
    """For each span, the best one of its group that it overlaps. A leader points to itself."""
    order = np.lexsort((start, group))
    leader = np.empty(len(order), np.int64)
    spans = start[order].astype(np.float64), end[order].astype(np.float64)
    best_first = np.argsort(-score[order], kind="stable")
    in_order = np.full(len(order), -1)
    _lead(group[order].astype(np.int64), *spans, best_first, spans[1].copy(), in_order)
    leader[order] = order[in_order]
    return leader


@kernel
def _lead(
    group: Ints, start: Floats, end: Floats, best_first: Ints, reach: Floats, leader: Ints
) -> None:
    """Fill in `leader`. `reach` comes as `end`, and becomes the latest end so far in the group."""
    for span in range(1, len(group)):
        if group[span] == group[span - 1]:
            reach[span] = max(reach[span], reach[span - 1])
    for best in best_first:
        if leader[best] >= 0:
            continue
        span = best
        while span > 0 and group[span - 1] == group[best] and reach[span - 1] >= start[best]:
            span -= 1
        while span < len(group) and group[span] == group[best] and start[span] <= end[best]:
            shared = min(end[span], end[best]) - max(start[span], start[best])
            shorter = min(end[span] - start[span], end[best] - start[best])
            if leader[span] < 0 and shared >= SHARE * shorter:
                leader[span] = best
            span += 1


def best_overlapping(
    group: Ints, start: Ints | Floats, end: Ints | Floats, kind: Ints, score: Floats
) -> Floats:
    """Return the best score among the spans of each one's group that overlap it, or -inf.

    Args:
        start, end: [span] whole numbers: it covers [start, end).
        kind: [span] spans of the same kind are passed over.
    """
    best, order = np.full(len(group), -np.inf), np.lexsort((start, group))
    columns = (each.astype(np.int64) for each in (order, group, start, end, kind))
    _raise_to_overlapping(*columns, score.astype(np.float64), best)
    return best


@kernel
def _raise_to_overlapping(
    order: Ints, group: Ints, start: Ints, end: Ints, kind: Ints, score: Floats, best: Floats
) -> None:
    for place, one in enumerate(order):
        for other in order[place + 1 :]:
            if group[other] != group[one] or start[other] >= end[one]:
                break
            if kind[other] != kind[one]:
                best[one], best[other] = max(best[one], score[other]), max(best[other], score[one])
