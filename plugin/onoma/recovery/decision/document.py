"""What the other candidates of a document say about each one."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from onoma.recovery.catalogue.known import key_of, stem
from onoma.recovery.search.findings import Candidate, Findings
from onoma_kws.arrays import Floats, Ints
from onoma_kws.spelling import fold

_LEAST = 0.004  # the first-round probability from which a candidate is considered
_NEAR = ("rival", "rivals", "ally", "beside", "rival_elsewhere", "rival_unlisted")
_WITNESSES = 6  # other mentions of a word that are counted


def overlap(one: Candidate, other: Candidate) -> bool:
    if one.segment != other.segment:
        return False
    same_gap = one.first == one.stop == other.first == other.stop
    return same_gap or (one.first < other.stop and other.first < one.stop)


def name_words(candidate: Candidate) -> list[str]:
    return [stem(word) for word in key_of(candidate.name).split()]


def heard_words(findings: Findings, candidate: Candidate) -> list[str]:
    words = findings.drafts[candidate.segment].words[candidate.first : candidate.stop]
    return [stem(fold(each.word)) for each in words]


def new_words(findings: Findings, candidate: Candidate) -> list[str]:
    """The words of a name that the first pass does not have there."""
    present = {stem(fold(word)) for word in candidate.rival.split()}
    if candidate.origin != "list" and findings.drafts[candidate.segment].has_posteriors:
        unknown = findings.drafts[candidate.segment].is_unknown[candidate.first : candidate.stop]
        present -= {
            w for w, flag in zip(heard_words(findings, candidate), unknown, strict=True) if flag
        }
    return [word for word in name_words(candidate) if word not in present]


def best_spans(findings: Findings, probability: Floats) -> tuple[Ints, Floats]:
    """Of a name's overlapping spans, the likeliest, with the probability of them all."""
    kept: dict[tuple[int, str], list[int]] = defaultdict(list)
    total = probability.copy()
    order = np.argsort(-probability, kind="stable")
    for row in order[probability[order] >= _LEAST].tolist():
        candidate = findings.candidates[row]
        peers = kept[candidate.segment, candidate.name]
        better = next(
            (peer for peer in peers if overlap(candidate, findings.candidates[peer])), None
        )
        if better is None:
            peers.append(row)
        else:
            total[better] += (1 - total[better]) * probability[row]
    rows = np.array(sorted(row for peers in kept.values() for row in peers), np.int64)
    return rows, total[rows]


def document_evidence(findings: Findings, probability: Floats) -> dict[str, Floats]:
    candidates, chance = findings.candidates, probability.tolist()
    words = [name_words(each) for each in candidates]
    fresh = [new_words(findings, each) or own for each, own in zip(candidates, words, strict=True)]
    mentions = _mentions(candidates, words, probability)
    support = np.zeros((len(candidates), 3))
    for row, candidate in enumerate(candidates):
        elsewhere = [
            [chance[other] for other in mentions[word] if not overlap(candidate, candidates[other])]
            for word in fresh[row]
        ]
        best = [max(chances, default=0.0) for chances in elsewhere]
        support[row] = min(best), max(best), math.log1p(min(map(sum, elsewhere)))

    by_segment = defaultdict(list)
    for row, candidate in enumerate(candidates):
        by_segment[candidate.segment].append(row)
    near = np.zeros((len(candidates), len(_NEAR)))
    for row, candidate in enumerate(candidates):
        rival = rivals = ally = beside = rival_support = spelt = 0.0
        for other in by_segment[candidate.segment]:
            peer = candidates[other]
            if other == row:
                continue
            if not overlap(candidate, peer):
                if peer.stop == candidate.first or peer.first == candidate.stop:
                    beside = max(beside, chance[other])
            elif set(fresh[row]) & set(words[other]):
                ally = max(ally, chance[other])
            elif peer.origin == "unlisted":
                spelt = max(spelt, chance[other])
            else:
                rival, rivals = max(rival, chance[other]), rivals + chance[other]
                rival_support = max(rival_support, support[other, 0] * min(4 * chance[other], 1))
        near[row] = rival, rivals, ally, beside, rival_support, spelt

    said = Counter(stem(fold(each.word)) for draft in findings.drafts for each in draft.words)
    repeats = [
        min((said[word] for word in heard_words(findings, each)), default=1) for each in candidates
    ]
    clipped = np.clip(probability, 1e-4, 1 - 1e-4)
    return {
        "first_round": np.log(clipped / (1 - clipped)),
        **dict(zip(("elsewhere", "part_elsewhere", "mentions"), support.T, strict=True)),
        **dict(zip(_NEAR, near.T, strict=True)),
        "heard_repeats": np.log(np.array(repeats, np.float64)),
    }


def _mentions(
    candidates: Sequence[Candidate], words: Sequence[list[str]], probability: Floats
) -> dict[str, list[int]]:
    """Each word's likeliest candidates, no two in one place."""
    mentions: dict[str, list[int]] = defaultdict(list)
    for row in np.argsort(-probability, kind="stable").tolist():
        for word in words[row]:
            listed = mentions[word]
            if len(listed) < _WITNESSES and not any(
                overlap(candidates[row], candidates[other]) for other in listed
            ):
                listed.append(row)
    return mentions
