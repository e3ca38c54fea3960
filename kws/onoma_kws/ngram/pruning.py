"""Choosing the n-grams that are worth their space (Stolcke's relative entropy criterion)."""

import numpy as np

from onoma_kws.ngram.counts import NgramCounts
from onoma_kws.runtime.arrays import Bools, Floats

_TINY = 1e-12


def select_by_entropy(
    orders: list[NgramCounts], probs: list[Floats], backoffs: list[Floats], max_ngrams: int
) -> list[Bools]:
    """Which n-grams to keep: every unigram, and both ends of each longer one that is kept."""
    losses = [np.full(len(probs[0]), np.inf)]
    for order in range(1, len(orders)):
        losses.append(_losses(orders[order], probs[order], probs[order - 1], backoffs[order]))
    for order in range(len(orders) - 1, 1, -1):
        np.maximum.at(losses[order - 1], orders[order].parent, losses[order])
        np.maximum.at(losses[order - 1], orders[order].suffix, losses[order])
    ranked = np.concatenate(losses)
    cut = len(ranked) - len(probs[0]) - max_ngrams - 1
    threshold = np.partition(ranked, cut)[cut] if cut >= 0 else -np.inf
    return [loss > threshold for loss in losses]


def _losses(counts: NgramCounts, prob: Floats, below: Floats, backoff: Floats) -> Floats:
    """The log likelihood that is lost when each n-gram alone is dropped.

    A history weighs what the text counted, as Kneser-Ney's lower orders are not frequencies.
    """
    parent, shorter = counts.parent, below[counts.suffix]
    left = np.maximum(1 - np.bincount(parent, prob), _TINY)[parent]
    old = backoff[parent]
    new = np.log((left + prob) / (left / old + shorter))
    change = prob * (np.log(shorter / prob) + new) + left * (new - np.log(old))
    return -np.bincount(parent, counts.occurrences)[parent] * change
