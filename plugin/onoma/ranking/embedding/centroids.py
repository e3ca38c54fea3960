"""Name vectors without training: the start of the tuned network, and new names in any."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from onoma.corpus.tfidf import damp, unit, unit_rows
from onoma.ranking.embedding.network import HALVES, Dcbow
from onoma.ranking.training_set import TrainingSet
from onoma_kws.runtime.arrays import Bools, Floats, Ints

_NEAR_WEIGHT = 0.7
_BIAS_POWER = 0.7


def centroids(
    data: TrainingSet, word_vectors: Floats, kind: str, words: Ints, articles: Ints
) -> tuple[Floats, Floats]:
    """Unit vectors and biases of pool words, from those articles and their words near them."""
    mentions = data.mentions[articles][:, words]
    holding = mentions.getnnz(axis=1) > 0
    counts = data.counts[articles[holding]]
    counts.data = damp(counts.data)
    whole = unit(mentions[holding].T @ unit(counts @ word_vectors))
    around = data.contexts
    rows = np.flatnonzero(np.isin(around.article, articles) & np.isin(around.word, words))
    profiles = data.profiles(around.near, rows)[words]
    near = unit(unit_rows(profiles, np.sqrt(profiles.data)) @ word_vectors)
    vectors = unit(np.tile(whole + _NEAR_WEIGHT * near, len(HALVES[kind])))
    bias = _BIAS_POWER * np.log(np.maximum(mentions.getnnz(axis=0), 1))
    return vectors.astype(np.float32), bias.astype(np.float32)


def fill_names(network: Dcbow, data: TrainingSet, untrained: Bools) -> Dcbow:
    """Give the untrained names their centroids, at the scale of the rare trained names."""
    if not untrained.any():
        return network
    words, everything = network.targets[untrained], np.arange(len(data.corpus.ids))
    vectors, bias = centroids(data, network.word_vectors, network.kind, words, everything)
    name_vectors, biases = network.name_vectors.copy(), network.bias.copy()
    if not untrained.all():
        vectors *= np.median(np.linalg.norm(name_vectors[~untrained], axis=1))
        bias += np.quantile(biases[~untrained], 0.25)
    name_vectors[untrained], biases[untrained] = vectors, bias
    return replace(network, name_vectors=name_vectors, bias=biases)


def extend(network: Dcbow, old_terms: Sequence[str], data: TrainingSet) -> Dcbow:
    """The network for a corpus that has grown. New terms weigh nothing until it is retrained."""
    old_ids = {term: index for index, term in enumerate(old_terms)}
    term = np.array([old_ids.get(name, -1) for name in data.terms.names], np.int64)
    rows = np.full(len(data.pool.words), -1)
    rows[network.targets] = np.arange(len(network.targets))
    name = rows[data.targets]
    moved = replace(
        network,
        word_vectors=_take(network.word_vectors, term),
        salience=_take(network.salience, term),
        targets=data.targets,
        name_vectors=_take(network.name_vectors, name),
        bias=_take(network.bias, name),
    )
    return fill_names(moved, data, name < 0)


def _take(table: Floats, rows: Ints) -> Floats:
    """Rows of a table, with zeros for row -1."""
    return np.concatenate([table, np.zeros((1, *table.shape[1:]), table.dtype)])[rows]
