"""What differs between the first pass and the final transcript, and why."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from onoma.recovery.hits.edits import REASONS, RESCORED
from onoma.scoring.alignment import ABSENT, Alignment, align
from onoma.scoring.hits import ScoredHit
from onoma.scoring.words import scored_parts
from onoma_kws.lattice.word_lattice import TimedWord
from onoma_kws.runtime.arrays import Ints

_TOUCHING = 0.005  # seconds: times are rounded, so neighbours may seem to overlap


@dataclass(frozen=True)
class ChangedSpan:
    before: range  # of the first pass's words
    after: range
    old: str
    new: str
    start: float  # seconds in the recording
    end: float
    probability: float | None
    reason: str


def error_runs(steps: Alignment) -> list[tuple[range, range]]:
    """The reference words and the hypothesis words of each run of errors."""
    edges = np.flatnonzero(np.diff(steps.correct, prepend=True, append=True))
    sides = (_counted(side)[edges].tolist() for side in (steps.reference, steps.hypothesis))
    old, new = (list(map(range, side[::2], side[1::2])) for side in sides)
    return list(zip(old, new, strict=True))


def _counted(side: Ints) -> Ints:
    return np.append(0, np.cumsum(side != ABSENT))


def find_changes(
    before: Sequence[TimedWord], after: Sequence[TimedWord], hits: Sequence[ScoredHit]
) -> list[ChangedSpan]:
    """In spoken order. A change under no accepted hit is the language model's."""
    accepted, changes = [hit for hit in hits if hit.accepted], []
    accepted.sort(key=lambda hit: hit.origin == RESCORED)
    for old, new in error_runs(align(*([w.word for w in side] for side in (before, after)))):
        sides = before[old.start : old.stop], after[new.start : new.stop]
        timed = sides[1] or sides[0]
        start, end = timed[0].start, timed[-1].end
        own = [hit for hit in accepted if min(hit.end - start, end - hit.start) > _TOUCHING]
        # The parts of a story may each count time from 0, so the words decide too.
        parts = {part for each in sides[1] for part in scored_parts(each.word)}
        own = [hit for hit in own if parts.intersection(scored_parts(hit.name))] or own
        chances = [each.confidence for each in own or sides[1] if each.confidence is not None]
        reason = REASONS.get(own[0].origin, own[0].origin) if own else RESCORED
        said, written = (" ".join(each.word for each in side) for side in sides)
        probability = min(chances, default=None)
        changes.append(ChangedSpan(old, new, said, written, start, end, probability, reason))
    return changes
