"""Aligning each letter of a word with none, one or two of its phones, by EM."""

from dataclasses import dataclass

import numpy as np

from onoma_kws.arrays import Floats, Ints, Ragged
from onoma_kws.kernels import kernel

NO_PHONE = -1
_ITERATIONS = 8
# Left alone, EM pairs phones up and makes the letters between them silent.
_WEIGHT_BY_PHONES = (0.5, 1.0, 0.2)


@dataclass(frozen=True)
class GraphoneAlignment:
    """Words as graphones: letters with their sounds, whose ids ascend with the letter."""

    words: Ragged  # graphone ids, one a letter; entries that cannot be aligned are left out
    letter: Ints  # [graphone] code point
    phones: Ints  # [graphone, 2] phone ids, padded with NO_PHONE


def align(spellings: Ragged, pronunciations: Ragged) -> GraphoneAlignment:
    """Align rows of code points with rows of phone ids."""
    alphabet, letters = np.unique(spellings.values, return_inverse=True)
    sounds, single, pair = _list_sounds(pronunciations.values)
    weight = np.array(_WEIGHT_BY_PHONES)[(sounds != NO_PHONE).sum(axis=1)]
    entries = (letters, spellings.offsets, single, pair, pronunciations.offsets)
    table = np.ones((len(alphabet), len(sounds))) * weight
    for _ in range(_ITERATIONS):
        counts, _ = _align_entries(table, *entries)
        table = weight * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-30)
    _, sound = _align_entries(table, *entries)
    aligned = np.flatnonzero(sound[spellings.offsets[:-1]] >= 0)
    codes = Ragged(letters * len(sounds) + sound, spellings.offsets).take(aligned)
    graphones, ids = np.unique(codes.values, return_inverse=True)
    return GraphoneAlignment(
        Ragged(ids.astype(np.int32), codes.offsets),
        alphabet[graphones // len(sounds)].astype(np.int32),
        sounds[graphones % len(sounds)],
    )


def _list_sounds(phones: Ints) -> tuple[Ints, Ints, Ints]:
    """What a letter may sound as, silence first, and the sounds that start at each position."""
    size = int(phones.max()) + 2
    first = (phones.astype(np.int64) + 1) * size
    codes, ids = np.unique(
        np.concatenate([[0], first, first + np.roll(phones, -1) + 1]), return_inverse=True
    )
    sounds = np.stack([codes // size - 1, codes % size - 1], axis=1).astype(np.int32)
    return sounds, ids[1 : 1 + len(phones)], ids[1 + len(phones) :]


@kernel
def _forward(table: Floats, letters: Ints, single: Ints, pair: Ints) -> Floats:
    """[i, j]: the probability that the first i letters give the first j phones."""
    total = np.zeros((len(letters) + 1, len(single) + 1))
    total[0, 0] = 1.0
    for i in range(len(letters)):
        given = table[letters[i]]
        for j in range(len(single) + 1):
            total[i + 1, j] += total[i, j] * given[0]
            if j < len(single):
                total[i + 1, j + 1] += total[i, j] * given[single[j]]
            if j + 1 < len(single):
                total[i + 1, j + 2] += total[i, j] * given[pair[j]]
    return total


@kernel
def _sound_ending(single: Ints, pair: Ints, end: int, size: int) -> int:
    if size == 0:
        return 0
    return single[end - 1] if size == 1 else pair[end - 2]


@kernel
def _align_entries(
    table: Floats, letters: Ints, letter_at: Ints, singles: Ints, pairs: Ints, phone_at: Ints
) -> tuple[Floats, Ints]:
    """The expected counts, and the best sound of each letter: -1 where its word has no path."""
    counts, sounds = np.zeros_like(table), np.full(len(letters), -1, np.int64)
    for entry in range(len(letter_at) - 1):
        first, stop = letter_at[entry], letter_at[entry + 1]
        single = singles[phone_at[entry] : phone_at[entry + 1]]
        pair = pairs[phone_at[entry] : phone_at[entry + 1]]
        before = _forward(table, letters[first:stop], single, pair)
        if before[-1, -1] > 1e-250:
            _add_counts(table, letters[first:stop], single, pair, before, counts)
            _trace_back(table, letters[first:stop], single, pair, before, sounds[first:stop])
    return counts, sounds


@kernel
def _add_counts(
    table: Floats, word: Ints, single: Ints, pair: Ints, before: Floats, counts: Floats
) -> None:
    after = np.zeros_like(before)
    after[-1, -1] = 1.0 / before[-1, -1]
    for i in range(len(word) - 1, -1, -1):
        for j in range(len(single) + 1):
            if after[i + 1, j] == 0.0:
                continue
            for size in range(min(j, 2) + 1):
                sound = _sound_ending(single, pair, j, size)
                onward = table[word[i], sound] * after[i + 1, j]
                after[i, j - size] += onward
                counts[word[i], sound] += before[i, j - size] * onward


@kernel
def _trace_back(
    table: Floats, word: Ints, single: Ints, pair: Ints, before: Floats, sounds: Ints
) -> None:
    j = len(single)
    for i in range(len(word) - 1, -1, -1):
        best, best_size = 0.0, 0
        for size in range(min(j, 2) + 1):
            value = before[i, j - size] * table[word[i], _sound_ending(single, pair, j, size)]
            # Doubled letters tie but for rounding; the margin settles them all one way.
            if value > best * 1.001:
                best, best_size = value, size
        sounds[i] = _sound_ending(single, pair, j, best_size)
        j -= best_size
