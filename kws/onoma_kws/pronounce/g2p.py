"""Grapheme-to-phoneme conversion by a joint n-gram of letters and their sounds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from onoma_kws.ngram import NgramModel, estimate
from onoma_kws.pronounce.alignment import align
from onoma_kws.pronounce.beam import Beam, search_words
from onoma_kws.pronounce.pronunciations import Pronunciations
from onoma_kws.runtime.arrays import Floats, Ints, Ragged, code_points, load_array, save_arrays

_ORDER = 7
_WIDTH = 16
_UNKNOWN_LETTER = -8.0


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
        return self._search(words, max(_WIDTH, 3 * count), count)[0]

    def log_probs(self, words: Sequence[str]) -> Floats:
        """Return the natural log probability of each spelling's best graphones, shape [N]."""
        return self._search(words, _WIDTH // 2, 0)[1]

    def _search(
        self, words: Sequence[str], width: int, count: int
    ) -> tuple[Pronunciations, Floats]:
        letters = code_points(words)
        choices = np.stack(
            [np.searchsorted(self.letter, letters.values, side) for side in ("left", "right")], 1
        )
        unknown = np.concatenate([[0], np.cumsum(choices[:, 0] == choices[:, 1])])
        usable = np.flatnonzero((np.diff(unknown[letters.offsets]) == 0) & (letters.lengths > 0))
        kept = Ragged(choices, letters.offsets).take(usable)
        model, most = self.ngram, count * len(usable)
        phones = np.empty(2 * count * len(kept.values), np.int32)
        offsets = np.zeros(most + 1, np.int64)
        word, log_prob = np.empty(most, np.int32), np.empty(most, np.float32)
        best = np.empty(len(usable), np.float32)
        beam = Beam.of(kept.offsets, width, len(self.sounds))
        inputs = model.trie, model.start, model.end, self.sounds, kept.values, kept.offsets
        rows = search_words(*inputs, beam, count, (phones, offsets, word, log_prob, best))
        scores = (_UNKNOWN_LETTER * letters.lengths).astype(np.float32)
        scores[usable] = best
        said = Ragged(phones[: offsets[rows]].copy(), offsets[: rows + 1])
        return Pronunciations(said, usable[word[:rows]].astype(np.int32), log_prob[:rows]), scores

    def save(self, directory: Path) -> None:
        save_arrays(directory, letter=self.letter, sounds=self.sounds)
        self.ngram.save(directory)

    @staticmethod
    def load(directory: Path) -> "G2p":
        letter, sounds = load_array(directory, "letter"), load_array(directory, "sounds")
        return G2p(letter, sounds, NgramModel.load(directory))
