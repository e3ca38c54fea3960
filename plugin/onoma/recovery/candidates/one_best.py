"""A segment's one-best: the words in which names are sought."""

from dataclasses import dataclass, field

import numpy as np

from onoma.recovery.candidates.words import Word, split_words, whole_words
from onoma_kws.lattice.paths import best_words
from onoma_kws.lattice.word_lattice import Lattice
from onoma_kws.search.greedy import greedy_words
from onoma_kws.utterance import Token, Utterance

_SAME_TIME = 0.05  # seconds


@dataclass(frozen=True)
class DecodedUtterance(Utterance):
    """One with the word lattice that a model's trigram made of its posteriors."""

    decoded: Lattice = field(kw_only=True)


@dataclass
class OneBest:
    first_pass: list[Token]  # the recogniser's output, to which edits refer
    words: list[Word]
    is_transcript: bool  # the first pass is the user's own text, in which only names may change
    # By word, the vocabulary's nearest to one that the posteriors spell outside it.
    nearest: dict[int, Token] = field(default_factory=dict)
    # By word at an anchor, the acoustic gain over the first pass up to the next anchor.
    gains: dict[int, float] = field(default_factory=dict)
    decoded: list[Token] | None = None  # the best path of a `DecodedUtterance`

    @staticmethod
    def from_utterance(utterance: Utterance, language: str) -> "OneBest":
        """Take the transcript, or else the greedy spelling, or else the lattice's best path.

        The greedy spelling keeps the sound of an OOV, which a closed vocabulary loses.
        """
        tokens = first_pass(utterance)
        if utterance.tokens is not None:
            return OneBest(tokens, split_words(tokens, language), True)
        has_both = utterance.posteriors is not None and utterance.lattice is not None
        searched = _greedy_tokens(utterance) if has_both else tokens
        one_best = OneBest(tokens, whole_words(searched, language), False)
        if isinstance(utterance, DecodedUtterance):
            one_best.decoded = _best_tokens(utterance.decoded)
        return one_best

    def in_vocabulary(self, first: int, stop: int) -> list[Token]:
        """Words [first, stop), each OOV giving way to its nearest known word if it has one."""
        return [
            self.nearest.get(index) or Token(word.text, word.start, word.end, word.confidence)
            for index, word in enumerate(self.words[first:stop], first)
        ]

    def anchors(self) -> list[tuple[int, int]]:
        """The (word, first-pass token) boundaries that fall at one time, with both ends."""
        anchors, other, tokens = [(0, 0)], 1, self.first_pass
        for index, word in enumerate(self.words[1:], 1):
            while other < len(tokens) and tokens[other].start < word.start - _SAME_TIME:
                other += 1
            if other < len(tokens) and tokens[other].start <= word.start + _SAME_TIME:
                anchors.append((index, other))
                other += 1
        return [*anchors, (len(self.words), len(tokens))]


def first_pass(utterance: Utterance) -> list[Token]:
    """Return what the recogniser wrote: its transcript, its best path or its best tokens."""
    if utterance.tokens is not None:
        return list(utterance.tokens)
    if utterance.lattice is None:
        return _greedy_tokens(utterance)
    return _best_tokens(utterance.lattice)


def _best_tokens(lattice: Lattice) -> list[Token]:
    return [Token(w.word, w.start, w.end, w.confidence) for w in best_words(lattice)]


def _greedy_tokens(utterance: Utterance) -> list[Token]:
    if utterance.posteriors is None:
        return []
    greedy, shift = greedy_words(utterance.posteriors), utterance.posteriors.frame_shift
    columns = greedy.first * shift, greedy.stop * shift, np.exp(greedy.log_prob)
    return list(map(Token, greedy.words, *(column.tolist() for column in columns)))
