"""Two rounds of classifying: each candidate alone, then in the light of the others."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from onoma.recovery.candidates.record import Candidate, Candidates
from onoma.recovery.results import GIVEN
from onoma_kws.runtime.arrays import Floats
from onoma_kws.search.classifier import Classifier
from onoma_kws.search.overlaps import leaders

_LEAST = 0.004  # the first-round probability from which a candidate gets a second
_MOST_MENTIONS = 6  # of a word, that are counted
_SMOOTHING = 0.3  # names, added to those found and those expected
_GAP = 0.1  # words by which a gap overlaps its neighbours


@dataclass(frozen=True)
class Rounds:
    first: Classifier  # small, since it sees every candidate
    second: Classifier  # has the document's features too

    def classify(self, candidates: Candidates) -> tuple[Candidates, Floats]:
        """Return the plausible candidates, and the probability that each name was said there."""
        if not candidates.rows:
            return candidates, np.zeros(0)
        kept = with_document_features(candidates, self.first.probabilities(candidates.features))
        return kept, self.second.probabilities(kept.features)

    def to_json(self) -> dict[str, Any]:
        return {"first": self.first.to_json(), "second": self.second.to_json()}

    @staticmethod
    def from_json(content: Mapping[str, Any]) -> "Rounds":
        """One classifier may stand for both."""
        return Rounds(*(Classifier.from_json(content.get(n, content)) for n in ("first", "second")))


def with_document_features(candidates: Candidates, first_round: Floats) -> Candidates:
    """Keep each name's likeliest span in each place, and add what the others say of it."""
    rows = np.flatnonzero(first_round >= _LEAST)
    plausible, ids = candidates.take(rows), dict[tuple[int, str], int]()
    group = [ids.setdefault((each.segment, each.name), len(ids)) for each in plausible.rows]
    first, stop = np.array([each[1:3] for each in plausible.rows], np.float64).reshape(-1, 2).T
    width = _GAP * (first == stop)
    leader = leaders(np.array(group, np.int64), first - width, stop + width, first_round[rows])
    missed = np.bincount(leader, np.log1p(-np.minimum(first_round[rows], 0.9999)), len(rows))
    best = np.unique(leader)
    kept, chance = plausible.take(best), (-np.expm1(missed[best])).tolist()
    features = _mention_features(kept.rows, chance)
    features |= _neighbour_features(kept.rows, chance, features["elsewhere"].tolist())
    return kept.with_features(features | {"list_found": _list_found(kept, chance)})


def _mention_features(rows: Sequence[Candidate], chance: list[float]) -> dict[str, Floats]:
    """How well a name's words are attested in other places."""
    mentions: dict[str, list[int]] = defaultdict(list)
    for row in sorted(range(len(rows)), key=lambda row: -chance[row]):
        for word in rows[row].spoken:
            listed = mentions[word]
            if len(listed) < _MOST_MENTIONS and not any(
                rows[row].overlaps(rows[n]) for n in listed
            ):
                listed.append(row)
    table = np.zeros((len(rows), 3))
    for row, each in enumerate(rows):
        by_word = [
            [chance[other] for other in mentions[word] if not each.overlaps(rows[other])]
            for word in each.new or each.spoken
        ]
        best = [max(chances, default=0.0) for chances in by_word]
        table[row] = min(best), max(best), math.log1p(min(map(sum, by_word)))
    return dict(zip(("elsewhere", "part_elsewhere", "mentions"), table.T, strict=True))


def _neighbour_features(
    rows: Sequence[Candidate], chance: list[float], elsewhere: list[float]
) -> dict[str, Floats]:
    """The names that compete for a candidate's place, share it, or stand next to it."""
    by_word = defaultdict(list)
    for row, each in enumerate(rows):
        for boundary in range(each.first, each.stop + 1):
            by_word[each.segment, boundary].append(row)
    names = "rival", "rivals", "ally", "beside", "rival_elsewhere", "rival_unlisted"
    table = np.zeros((len(rows), len(names)))
    for row, each in enumerate(rows):
        rival = rivals = ally = beside = supported = unlisted = 0.0
        near = {n for at in range(each.first, each.stop + 1) for n in by_word[each.segment, at]}
        for number in sorted(near - {row}):
            other, probability = rows[number], chance[number]
            if not each.overlaps(other):
                beside = max(beside, probability)
            elif not set(each.new or each.spoken).isdisjoint(other.spoken):
                ally = max(ally, probability)
            elif other.origin == "unlisted":
                unlisted = max(unlisted, probability)
            elif each.origin != "list" or other.origin == "list":  # the user's spelling comes first
                rival, rivals = max(rival, probability), rivals + probability
                supported = max(supported, elsewhere[number] * min(4 * probability, 1))
        table[row] = rival, rivals, ally, beside, supported, unlisted
    return dict(zip(names, table.T, strict=True))


def _list_found(candidates: Candidates, chance: list[float]) -> Floats:
    """The log ratio of a list's other names that were found to those expected: does it fit?"""
    best: dict[str, float] = defaultdict(float)
    for each, probability, is_part in zip(
        candidates.rows, chance, candidates.column("part"), strict=True
    ):
        if each.origin in GIVEN and probability > 0.5:
            best[each.spoken[-1]] = max(best[each.spoken[-1]], probability / (1 + is_part))
    total = sum(best.values())
    found = np.array([total - best[each.spoken[-1]] for each in candidates.rows])
    expected = np.maximum(
        candidates.column("expected_names") - np.exp(candidates.column("prior")), 0
    )
    ratio = np.log((np.maximum(found, 0) + _SMOOTHING) / (expected + _SMOOTHING))
    return np.where(candidates.column("listed") > 0, np.minimum(ratio, 1), np.nan)
