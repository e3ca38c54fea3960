"""Ridge regression among a document's nearest articles, at a cost that the corpus does not set."""

import numpy as np

from onoma.ranking.postings import Postings
from onoma_kws.runtime.arrays import Floats, Ints
from onoma_kws.runtime.kernels import kernel

_RIDGE = 0.3


def local_ridge(vectors: Postings, articles: Ints, cosines: Floats, terms: int) -> Floats:
    """The weights with which the articles best add up to the document. Copies share one."""
    shared = _shared_terms(vectors, articles, terms)
    kernel = shared @ shared.T
    np.fill_diagonal(kernel, 1 + _RIDGE)
    return np.linalg.solve(kernel, cosines)


@kernel
def _shared_terms(vectors: Postings, articles: Ints, terms: int) -> Floats:
    """The articles' vectors, dense over the terms that two or more of them hold."""
    holders = np.zeros(terms, np.int32)
    column = np.zeros(terms, np.int32)  # column 0 takes the other terms, and is dropped
    width = 1
    for article in articles:
        for term in vectors.columns[vectors.offsets[article] : vectors.offsets[article + 1]]:
            holders[term] += 1
            second = holders[term] == 2
            column[term] += width * second
            width += second
    dense = np.zeros((len(articles), width), np.float32)
    for row, article in enumerate(articles):
        for entry in range(vectors.offsets[article], vectors.offsets[article + 1]):
            dense[row, column[vectors.columns[entry]]] = vectors.values[entry]
    dense[:, 0] = 0
    return dense
