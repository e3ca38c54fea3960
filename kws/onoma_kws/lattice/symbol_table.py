"""One numbering of the words of many lattices."""

from collections.abc import Sequence

import numpy as np

from onoma_kws.lattice.word_lattice import EPSILON, Lattice
from onoma_kws.runtime.arrays import Ints


class SymbolTable:
    """The given words keep their ids, and new ones are appended."""

    def __init__(self, words: Sequence[str]) -> None:
        self._given, self.words = words, list(words)
        self._ids = {word: number for number, word in reversed(list(enumerate(words)))}

    def labels(self, lattice: Lattice) -> Ints:
        """The id in this table of each arc's word."""
        if lattice.words is self._given:
            return lattice.word
        used, inverse = np.unique(lattice.word, return_inverse=True)
        own = [self._id(lattice.words[word]) if word else EPSILON for word in used.tolist()]
        return np.array(own, np.int32)[inverse]

    def _id(self, word: str) -> int:
        if word not in self._ids:
            self._ids[word] = len(self.words)
            self.words.append(word)
        return self._ids[word]
