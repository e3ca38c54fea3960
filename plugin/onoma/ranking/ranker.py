"""The interface of every ranker."""

import datetime
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from onoma.corpus.tables import load_array
from onoma_kws.runtime.arrays import Floats, Ints

_NAMES_A_DOCUMENT = 2.0  # turns a distribution over names into chances of occurring
_LEAST = 1e-30


@dataclass(frozen=True)
class TermCounts:
    terms: Ints  # distinct, ascending
    counts: Floats
    day: int = 0  # date ordinal, 0 where unknown


class Ranker(ABC):
    """Gives every word of the pool a prior. A subclass defines `score`.

    Args:
        directory: the model's `ranker` part.
        term_ids: the term of each of the recogniser's words that has one.
    """

    def __init__(self, directory: Path, term_ids: Mapping[str, int]) -> None:
        self.term_ids = term_ids  # by the recogniser's word
        self.article_count = load_array(directory, "article_count")  # by pool word

    def log_priors(self, counts: Mapping[str, float], date: datetime.date | None = None) -> Floats:
        """Rank the pool for a document.

        Args:
            counts: the document's lower-case words, each with its count or expected count.
            date: when it was spoken.

        Returns:
            [pool word] the natural log probability that it occurs in the document. All are finite.
        """
        return self.score(self.query(counts, date))

    def query(self, counts: Mapping[str, float], date: datetime.date | None = None) -> TermCounts:
        ids = np.array([self.term_ids.get(word, -1) for word in counts], np.int32)
        values = np.fromiter(counts.values(), np.float64, len(ids))
        kept = (ids >= 0) & (values > 0)
        terms, inverse = np.unique(ids[kept], return_inverse=True)
        totals = np.bincount(inverse, values[kept], len(terms)).astype(np.float32)
        return TermCounts(terms, totals, date.toordinal() if date else 0)

    @abstractmethod
    def score(self, query: TermCounts) -> Floats:
        """Return `log_priors` for a document that is given as counts of terms."""

    def from_logits(self, logits: Floats, words: Ints | slice = slice(None)) -> Floats:
        """Log priors from a softmax over some words. The others follow, by frequency."""
        expected = _NAMES_A_DOCUMENT * np.exp(log_softmax(logits.astype(np.float64)))
        scored = np.log(-np.expm1(-np.maximum(expected, _LEAST)))
        frequency = np.log(self.article_count / (self.article_count.sum() + 1))
        priors = np.minimum(frequency, scored.min(initial=0) - 1 / self.article_count)
        priors[words] = scored
        return priors


def log_softmax(logits: Floats) -> Floats:
    shifted = logits - logits.max(initial=-np.inf)
    return shifted - np.log(np.exp(shifted).sum(initial=_LEAST))


def from_log_odds(odds: Floats) -> Floats:
    """Log probabilities, all finite and below zero."""
    odds = np.clip(odds, -30, 10)
    return odds - np.log(1 + np.exp(odds))
