"""The words that the recogniser knows, and how common they are."""

from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np

from onoma.recovery.catalogue.english import english_log_probs
from onoma.recovery.catalogue.letters import letter_symbols, spellings_of
from onoma.recovery.catalogue.sounds import Sounds
from onoma_kws.arrays import Floats
from onoma_kws.search.matching import WeightedTrie
from onoma_kws.search.trie import Trie
from onoma_kws.spelling import fold, is_filler, lower

RARE = -17.0  # the log probability of a word that the counts lack
POSSESSIVE = "'s"


def stem(word: str) -> str:
    return word.removesuffix(POSSESSIVE) or word


def key_of(name: str) -> str:
    """The form in which two names are the same."""
    return " ".join(fold(name).replace("-", " ").split())


class KnownWords:
    """Counts come from the model, or else from general English.

    With no vocabulary, a word is known if it has a count.
    """

    def __init__(self, vocabulary: Collection[str] | None, sounds: Sounds | None) -> None:
        self._sounds = sounds
        if vocabulary is None and sounds is not None:
            vocabulary = sounds.word_ids
        self.is_closed = vocabulary is not None
        self.words = sorted({lower(word) for word in vocabulary or () if not is_filler(word)})
        self._set = set(self.words)

    def __contains__(self, word: object) -> bool:
        assert isinstance(word, str)
        if self.is_closed:
            return word in self._set or stem(word) in self._set
        return not np.isnan(english_log_probs([[stem(word)]])[0])

    def statistics(self, words: Sequence[str]) -> Floats:
        """[word, 3] as `Sounds.word_statistics`."""
        table = np.zeros((len(words), 3), np.float32)
        if self._sounds is None:
            table[:, 0] = np.nan_to_num(english_log_probs([[word] for word in words]), nan=RARE)
            return table
        ids = np.array([self._sounds.word_ids.get(word, -1) for word in words], np.int64)
        table[:, 0] = RARE
        table[ids >= 0] = self._sounds.word_statistics[ids[ids >= 0]]
        return table

    @cached_property
    def trie(self) -> WeightedTrie:
        """The spellings of `words`, weighted by a flattened frequency."""
        trie = Trie.from_strings(letter_symbols(spellings_of(self.words)))
        return WeightedTrie.from_priors(trie, 0.5 * self.statistics(self.words)[:, 0])
