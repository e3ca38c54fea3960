"""Term weights and unit vectors."""

from typing import TYPE_CHECKING

import numpy as np

from onoma_kws.arrays import Floats

if TYPE_CHECKING:
    from scipy import sparse

_TINY = 1e-12


def damp(counts: Floats) -> Floats:
    """1 + log of a count; an expected count below 1 stays as it is."""
    return np.minimum(counts, 1) + np.log(np.maximum(counts, 1))


def unit(vectors: Floats) -> Floats:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + _TINY)


def unit_rows(matrix: "sparse.csr_matrix", values: Floats) -> "sparse.csr_matrix":
    """The matrix with other values in its stored places, each row scaled to length 1."""
    result = type(matrix)((values * values, matrix.indices, matrix.indptr), matrix.shape)
    norms = np.sqrt(result @ np.ones(matrix.shape[1], np.float32)) + _TINY
    result.data = values / np.repeat(norms, np.diff(matrix.indptr))
    return result


def tf_idf(counts: "sparse.csr_matrix", idf: Floats) -> "sparse.csr_matrix":
    return unit_rows(counts, damp(counts.data) * idf[counts.indices])
