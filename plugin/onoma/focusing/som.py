"""A self-organising map of unit vectors, trained in batches, and its winner searches."""

import math
from functools import lru_cache

import numpy as np

from onoma.corpus.tfidf import unit
from onoma_kws.runtime.arrays import Floats, Ints, best_of
from onoma_kws.runtime.kernels import kernel

_BLOCK = 2048  # vectors that are compared with the map at once
_EPOCHS = 24
_FINAL_RADIUS = 0.25
_SAMPLES_A_NEIGHBOURHOOD = 32
_FEWEST_SAMPLES = 10_000
_SHORTCUT_STRIDE = 3
_SHORTCUT_STARTS = 8


def map_shape(units: int) -> tuple[int, int]:
    """The squarest grid of about that many units: 12 by 16 for 192, 40 by 64 for 2,560."""
    side = math.isqrt(units)
    rows = next((rows for rows in range(side, side * 2 // 3, -1) if units % rows == 0), side)
    return rows, units // rows


def train_map(vectors: Floats, shape: tuple[int, int], seed: int = 0) -> Floats:
    """The mean [row, column, dimension] of each unit's neighbourhood, for float32 unit vectors.

    While the radius is wide the map is smooth, so an epoch needs only a sample of the vectors
    and searches only every few units.
    """
    from tqdm import tqdm

    random = np.random.default_rng(seed)
    units = shape[0] * shape[1]
    means = vectors[random.choice(len(vectors), units, len(vectors) < units)].reshape(*shape, -1)
    radii = np.geomspace(max(max(shape) / 4, 1), _FINAL_RADIUS, _EPOCHS)
    for radius in tqdm(radii, "map", unit="epoch", disable=None, leave=False):
        stride = max(1, min(int(radius), *shape))
        wanted = max(_FEWEST_SAMPLES, int(_SAMPLES_A_NEIGHBOURHOOD * units / max(radius, 1) ** 2))
        sample = vectors
        if wanted < len(vectors):
            sample = vectors[np.sort(random.choice(len(vectors), wanted, replace=False))]
        searched = (slice(stride // 2, None, stride),) * 2
        found = winners(sample, unit(means[searched]).reshape(-1, vectors.shape[1]))
        found = np.arange(units).reshape(shape)[searched].ravel()[found]
        means = _neighbourhood_means(sample, found, radius, means)
    return means


def winners(vectors: Floats, codebook: Floats) -> Ints:
    """For each vector, the row of the codebook with the largest dot product."""
    found = np.empty(len(vectors), np.int32)
    for first in range(0, len(vectors), _BLOCK):
        found[first : first + _BLOCK] = (vectors[first : first + _BLOCK] @ codebook.T).argmax(1)
    return found


def _neighbourhood_means(vectors: Floats, found: Ints, radius: float, old: Floats) -> Floats:
    from scipy import sparse

    rows, columns, _ = old.shape
    members = sparse.csr_matrix(
        (np.ones(len(found), np.float32), (found, np.arange(len(found)))),
        (rows * columns, len(found)),
    )
    sums = spread((members @ vectors).reshape(old.shape), radius)
    counts = spread(np.diff(members.indptr).astype(np.float32).reshape(rows, columns, 1), radius)
    return np.divide(sums, counts, out=old.copy(), where=counts > 0)


def spread(values: Floats, radius: float) -> Floats:
    """Sum values [row, column, any] over each unit's Gaussian neighbourhood."""
    rows, columns, _ = values.shape
    across = _gaussian(columns, radius) @ values
    return (_gaussian(rows, radius) @ across.reshape(rows, -1)).reshape(values.shape)


@lru_cache(maxsize=4)
def _gaussian(size: int, radius: float) -> Floats:
    weights = np.exp(-0.5 * (np.subtract.outer(np.arange(size), np.arange(size)) / radius) ** 2)
    return np.where(weights > 1e-8, weights, 0).astype(np.float32)  # denormals are slow


def full_search(codebook: Floats | Ints, vector: Floats) -> Floats:
    """Similarities [row, column] of every unit."""
    similarity = np.empty(codebook.shape[:2], np.float32)
    _compare(codebook.reshape(-1, len(vector)), vector, similarity.reshape(-1))
    return similarity


@kernel(fastmath={"reassoc", "contract"})
def _compare(units: Floats | Ints, vector: Floats, similarity: Floats) -> None:
    for number in range(len(units)):
        total = np.float32(0)
        for axis in range(len(vector)):
            total += np.float32(units[number, axis]) * vector[axis]
        similarity[number] = total


def shortcut_search(codebook: Floats | Ints, vector: Floats) -> Floats:
    """Similarities [row, column]: on a coarse grid, then uphill from its best few units.

    Units that were not visited get minus infinity.
    """
    similarity = np.full(codebook.shape[:2], -np.inf, np.float32)
    coarse = tuple(
        slice(min(_SHORTCUT_STRIDE // 2, side - 1), None, _SHORTCUT_STRIDE)
        for side in similarity.shape
    )
    similarity[coarse] = full_search(np.ascontiguousarray(codebook[coarse]), vector)
    _climb(codebook, vector, best_of(similarity.ravel(), _SHORTCUT_STARTS), similarity)
    return similarity


def local_search(codebook: Floats | Ints, vector: Floats, starts: Ints) -> Floats:
    """Similarities [row, column], uphill from the given units; minus infinity elsewhere."""
    similarity = np.full(codebook.shape[:2], -np.inf, np.float32)
    _climb(codebook, vector, starts, similarity)
    return similarity


@kernel(fastmath={"reassoc", "contract"})
def _climb(codebook: Floats | Ints, vector: Floats, starts: Ints, similarity: Floats) -> None:
    rows, columns = similarity.shape
    for start in starts:
        here, best = -1, int(start)
        while best != here:
            here = best
            for row in range(max(here // columns - 1, 0), min(here // columns + 2, rows)):
                for column in range(max(here % columns - 1, 0), min(here % columns + 2, columns)):
                    if similarity[row, column] == -np.inf:
                        total = np.float32(0)
                        for axis in range(len(vector)):
                            total += np.float32(codebook[row, column, axis]) * vector[axis]
                        similarity[row, column] = total
                    if similarity[row, column] > similarity[best // columns, best % columns]:
                        best = row * columns + column
