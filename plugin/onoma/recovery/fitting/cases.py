"""Training cases: candidates, marked right or wrong by a reference."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein

from onoma.recovery.decision.document import name_words, overlap
from onoma.recovery.search.findings import Findings
from onoma.scoring.alignment import align
from onoma.scoring.judging import Reference
from onoma.scoring.words import stem
from onoma_kws.arrays import Bools, Floats, offsets_of
from onoma_kws.spelling import fold

_MISPLACED = 3  # letters by which a name in its right place may still spoil the text round it


@dataclass(frozen=True)
class Cases:
    """One document's findings, with their context evidence, and its reference."""

    findings: Findings
    reference: Reference
    weight: float = 1.0


@dataclass(frozen=True)
class Labels:
    said: Bools  # [candidate] the name was said there
    placed: Bools  # and this is the span of it that mends the text best
    weight: Floats  # a name's many mentions count for less than as many names


def label(findings: Findings, reference: Reference) -> Labels:
    draft = [stem(fold(each.word)) for part in findings.drafts for each in part.words]
    truth = [stem(word) for word in reference.words]
    pairs = align(truth, draft)
    # Words that are right pin the draft to the reference; a candidate is judged between two pins.
    ours = np.concatenate([[-1], pairs.hypothesis[pairs.correct], [len(draft)]])
    theirs = np.concatenate([[-1], pairs.reference[pairs.correct], [len(truth)]])
    offsets = offsets_of([len(part.words) for part in findings.drafts])
    counts = Counter(truth)
    harm, weight = np.full(len(findings.candidates), np.inf), np.ones(len(findings.candidates))
    rights = defaultdict(list)
    for row, candidate in enumerate(findings.candidates):
        words = name_words(candidate)
        if not all(word in counts for word in words):
            continue
        weight[row] = min(counts[word] for word in words) ** -0.3
        first, stop = offsets[candidate.segment] + (candidate.first, candidate.stop)
        before, after = np.searchsorted(ours, (first, stop)) - (1, 0)
        said = f" {' '.join(truth[theirs[before] + 1 : theirs[after]])} "
        if f" {' '.join(words)} " in said:
            left, right = draft[ours[before] + 1 : first], draft[stop : ours[after]]
            old, new = (
                Levenshtein.distance(" ".join([*left, *middle, *right]), said.strip())
                for middle in (draft[first:stop], words)
            )
            harm[row] = new - old
            rights[candidate.segment, candidate.name].append(row)
    placed = harm <= 0
    for rows in rights.values():
        for row in rows:
            peers = (
                each
                for each in rows
                if overlap(findings.candidates[row], findings.candidates[each])
            )
            placed[row] &= harm[row] == min(harm[each] for each in peers)
    return Labels(harm < _MISPLACED, placed, weight)
