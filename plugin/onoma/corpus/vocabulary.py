"""Matching written words to a recogniser's vocabulary."""

from collections.abc import Iterable

from onoma_kws.languages.spelling import fold, lower

_ACCENTED_SHARE = 0.01  # fewer are loan words in a vocabulary that otherwise drops accents


class VocabularyKeys:
    def __init__(self, words: Iterable[str]) -> None:
        self.words = frozenset(map(lower, words))
        accented = sum(fold(word) != word for word in self.words)
        self._keeps_accents = accented >= _ACCENTED_SHARE * len(self.words)

    def key(self, written: str) -> str:
        """The word as this recogniser would write it: Café is cafe where it drops accents."""
        word = lower(written)
        return word if self._keeps_accents or word in self.words else fold(word)
