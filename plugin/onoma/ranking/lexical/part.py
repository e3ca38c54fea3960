"""The logits of the lexical dimensions.

Beside its dense vector, a term has a dimension of its own. A name's weights on those dimensions are
not trained one by one, which would memorise its few articles. A small network that ships with onoma
computes them from the counts in the name's profile, so one mention is enough.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from onoma.corpus.collection import NAME_SHARE
from onoma.corpus.tables import base_of, load_array, load_table, save_table
from onoma.corpus.tfidf import damp, unit
from onoma.ranking.perceptron import Perceptron
from onoma.ranking.postings import Postings
from onoma.ranking.ranker import TermCounts
from onoma_kws.runtime.arrays import Floats, Ints, save_arrays
from onoma_kws.runtime.kernels import kernel

if TYPE_CHECKING:
    from onoma.ranking.lexical.profiles import NameProfiles

SHIPPED = Path(__file__).parents[1] / "weights.json"  # from recipes/news/fit_ranker.py
# The plain average is scaled by (distinct terms) ** 0.75, which beat 0.5 and 1 on dev.
_LENGTH_POWER = 0.25
_ANCHORED_SCALE = 5.0  # makes the two halves' entries about alike
_WEIGHT_STEPS = 127  # a weight is stored in one byte
_BATCH_ENTRIES = 16_384


@dataclass(frozen=True)
class LexicalWeights:
    entry: Perceptron  # from `NameProfiles.entry_features` to a weight in each half
    bias: Perceptron  # from `NameProfiles.traits`
    dense: float  # multiplies the logit of the dense dimensions

    @staticmethod
    def load(path: Path = SHIPPED) -> "LexicalWeights":
        fields = json.loads(path.read_text(encoding="utf-8"))["lexical"]
        entry, bias = (Perceptron.from_json(fields[name]) for name in ("entry", "bias"))
        return LexicalWeights(entry, bias, fields["dense"])


def lexical_context(query: TermCounts, idf: Floats, salience: Floats) -> Floats:
    """[query term, half]: the plain and the anchor-weighted average of one-hot vectors."""
    presence, salience = np.minimum(query.counts, 1), salience[query.terms]
    gates = np.exp(salience - salience.max(initial=-np.inf))
    anchored = _ANCHORED_SCALE * unit(damp(query.counts) * idf[query.terms] * gates)
    plain = presence / max(presence.sum(), 1) ** _LENGTH_POWER
    return np.stack([plain, anchored], 1).astype(np.float32)


@dataclass(frozen=True)
class LexicalPart:
    postings: Postings  # by term; values are [entry, half], in units of `steps`
    steps: Floats  # [half]
    bias: Floats  # [pool word]
    idf: Floats
    names: Ints  # the pool words that are written as names
    dense: float

    @staticmethod
    def from_profiles(
        profiles: "NameProfiles", weights: LexicalWeights, steps: Floats | None = None
    ) -> "LexicalPart":
        values = np.zeros((len(profiles.term), 2), np.float32)
        for first in range(0, len(values), _BATCH_ENTRIES):
            batch = slice(first, first + _BATCH_ENTRIES)
            values[batch] = weights.entry(profiles.entry_features(batch))
        if steps is None:
            steps = np.abs(values).max(axis=0, initial=1e-6) / _WEIGHT_STEPS
        codes = np.rint(values / steps).clip(-_WEIGHT_STEPS, _WEIGHT_STEPS).astype(np.int8)
        return LexicalPart(
            Postings(profiles.offsets, profiles.word, codes),
            steps.astype(np.float32),
            weights.bias(profiles.traits)[:, 0],
            profiles.data.idf,
            np.flatnonzero(profiles.data.pool.capitalised >= NAME_SHARE),
            weights.dense,
        )

    def save(self, directory: Path) -> None:
        self.postings.save(directory, "lexical")
        save_arrays(directory, lexical_bias=self.bias, idf=self.idf, names=self.names)
        save_table(directory, "lexical", steps=self.steps.tolist(), dense=self.dense)

    @staticmethod
    def load(directory: Path) -> "LexicalPart":
        table = load_table(base_of(directory), "lexical", "steps", "dense")
        bias, idf, names = (load_array(directory, x) for x in ("lexical_bias", "idf", "names"))
        steps = np.array(table["steps"], np.float32)
        postings = Postings.load(directory, "lexical")
        return LexicalPart(postings, steps, bias, idf, names, table["dense"])

    def logits(self, query: TermCounts, salience: Floats) -> Floats:
        """[pool word], given the anchor's `salience` of each term."""
        context = lexical_context(query, self.idf, salience) * self.steps
        return _logits(self.postings, query.terms, context, self.bias)


@kernel
def _logits(postings: Postings, terms: Ints, context: Floats, bias: Floats) -> Floats:
    logits = bias.copy()
    for index, term in enumerate(terms):
        first, stop = postings.offsets[term], postings.offsets[term + 1]
        words, values = postings.columns[first:stop], postings.values[first:stop]
        plain, anchored = context[index, 0], context[index, 1]
        for entry in range(len(words)):
            logits[np.uint32(words[entry])] += (
                plain * values[entry, 0] + anchored * values[entry, 1]
            )
    return logits
