"""A document as it is searched: its segments' one-bests, with their words end to end in arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from onoma.recovery.priors.sentences import SentenceModel
from onoma_kws.languages.spelling import stem
from onoma_kws.lattice.paths import best_arcs, spoken_arcs
from onoma_kws.lattice.word_lattice import Lattice
from onoma_kws.runtime.arrays import Floats, Ints, offsets_of
from onoma_kws.search.ctc import SparseFrames, SparsePosteriors
from onoma_kws.search.words import split_words
from onoma_kws.utterance import Segment, Token, Utterance, best_tokens

_MARGIN = 1.0  # seconds of the pause on each side of some words that go with them
_LEAST_CONFIDENCE = 0.01


@dataclass(frozen=True)
class OneBest:
    """The tokens in which names are sought, and the rest of a segment's evidence."""

    segment: Segment
    problem: str | None
    is_timed: bool
    names_only: bool
    first_pass: Sequence[Token]  # what the recogniser wrote, to which edits refer
    tokens: Sequence[Token]  # the best path of `hypotheses`, or else the first pass
    hypotheses: Lattice | None  # what rescoring chooses among, if there is a choice
    lattice: Lattice | None  # the recogniser's own, if it has more than one path
    greedy: Sequence[Token]
    posteriors: SparsePosteriors | None

    @staticmethod
    def from_utterance(utterance: Utterance, hypotheses: Lattice | None) -> "OneBest":
        """Keep what recovery needs. Dense posteriors would take 180 MB an hour."""
        lattice, dense = utterance.lattice, utterance.posteriors
        tokens, sparse = utterance.words, None
        if hypotheses is not None and hypotheses is not lattice:
            tokens = best_tokens(hypotheses)
        if dense is not None:
            frames = SparseFrames.from_posteriors(dense)
            sparse = SparsePosteriors(frames, dense.tokens, dense.frame_shift)
        lattice = lattice if lattice and lattice.num_arcs >= lattice.num_states else None
        facts = utterance.segment, utterance.problem, utterance.is_timed, utterance.names_only
        return OneBest(
            *facts, utterance.words, tokens, hypotheses, lattice, utterance.greedy, sparse
        )


class Document:
    """Its arrays have one entry a word. NaN marks what is not known.

    Attributes:
        first_word: [segment + 1] where each segment's words start.
        said: [segment] its words as spoken, in lower case.
        phrase: words that one name may hold share a number.
        start, end: seconds in the segment.
        log_prob: out of context, and without a possessive ending.
        lift: what the words before it add to that.
        surprisal: minus the log of the recogniser's confidence.
        capitalised: 0, 1, or 2 if it is all in capitals, where case says something.
        nearest: for each OOV that was decoded from posteriors, the known word that is written for
            it unless a name is.
    """

    def __init__(
        self, one_bests: Sequence[OneBest], model: SentenceModel, nearest: Mapping[str, str]
    ) -> None:
        self.one_bests, self.model, self.nearest = one_bests, model, nearest
        by_segment = [split_words(each.tokens, model.language) for each in one_bests]
        self.words = list(chain.from_iterable(by_segment))
        self.first_word = offsets_of(list(map(len, by_segment)))
        self.segment = np.repeat(np.arange(len(one_bests)), np.diff(self.first_word))
        columns = list(zip(*self.words, strict=True)) or [()] * 9
        texts, self.spoken, start, end, confidence, _, _, joins, opens = columns[:9]
        self.start, self.end = np.array(start, float), np.array(end, float)
        self.phrase = np.cumsum(~np.array(joins, bool))
        stated = np.array(confidence if len(set(confidence)) > 1 else [None] * len(texts), float)
        self.surprisal = -np.log(np.clip(stated, _LEAST_CONFIDENCE, 1))
        text = "".join(texts)
        self.is_lower, self.is_upper = text.islower(), text.isupper() and len(texts) > 2
        capitals = [(each != each.lower()) + each[1:].isupper() for each in texts]
        is_telling = ~np.array(opens, bool) & (not self.is_lower and not self.is_upper)
        self.capitalised = np.where(is_telling, capitals, np.nan)

        # A number is said as several words, whose scores are summed.
        said = [" ".join(word.spoken for word in each).split() for each in by_segment]
        owner = np.repeat(np.arange(len(texts)), [len(each.split()) for each in self.spoken])
        log_probs = model.vocabulary.log_probs(list(map(stem, chain.from_iterable(said))))
        self.log_prob = np.bincount(owner, log_probs, len(texts)).astype(float)
        self.lift = np.bincount(owner, model.lifts(said), len(texts)).astype(float)
        self.said = said

    def __len__(self) -> int:
        return len(self.words)

    def text(self, first: int, stop: int) -> str:
        """Return words [first, stop) as written, without their punctuation."""
        return " ".join(word.text for word in self.words[first:stop])

    @cached_property
    def posteriors(self) -> SparsePosteriors | None:
        held = [each.posteriors for each in self.one_bests]
        if (sample := next(filter(None, held), None)) is None:
            return None
        frames = [each.frames if each else SparseFrames.from_posteriors(None) for each in held]
        return SparsePosteriors(SparseFrames.concatenate(frames), sample.tokens, sample.frame_shift)

    @cached_property
    def acoustic_cost(self) -> Floats:
        """How much worse each word of a lattice fits its audio than the document's words do."""
        scores, seconds = np.concatenate(list(map(_token_acoustics, self.one_bests)), axis=1)
        if not np.nan_to_num(scores).any():
            return np.full(len(self), np.nan)
        cost = np.nanmedian(scores / np.maximum(seconds, 0.01)) * seconds - scores
        # Half a nat keeps a CTC model's near-perfect words from setting the scale.
        cost = np.log1p(np.maximum(cost / (np.nanquantile(np.abs(cost), 0.75) + 0.5), 0))
        first_token = offsets_of([len(each.tokens) for each in self.one_bests])
        return cost[first_token[self.segment] + [word.token for word in self.words]]

    def room(self, segment: Ints, first: Ints, stop: Ints) -> tuple[Floats, Floats]:
        """Return the time from the end of the word before words [first, stop) to the one after."""
        start, end = np.append(self.start, 0), np.append(self.end, 0)
        opens, closes = first == self.first_word[segment], stop == self.first_word[segment + 1]
        before, after = np.where(opens, 0, end[first - 1]), np.where(closes, np.inf, start[stop])
        low, high = np.where(first < stop, [start[first], end[stop - 1]], [before, before])
        return np.maximum(low - _MARGIN, before), np.minimum(high + _MARGIN, after)


def _token_acoustics(one_best: OneBest) -> Floats:
    """[2, token] the acoustic score and the seconds of each token and the silence after it."""
    if (lattice := one_best.hypotheses) is None:
        return np.full((2, len(one_best.tokens)), np.nan)
    arcs = best_arcs(lattice)
    token = np.cumsum(spoken_arcs(lattice)[arcs])
    seconds = lattice.time[lattice.target[arcs]] - lattice.time[lattice.source[arcs]]
    return np.stack([np.bincount(token, each, 1)[1:] for each in (lattice.acoustic[arcs], seconds)])
