"""A segment's lattice with its hits, and with the posteriors' own words, beside its best path."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress, product

import numpy as np

from onoma.recovery.candidates.one_best import DecodedUtterance, OneBest
from onoma.recovery.hits.edits import ChosenHit
from onoma.recovery.options import Weights
from onoma.recovery.priors.sentences import SentenceModel, around
from onoma_kws.languages.spelling import lower
from onoma_kws.lattice.paths import best_words
from onoma_kws.lattice.splices import Splice, SplicedWord, splice, with_own_words
from onoma_kws.lattice.word_lattice import Lattice
from onoma_kws.utterance import Token, Utterance, one_path

_MOST_COMBINED = 5  # hits in one region of which every subset is tried

_Anchors = Sequence[tuple[int, int]]


@dataclass(frozen=True)
class Spliced:
    lattice: Lattice
    hits: dict[int, ChosenHit]  # by word id: each word of each hit has an id of its own
    is_decoded: bool  # made from the posteriors, under the model's general trigram


@dataclass
class _Region:
    first: int  # of the anchors
    last: int
    hits: list[ChosenHit]


def log_odds(probability: float) -> float:
    probability = min(max(probability, 1e-4), 1 - 1e-4)
    return math.log(probability / (1 - probability))


def splice_hits(
    utterance: Utterance,
    one_best: OneBest,
    hits: Sequence[ChosenHit],
    weights: Weights,
    model: SentenceModel,
) -> Spliced:
    """A hit scores as the best words for its place do, plus its weighted log odds."""
    lattice, is_upper = utterance.lattice, "".join(w.text for w in one_best.first_pass).isupper()
    if isinstance(utterance, DecodedUtterance):
        lattice = _with_known_words(utterance.decoded, one_best, is_upper)
        if not hits:
            return Spliced(lattice, {}, True)
        best = [Token(each.word, each.start, each.end) for each in best_words(lattice)]
        one_best = replace(one_best, first_pass=best, gains={})
    anchors = one_best.anchors()
    if lattice is None or (one_best.words and not one_best.first_pass):
        lattice = one_path(one_best.in_vocabulary(0, len(one_best.words)))
        anchors = [(index, index) for index in range(len(one_best.words) + 1)]
        one_best = replace(one_best, gains={})
    lattice = with_own_words(lattice)
    words = _Words(lattice, one_best, is_upper)
    to_acoustic = lattice.lm_scale / lattice.acoustic_scale
    plain = _known_splices(one_best, anchors, words, model)
    splices = list(plain.values())
    for region in _regions(anchors, hits):
        (low, first), (high, stop) = anchors[region.first], anchors[region.last]
        inside = [plain[each] for each in range(region.first, region.last) if each in plain]
        better = [each for each in inside if each.acoustic + to_acoustic * each.lm > 0]
        acoustic, lm = sum(each.acoustic for each in better), sum(each.lm for each in better)
        for taken in _subsets(region.hits):
            odds = sum(log_odds(each.probability) - log_odds(weights.threshold) for each in taken)
            gain = acoustic + to_acoustic * weights.hit * odds
            splices.append(Splice(first, stop, words.chain(low, high, taken), gain, lm))
    lattice = splice(replace(lattice, words=words.written), splices)
    return Spliced(lattice, words.hits, isinstance(utterance, DecodedUtterance))


def _with_known_words(lattice: Lattice, one_best: OneBest, is_upper: bool) -> Lattice:
    """Each OOV gives way to its nearest known word, so that only a hit writes a new word."""
    if not one_best.nearest:
        return lattice
    case = str.upper if is_upper else str
    known = {case(one_best.words[n].text): case(each.text) for n, each in one_best.nearest.items()}
    ids: dict[str, int] = {}
    new = [ids.setdefault(known.get(word, word), len(ids)) for word in lattice.words]
    return replace(lattice, words=list(ids), word=np.array(new, np.int32)[lattice.word])


class _Words:
    """Gives ids to the words that are spliced into one lattice."""

    def __init__(self, lattice: Lattice, one_best: OneBest, is_upper: bool) -> None:
        self.written = list(lattice.words)
        self.hits: dict[int, ChosenHit] = {}
        self._one_best = one_best
        self._ids = {lower(word): number for number, word in enumerate(self.written)}
        self._of_hit: dict[int, list[SplicedWord]] = {}
        self._is_upper = is_upper

    def chain(self, low: int, high: int, hits: Sequence[ChosenHit] = ()) -> list[SplicedWord]:
        """One-best words [low, high), with the given hits in their places."""
        chain: list[SplicedWord] = []
        for hit in hits:
            chain += map(self._plain, self._one_best.in_vocabulary(low, hit.candidate.first))
            chain += self._hit(hit)
            low = hit.candidate.stop
        return [*chain, *map(self._plain, self._one_best.in_vocabulary(low, high))]

    def _plain(self, said: Token) -> SplicedWord:
        number = self._ids.setdefault(lower(said.text), len(self.written))
        if number == len(self.written):
            self.written.append(said.text.upper() if self._is_upper else said.text)
        confidence = 1.0 if said.confidence is None else said.confidence
        return SplicedWord(number, said.start, said.end, confidence)

    def _hit(self, hit: ChosenHit) -> list[SplicedWord]:
        if hit.row not in self._of_hit:
            candidate, chain = hit.candidate, self._of_hit.setdefault(hit.row, [])
            parts = hit.text.split()
            start = candidate.start
            per_letter = (candidate.end - start) / sum(map(len, parts))
            for part in parts:
                end = start + per_letter * len(part)
                chain.append(SplicedWord(len(self.written), start, end, hit.probability))
                self.hits[len(self.written)], start = hit, end
                self.written.append(part)
        return self._of_hit[hit.row]


def _known_splices(
    one_best: OneBest, anchors: _Anchors, words: _Words, model: SentenceModel
) -> dict[int, Splice]:
    """By anchor, the one-best's known words where they differ from the first pass's."""
    regions = [
        (number, *anchors[number], *anchors[number + 1])
        for number in range(len(anchors) - 1)
        if anchors[number][0] in one_best.gains
    ]
    if not regions:
        return {}
    first_pass, replacements = [lower(each.text) for each in one_best.first_pass], []
    for _, low, first, high, stop in regions:
        for middle in (
            [each.text for each in one_best.in_vocabulary(low, high)],
            first_pass[first:stop],
        ):
            replacements.append(around(first_pass, first, stop, middle))
    alone, left, right = model.fits(replacements)
    ours, theirs = (alone + np.nan_to_num(left + right)).reshape(-1, 2).T
    return {
        number: Splice(first, stop, words.chain(low, high), one_best.gains[low], gain)
        for (number, low, first, high, stop), gain in zip(regions, ours - theirs, strict=True)
    }


def _regions(anchors: _Anchors, hits: Sequence[ChosenHit]) -> list[_Region]:
    """The hits, gathered between the nearest anchors round them."""
    boundaries, regions = [ours for ours, _ in anchors], list[_Region]()
    for hit in hits:
        first = min(bisect_right(boundaries, hit.candidate.first) - 1, len(boundaries) - 2)
        last = max(bisect_left(boundaries, hit.candidate.stop), first + 1)
        if regions and first < regions[-1].last:
            regions[-1].last = max(regions[-1].last, last)
            regions[-1].hits.append(hit)
        else:
            regions.append(_Region(first, last, [hit]))
    return regions


def _subsets(hits: list[ChosenHit]) -> list[list[ChosenHit]]:
    if len(hits) > _MOST_COMBINED:
        floors = sorted({each.probability for each in hits})
        return [[each for each in hits if each.probability >= floor] for floor in floors]
    masks = product((True, False), repeat=len(hits))
    return [list(compress(hits, mask)) for mask in masks if any(mask)]
