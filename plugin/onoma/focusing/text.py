"""Text as 16-bit units, half the size of word ids. An id takes one unit, or two if it is high."""

import numpy as np

from onoma_kws.runtime.arrays import Floats, Ints, Ragged
from onoma_kws.runtime.kernels import kernel

_ESCAPE = 0xF000  # a unit from here up holds an id's top 12 bits, and the next unit its other 16


def encode_text(text: Ragged) -> Ragged:
    high = np.flatnonzero(text.values >= _ESCAPE)
    tops = (_ESCAPE + (text.values[high] >> 16)).astype(np.uint16)
    units = text.values.astype(np.uint16)
    if not len(high):
        return Ragged(units, text.offsets)
    return Ragged(np.insert(units, high, tops), text.offsets + np.searchsorted(high, text.offsets))


def decode_text(text: Ragged) -> Ragged:
    ids, offsets = np.empty(len(text.values), np.int32), np.zeros(len(text) + 1, np.int64)
    _decode_rows(text.values, text.offsets, ids, offsets)
    return Ragged(ids[: offsets[-1]], offsets)


@kernel
def _decode_rows(units: Ints, rows: Ints, ids: Ints, offsets: Ints) -> None:
    for row in range(len(rows) - 1):
        offsets[row + 1] = decode(units, rows[row], rows[row + 1], ids, offsets[row])


@kernel(inline="always")
def _read(units: Ints, at: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The id at a position, and the next position."""
    unit = np.uint64(units[at])
    if unit < _ESCAPE:
        return unit, at + np.uint64(1)
    top = (unit - np.uint64(_ESCAPE)) << np.uint64(16)
    return top + np.uint64(units[at + np.uint64(1)]), at + np.uint64(2)


@kernel
def decode(units: Ints, start: int, stop: int, ids: Ints, first: int) -> int:
    """Write a span's ids from `ids[first]` on, and return where they end."""
    at, end, place = np.uint64(start), np.uint64(stop), np.uint64(first)
    while at < end:
        ids[place], at = _read(units, at)
        place += np.uint64(1)
    return np.int64(place)  # type: ignore[return-value]


def count_words(text: Ragged, rows: Ints, weights: Floats, size: int) -> Floats:
    """The count of every word in some rows, each of which has a weight."""
    counts = np.zeros(size, np.float32)
    _count_words(text.values, text.offsets, rows, weights, counts)
    return counts


@kernel
def _count_words(units: Ints, offsets: Ints, rows: Ints, weights: Floats, counts: Floats) -> None:
    for index in range(len(rows)):
        at, end = np.uint64(offsets[rows[index]]), np.uint64(offsets[rows[index] + 1])
        weight = weights[index]
        while at < end:
            word, at = _read(units, at)
            counts[word] += weight
