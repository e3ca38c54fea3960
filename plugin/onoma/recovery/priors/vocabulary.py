"""The words that the recogniser knows, and how common any word is in its language."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property, lru_cache

import numpy as np

from onoma_kws.languages import ELIDED_WORD, ELIDING_LETTER
from onoma_kws.languages.spelling import is_filler, lower, stem
from onoma_kws.runtime.arrays import Floats
from onoma_kws.search.letters import letter_symbols, spellings_of
from onoma_kws.search.matching import EditCosts, WeightedTrie
from onoma_kws.search.trie import Trie

UNSEEN = -20.0  # the log probability of a word that the counts lack; their rarest have -18.4
COMMON = -11.0  # that from which a word is more often itself than a name
RARE = -13.8  # that of about the 30,000th word
VERY_RARE = -17.8  # that under which a word is most often a misspelling
_NEAREST_COSTS = (8.0, 15.0, 40.0)
_ELIDED = re.compile(rf"({ELIDED_WORD})'({ELIDING_LETTER}\w*)?")


class Vocabulary:
    """Where the recogniser's words are not stated, it is taken to know all but the rare ones."""

    def __init__(self, words: Collection[str] | None, frequencies: Mapping[str, float]) -> None:
        self.is_closed = words is not None
        self.words = sorted({lower(word) for word in words or () if not is_filler(word)})
        self._set, self._frequencies = set(self.words), frequencies
        self.log_prob = lru_cache(1 << 15)(self._log_prob)

    def __contains__(self, word: object) -> bool:
        assert isinstance(word, str)
        if self.is_closed:
            return word in self._set or stem(word) in self._set
        return self.log_prob(stem(word)) > RARE

    def _log_prob(self, word: str) -> float:
        """Return the natural log probability of a lower-case word, out of context."""
        if frequency := self._frequencies.get(word):
            return math.log(frequency)
        if elided := _ELIDED.fullmatch(word):  # wordfreq counts c'est as c and est
            rest = self.log_prob(elided[2]) if elided[2] else 0.0
            return max(self.log_prob(elided[1]) + rest, UNSEEN)
        if word != stem(word):
            return max(self.log_prob(stem(word)) - 3, UNSEEN)
        return RARE if word in self._set else UNSEEN

    def log_probs(self, words: Sequence[str]) -> Floats:
        return np.fromiter(map(self.log_prob, words), np.float64, len(words))

    def nearest(self, words: Sequence[str], costs: EditCosts) -> dict[str, str]:
        """Return, for each word, the likeliest of the recogniser's own to be misspelt so."""
        found: dict[str, str] = {}
        for (
            most_cost
        ) in _NEAREST_COSTS:  # most have a near one, which a narrow search finds quickly
            if waiting := [word for word in words if word not in found]:
                limits = np.full(len(waiting), -np.inf), np.full(len(waiting), most_cost)
                queries = letter_symbols(spellings_of(waiting))
                query, row, _ = self._trie.shortlist(queries, costs, *limits, keep=1)
                found |= {waiting[q]: self.words[r] for q, r in zip(query, row, strict=True)}
        return found

    @cached_property
    def _trie(self) -> WeightedTrie:
        """The spellings of `words`, weighted by a flattened frequency."""
        trie = Trie.from_strings(letter_symbols(spellings_of(self.words)))
        return WeightedTrie.from_priors(trie, 0.25 * self.log_probs(self.words))
