"""A corpus as the matrices that rankers learn from."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from onoma.corpus.collection import NAME_SHARE, Corpus, Pool
from onoma.corpus.terms import Terms, count_matrix, find_terms, pool_words
from onoma.corpus.tfidf import idf
from onoma.ranking.ranker_options import Preprocessing
from onoma_kws.runtime.arrays import Floats, Ints

_REACH = 15  # words either side of a mention, within its sentence
_BATCH_ARTICLES = 2_000


@dataclass(frozen=True)
class MentionContexts:
    """One row for each article and pool word in it, in the order of `TrainingSet.mentions`."""

    article: Ints
    word: Ints
    near: sparse.csr_matrix  # [row, term] counts of the terms around the word's mentions
    beside: sparse.csr_matrix  # the same for the terms that touch them


class TrainingSet:
    """Terms come from the recogniser's words only, since a first pass holds no others."""

    def __init__(
        self,
        corpus: Corpus,
        pool: Pool,
        vocabulary: Collection[str],
        options: Preprocessing,
        terms: Terms | None = None,
    ) -> None:
        self.corpus, self.pool, self.options = corpus, pool, options
        known = frozenset(vocabulary)
        in_vocabulary = np.array([word in known for word in corpus.words], bool)
        self.terms = terms or find_terms(corpus, options.terms, in_vocabulary)
        self.pool_word = pool_words(corpus, pool, known)
        self.counts = count_matrix(corpus, self.terms.of_word, len(self.terms.names))
        self.name_counts = count_matrix(corpus, self.pool_word, len(pool.words))
        self.mentions = self.name_counts.sign()
        self.skip_grams: dict[tuple[int | None, ...], Floats] = {}  # by their options

    @cached_property
    def idf(self) -> Floats:
        return idf(self.counts)

    @cached_property
    def term_articles(self) -> Floats:
        return self.counts.getnnz(axis=0).astype(np.float32)

    @cached_property
    def term_traits(self) -> Floats:
        """[term, trait]: idf, repeats within an article, and how often it touches a name."""
        occurrences = np.maximum(self.counts.sum(axis=0).A1, 1)
        repeats = occurrences / np.maximum(self.term_articles, 1)
        beside = self.pool.capitalised[self.contexts.word] @ self.contexts.beside / occurrences
        return np.stack([self.idf, np.log(repeats), np.log(beside + 0.01)], 1)

    @cached_property
    def targets(self) -> Ints:
        """The pool words that a learned ranker models."""
        frequent = self.pool.count >= self.options.min_name_count
        return np.flatnonzero(frequent & (self.pool.capitalised >= NAME_SHARE))

    @cached_property
    def articles(self) -> Ints:
        """The articles within the limits on length."""
        lengths = np.asarray(self.counts.sum(axis=1)).ravel()
        shortest, longest = max(self.options.min_terms, 1), self.options.max_terms or np.inf
        return np.flatnonzero((lengths >= shortest) & (lengths <= longest))

    @cached_property
    def contexts(self) -> MentionContexts:
        firsts = range(0, len(self.corpus.ids), _BATCH_ARTICLES)
        near, beside = zip(*map(self._contexts_from, firsts), strict=True)
        article = np.repeat(np.arange(len(self.corpus.ids)), np.diff(self.mentions.indptr))
        return MentionContexts(
            article, self.mentions.indices, sparse.vstack(near, "csr"), sparse.vstack(beside, "csr")
        )

    def profiles(self, terms: sparse.csr_matrix, rows: Ints | None = None) -> sparse.csr_matrix:
        """[pool word, term]: in how many of the contexts' rows the two meet."""
        word = self.contexts.word
        rows = np.arange(len(word)) if rows is None else rows
        entries = (np.ones(len(rows), np.float32), (word[rows], rows))
        return sparse.csr_matrix(entries, (len(self.pool.words), len(word))) @ terms.sign()

    def _contexts_from(self, first: int) -> list[sparse.csr_matrix]:
        tokens, offsets = self.corpus.sentences.values, self.corpus.sentences.offsets
        bounds = offsets[self.corpus.first_sentence[first : first + _BATCH_ARTICLES + 1]]
        place = bounds[0] + np.flatnonzero(self.pool_word[tokens[bounds[0] : bounds[-1]]] >= 0)
        article = np.searchsorted(bounds, place, "right")
        pairs, row = np.unique(article << 32 | self.pool_word[tokens[place]], return_inverse=True)
        sentence = np.searchsorted(offsets, place, "right")[:, None]
        matrices = []
        for reach in (_REACH, 1):
            around = place[:, None] + np.arange(-reach, reach + 1)
            term = self.terms.of_word[tokens.take(around, mode="clip")]
            kept = (around >= offsets[sentence - 1]) & (around < offsets[sentence]) & (term >= 0)
            entries = (np.ones(kept.sum(), np.float32), (row[kept.nonzero()[0]], term[kept]))
            matrices.append(sparse.csr_matrix(entries, (len(pairs), len(self.terms.names))))
        return matrices
