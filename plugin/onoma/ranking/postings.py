"""Sparse rows on disk, read without SciPy."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from onoma_kws.arrays import Floats, Ints, load_array, save_arrays
from onoma_kws.kernels import kernel

if TYPE_CHECKING:
    from scipy import sparse


class Postings(NamedTuple):
    offsets: Ints
    columns: Ints
    values: Floats

    @staticmethod
    def save(directory: Path, name: str, matrix: "sparse.spmatrix") -> None:
        rows = matrix.tocsr()
        parts = (rows.indptr.astype(np.int64), rows.indices.astype(np.int32, copy=False), rows.data)
        names = (f"{name}_{part}" for part in Postings._fields)
        save_arrays(directory, **dict(zip(names, parts, strict=True)))

    @staticmethod
    def load(directory: Path, name: str) -> "Postings":
        return Postings(*(load_array(directory, f"{name}_{part}") for part in Postings._fields))


@kernel
def sum_rows(matrix: Postings, rows: Ints, weights: Floats, width: int) -> Floats:
    total = np.zeros(width, np.float32)
    for index, row in enumerate(rows):
        first, stop = matrix.offsets[row], matrix.offsets[row + 1]
        columns, values, weight = (
            matrix.columns[first:stop],
            matrix.values[first:stop],
            weights[index],
        )
        for entry in range(len(columns)):
            total[np.uint32(columns[entry])] += weight * values[entry]
    return total
