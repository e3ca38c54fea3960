"""Weighted term histograms, and their sparse random projection."""

import numpy as np
from scipy import sparse

from onoma.focusing.som import unit_length
from onoma_kws.arrays import Floats, Ints
from onoma_kws.kernels import kernel

_ENTRIES_A_TERM = 4


def term_weights(counts: sparse.csr_matrix, weighting: str) -> Floats:
    """From [article, term] counts: 1 for a term of one article, near 0 for one spread over all."""
    articles, terms = counts.shape
    if weighting == "idf":
        spread = np.log(np.maximum(np.bincount(counts.indices, minlength=terms), 1))
    else:
        share = counts.data / np.bincount(counts.indices, counts.data, terms)[counts.indices]
        spread = -np.bincount(counts.indices, share * np.log(share), terms)
    return (1 - spread / np.log(articles + 1)).astype(np.float32)


@kernel
def weigh(counts: Floats, terms: Ints, offsets: Ints, weights: Floats) -> Floats:
    """The entries of histograms of length one, from those of compressed rows of counts."""
    values = np.empty(len(counts), np.float32)
    for row in range(len(offsets) - 1):
        square = 0.0
        for entry in range(offsets[row], offsets[row + 1]):
            values[entry] = (1 + np.log(counts[entry])) * weights[terms[entry]]
            square += values[entry] ** 2
        for entry in range(offsets[row], offsets[row + 1]):
            values[entry] /= np.sqrt(square)
    return values


def random_code(terms: int, dimensions: int, seed: int) -> Ints:
    """[term, entry]: twice a dimension, plus one where the term's sign in it is minus.

    The code of the first terms does not depend on how many follow.
    """
    draws = np.random.default_rng(seed).random((terms, _ENTRIES_A_TERM))
    return (draws * 2 * dimensions).astype(np.int32)


def project(values: Floats, terms: Ints, offsets: Ints, code: Ints, dimensions: int) -> Floats:
    """[row, dimension] vectors of length one, or zero, from compressed rows."""
    return unit_length(_project(values, terms, offsets, code, dimensions))


@kernel
def _project(values: Floats, terms: Ints, offsets: Ints, code: Ints, dimensions: int) -> Floats:
    vectors = np.zeros((len(offsets) - 1, dimensions), np.float32)
    for row in range(len(vectors)):
        for entry in range(offsets[row], offsets[row + 1]):
            for signed in code[terms[entry]]:
                vectors[row, signed >> 1] += values[entry] * (1 - 2 * (signed & 1))
    return vectors


@kernel(fastmath=True)
def cosines(values: Floats, terms: Ints, offsets: Ints, rows: Ints, histogram: Floats) -> Floats:
    """The dot product of each given row with a dense histogram."""
    products = np.empty(len(rows), np.float32)
    for index, row in enumerate(rows):
        total = np.float32(0)
        for entry in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            total += values[entry] * histogram[np.uint32(terms[entry])]
        products[index] = total
    return products
