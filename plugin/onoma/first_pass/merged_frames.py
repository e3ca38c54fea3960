"""Speeding up a CTC search by merging confident frames and pruning unlikely tokens."""

from typing import NamedTuple

import numpy as np

from onoma_kws.runtime.arrays import Floats, Ints
from onoma_kws.runtime.kernels import kernel


class MergedFrames(NamedTuple):
    """The steps of a search, each one frame or a run of merged frames."""

    scores: Floats  # [step, label] float32
    first: Ints  # [step]: the frame at which it starts
    stop: Ints  # [step]: the frame after its last


@kernel
def skip_frames(log_probs: Floats, blank: int, blank_penalty: float, margin: float) -> MergedFrames:
    """Merge each run of frames that are sure of one token, then drop the runs of blanks.

    A frame is sure of its best token if no rival within `margin` could change the spelling. A blank
    run stays if it may part a token from its repeat. The blank comes out as label 0, in exchange
    with token 0.
    """
    scores, best = np.empty_like(log_probs), np.zeros(len(log_probs) + 1, np.int64)
    for frame in range(len(log_probs)):
        row = scores[frame]
        for token in range(len(row)):
            row[token] = log_probs[frame, token]
        row[0], row[blank] = row[blank], row[0]
        row[0] -= blank_penalty
        best[frame] = np.argmax(row)
    first, stop = np.empty(len(scores), np.int64), np.empty(len(scores), np.int64)
    count, previous = 0, -1
    for frame in range(len(log_probs)):
        row = scores[frame]
        is_sure = _is_sure(row, best[frame - 1], best[frame], best[frame + 1], margin)
        sure = best[frame] if is_sure else -1
        if is_sure and sure == previous:
            for label in range(len(row)):
                scores[count - 1, label] += row[label]
        else:
            if previous == 0 and not (count > 1 and _may_repeat(scores[count - 2], row, margin)):
                count -= 1
            for label in range(len(row)):
                scores[count, label] = row[label]
            first[count] = frame
            count += 1
        stop[count - 1], previous = frame + 1, sure
    return MergedFrames(scores[:count], first[:count], stop[:count])


@kernel
def _is_sure(row: Floats, before: int, best: int, after: int, margin: float) -> bool:
    """Whether no rival within `margin` of the best token would do more than move a boundary."""
    floor, rivals = row[best] - np.float32(margin), -1
    for score in row:
        rivals += score > floor
    rivals -= before != best and before != 0 and row[before] > floor
    rivals -= after != best and after != before and after != 0 and row[after] > floor
    rivals -= best != 0 and (before != best or after != best) and row[0] > floor
    return rivals == 0


@kernel
def _may_repeat(before: Floats, after: Floats, margin: float) -> bool:
    floor_before, floor_after = before.max() - margin, after.max() - margin
    for label in range(1, len(before)):
        if before[label] > floor_before and after[label] > floor_after:
            return True
    return False


@kernel
def drop_unlikely_tokens(scores: Floats, beam: float, least: int, most: int) -> None:
    """In place, leave each step its blank and the `least` to `most` best tokens, by the beam.

    Where a name is said, hundreds of pieces are equally unlikely, and k2 would follow them all.
    """
    top = np.empty(most, np.float32)
    for row in scores:
        top[:] = -np.inf
        for score in row:
            if score > top[-1]:
                place = most - 1
                while place > 0 and top[place - 1] < score:
                    top[place] = top[place - 1]
                    place -= 1
                top[place] = score
        floor = max(top[-1], min(top[0] - beam, top[min(least, most) - 1]))
        for label in range(1, len(row)):
            if row[label] < floor:
                row[label] = -np.inf
