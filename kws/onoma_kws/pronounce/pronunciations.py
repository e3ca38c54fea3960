"""The pronunciations of a batch of words, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from onoma_kws.runtime.arrays import Floats, Ints, Ragged, offsets_of


@dataclass(frozen=True)
class Pronunciations:
    """One row a pronunciation. A word's rows, if any, are distinct, the likeliest first."""

    phones: Ragged  # phone ids
    word: Ints  # [row] int32, ascending: an index into the words that were asked for
    log_prob: Floats  # [row] float32: the natural log of its probability, given the spelling

    def first_rows(self, num_words: int) -> Ints:
        """Word `i` has the rows from `first_rows[i]` up to `first_rows[i + 1]`."""
        return offsets_of(np.bincount(self.word, minlength=num_words))

    @staticmethod
    def merge(parts: Sequence[tuple["Pronunciations", Ints]]) -> "Pronunciations":
        """Join parts, each with the new index of each of its words."""
        parts = [each for each in parts if len(each[0].word)] or parts[:1]
        word = np.concatenate([index[part.word] for part, index in parts]).astype(np.int32)
        if len(parts) == 1 and (word[:-1] <= word[1:]).all():
            return replace(parts[0][0], word=word)
        order = np.argsort(word, kind="stable")
        return Pronunciations(
            Ragged.concatenate([part.phones for part, _ in parts]).take(order),
            word[order],
            np.concatenate([part.log_prob for part, _ in parts])[order],
        )
