"""Pairing detections with the occurrences in a reference, as NIST's KWSEval does."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from onoma_kws.keywords.occurrences import TimedReference
from onoma_kws.keywords.record import Detection, Excerpt, Keyword, KeywordResult, Lexeme
from onoma_kws.runtime.arrays import Bools, Floats

REACH = 0.5  # seconds by which a detection's middle may lie outside its occurrence
_SCORE_WEIGHT, _OVERLAP_WEIGHT = 1e-6, 1e-8  # they choose between pairings of the same size


@dataclass(frozen=True)
class Trials:
    """One keyword's detections within the scored audio."""

    keyword: Keyword
    targets: int  # its occurrences in the reference
    score: Floats  # [detection]
    accepted: Bools
    correct: Bools


class Coverage:
    def __init__(self, excerpts: Iterable[Excerpt]) -> None:
        self._excerpts = defaultdict(list)
        for excerpt in excerpts:
            self._excerpts[excerpt.recording, excerpt.channel].append(excerpt)

    def holds(self, item: Detection | Lexeme) -> bool:
        """Whether it lies wholly within one excerpt."""
        around = self._excerpts.get((item.recording, item.channel), ())
        return any(each.start <= item.start and item.end <= each.end for each in around)


def scored_seconds(excerpts: Iterable[Excerpt]) -> float:
    """The channels of a recording count once, and each side of a split call counts half."""
    ordered = sorted(excerpts, key=lambda each: (each.recording, each.start, each.end))
    seconds = 0.0
    for excerpt, following in zip(ordered, [*ordered[1:], None], strict=False):
        end = excerpt.end
        if following is not None and following.recording == excerpt.recording:
            end = min(end, following.start)
        seconds += (end - excerpt.start) * (0.5 if excerpt.source == "splitcts" else 1)
    return seconds


def pair_all(
    keywords: Iterable[Keyword],
    results: Iterable[KeywordResult],
    reference: TimedReference,
    excerpts: Iterable[Excerpt],
) -> Iterator[Trials]:
    is_scored = Coverage(excerpts).holds
    detected = {each.keyword: each.detections for each in results}
    for keyword in keywords:
        occurrences = [
            first._replace(end=end)
            for first, end in reference.occurrences(keyword.text)
            if is_scored(first)
        ]
        detections = list(filter(is_scored, detected.get(keyword.id, ())))
        yield Trials(
            keyword,
            len(occurrences),
            np.array([each.score for each in detections], float),
            np.array([each.accepted for each in detections], bool),
            _paired(occurrences, detections),
        )


def _paired(occurrences: Sequence[Lexeme], detections: Sequence[Detection]) -> Bools:
    correct = np.zeros(len(detections), bool)
    for spans, members in _clusters(occurrences, detections):
        first, last = np.array(spans).T[:, :, None]
        start, end, score = np.array([detections[member][2:5] for member in members]).T
        middle = np.round((start + end) / 2, 4)
        near = (np.round(first - REACH, 4) <= middle) & (middle <= np.round(last + REACH, 4))
        overlap = np.minimum(last, end) - np.maximum(first, start)
        weights = near * (1 + _SCORE_WEIGHT * (score - score.min()) + _OVERLAP_WEIGHT * overlap)
        rows, columns = linear_sum_assignment(weights, maximize=True)
        correct[np.array(members)[columns[near[rows, columns]]]] = True
    return correct


def _clusters(
    occurrences: Sequence[Lexeme], detections: Sequence[Detection]
) -> Iterator[tuple[list[tuple[float, float]], list[int]]]:
    """Runs of occurrences within reach of each other, with the detections that they may claim."""
    margin = REACH + 1e-3
    events = [(each[:2], each.start - margin, each.end + margin, -1) for each in occurrences]
    for index, found in enumerate(detections):
        middle = (found.start + found.end) / 2
        events.append((found[:2], middle, middle, index))
    spans: list[tuple[float, float]] = []
    members: list[int] = []
    current, until = None, 0.0
    for side, start, end, index in sorted(events):
        if side != current or start > until:
            if spans and members:
                yield spans, members
            spans, members, current, until = [], [], side, end
        until = max(until, end)
        if index < 0:
            spans.append((start + margin, end - margin))
        else:
            members.append(index)
    if spans and members:
        yield spans, members
