"""A run of segments on one story, with their drafts laid end to end in arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from onoma.recovery.search.draft import Draft
from onoma_kws.arrays import Bools, Floats, Ints, Ragged, offsets_of
from onoma_kws.lattice.paths import best_arcs, spoken_arcs
from onoma_kws.lattice.record import Lattice
from onoma_kws.posteriors import Posteriors
from onoma_kws.search.ctc import CtcScorer
from onoma_kws.search.spelling_out import likely_spellings
from onoma_kws.spelling import lower
from onoma_kws.utterance import Utterance

_USUAL_CONFIDENCE = 0.9
_MARGIN = 1.0  # seconds of silence round a stretch that are scored with it


@dataclass(frozen=True)
class Passage:
    utterances: Sequence[Utterance]
    drafts: Sequence[Draft]
    first_word: Ints  # [utterance + 1]
    words: list[str]  # lower case
    letters: Ints  # [word] its length
    utterance: Ints
    start: Floats  # [word] seconds in its segment
    end: Floats
    confidence: Floats
    is_unknown: Bools

    @staticmethod
    def from_drafts(utterances: Sequence[Utterance], drafts: Sequence[Draft]) -> "Passage":
        words = [word for draft in drafts for word in draft.words]
        lengths = [len(draft.words) for draft in drafts]
        stated = [_USUAL_CONFIDENCE if w.confidence is None else w.confidence for w in words]
        return Passage(
            utterances,
            drafts,
            offsets_of(lengths),
            [lower(each.word) for each in words],
            np.array([len(each.word) for each in words], np.int64),
            np.repeat(np.arange(len(drafts)), lengths),
            np.array([each.start for each in words]),
            np.array([each.end for each in words]),
            np.array(stated),
            np.array([flag for draft in drafts for flag in draft.is_unknown], bool),
        )

    @property
    def has_posteriors(self) -> bool:
        return self.drafts[0].has_posteriors

    def room(self, first: Ints, stop: Ints, utterance: Ints) -> tuple[Floats, Floats]:
        """The time from the end of the word before words [first, stop) to the one after."""
        start, end = np.append(self.start, 0), np.append(self.end, 0)
        opens, closes = first == self.first_word[utterance], stop == self.first_word[utterance + 1]
        low, high = start[first] - _MARGIN, end[stop - 1] + _MARGIN
        return (
            np.maximum(low, np.where(opens, 0, end[first - 1])),
            np.minimum(high, np.where(closes, np.inf, start[stop])),
        )

    def ctc(self, first: Ints, stop: Ints, spellings: Ragged) -> Floats:
        """The CTC score of each spelling in the place of words [first, stop)."""
        scores, frames = np.zeros(len(first)), self._frames(first, stop)
        order = np.argsort(first, kind="stable")
        cuts = np.searchsorted(first[order], self.first_word).tolist()
        for scorer, (low, high) in zip(self._scorers, pairwise(cuts), strict=True):
            if low < high:
                scores[order[low:high]] = scorer.scores(order[low:high], *frames, spellings)
        return scores

    def spell_out(self, first: Ints, stop: Ints, keep: int) -> list[list[str]]:
        columns = (each.tolist() for each in (self.utterance[first], *self._frames(first, stop)))
        return [
            likely_spellings(self._scorers[number], low, high, keep)
            for number, low, high in zip(*columns, strict=True)
        ]

    @cached_property
    def posteriors(self) -> list[Posteriors]:
        return [each.posteriors for each in self.utterances if each.posteriors is not None]

    @cached_property
    def _scorers(self) -> list[CtcScorer]:
        return list(map(CtcScorer, self.posteriors))

    def _frames(self, first: Ints, stop: Ints) -> tuple[Ints, Ints]:
        utterance = self.utterance[first]
        shift, count = np.array([(p.frame_shift, len(p.log_probs)) for p in self.posteriors])[
            utterance
        ].T
        frames = np.minimum(np.stack(self.room(first, stop, utterance)) / shift, count)
        low, high = np.rint(frames).astype(np.int64)
        return low, high

    def acoustic_misfit(self) -> Floats:
        """How much worse each first-pass word fits its audio than the passage's words do."""
        scores, seconds = np.concatenate(
            [_word_acoustics(each.lattice) for each in self.utterances], axis=1
        )
        if not scores.any():
            return np.zeros(len(scores))
        misfit = np.median(scores / np.maximum(seconds, 0.01)) * seconds - scores
        # Half a nat keeps a CTC model's near-perfect words from setting the scale.
        return misfit / (np.quantile(np.abs(misfit), 0.75) + 0.5)


def _word_acoustics(lattice: Lattice | None) -> Floats:
    """[2, word] the acoustic score and the seconds of each best word and the silence after it."""
    if lattice is None:
        return np.zeros((2, 0))
    arcs = best_arcs(lattice)
    word = np.cumsum(spoken_arcs(lattice)[arcs])
    seconds = lattice.time[lattice.target[arcs]] - lattice.time[lattice.source[arcs]]
    totals = [np.bincount(word, column, 1)[1:] for column in (lattice.acoustic[arcs], seconds)]
    return np.stack(totals)
