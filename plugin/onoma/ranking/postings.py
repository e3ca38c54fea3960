"""Sparse rows on disk, read without SciPy."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from onoma.corpus.tables import Insertion, load_array
from onoma_kws.runtime.arrays import Floats, Ints, save_arrays
from onoma_kws.runtime.kernels import kernel

if TYPE_CHECKING:
    from scipy import sparse


class Postings(NamedTuple):
    offsets: Ints
    columns: Ints
    values: NDArray[Any]  # one for each entry, or a row of them

    @staticmethod
    def from_matrix(matrix: "sparse.spmatrix") -> "Postings":
        rows = matrix.tocsr()
        columns = rows.indices.astype(np.int32, copy=False)
        return Postings(rows.indptr.astype(np.int64), columns, rows.data)

    def save(self, directory: Path, name: str) -> None:
        save_arrays(directory, **{f"{name}_{part}": x for part, x in self._asdict().items()})

    def insertions(self, base: Path, name: str) -> dict[str, Ints | Insertion]:
        """Return the changes of a layer that adds these entries to the base's postings."""
        old = load_array(base, f"{name}_offsets")
        old = np.pad(old, (0, len(self.offsets) - len(old)), "edge")  # there may be new rows
        places = np.repeat(old[1:], np.diff(self.offsets))
        return {
            f"{name}_offsets": old + self.offsets,
            f"{name}_columns": (self.columns, places),
            f"{name}_values": (self.values, places),
        }

    @staticmethod
    def load(directory: Path, name: str) -> "Postings":
        return Postings(*(load_array(directory, f"{name}_{part}") for part in Postings._fields))


@kernel
def sum_rows(matrix: Postings, rows: Ints, weights: Floats, width: int) -> Floats:
    total = np.zeros(width, np.float32)
    for index, row in enumerate(rows):
        first, stop = matrix.offsets[row], matrix.offsets[row + 1]
        columns, values = matrix.columns[first:stop], matrix.values[first:stop]
        weight = weights[index]
        for entry in range(len(columns)):
            total[np.uint32(columns[entry])] += weight * values[entry]
    return total
