"""Cutting a long recording into windows of about one story."""

from collections.abc import Mapping, Sequence

import numpy as np

from onoma_kws.runtime.arrays import Floats

MAX_WORDS = 1500  # about ten minutes of speech
MIN_WORDS = 150
_COMPARED_WORDS = 300
_BUCKETS = 2048


def story_windows(
    segments: Sequence[Mapping[str, float]], max_words: int = MAX_WORDS, min_words: int = MIN_WORDS
) -> list[range]:
    """Ranges that cover the segments, each given as its words' counts.

    A stretch of more than `max_words` is cut where the words before and after differ most.
    """
    ends = np.cumsum([0.0] + [sum(counts.values()) for counts in segments])
    if ends[-1] <= max_words:
        return [range(len(segments))] if segments else []
    cohesion = _cohesion(segments, ends)
    windows, waiting = [], [range(len(segments))]
    while waiting:
        window = waiting.pop()
        cuts, low, high = np.array(window[1:], int), ends[window.start], ends[window.stop]
        margin = max(min_words, (high - low) / 50)  # bounds the depth on a very long recording
        cuts = cuts[(ends[cuts] >= low + margin) & (ends[cuts] <= high - margin)]
        if high - low <= max_words or not len(cuts):
            windows.append(window)
        else:
            cut = int(cuts[np.argmin(cohesion[cuts])])
            waiting += [range(cut, window.stop), range(window.start, cut)]
    return windows


def _cohesion(segments: Sequence[Mapping[str, float]], ends: Floats) -> Floats:
    """At the start of each segment, the cosine of the words before it and from it on."""
    ids: dict[str, int] = {}
    word = np.array([ids.setdefault(each, len(ids)) for counts in segments for each in counts])
    count = np.array([value for counts in segments for value in counts.values()])
    offsets = np.cumsum([0] + [len(counts) for counts in segments])
    rarity = np.log(len(segments) / np.bincount(word, np.minimum(count, 1)).clip(1))
    weight, bucket = count * rarity[word] ** 2, word % _BUCKETS
    starts = offsets[np.searchsorted(ends, ends - _COMPARED_WORDS)]
    stops = offsets[np.searchsorted(ends, ends + _COMPARED_WORDS).clip(max=len(segments))]
    cohesion = np.zeros(len(ends))
    for place, (start, middle, stop) in enumerate(zip(starts, offsets, stops, strict=True)):
        before = np.bincount(bucket[start:middle], weight[start:middle], _BUCKETS)
        after = np.bincount(bucket[middle:stop], weight[middle:stop], _BUCKETS)
        cohesion[place] = before @ after / (np.sqrt((before @ before) * (after @ after)) + 1e-12)
    return cohesion
