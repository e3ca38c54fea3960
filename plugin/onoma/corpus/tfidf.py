"""Term weights and tf-idf vectors, for the rankers and the document map alike."""

from typing import TYPE_CHECKING

import numpy as np

from onoma_kws.runtime.arrays import Floats

if TYPE_CHECKING:
    from scipy import sparse

_TINY = 1e-12


def idf(counts: "sparse.csr_matrix") -> Floats:
    """log((articles + 1) / articles that hold the term), from [article, term] counts."""
    return np.log((counts.shape[0] + 1) / counts.getnnz(axis=0).clip(1)).astype(np.float32)


def entropy_weights(counts: "sparse.csr_matrix") -> Floats:
    """As `idf`, with the entropy of a term's spread over the articles in place of their log."""
    articles, terms = counts.shape
    share = counts.data / np.bincount(counts.indices, counts.data, terms)[counts.indices]
    entropy = -np.bincount(counts.indices, share * np.log(share), terms)
    return (np.log(articles + 1) - entropy).astype(np.float32)


def damp(counts: Floats) -> Floats:
    """1 + log of a count; an expected count below 1 stays as it is."""
    return np.minimum(counts, 1) + np.log(np.maximum(counts, 1))


def unit(vectors: Floats) -> Floats:
    """Scaled to length 1 along the last axis; zero stays zero."""
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + _TINY)


def unit_rows(matrix: "sparse.csr_matrix", values: Floats) -> "sparse.csr_matrix":
    """The matrix with other values in its stored places, each row scaled to length 1."""
    result = type(matrix)((values * values, matrix.indices, matrix.indptr), matrix.shape)
    norms = np.sqrt(result @ np.ones(matrix.shape[1], np.float32)) + _TINY
    result.data = values / np.repeat(norms, np.diff(matrix.indptr))
    return result


def tf_idf(counts: "sparse.csr_matrix", weights: Floats) -> "sparse.csr_matrix":
    """Unit rows of damped [article, term] counts times each term's weight."""
    return unit_rows(counts, damp(counts.data) * weights[counts.indices])
