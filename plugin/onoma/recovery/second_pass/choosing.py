"""Which candidates to splice in: the most promising that do not overlap."""

from collections import defaultdict

import numpy as np

from onoma.recovery.decision.document import new_words, overlap
from onoma.recovery.search.findings import Findings
from onoma_kws.arrays import Bools, Floats

_RUNNER_UP = 0.4  # of the threshold: a hit that rescoring may still accept


def choose_hits(findings: Findings, probability: Floats, threshold: float) -> dict[int, list[int]]:
    """By segment, the rows of its chosen candidates in spoken order."""
    candidates, by_segment = findings.candidates, defaultdict(list)
    for row in np.flatnonzero(probability >= _RUNNER_UP * threshold).tolist():
        by_segment[candidates[row].segment].append(row)
    chosen = {}
    for segment, plausible in by_segment.items():
        rows = _without_misspellings(findings, probability >= threshold, plausible)
        best = _best_set(findings, probability - threshold, rows)
        for row in sorted(rows, key=lambda row: -probability[row]):
            if not any(overlap(candidates[row], candidates[other]) for other in best):
                best.append(row)
        chosen[segment] = sorted(
            best, key=lambda row: (candidates[row].first, candidates[row].stop)
        )
    return chosen


def _without_misspellings(findings: Findings, is_likely: Bools, rows: list[int]) -> list[int]:
    """Where a name that the user listed is likely, an unlisted spelling is taken for that name."""
    candidates = findings.candidates
    listed = [
        candidates[row] for row in rows if is_likely[row] and candidates[row].origin == "list"
    ]
    return [
        row
        for row in rows
        if candidates[row].origin != "unlisted"
        or not any(overlap(candidates[row], each) for each in listed)
    ]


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
