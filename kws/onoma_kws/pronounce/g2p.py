"""Grapheme-to-phoneme conversion by a joint n-gram of letters and their sounds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from onoma_kws.arrays import Ints, Ragged, load_array, save_arrays
from onoma_kws.ngram import NgramModel, estimate
from onoma_kws.pronounce.alignment import align
from onoma_kws.pronounce.beam import search_words
from onoma_kws.pronounce.record import Pronunciations, code_points

_ORDER = 7
_LEAST_WIDTH = 16


@dataclass(frozen=True, eq=False)
class G2p:
    letter: Ints  # [graphone] code point, ascending
    sounds: Ints  # [graphone, 2] phone ids
    ngram: NgramModel  # over graphones, from the end of a word to its start

    @staticmethod
    def train(words: Sequence[str], phones: Ragged) -> "G2p":
        alignment = align(code_points(words), phones)
        values, offsets = alignment.words.values, alignment.words.offsets
        backwards = Ragged(values[::-1].copy(), offsets[-1] - offsets[::-1])
        graphones = [str(graphone) for graphone in range(len(alignment.letter))]
        return G2p(alignment.letter, alignment.phones, estimate(backwards, graphones, _ORDER))

    @cached_property
    def alphabet(self) -> frozenset[str]:
        return frozenset(map(chr, np.unique(self.letter)))

    def pronounce(self, words: Sequence[str], count: int) -> Pronunciations:
        """Up to `count` pronunciations of each word; none if it has a letter that is unknown."""
        letters = code_points(words)
        choices = np.stack(
            [np.searchsorted(self.letter, letters.values, side) for side in ("left", "right")], 1
        )
        unknown = np.concatenate([[0], np.cumsum(choices[:, 0] == choices[:, 1])])
        usable = np.flatnonzero((np.diff(unknown[letters.offsets]) == 0) & (letters.lengths > 0))
        positions = Ragged(np.arange(len(choices)), letters.offsets).take(usable)
        phones, offsets, word, log_prob = search_words(
            self.ngram.trie,
            self.ngram.start,
            self.ngram.end,
            self.sounds,
            choices[positions.values],
            positions.offsets,
            max(_LEAST_WIDTH, 3 * count),
            count,
        )
        return Pronunciations(Ragged(phones, offsets), usable[word].astype(np.int32), log_prob)

    def save(self, directory: Path) -> None:
        save_arrays(directory, letter=self.letter, sounds=self.sounds)
        self.ngram.save(directory)

    @staticmethod
    def load(directory: Path) -> "G2p":
        letter, sounds = load_array(directory, "letter"), load_array(directory, "sounds")
        return G2p(letter, sounds, NgramModel.load(directory))
