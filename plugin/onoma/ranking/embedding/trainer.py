"""One step of training a D-CBOW network, with its gradients worked out in NumPy."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from onoma.corpus.tfidf import damp, unit
from onoma.ranking.embedding.minibatches import Minibatch
from onoma.ranking.embedding.network import HALVES, SCALE, Dcbow
from onoma.ranking.perceptron import Adam
from onoma_kws.runtime.arrays import Floats, Ints

# The length of a row's first step; for word vectors, as a share of their own length.
_NAME_RATE, _WORD_RATE, _BIAS_RATE = 0.1, 0.15, 0.1
_PLAIN_RATE = 0.3  # of unscaled gradient descent on word vectors; it suits D-CBOW
_ANCHOR_RATE = 0.03
_MOST_SALIENCE = 30.0  # keeps exponentials within float32


class EmbeddingTable:
    """Rows of which a step touches only the batch's.

    With `damping` they are trained by Adagrad with one accumulator a row, else by plain descent.
    """

    def __init__(self, values: Floats, rate: Floats | float, damping: float | None) -> None:
        self.values, self._adapts = values.astype(np.float32), damping is not None
        self._rate = np.full(len(values), rate, np.float32)
        self._squares = np.full(len(values), damping or 1.0, np.float32)

    def step(self, rows: Ints, gradient: Floats) -> None:
        if self._adapts:
            self._squares[rows] += _dots(gradient, gradient)
        self.values[rows] -= gradient * (self._rate[rows] / np.sqrt(self._squares[rows]))[:, None]


class Gradients(NamedTuple):
    terms: Ints  # those of the batch
    words: Floats  # [term of `terms`, dimension]
    names: Floats  # [name of the batch, half * dimension]
    bias: Floats
    anchor: Floats


class DcbowTrainer:
    def __init__(self, start: Dcbow, anchor: Floats, stable: bool) -> None:
        self._start, self._stable, self._anchor = start, stable, Adam(anchor.copy())
        # A word that the anchor favours gets most of a document's gradient. At one rate for all
        # words it overshoots, which raises its weight again; Adagrad bounds each word's step.
        rates = _WORD_RATE * np.linalg.norm(start.word_vectors, axis=1) if stable else _PLAIN_RATE
        self._words = EmbeddingTable(start.word_vectors, rates, 1e-3 if stable else None)
        self._names = EmbeddingTable(start.name_vectors, _NAME_RATE, 2e-3)
        self._bias = EmbeddingTable(start.bias[:, None], _BIAS_RATE, 1.0)

    def step(self, batch: Minibatch, train_words: bool) -> None:
        found = self.gradients(batch)
        self._anchor.step(found.anchor, _ANCHOR_RATE)
        self._names.step(batch.names, found.names)
        self._bias.step(batch.names, found.bias[:, None])
        if train_words:
            self._words.step(found.terms, found.words)

    def gradients(self, batch: Minibatch) -> Gradients:
        """Return those of the batch's cross-entropy, with contexts as `Dcbow.context` has them."""
        tuned, halves, counts = self._start.tuned, HALVES[self._start.kind], batch.counts
        terms, columns = np.unique(counts.indices, return_inverse=True)
        vectors, names = self._words.values[terms], self._names.values[batch.names]
        seen, salience = self._salience(vectors)
        damped, shares = damp(counts.data) if tuned else counts.data, []
        for half in halves:  # each term's share of each document
            weights = damped * np.exp(salience)[columns] if half == "anchored" else damped
            share = type(counts)((weights, columns, counts.indptr), (counts.shape[0], len(terms)))
            totals = np.maximum(share @ np.ones(len(terms), np.float32), 1e-15)
            share.data = weights / np.repeat(totals, np.diff(counts.indptr))
            shares.append(share)
        means = [share @ vectors for share in shares]
        scale = SCALE / len(halves) ** 0.5
        contexts = scale * np.hstack([unit(mean) if tuned else mean for mean in means])

        logits = contexts @ names.T + self._bias.values[batch.names].T
        logits -= batch.log_chance * (1 - batch.present)
        errors = np.exp(np.maximum(logits - logits.max(1, keepdims=True), -50))  # no denormals
        # An article with many names counts for more than one with few, but not in proportion.
        root = np.sqrt(batch.present.sum(1, keepdims=True))
        errors = errors * (root / errors.sum(1, keepdims=True)) - batch.present / root

        by_word, by_anchor = np.zeros_like(vectors), np.zeros_like(self._anchor.values)
        by_half = np.hsplit(scale * errors @ names, len(halves))
        for half, share, mean, by_mean in zip(halves, shares, means, by_half, strict=True):
            if tuned:
                length, direction = np.sqrt(_dots(mean, mean))[:, None] + 1e-12, unit(mean)
                by_mean = (by_mean - direction * _dots(direction, by_mean)[:, None]) / length
            own = share.T @ by_mean
            by_word += own
            if half == "anchored":
                by_salience = _dots(vectors, own) - share.T @ _dots(mean, by_mean)
                by_salience *= np.abs(salience) < _MOST_SALIENCE
                by_anchor = by_salience @ seen
                if not self._stable:
                    by_word += np.outer(by_salience, self._anchor.values)
        return Gradients(terms, by_word, errors.T @ contexts, errors.sum(0), by_anchor)

    def snapshot(self) -> tuple[Dcbow, Floats]:
        """Return the network as it stands, and its anchor."""
        network = replace(
            self._start,
            word_vectors=self._words.values.copy(),
            salience=self._salience(self._words.values)[1],
            name_vectors=self._names.values.copy(),
            bias=self._bias.values[:, 0].copy(),
        )
        return network, self._anchor.values.copy()

    def _salience(self, vectors: Floats) -> tuple[Floats, Floats]:
        """Return the vectors as the anchor sees them, unit ones if stable, and the saliences."""
        seen = unit(vectors) if self._stable else vectors
        return seen, (seen @ self._anchor.values).clip(-_MOST_SALIENCE, _MOST_SALIENCE)


def _dots(first: Floats, second: Floats) -> Floats:
    return np.einsum("ij,ij->i", first, second)
