"""Array types, ragged arrays, and arrays on disk that worker processes share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onoma_kws.errors import InputError

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]


@dataclass(frozen=True)
class Ragged:
    """Rows of ids: row `i` is `values[offsets[i]:offsets[i + 1]]`."""

    values: Ints  # int32
    offsets: Ints  # int64, one more than there are rows

    @staticmethod
    def from_rows(rows: Iterable[Sequence[int] | Ints]) -> "Ragged":
        rows = list(rows)
        offsets = offsets_of([len(row) for row in rows])
        return Ragged(np.fromiter(chain.from_iterable(rows), np.int32, offsets[-1]), offsets)

    @staticmethod
    def concatenate(parts: Sequence["Ragged"]) -> "Ragged":
        lengths = np.concatenate([part.lengths for part in parts])
        return Ragged(np.concatenate([part.values for part in parts]), offsets_of(lengths))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> Ints:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    @property
    def lengths(self) -> Ints:
        return self.offsets[1:] - self.offsets[:-1]

    def take(self, rows: Ints) -> "Ragged":
        starts = self.offsets[rows]
        positions, offsets = runs(starts, self.offsets[rows + 1] - starts)
        return Ragged(self.values[positions], offsets)


def offsets_of(lengths: Sequence[int] | Ints | Bools) -> Ints:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(np.asarray(lengths, np.int64), out=offsets[1:])
    return offsets


def runs(starts: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """The ranges [start, start + length) end to end, and the offset of each among them."""
    offsets = offsets_of(lengths)
    return np.arange(offsets[-1]) + (starts - offsets[:-1]).repeat(lengths), offsets


def best_of(scores: Floats, count: int, allowed: Bools | None = None) -> Ints:
    """The indexes of the highest finite scores, best first."""
    best = np.flatnonzero(np.isfinite(scores) if allowed is None else np.isfinite(scores) & allowed)
    best = best[highest(scores[best], count)]
    return best[np.argsort(-scores[best], kind="stable")]


def highest(scores: Floats, count: int) -> Ints:
    """The indexes of the highest scores, in no order of score. Of equal ones, the first win."""
    if not 0 < count < len(scores):
        return np.arange(min(count, len(scores)))
    # The bar that a sample sets is passed by few, so only those need sorting out.
    sample = scores[:: max(1, int((len(scores) / count) ** 0.5))]
    close = np.flatnonzero(scores >= np.partition(sample, -count)[-count])
    own = scores[close]
    bar = np.partition(own, -count)[-count]
    return np.concatenate([close[own > bar], close[own == bar]])[:count]


def code_points(texts: Sequence[str]) -> Ragged:
    """Each text as a row of its Unicode code points."""
    values = np.frombuffer("".join(texts).encode("utf-32-le"), np.int32).copy()
    return Ragged(values, offsets_of(list(map(len, texts))))


def save_array(path: Path, array: NDArray[Any]) -> None:
    """Write a .npy file through `write`: given a real file, NumPy misses a full disk's error."""
    with path.open("wb") as file:
        np.save(SimpleNamespace(write=file.write), array, allow_pickle=False)


def save_arrays(directory: Path, **arrays: NDArray[Any]) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for name, array in arrays.items():
        save_array(directory / f"{name}.npy", array)


def load_array(directory: Path, name: str) -> NDArray[Any]:
    """Map an array into memory, copy on write: numba then compiles one version of each kernel."""
    path = directory / f"{name}.npy"
    try:
        return np.asarray(np.load(path, mmap_mode="c", allow_pickle=False))
    except (OSError, ValueError, EOFError) as error:
        raise InputError(path, f"missing or damaged array ({error})") from error
