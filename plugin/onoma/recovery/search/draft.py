"""A segment's draft: the words in which names are looked for.

With posteriors it is the greedy spelling, which keeps the sound of an unknown name. Without, it
is the first pass.
"""

from dataclasses import dataclass, field

import numpy as np

from onoma.recovery.catalogue.known import KnownWords
from onoma_kws.lattice.paths import best_words
from onoma_kws.lattice.record import TimedWord
from onoma_kws.search.spelling_out import greedy_words
from onoma_kws.utterance import Utterance

_SAME_TIME = 0.05  # seconds


@dataclass
class Draft:
    words: list[TimedWord]
    first_pass: list[TimedWord]
    # Each word, or where the vocabulary lacks it the word that sounds most like it.
    known: list[TimedWord]
    is_unknown: list[bool]
    # (draft boundary, first-pass boundary) pairs at which the two agree, from (0, 0) to the ends.
    anchors: list[tuple[int, int]]
    # By first draft word: the acoustic gain of `known` over the first pass up to the next anchor.
    gains: dict[int, float] = field(default_factory=dict)
    has_posteriors: bool = False


def make_draft(utterance: Utterance, known: KnownWords) -> Draft:
    posteriors = utterance.posteriors
    first_pass = best_words(utterance.lattice) if utterance.lattice is not None else []
    words = first_pass
    if posteriors is not None:
        greedy, shift = greedy_words(posteriors), posteriors.frame_shift
        columns = greedy.first * shift, greedy.stop * shift, np.exp(greedy.log_prob)
        words = list(map(TimedWord, greedy.words, *(column.tolist() for column in columns)))
        if utterance.lattice is None:
            first_pass = words
    is_unknown = [posteriors is not None and each.word not in known for each in words]
    anchors = _anchors(words, first_pass)
    return Draft(words, first_pass, list(words), is_unknown, anchors, {}, posteriors is not None)


def _anchors(words: list[TimedWord], first_pass: list[TimedWord]) -> list[tuple[int, int]]:
    if words is first_pass:
        return [(index, index) for index in range(len(words) + 1)]
    anchors, other = [(0, 0)], 1
    for index in range(1, len(words)):
        start = words[index].start
        while other < len(first_pass) and first_pass[other].start < start - _SAME_TIME:
            other += 1
        if other < len(first_pass) and first_pass[other].start <= start + _SAME_TIME:
            anchors.append((index, other))
            other += 1
    return [*anchors, (len(words), len(first_pass))]
