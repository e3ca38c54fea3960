"""The D-CBOW networks in torch, and one step of their training."""

import numpy as np
import torch
from scipy import sparse
from torch.nn import functional

from onoma.corpus.tfidf import damp
from onoma.ranking.embedding.examples import Minibatch
from onoma.ranking.embedding.network import HALVES, SCALE, Dcbow
from onoma_kws.runtime.arrays import Floats, Ints

# The length of a row's first step; for word vectors, as a share of their own length.
_NAME_RATE, _WORD_RATE, _BIAS_RATE = 0.1, 0.15, 0.1
_PLAIN_RATE = 0.3  # of unscaled gradient descent on word vectors; it suits D-CBOW
_ANCHOR_RATE = 0.03
_SALIENCE_RANGE = 60.0  # keeps exponentials within float32


class EmbeddingTable:
    """Rows of which a step touches only the batch's.

    With `damping` they are trained by Adagrad with one accumulator a row, else by plain descent.
    """

    def __init__(
        self, values: torch.Tensor, rate: torch.Tensor | float, damping: float | None
    ) -> None:
        self.values = values
        self._rate = torch.ones_like(values[:, 0]) * rate
        self._squares = torch.full_like(self._rate, damping or 1.0)
        self._adapts = damping is not None

    def take(self, rows: torch.Tensor, trained: bool = True) -> torch.Tensor:
        self._rows, self._taken = rows, self.values.index_select(0, rows).requires_grad_(trained)
        return self._taken

    def step(self) -> None:
        gradient, rows = self._taken.grad, self._rows
        if gradient is not None:
            if self._adapts:
                self._squares[rows] += gradient.square().sum(1)
            gradient *= (-self._rate[rows] * self._squares[rows].rsqrt())[:, None]
            self.values.index_add_(0, rows, gradient)


class DcbowTrainer:
    def __init__(self, start: Dcbow, anchor: Floats, stable: bool) -> None:
        self._start, self._stable = start, stable
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        words = self._tensor(start.word_vectors)
        # A word that the anchor favours gets most of a document's gradient. At one rate for all
        # words it overshoots, which raises its weight again; Adagrad bounds each word's step.
        rates = _WORD_RATE * words.norm(dim=1)
        self._words = (
            EmbeddingTable(words, rates, 1e-3)
            if stable
            else EmbeddingTable(words, _PLAIN_RATE, None)
        )
        self._names = EmbeddingTable(self._tensor(start.name_vectors), _NAME_RATE, 2e-3)
        self._bias = EmbeddingTable(self._tensor(start.bias[:, None]), _BIAS_RATE, 1.0)
        self._anchor = self._tensor(anchor).requires_grad_()
        self._adam = torch.optim.Adam([self._anchor], _ANCHOR_RATE)

    def step(self, batch: Minibatch, train_words: bool) -> None:
        names, present = self._tensor(batch.names), self._tensor(batch.present)
        logits = torch.addmm(
            self._bias.take(names).T - self._tensor(batch.log_chance) * (1 - present),
            SCALE * self.contexts(batch.counts, train_words),
            self._names.take(names).T,
        )
        # An article with many names counts for more than one with few, but not in proportion.
        weights = present * present.sum(1, keepdim=True).rsqrt()
        self._adam.zero_grad()
        (-(logits.log_softmax(1) * weights).sum()).backward()
        self._adam.step()
        for table in (self._words, self._names, self._bias):
            table.step()

    def contexts(self, counts: sparse.csr_matrix, train_words: bool = False) -> torch.Tensor:
        """[document, half * dimension], as `Dcbow.context` gives for one."""
        terms, columns = np.unique(counts.indices, return_inverse=True)
        vectors = self._words.take(self._tensor(terms.astype(np.int64)), train_words)
        columns, offsets = self._tensor(columns), self._tensor(counts.indptr[:-1].astype(np.int64))
        weights = self._tensor(damp(counts.data) if self._start.tuned else counts.data)

        def total(rows: torch.Tensor) -> torch.Tensor:
            return functional.embedding_bag(
                columns, rows, offsets, mode="sum", per_sample_weights=weights
            )

        halves = []
        for half in HALVES[self._start.kind]:
            gates = self._gates(vectors) if half == "anchored" else torch.ones_like(vectors[:, :1])
            summed = total(vectors * gates if half == "anchored" else vectors)
            mean = summed / total(gates).clamp(min=1e-15)
            halves.append(functional.normalize(mean, dim=1) if self._start.tuned else mean)
        return torch.cat(halves, 1) / len(halves) ** 0.5

    def snapshot(self) -> tuple[Dcbow, Floats]:
        """The network as it stands, and its anchor."""
        words = self._words.values
        tensors = (words, self._salience(words), self._names.values, self._bias.values[:, 0])
        vectors, salience, names, bias, anchor = (
            each.detach().cpu().numpy().copy() for each in (*tensors, self._anchor)
        )
        start = self._start
        return Dcbow(start.kind, start.tuned, vectors, salience, start.targets, names, bias), anchor

    def _salience(self, vectors: torch.Tensor) -> torch.Tensor:
        if self._stable:
            # The anchor sees only a vector's direction, and cannot move it.
            vectors = functional.normalize(vectors.detach(), dim=1)
        return (vectors @ self._anchor).clamp(-_SALIENCE_RANGE / 2, _SALIENCE_RANGE / 2)

    def _gates(self, vectors: torch.Tensor) -> torch.Tensor:
        return self._salience(vectors).exp()[:, None]

    def _tensor(self, array: Floats | Ints) -> torch.Tensor:
        return torch.tensor(array, device=self._device)
