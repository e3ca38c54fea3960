"""A lexicon as arrays that are searched where they lie on disk."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from onoma_kws.pronounce.pronunciations import Pronunciations
from onoma_kws.runtime.arrays import (
    Bools,
    Floats,
    Ints,
    Ragged,
    code_points,
    load_array,
    runs,
    save_arrays,
)
from onoma_kws.runtime.kernels import kernel


@dataclass(frozen=True)
class Dictionary:
    key: Ints  # [entry] uint64, ascending: the hash of the word
    phones: Ragged  # [entry]; a word's likeliest comes first
    log_prob: Floats  # [entry] float32

    @staticmethod
    def from_entries(words: Sequence[str], phones: Ragged, weight: Floats) -> "Dictionary":
        key, sound = _keys(words), hash_rows(phones.values, phones.offsets)
        order = np.lexsort((-weight, key))
        # Entries that differed only in stress are now the same.
        _, firsts = np.unique((key ^ sound * np.uint64(31))[order], return_index=True)
        order = order[np.sort(firsts)]
        weight = np.maximum(weight[order], 1e-6)
        _, word = np.unique(key[order], return_inverse=True)
        log_prob = np.log(weight / np.bincount(word, weight)[word]).astype(np.float32)
        return Dictionary(key[order], phones.take(order), log_prob)

    @staticmethod
    def empty() -> "Dictionary":
        return Dictionary(np.zeros(0, np.uint64), Ragged.from_rows([]), np.zeros(0, np.float32))

    def overridden_by(self, other: "Dictionary") -> "Dictionary":
        if not len(other.key):
            return self
        kept = np.flatnonzero(~np.isin(self.key, other.key))
        key = np.concatenate([self.key[kept], other.key])
        order = np.argsort(key, kind="stable")
        return Dictionary(
            key[order],
            Ragged.concatenate([self.phones.take(kept), other.phones]).take(order),
            np.concatenate([self.log_prob[kept], other.log_prob])[order],
        )

    def holds(self, words: Sequence[str]) -> Bools:
        return self._find(words)[1] > 0

    def look_up(self, words: Sequence[str], count: int) -> Pronunciations:
        first, found = self._find(words)
        found = np.minimum(found, count)
        entries, _ = runs(first, found)
        word = np.repeat(np.arange(len(words), dtype=np.int32), found)
        return Pronunciations(self.phones.take(entries), word, self.log_prob[entries])

    def _find(self, words: Sequence[str]) -> tuple[Ints, Ints]:
        keys = _keys(words)
        first = np.searchsorted(self.key, keys)
        return first, np.searchsorted(self.key, keys, side="right") - first

    def save(self, directory: Path) -> None:
        phones, offsets = self.phones.values, self.phones.offsets
        save_arrays(directory, key=self.key, phones=phones, offsets=offsets, log_prob=self.log_prob)

    @staticmethod
    def load(directory: Path) -> "Dictionary":
        key, phones, offsets, log_prob = (
            load_array(directory, name) for name in ("key", "phones", "offsets", "log_prob")
        )
        return Dictionary(key, Ragged(phones, offsets), log_prob)


def _keys(words: Sequence[str]) -> Ints:
    letters = code_points(words)
    return hash_rows(letters.values, letters.offsets)


@kernel
def hash_row(values: Ints) -> np.uint64:
    """A 64-bit hash, stable between runs, which stands for the row wherever rows are compared."""
    code = np.uint64(0)
    for value in values:
        code = (code + np.uint64(value + 1)) * np.uint64(0x9E3779B97F4A7C15)
        code ^= code >> np.uint64(29)
    return code


@kernel
def hash_rows(values: Ints, offsets: Ints) -> Ints:
    codes = np.empty(len(offsets) - 1, np.uint64)
    for row in range(len(codes)):
        codes[row] = hash_row(values[offsets[row] : offsets[row + 1]])
    return codes
