"""Gildea and Hofmann's topic factors: a mixture of unigrams, trained by EM."""

import numpy as np
from scipy import sparse
from tqdm import trange

from onoma_kws.runtime.arrays import Floats, Ints
from onoma_kws.runtime.kernels import kernel


def train_topics(counts: sparse.csr_matrix, topics: int, iterations: int, seed: int) -> Floats:
    """p(word | topic) as [word, topic], from [article, word] counts."""
    random = np.random.default_rng(seed)
    words = _normalised(random.random((counts.shape[1], topics), np.float32) + 1, 0)
    mixtures = _normalised(random.random((counts.shape[0], topics), np.float32) + 1, 1)
    for _ in trange(iterations, desc="topics", disable=None, leave=False):
        by_word, by_article = _expect(counts.data, counts.indices, counts.indptr, words, mixtures)
        words, mixtures = _normalised(by_word, 0), _normalised(by_article, 1)
    return words


def fit_mixture(words: Floats, history: Ints, iterations: int) -> Floats:
    """The weight of each topic in a text, with the topics held still."""
    seen, mixture = words[history], np.full(words.shape[1], 1 / words.shape[1], np.float32)
    for _ in range(iterations):
        mixture = _normalised(mixture * ((1 / (seen @ mixture)) @ seen), 0)
    return mixture


def _normalised(weights: Floats, axis: int) -> Floats:
    floored = weights + np.float32(1e-9)  # denormals are slow
    return floored / floored.sum(axis, np.float64, keepdims=True).astype(np.float32)


@kernel(fastmath=True)
def _expect(
    counts: Floats, columns: Ints, offsets: Ints, words: Floats, mixtures: Floats
) -> tuple[Floats, Floats]:
    by_word, by_article = np.zeros_like(words), np.zeros_like(mixtures)
    for article in range(len(mixtures)):
        for entry in range(offsets[article], offsets[article + 1]):
            word, total = columns[entry], np.float32(0)
            for topic in range(words.shape[1]):
                total += mixtures[article, topic] * words[word, topic]
            scale = counts[entry] / total
            for topic in range(words.shape[1]):
                by_word[word, topic] += scale * mixtures[article, topic]
                by_article[article, topic] += scale * words[word, topic]
    return by_word * words, by_article * mixtures
