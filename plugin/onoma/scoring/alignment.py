"""Minimum-edit alignment of two word sequences.

The edit table is held as bit vectors of the differences between neighbouring cells (Myers, 1999),
64 reference words to a machine word. Only one column in every few hundred is kept, and the way
back recomputes the rest, so a three-hour recording needs a few megabytes.

rapidfuzz finds as few edits, but breaks ties otherwise, which changes the names counted as found.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from onoma_kws.runtime.arrays import Bools, Ints
from onoma_kws.runtime.kernels import kernel

ABSENT = -1
_STRIDE = 512  # columns between two that are kept
_ZERO, _ONE, _TOP = np.uint64(0), np.uint64(1), np.uint64(63)


@dataclass(frozen=True)
class Alignment:
    """Steps in spoken order, each a match, a substitution, a deletion or an insertion."""

    reference: Ints  # [step] index of the reference word; ABSENT at an insertion
    hypothesis: Ints  # [step] index of the hypothesis word; ABSENT at a deletion
    correct: Bools  # [step]

    @property
    def errors(self) -> int:
        return len(self.correct) - int(self.correct.sum())

    def error_runs(self) -> list[tuple[range, range]]:
        """Return the reference words and the hypothesis words of each run of errors."""
        edges = np.flatnonzero(np.diff(self.correct, prepend=True, append=True))
        sides = (self.reference, self.hypothesis)
        counts = (np.append(0, np.cumsum(side != ABSENT))[edges].tolist() for side in sides)
        return list(zip(*(map(range, each[::2], each[1::2]) for each in counts), strict=True))


def align(reference: Sequence[Hashable], hypothesis: Sequence[Hashable]) -> Alignment:
    """Align with unit costs. From the end, ties go to a match, a deletion, then an insertion."""
    ids = dict(zip({*reference, *hypothesis}, count()))
    reference_ids, hypothesis_ids = (
        np.fromiter(map(ids.__getitem__, side), np.int64, len(side))
        for side in (reference, hypothesis)
    )
    places = np.argsort(reference_ids)
    first_place = np.searchsorted(reference_ids[places], np.arange(len(ids) + 1))
    steps = _trace(reference_ids, hypothesis_ids, places, first_place)
    return Alignment(steps[:, 0], steps[:, 1], steps[:, 2] > 0)


@kernel
def _fill(
    words: Ints, places: Ints, first_place: Ints, column: Ints, deletes: Ints, inserts: Ints
) -> None:
    """Advance `column`, the cells that rise and that fall going down, over hypothesis words.

    Row `j` of `deletes` and `inserts` gets the cells of that word's column which a deletion and
    an insertion reach at least cost.
    """
    equal = np.zeros(column.shape[1], np.uint64)
    for j in range(len(words)):
        for k in range(first_place[words[j]], first_place[words[j] + 1]):
            equal[places[k] >> 6] |= _ONE << np.uint64(places[k] & 63)
        carry_rise, carry_fall = _ONE, _ZERO
        for block in range(len(equal)):
            rise, fall, same = column[0, block], column[1, block], equal[block]
            equal[block] = _ZERO
            down = same | fall
            same |= carry_fall
            across = (((same & rise) + rise) ^ rise) | same
            rise_across, fall_across = fall | ~(across | rise), rise & across
            shifted_rise = (rise_across << _ONE) | carry_rise
            shifted_fall = (fall_across << _ONE) | carry_fall
            carry_rise, carry_fall = rise_across >> _TOP, fall_across >> _TOP
            column[0, block] = deletes[j, block] = shifted_fall | ~(down | shifted_rise)
            column[1, block] = shifted_rise & down
            inserts[j, block] = rise_across


@kernel
def _trace(reference: Ints, hypothesis: Ints, places: Ints, first_place: Ints) -> Ints:
    i, j = len(reference), len(hypothesis)
    blocks, last = (i + 63) // 64, max(j - 1, 0) // _STRIDE
    deletes = np.empty((_STRIDE, blocks), np.uint64)
    inserts = np.empty((_STRIDE, blocks), np.uint64)
    kept = np.zeros((last + 1, 2, blocks), np.uint64)
    kept[0, 0] = ~_ZERO
    for part in range(last):
        column = kept[part + 1]
        for block in range(blocks):
            column[0, block], column[1, block] = kept[part, 0, block], kept[part, 1, block]
        words = hypothesis[part * _STRIDE : (part + 1) * _STRIDE]
        _fill(words, places, first_place, column, deletes, inserts)

    steps, step, filled_from = np.empty((i + j, 3), np.int64), i + j, j
    while i or j:
        correct, takes_reference, takes_hypothesis = False, i > 0, j > 0
        if i and j:
            if j <= filled_from:
                filled_from = (j - 1) // _STRIDE * _STRIDE
                column = kept[filled_from // _STRIDE]
                _fill(hypothesis[filled_from:j], places, first_place, column, deletes, inserts)
            row, block, bit = j - 1 - filled_from, (i - 1) >> 6, _ONE << np.uint64((i - 1) & 63)
            if reference[i - 1] == hypothesis[j - 1]:
                correct = True
            elif deletes[row, block] & bit:
                takes_hypothesis = False
            elif inserts[row, block] & bit:
                takes_reference = False
        i, j, step = i - takes_reference, j - takes_hypothesis, step - 1
        steps[step, 0] = i if takes_reference else ABSENT
        steps[step, 1] = j if takes_hypothesis else ABSENT
        steps[step, 2] = correct
    return steps[step:]
