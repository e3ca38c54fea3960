"""Batches of documents and their names."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from onoma.ranking.training_set import TrainingSet
from onoma_kws.runtime.arrays import Floats, Ints

_VALIDATION_SHARE, _MIN_VALIDATION, _MAX_VALIDATION = 0.03, 20, 500
_MIN_BATCH, _MAX_BATCH, _MIN_STEPS = 4, 128, 32
_NEGATIVES = 256
_KEPT = 0.5  # the share of an article's terms that dropout leaves
_KEPT_WITH_MENTION = 0.1
_MENTIONS_AN_ARTICLE = 2


@dataclass(frozen=True)
class Minibatch:
    """The softmax runs over the batch's own names and a random few, so its cost is fixed."""

    counts: sparse.csr_matrix  # [document, term]
    names: Ints
    present: Floats  # [document, name of `names`]
    log_chance: Floats  # [name of `names`] of being in a batch, which corrects the softmax


class Minibatches:
    """The articles that hold a target name. With `tuned`, also single mentions, and dropout."""

    def __init__(self, data: TrainingSet, tuned: bool, seed: int) -> None:
        self._data, self._tuned = data, tuned
        self._random = np.random.default_rng(seed)
        self.mentions = data.mentions[:, data.targets]
        articles = data.articles[self.mentions.getnnz(axis=1)[data.articles] > 0]
        articles = self._random.permutation(articles)
        held = min(int(_VALIDATION_SHARE * len(articles)), _MAX_VALIDATION)
        self.validation, self.training = np.split(articles, [held * (held >= _MIN_VALIDATION)])
        self.name_articles = self.mentions[self.training].getnnz(axis=0)
        self._size = int(np.clip(len(self.training) // _MIN_STEPS, _MIN_BATCH, _MAX_BATCH))
        self.steps = -(-len(self.training) // self._size)
        absent = (1 - 1 / max(self.steps, 1)) ** self.name_articles
        not_drawn = np.exp(-_NEGATIVES / max(len(data.targets), 1))
        self._log_chance = np.log1p(-absent * not_drawn).astype(np.float32)
        if tuned:
            around = data.contexts
            usable = np.isin(around.article, self.training) & np.isin(around.word, data.targets)
            self._mention_rows = np.flatnonzero(usable)

    def epoch(self) -> Iterator[Minibatch]:
        for articles in np.array_split(self._random.permutation(self.training), self.steps):
            counts, present = self._data.counts[articles], self.mentions[articles]
            if self._tuned:
                near, named = self._single_mentions(_MENTIONS_AN_ARTICLE * len(articles))
                counts = sparse.vstack([self._drop(counts, _KEPT), near], "csr")
                present = sparse.vstack([present, named], "csr")
            drawn = self._random.integers(len(self._log_chance), size=_NEGATIVES)
            names = np.union1d(present.indices, drawn)
            yield Minibatch(counts, names, present[:, names].toarray(), self._log_chance[names])

    def _single_mentions(self, count: int) -> tuple[sparse.csr_matrix, sparse.csr_matrix]:
        """The words around a name with a few of its article's, and that one name."""
        data, around = self._data, self._data.contexts
        rows = self._random.choice(self._mention_rows, count)
        background = self._drop(data.counts[around.article[rows]], _KEPT_WITH_MENTION)
        names = np.searchsorted(data.targets, around.word[rows])
        entries = (np.ones(count, np.float32), names, np.arange(count + 1))
        return around.near[rows] + background, sparse.csr_matrix(
            entries, (count, len(data.targets))
        )

    def _drop(self, counts: sparse.csr_matrix, kept: float) -> sparse.csr_matrix:
        counts.data *= self._random.random(counts.nnz, np.float32) < kept
        counts.eliminate_zeros()
        return counts
