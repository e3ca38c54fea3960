"""A trigram of word classes, whose words take their shares of a class from the topic.

It carries the topic's words into contexts where neither the corpus nor the topic has seen them.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from onoma.focusing.lookup import look_up
from onoma.focusing.queries import NgramQueries
from onoma_kws.ngram import UNKNOWN, estimate
from onoma_kws.ngram.packed import PackedTrigram
from onoma_kws.runtime.arrays import Floats, Ints, Ragged
from onoma_kws.runtime.kernels import kernel

_CLASSES = 200  # 600 gain 0.3 points of perplexity on NPR dev, at three times the size
_ALONE = 50  # the commonest words, which each keep a class to themselves
_ROUNDS = 12
_MOVED_SHARE = 0.7  # of the words, in a round; moving all at once would oscillate
_PRIOR_NEIGHBOURS = 20
_PRIOR_WORDS = np.float32(3)  # how many of a topic's words the corpus's shares of a class are worth


@dataclass(frozen=True, eq=False)
class WordClasses:
    of_word: Ints  # [word] uint8: its class, as an id of the trigram
    frequency: Floats  # [word]: its share of the corpus
    trigram: PackedTrigram

    def totals(self, counts: Floats) -> Floats:
        """Sum `counts` [word] by class."""
        totals = np.zeros(len(self.trigram.words), np.float64)
        _add_by_class(self.of_word, counts, totals)
        return totals.astype(np.float32)

    def probs(self, queries: NgramQueries, ids: Ints, counts: Floats, totals: Floats) -> Floats:
        """The probability of each query's word.

        Args:
            ids: `queries.word` in the general model's ids.
            counts: [word] the topic's.
            totals: [class] those counts' totals.
        """
        classes = self.of_word.take(ids).astype(np.int32)
        prior = _PRIOR_WORDS * self.frequency.take(ids) / self._frequency_totals.take(classes)
        shares = (counts.take(ids) + prior) / (totals.take(classes) + _PRIOR_WORDS)
        return look_up(self.trigram, queries, classes).probs * shares.take(queries.events[:, 0])

    @cached_property
    def _frequency_totals(self) -> Floats:
        return self.totals(self.frequency)


@kernel
def _add_by_class(of_word: Ints, counts: Floats, totals: Floats) -> None:
    for word in range(len(counts)):
        totals[of_word[word]] += counts[word]


def estimate_classes(
    sentences: Ragged, general: PackedTrigram, frequency: Floats, seed: int
) -> WordClasses:
    """Cluster the words of `general`, and estimate a trigram of the sentences' classes."""
    markers = [general.begin, general.end]
    clusters = _cluster(general, frequency, seed)
    clusters[markers] = _CLASSES, _CLASSES + 1
    of_word = np.unique(clusters, return_inverse=True)[1].astype(np.uint8)
    # Every model has an <unk>. Left without words, it would waste its probability.
    names = [UNKNOWN, *map(str, range(1, of_word[general.begin]))]
    trigram = estimate(Ragged(of_word[sentences.values], sentences.offsets), names, 3)
    return WordClasses(of_word, frequency, PackedTrigram.pack(trigram))


def _cluster(general: PackedTrigram, frequency: Floats, seed: int) -> Ints:
    """Move each word to the class that best predicts the classes on both sides of it.

    A bigram counts once for each word that follows it, which damps repeated phrases.
    """
    from scipy import sparse

    size, pairs, first_child = len(general.words), general.nodes(2), general.trie.first_child
    weights = np.maximum(np.diff(first_child[pairs.start :]), 1).astype(np.float32)
    columns, rows = general.last_words(pairs), first_child[1 : size + 2] - pairs.start
    after = sparse.csr_matrix((weights, columns, rows), (size, size))
    before, random = after.T.tocsr(), np.random.default_rng(seed)
    rank = np.argsort(np.argsort(-frequency, kind="stable"))
    rank[general.begin] = rank[general.end]
    clusters, placed = np.minimum(rank, _CLASSES - 1), rank < _CLASSES
    for _ in range(_ROUNDS):
        entries = np.ones(size, np.float32), clusters, np.arange(size + 1)
        members = sparse.csr_matrix(entries, (size, _CLASSES))
        neighbours = sparse.hstack([after @ members, before @ members], "csr")
        counts = (members[placed].T @ neighbours[placed]).toarray()
        counts += _PRIOR_NEIGHBOURS * counts.sum(0) / (counts.sum() + 1) + 1e-6
        log_probs = np.log(counts / counts.sum(1, keepdims=True))[_ALONE:].T
        moved = (rank >= _ALONE) & (~placed | (random.random(size) < _MOVED_SHARE))
        clusters[moved] = _ALONE + (neighbours[moved] @ log_probs).argmax(1)
        placed[:] = True
    return clusters
