"""Reliability bins and the expected calibration error."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from onoma_kws.runtime.arrays import Bools, Floats

BINS = 10


@dataclass(frozen=True)
class ReliabilityBin:
    low: float
    high: float
    count: int
    confidence: float  # the mean in the bin
    accuracy: float


def reliability(confidence: Floats, right: Bools) -> list[ReliabilityBin]:
    """The bins of equal width that hold a hit."""
    place = np.clip((confidence * BINS + 1e-6).astype(int), 0, BINS - 1)
    return [
        ReliabilityBin(
            low=index / BINS,
            high=(index + 1) / BINS,
            count=int((place == index).sum()),
            confidence=float(confidence[place == index].mean()),
            accuracy=float(right[place == index].mean()),
        )
        for index in np.unique(place).tolist()
    ]


def calibration_error(bins: Sequence[ReliabilityBin]) -> float | None:
    """The expected gap between confidence and accuracy; None where there are no hits."""
    if not bins:
        return None
    gaps = sum(each.count * abs(each.accuracy - each.confidence) for each in bins)
    return gaps / sum(each.count for each in bins)
