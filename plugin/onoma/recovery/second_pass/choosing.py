"""Which candidates to splice in: the most promising that do not overlap."""

from collections import defaultdict

import numpy as np

from onoma.recovery.decision.document import new_words, overlap
from onoma.recovery.search.findings import Findings
from onoma_kws.arrays import Floats

_RUNNER_UP = 0.4  # of the threshold: a hit that rescoring may still accept


def choose_hits(findings: Findings, probability: Floats, threshold: float) -> dict[int, list[int]]:
    """By segment, the rows of its chosen candidates in spoken order."""
    candidates, by_segment = findings.candidates, defaultdict(list)
    for row in np.flatnonzero(probability >= _RUNNER_UP * threshold).tolist():
        by_segment[candidates[row].segment].append(row)
    chosen = {}
    for segment, rows in by_segment.items():
        best = _best_set(findings, probability - threshold, rows)
        for row in sorted(rows, key=lambda row: -probability[row]):
            if not any(overlap(candidates[row], candidates[other]) for other in best):
                best.append(row)
        chosen[segment] = sorted(
            best, key=lambda row: (candidates[row].first, candidates[row].stop)
        )
    return chosen


def _best_set(findings: Findings, surplus: Floats, rows: list[int]) -> list[int]:
    """Weighted interval scheduling. A phrase counts once for each word that it adds."""
    candidates = findings.candidates
    sets: list[tuple[float, list[int]]] = [(0.0, [])]
    for row in sorted(rows, key=lambda row: (candidates[row].stop, candidates[row].first)):
        gain = surplus[row] * max(len(new_words(findings, candidates[row])), 0.1)
        total, before = max(
            (total, members)
            for total, members in sets
            if not any(overlap(candidates[row], candidates[other]) for other in members[-2:])
        )
        if gain > 0:
            sets.append((total + gain, [*before, row]))
    return list(max(sets)[1])
