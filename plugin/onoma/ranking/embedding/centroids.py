"""Name vectors without training: the start of the tuned network, and new names in any."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from onoma.corpus.collection import places_in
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


def new_names(
    network: Dcbow, data: TrainingSet, words: Ints, trained: Bools | slice = slice(None)
) -> tuple[Floats, Floats]:
    """Return centroids and biases for pool words, at the scale of the rare `trained` names."""
    everything = np.arange(len(data.corpus.ids))
    vectors, bias = centroids(data, network.word_vectors, network.kind, words, everything)
    if len(network.bias[trained]):
        others = network.name_vectors[trained]
        vectors *= np.sqrt(np.median(np.einsum("ij,ij->i", others, others)))
        bias += np.quantile(network.bias[trained], 0.25)
    return vectors, bias


def fill_names(network: Dcbow, data: TrainingSet, untrained: Bools) -> Dcbow:
    """Give the untrained names their centroids."""
    if not untrained.any():
        return network
    vectors, bias = network.name_vectors.copy(), network.bias.copy()
    words = network.targets[untrained]
    vectors[untrained], bias[untrained] = new_names(network, data, words, ~untrained)
    return replace(network, name_vectors=vectors, bias=bias)


def carry_over(
    network: Dcbow, old_terms: Sequence[str], old_words: Sequence[str], data: TrainingSet
) -> Dcbow:
    """Return the network for a changed corpus. New terms weigh nothing until it is retrained."""
    term = places_in(old_terms, data.terms.names)
    name = places_in(
        [old_words[each] for each in network.targets], [data.pool.words[x] for x in data.targets]
    )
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
