"""Which candidates to write: the likeliest that do not overlap."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from onoma.recovery.candidates.record import Candidate
from onoma_kws.runtime.arrays import Floats

_RUNNER_UP = 0.4  # of the threshold: a hit that rescoring may still accept


def select(
    rows: Sequence[Candidate], probability: Floats, threshold: float
) -> dict[int, list[int]]:
    """Return, by segment, the numbers of its best candidates in spoken order.

    A listed name that reaches the threshold comes before any other. So does a phrase that reaches
    it before the names inside it. Some of those returned are just below the threshold.
    """

    def rank(row: int) -> tuple[bool, float]:
        return not (rows[row].origin == "list" and probability[row] >= threshold), -probability[row]

    chosen: dict[int, list[int]] = defaultdict(list)
    for row in sorted(np.flatnonzero(probability >= _RUNNER_UP * threshold).tolist(), key=rank):
        candidate, taken = rows[row], chosen[rows[row].segment]
        clashes = [each for each in taken if _clash(candidate, rows[each])]
        is_likely = probability[row] >= threshold
        if all(is_likely and _holds(candidate, rows[each]) for each in clashes):
            taken[:] = [*(each for each in taken if each not in clashes), row]
    return {segment: sorted(taken, key=rows.__getitem__) for segment, taken in chosen.items()}


def _clash(one: Candidate, other: Candidate) -> bool:
    """Two pieces of one garbled name do not each become that name."""
    touch = one.stop == other.first or other.stop == one.first
    return one.overlaps(other) or (touch and one.spoken == other.spoken and bool(one.new))


def _holds(phrase: Candidate, name: Candidate) -> bool:
    is_inside = phrase.first <= name.first and name.stop <= phrase.stop
    is_outranked = name.origin == "list" and phrase.origin != "list"
    return is_inside and not is_outranked and set(name.spoken) < set(phrase.spoken)
