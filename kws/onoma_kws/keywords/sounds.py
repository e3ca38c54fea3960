"""Finding the indexed runs of words that are close to a keyword, in phones or in letters."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from onoma_kws.arrays import Floats, Ints, Ragged, load_array, offsets_of, save_arrays
from onoma_kws.keywords.places import unpack
from onoma_kws.pronounce.pronouncer import Pronouncer
from onoma_kws.search.ctc import spelt
from onoma_kws.search.matching import EditCosts, WeightedTrie, pair_scores
from onoma_kws.search.trie import Trie
from onoma_kws.search.variants import Variants, join

LONGEST = 48  # symbols; longer strings are matched word by word
_NEAREST = 100  # runs kept for each form of a keyword
# A match may cost this many nats, and this many more a symbol, up to a limit.
_BASE_COST, _COST_A_SYMBOL, _MOST_COST = 3.0, 2.0, 18.0


@dataclass(frozen=True)
class SoundTable:
    """The words of an index in one alphabet, and a trie of its runs of them."""

    words: Ragged  # symbols by word id; id 0 has none
    runs: WeightedTrie

    @staticmethod
    def from_words(words: Ragged, keys: Ints) -> "SoundTable":
        strings = _strings(words, keys)
        usable = (strings.lengths > 0) & (strings.lengths <= LONGEST)
        kept = Ragged(
            strings.values[np.repeat(usable, strings.lengths)], offsets_of(strings.lengths * usable)
        )
        priors = np.where(usable, 0, -np.inf)
        return SoundTable(words, WeightedTrie.from_priors(Trie.from_strings(kept), priors))

    def nearest(self, forms: Variants, costs: EditCosts) -> Ints:
        """The numbers of the runs that are closest to any form of a keyword."""
        strings = forms.strings.take(np.flatnonzero(forms.strings.lengths <= LONGEST))
        if not len(strings):
            return np.zeros(0, np.int64)
        most = np.minimum(_BASE_COST + _COST_A_SYMBOL * strings.lengths, _MOST_COST)
        return self.runs.shortlist(strings, costs.transposed(), -most, most, _NEAREST).row

    def log_probs(self, forms: Variants, keys: Ints, costs: EditCosts) -> Floats:
        """The log probability of hearing each run when the keyword is said."""
        each = np.arange(len(keys))
        heard = Variants.from_rows(_strings(self.words, keys), np.zeros(len(keys)), each, len(keys))
        return pair_scores(forms, np.zeros_like(each), heard, each, costs)

    def save(self, directory: Path) -> None:
        self.runs.trie.save(directory)
        weights = {"priors": self.runs.priors, "best_below": self.runs.best_below}
        save_arrays(directory, **vars(self.words), **weights)

    @staticmethod
    def load(directory: Path) -> "SoundTable":
        words = Ragged(load_array(directory, "values"), load_array(directory, "offsets"))
        weights = load_array(directory, "priors"), load_array(directory, "best_below")
        return SoundTable(words, WeightedTrie(Trie.load(directory), *weights))


def in_phones(texts: Sequence[str], pronouncer: Pronouncer, count: int) -> Variants:
    said = pronouncer.pronounce(texts, count)
    return Variants.from_rows(said.phones, said.log_prob, said.word, len(texts))


def in_letters(texts: Sequence[str], alphabet: str) -> Variants:
    """Letters outside the alphabet are dropped."""
    ids = {letter: index for index, letter in enumerate(alphabet)}
    rows = Ragged.from_rows([ids[each] for each in spelt(text) if each in ids] for text in texts)
    return Variants.from_rows(rows, np.zeros(len(texts)), np.arange(len(texts)), len(texts))


def single_forms(forms: Variants) -> Ragged:
    """One row an item, of items that have one form or none."""
    lengths = np.zeros(len(forms), np.int64)
    lengths[forms.item] = forms.strings.lengths
    return Ragged(forms.strings.values, offsets_of(lengths))


def _strings(words: Ragged, keys: Ints) -> Ragged:
    ids = unpack(keys)
    return join(words, Ragged(ids.ravel(), ids.shape[1] * np.arange(len(keys) + 1)))
