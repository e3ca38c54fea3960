"""Aligning each letter of a word with none, one or two of its phones, by EM."""

from dataclasses import dataclass

import numpy as np

from onoma_kws.runtime.arrays import Floats, Ints, Ragged
from onoma_kws.runtime.kernels import kernel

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
    sound = np.full(len(letters), -1, np.int64)
    forward, backward = np.zeros((2, spellings.lengths.max() + 1, pronunciations.lengths.max() + 3))
    for iteration in range(_ITERATIONS + 1):
        counts = np.zeros_like(table)
        _align_entries(table, *entries, forward, backward, iteration == _ITERATIONS, counts, sound)
        table = weight * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-30)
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
def _align_entries(
    table: Floats,
    letters: Ints,
    letter_at: Ints,
    single: Ints,
    pair: Ints,
    phone_at: Ints,
    forward: Floats,
    backward: Floats,
    is_last: bool,
    counts: Floats,
    best_sound: Ints,
) -> None:
    """Add the expected counts or, the last time, note the best sound of each letter with a path.

    `forward[i, j]` is the probability that the first i letters give the first j phones.
    """
    for entry in range(len(letter_at) - 1):
        first, at = letter_at[entry], phone_at[entry]
        length, phones = letter_at[entry + 1] - first, phone_at[entry + 1] - at
        for i in range(length + 1):
            for j in range(phones + 3):
                forward[i, j] = backward[i, j] = 0.0
        forward[0, 0] = 1.0
        for i in range(length):
            letter = letters[first + i]
            for j in range(max(phones - 2 * (length - i), 0), min(2 * i, phones) + 1):
                forward[i + 1, j] += forward[i, j] * table[letter, 0]
                if j < phones:
                    forward[i + 1, j + 1] += forward[i, j] * table[letter, single[at + j]]
                    forward[i + 1, j + 2] += forward[i, j] * table[letter, pair[at + j]]
        if forward[length, phones] <= 1e-250:
            continue
        backward[length, phones], end = 1.0 / forward[length, phones], phones
        for i in range(length - 1, -1, -1):
            letter, best = letters[first + i], 0.0
            for j in range(end if is_last else 0, min(end, 2 * i + 2) + 1):
                if not is_last and backward[i + 1, j] == 0.0:
                    continue
                for size in range(min(j, 2) + 1):
                    sound = pair[at + j - 2] if size == 2 else single[at + j - 1] if size else 0
                    if not is_last:
                        onward = table[letter, sound] * backward[i + 1, j]
                        backward[i, j - size] += onward
                        counts[letter, sound] += forward[i, j - size] * onward
                    # Doubled letters tie but for rounding; the margin settles them all one way.
                    elif forward[i, j - size] * table[letter, sound] > best * 1.001:
                        best = forward[i, j - size] * table[letter, sound]
                        best_sound[first + i], end = sound, j - size
