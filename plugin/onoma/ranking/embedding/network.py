"""A trained D-CBOW, D-CBOW2 or D-CBOW2+ network, in NumPy."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from onoma.corpus.tables import base_of, load_array, load_table, save_table
from onoma.corpus.tfidf import damp, unit
from onoma.ranking.lexical.part import LexicalPart
from onoma.ranking.ranker import Ranker, TermCounts
from onoma_kws.runtime.arrays import Bools, Floats, Ints, save_arrays

# The context vectors of each kind, side by side.
HALVES = {"d-cbow": ("mean",), "d-cbow2": ("anchored",), "d-cbow2+": ("mean", "anchored")}
SCALE = 20.0  # of the logits, since contexts and name vectors are about 1 long
_ARRAYS = ("word_vectors", "salience", "targets", "name_vectors", "bias")


@dataclass(frozen=True)
class Dcbow:
    kind: str
    tuned: bool  # counts are damped, and each half of the context has unit length
    word_vectors: Floats  # [term, dimension]
    salience: Floats  # [term]: the product of its vector and the anchor
    targets: Ints  # [name] pool words, ascending
    name_vectors: Floats  # [name, half * dimension]
    bias: Floats  # [name]

    def save(self, directory: Path) -> None:
        save_table(directory, "network", kind=self.kind, tuned=self.tuned)
        save_arrays(directory, **{name: getattr(self, name) for name in _ARRAYS})

    @staticmethod
    def load(directory: Path) -> "Dcbow":
        fields = load_table(base_of(directory), "network", "kind", "tuned")
        fields.update({name: load_array(directory, name) for name in _ARRAYS})
        return Dcbow(**fields)

    def weights(self, query: TermCounts, half: str) -> Floats:
        """The share of each of the query's terms in one half of the context."""
        weights = damp(query.counts) if self.tuned else query.counts
        if half == "anchored":
            salience = self.salience[query.terms]
            weights = weights * np.exp(salience - salience.max(initial=-np.inf))
        return weights / weights.sum()

    def context(self, query: TermCounts) -> Floats:
        vectors = self.word_vectors[query.terms]
        halves = np.array([self.weights(query, half) @ vectors for half in HALVES[self.kind]])
        return (unit(halves) if self.tuned else halves).ravel() / len(halves) ** 0.5

    def logits(self, query: TermCounts, names: Ints | slice = slice(None)) -> Floats:
        return SCALE * (self.name_vectors[names] @ self.context(query)) + self.bias[names]

    def pool_logits(self, query: TermCounts, words: Ints) -> tuple[Floats, Bools]:
        """The logits of some pool words, 0 for those without a vector, and which have one."""
        rows = np.searchsorted(self.targets, words)
        known = rows < len(self.targets)
        known[known] = self.targets[rows[known]] == words[known]
        logits = np.zeros(len(words), np.float32)
        logits[known] = self.logits(query, rows[known])
        return logits, known


class DcbowRanker(Ranker):
    def __init__(self, directory: Path, term_ids: Mapping[str, int]) -> None:
        super().__init__(directory, term_ids)
        self.network = Dcbow.load(directory)
        self.lexical = (
            LexicalPart.load(directory) if (directory / "lexical.json").exists() else None
        )

    def score(self, query: TermCounts) -> Floats:
        dense, lexical = self.network.logits(query), self.lexical
        if lexical is None:
            return self.from_logits(dense, self.network.targets)
        logits = lexical.logits(query, self.network.salience)
        logits[self.network.targets] += lexical.dense * dense
        return self.from_logits(logits[lexical.names], lexical.names)
