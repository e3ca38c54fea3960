"""Deciding which detections to accept."""

import math
from dataclasses import replace

from onoma_kws.keywords.record import Detection, KeywordResult
from onoma_kws.keywords.twv import BETA

EVEN = 0.5


def decide(result: KeywordResult, threshold: float = EVEN) -> KeywordResult:
    detections = [Detection(*each[:5], each.score >= threshold) for each in result.detections]
    return replace(result, detections=detections)


def keyword_threshold(expected_count: float, seconds: float) -> float:
    """The posterior from which accepting a detection raises the keyword's expected value."""
    return BETA * expected_count / (seconds + (BETA - 1) * expected_count)


def normalise(result: KeywordResult, seconds: float) -> KeywordResult:
    """Raise posteriors to the power that takes the keyword's own threshold to one half.

    NIST's scorer wants one threshold for all keywords. As this assumes that the keyword was said,
    it lifts the best false detection of one that was not.
    """
    expected = sum(each.score for each in result.detections)
    if not expected:
        return result
    threshold = keyword_threshold(expected, seconds)
    power = math.log(EVEN) / math.log(min(threshold, 0.99))
    detections = [
        Detection(*each[:4], each.score**power, each.accepted) for each in result.detections
    ]
    return replace(result, detections=detections)
