"""Cutting long audio at its pauses, with one segment's worth of it in memory."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from onoma_kws.runtime.arrays import Floats
from onoma_kws.utterance import Segment

LONGEST, SHORTEST = 20.0, 4.0  # seconds, of the segments that are cut here
_FRAMES_PER_SECOND = 100


def cut_at_pauses(
    whole: Segment, read: Callable[[float, float], Floats], rate: int
) -> Iterator[tuple[Segment, Floats]]:
    """Yield segments that cover all of `whole`, and their samples: quiet speech is never lost."""
    start, number = whole.start, 0
    while start < whole.end:
        samples, end = read(start, min(start + LONGEST, whole.end)), whole.end
        if whole.end - start > LONGEST:
            length = _deepest_pause(samples, rate, min(LONGEST, whole.end - start - SHORTEST))
            samples, end = samples[: round(length * rate)], round(start + length, 6)
        yield replace(whole, id=f"{whole.id}-{number:04d}", start=start, end=end), samples
        start, number = end, number + 1


def _deepest_pause(samples: Floats, rate: int, latest: float) -> float:
    from scipy.ndimage import uniform_filter1d

    size = rate // _FRAMES_PER_SECOND
    frames = samples[: len(samples) // size * size].reshape(-1, size)
    loudness = np.log(frames.var(axis=1, dtype=np.float64) + 1e-9)
    # The short window finds a gap between words, and the long one favours the end of a sentence.
    depth = uniform_filter1d(loudness, 20) + uniform_filter1d(loudness, 80, mode="reflect")
    first, stop = round(SHORTEST * _FRAMES_PER_SECOND), round((latest - 0.4) * _FRAMES_PER_SECOND)
    last_deepest = stop - 1 - np.argmin(depth[first:stop].round(6)[::-1])
    return int(last_deepest) / _FRAMES_PER_SECOND
