"""A run of segments, with the words of their one-bests laid end to end in arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from onoma.recovery.candidates.one_best import OneBest
from onoma.recovery.priors.sentences import SentenceModel
from onoma_kws.lattice.paths import best_arcs, spoken_arcs
from onoma_kws.lattice.posteriors import Posteriors
from onoma_kws.lattice.word_lattice import Lattice
from onoma_kws.runtime.arrays import Bools, Floats, Ints, Ragged, offsets_of
from onoma_kws.search.ctc import CtcScorer
from onoma_kws.search.greedy import likely_spellings
from onoma_kws.search.letters import spellings_of
from onoma_kws.utterance import Utterance

_MARGIN = 1.0  # seconds of silence round a span that are scored with it
_LEAST_CONFIDENCE = 0.01
ENOUGH_WORDS, _SAMPLED = 100, 1500  # to tell a recogniser's habits; and the most that are read
_ENOUGH_TO_TELL = 30  # words whose confidences, if all the same, are no confidences


@dataclass(frozen=True)
class Block:
    """Its utterances all have posteriors, or all lack them. NaN marks what is not known."""

    utterances: Sequence[Utterance]
    one_bests: Sequence[OneBest]
    first_word: Ints  # [utterance + 1]
    spoken: list[str]  # [word]
    letters: Ints  # [word] its length
    utterance: Ints
    phrase: Ints  # words that one name may hold share a number
    start: Floats  # seconds in the segment
    end: Floats
    surprisal: Floats  # minus the log of the recogniser's confidence
    capitalised: Floats  # 1 or 0, where case says something
    log_prob: Floats  # out of context
    is_oov: Bools
    fluency: float  # the mean lift of a word from its context: a poor recogniser writes nonsense

    @staticmethod
    def from_one_bests(
        utterances: Sequence[Utterance], one_bests: Sequence[OneBest], model: SentenceModel
    ) -> "Block":
        words = [word for each in one_bests for word in each.words]
        spoken, lengths = [each.spoken for each in words], [len(each.words) for each in one_bests]
        utterance = np.repeat(np.arange(len(lengths)), lengths)
        confidence = np.array([each.confidence for each in words], np.float64)
        if len(words) >= _ENOUGH_TO_TELL and np.ptp(confidence) == 0:
            confidence[:] = np.nan
        text = "".join(each.text for each in words)
        is_cased = not (text.islower() or text.isupper())
        capitalised = np.array([not each.text.islower() for each in words], np.float64)
        is_telling = np.array([is_cased and not each.opens for each in words], bool)
        parts = [each.split() for each in spoken]
        owner = np.repeat(np.arange(len(words)), [len(each) for each in parts])
        said = [part for each in parts for part in each]
        return Block(
            utterances,
            one_bests,
            offsets_of(lengths),
            spoken,
            np.array([len(each) for each in spoken], np.int64),
            utterance,
            np.cumsum([not each.joins for each in words], dtype=np.int64) + utterance,
            np.array([each.start for each in words]),
            np.array([each.end for each in words]),
            -np.log(np.maximum(confidence, _LEAST_CONFIDENCE)),
            np.where(is_telling, capitalised, np.nan),
            np.bincount(owner, model.unigram_log_probs(said), len(words)).astype(np.float64),
            np.bincount(owner, [part not in model.vocabulary for part in said], len(words)) > 0,
            float(model.lifts([said[:_SAMPLED]]).mean()) if len(words) >= ENOUGH_WORDS else np.nan,
        )

    @cached_property
    def posteriors(self) -> list[Posteriors]:
        return [each.posteriors for each in self.utterances if each.posteriors is not None]

    @cached_property
    def ctc_cost(self) -> Floats:
        """[word] minus the log probability that its frames spell it."""
        each = np.arange(len(self.spoken))
        if not self.posteriors:
            return np.full(len(each), np.nan)
        if not self.one_bests[0].is_transcript:
            return self.surprisal if not np.isnan(self.surprisal).any() else np.zeros(len(each))
        return -self.ctc(each, each + 1, spellings_of(self.spoken))

    @cached_property
    def acoustic_cost(self) -> Floats:
        """[word] how much worse a word of a lattice fits its audio than the block's words do."""
        if self.posteriors or self.one_bests[0].is_transcript:
            return np.full(len(self.spoken), np.nan)
        scores, seconds = np.concatenate([_word_acoustics(u.lattice) for u in self.utterances], 1)
        if not scores.any():
            return np.full(len(scores), np.nan)
        cost = np.median(scores / np.maximum(seconds, 0.01)) * seconds - scores
        # Half a nat keeps a CTC model's near-perfect words from setting the scale.
        return np.maximum(cost / (np.quantile(np.abs(cost), 0.75) + 0.5), 0)

    def room(self, first: Ints, stop: Ints, utterance: Ints) -> tuple[Floats, Floats]:
        """The time from the end of the word before words [first, stop) to the one after."""
        start, end = np.append(self.start, 0), np.append(self.end, 0)
        opens, closes = first == self.first_word[utterance], stop == self.first_word[utterance + 1]
        return (
            np.maximum(start[first] - _MARGIN, np.where(opens, 0, end[first - 1])),
            np.minimum(end[stop - 1] + _MARGIN, np.where(closes, np.inf, start[stop])),
        )

    def ctc(self, first: Ints, stop: Ints, spellings: Ragged) -> Floats:
        """Return the CTC log probability of each spelling in the place of words [first, stop)."""
        scores, frames = np.zeros(len(first)), self._frames(first, stop)
        order = np.argsort(first, kind="stable")
        cuts = np.searchsorted(first[order], self.first_word).tolist()
        for scorer, (low, high) in zip(self._scorers, pairwise(cuts), strict=True):
            if low < high:
                scores[order[low:high]] = scorer.scores(order[low:high], *frames, spellings)
        return scores

    def spell_out(self, first: Ints, stop: Ints, keep: int) -> list[list[str]]:
        """Return the posteriors' `keep` likeliest spellings for words [first, stop)."""
        columns = (each.tolist() for each in (self.utterance[first], *self._frames(first, stop)))
        return [
            likely_spellings(self._scorers[number], low, high, keep)
            for number, low, high in zip(*columns, strict=True)
        ]

    @cached_property
    def _scorers(self) -> list[CtcScorer]:
        return list(map(CtcScorer, self.posteriors))

    def _frames(self, first: Ints, stop: Ints) -> tuple[Ints, Ints]:
        utterance = self.utterance[first]
        sizes = np.array([(each.frame_shift, len(each.log_probs)) for each in self.posteriors])
        shift, count = sizes[utterance].T
        frames = np.minimum(np.stack(self.room(first, stop, utterance)) / shift, count)
        low, high = np.rint(frames).astype(np.int64)
        return low, np.maximum(low, high)


def _word_acoustics(lattice: Lattice | None) -> Floats:
    """[2, word] the acoustic score and the seconds of each best word and the silence after it."""
    if lattice is None:
        return np.zeros((2, 0))
    arcs = best_arcs(lattice)
    word = np.cumsum(spoken_arcs(lattice)[arcs])
    seconds = lattice.time[lattice.target[arcs]] - lattice.time[lattice.source[arcs]]
    totals = [np.bincount(word, column, 1)[1:] for column in (lattice.acoustic[arcs], seconds)]
    return np.stack(totals)
