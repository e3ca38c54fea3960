"""Making a model from lists of n-grams, such as an ARPA file's."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from onoma_kws.ngram.model import LOG_ZERO, NgramModel
from onoma_kws.ngram.trie import ROOT, NgramTrie, first_children, longest_match
from onoma_kws.runtime.arrays import Floats, Ints
from onoma_kws.runtime.kernels import kernel

_TINY = 1e-10


class Listing(NamedTuple):
    """The n-grams of one order, in any sequence. Of two that are equal, the first counts."""

    ngrams: Ints  # [n-gram, order] word ids
    log_prob: Floats
    backoff: Floats


def from_listings(words: Sequence[str], listings: Sequence[Listing]) -> NgramModel:
    """Unlisted words get no probability; unlisted histories get what backing off gives them."""
    parents, last_words = [], [np.zeros(1, np.int64)]
    log_probs, backoffs = [np.zeros(1)], [np.zeros(1)]
    # For each order, the node of the words of its n-grams that have been read so far.
    prefixes = [np.zeros(len(listing.ngrams), np.int64) for listing in listings]
    first = 1
    for column, listing in enumerate(listings):
        keys = [
            prefix * len(words) + longer.ngrams[:, column]
            for prefix, longer in zip(prefixes[column:], listings[column:], strict=True)
        ]
        distinct = np.unique(np.concatenate(keys)) if column else np.arange(len(words))
        prefixes[column:] = [first + np.searchsorted(distinct, key) for key in keys]
        listed, rows = np.unique(prefixes[column] - first, return_index=True)
        log_prob = np.full(len(distinct), np.nan if column else LOG_ZERO)
        backoff = np.zeros(len(distinct))
        log_prob[listed], backoff[listed] = listing.log_prob[rows], listing.backoff[rows]
        parents.append(distinct // len(words))
        last_words.append(distinct % len(words))
        log_probs.append(log_prob)
        backoffs.append(backoff)
        first += len(distinct)
    history_weights = np.concatenate(backoffs[:-1]).astype(np.float32)
    trie = NgramTrie(
        np.concatenate(last_words).astype(np.int32),
        np.concatenate(log_probs).astype(np.float32),
        np.zeros(first, np.int32),
        history_weights,
        first_children(np.concatenate(parents), len(history_weights)),
    )
    _link(trie)
    return NgramModel(words, tuple(map(len, parents)), trie)


@kernel
def _link(trie: NgramTrie) -> None:
    for history in range(ROOT + 1, len(trie.backoff)):
        for node in range(trie.first_child[history], trie.first_child[history + 1]):
            shorter, trie.suffix[node] = longest_match(trie, trie.suffix[history], trie.word[node])
            if np.isnan(trie.log_prob[node]):
                trie.log_prob[node] = trie.backoff[history] + shorter


@kernel
def normalise_backoffs(trie: NgramTrie) -> None:
    """Set each back-off weight, in place, so that the words after its history sum to one."""
    for history in range(ROOT + 1, len(trie.backoff)):
        left = left_below = 1.0
        for node in range(trie.first_child[history], trie.first_child[history + 1]):
            left -= np.exp(np.float64(trie.log_prob[node]))
            left_below -= np.exp(longest_match(trie, trie.suffix[history], trie.word[node])[0])
        trie.backoff[history] = np.log(max(left, _TINY) / max(left_below, _TINY))
