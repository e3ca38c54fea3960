"""Each pool word's profile: its most specific terms, and how often it occurs with them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from onoma.corpus.tfidf import tf_idf
from onoma.ranking.lexical.matches import SHARE_STEPS, TRAITS, ProfileIndex
from onoma.ranking.postings import Postings
from onoma.ranking.training_set import TrainingSet
from onoma_kws.runtime.arrays import Floats, Ints, offsets_of
from onoma_kws.runtime.kernels import kernel

# A word in n articles keeps _TERMS * sqrt(n) terms. On dev, 64 for all came within 0.005 of 256.
_TERMS, _MAX_TERMS = 32, 128
_ENTRY_TRAITS = [
    TRAITS.index(name)
    for name in (
        *("log_articles", "repeats", "capitalised", "focus", "log_corpus"),
        *("full_near_coverage", "full_beside_sum_pr"),
    )
]


@dataclass(frozen=True)
class NameProfiles:
    """Entries of a term and a pool word, in order of term."""

    data: TrainingSet
    offsets: Ints  # [term + 1]
    term: Ints
    word: Ints
    counts: Floats  # [entry, REACHES]: the articles in which the two are found so close
    weight: Floats  # [entry] the term's tf-idf weight, summed over the word's articles
    centroid_length: Floats  # [pool word] of the sum of its articles' unit vectors

    @staticmethod
    def from_training_set(data: TrainingSet, first_word: int = 0) -> "NameProfiles":
        """The pool words before `first_word` get no entries."""
        holders, contexts = data.mentions.T.tocsr(), data.contexts
        near, beside = map(data.profiles, (contexts.near, contexts.beside))
        rows = (holders, tf_idf(data.counts, data.idf), near, beside)
        sizes = np.minimum(_TERMS * np.sqrt(np.diff(holders.indptr)), _MAX_TERMS).astype(np.int64)
        sizes[:first_word] = 0
        term, word, values, lengths = _best_terms(
            *map(Postings.from_matrix, rows), data.idf, data.term_articles, sizes
        )
        # Going through a sparse matrix sorts in linear time.
        shape = (len(data.idf), len(sizes))
        order = sparse.csr_matrix((np.arange(len(term)), (term, word)), shape).data
        offsets, values = offsets_of(np.bincount(term, minlength=shape[0])), values[order]
        return NameProfiles(
            data, offsets, term[order], word[order], values[:, :3], values[:, 3], lengths
        )

    @cached_property
    def index(self) -> ProfileIndex:
        articles = self.data.pool.article_count.astype(np.float32)
        shares = np.sqrt(self.counts / (articles[self.word, None] + 1))
        postings = Postings(self.offsets, self.word, np.rint(SHARE_STEPS * shares).astype(np.uint8))
        return ProfileIndex(postings, articles, self.data.term_articles, self.data.idf)

    def entry_features(self, entries: Ints | slice) -> Floats:
        """[entry, feature]: what decides the weight of a term for a name."""
        counts, term, word = self.counts[entries].T, self.term[entries], self.word[entries]
        features = (
            *np.log1p(counts),
            *counts / self.index.word_articles[word],
            *counts / (self.data.term_articles[term] + 2),
            self.weight[entries] / counts[0],
            *self.data.term_traits[term].T,
            *self.traits[word[:, None], _ENTRY_TRAITS].T,
        )
        return np.array(features, np.float32).T

    @cached_property
    def traits(self) -> Floats:
        """[pool word, TRAITS]"""
        data, articles = self.data, self.index.word_articles
        words, terms = np.arange(len(articles)), np.arange(len(data.idf), dtype=np.int32)

        def mean(by_article: Floats) -> Floats:
            return data.mentions.T @ by_article / articles

        days = data.corpus.days.astype(np.float64)
        dated = np.maximum(mean(1.0 * (days > 0)), 1e-9)
        variance = mean(days**2) / dated - (mean(days) / dated) ** 2
        traits = (
            np.log(articles),
            np.log(data.pool.count / articles),
            data.pool.capitalised,
            np.isin(words, data.targets),
            mean(np.log1p(data.counts.getnnz(axis=1))),
            mean(np.log1p(data.mentions.getnnz(axis=1))),
            self.centroid_length / articles,  # 1 for a name of one story
            np.log1p(np.sqrt(np.maximum(variance, 0))),  # a lasting name is spread over time
            np.full(len(words), np.log(len(days))),
            *self.index.matches(terms, np.ones(len(terms), np.float32), words).T,
        )
        return np.stack(traits, 1, dtype=np.float32)


@kernel
def _best_terms(
    holders: Postings,
    articles: Postings,
    near: Postings,
    beside: Postings,
    idf: Floats,
    term_articles: Floats,
    sizes: Ints,
) -> tuple[Ints, Ints, Floats, Floats]:
    """Each entry's term, word, and three counts and weight; and each word's centroid length."""
    terms, words = np.empty(sizes.sum(), np.int32), np.empty(sizes.sum(), np.int32)
    values, lengths = np.empty((sizes.sum(), 4), np.float32), np.zeros(len(sizes), np.float32)
    sums = np.zeros((len(idf), 4), np.float32)
    seen, worth = np.empty(len(idf) + 1, np.int32), np.empty(len(idf), np.float32)
    filled = 0
    for word in np.flatnonzero(sizes):
        found = 0
        for article in holders.columns[holders.offsets[word] : holders.offsets[word + 1]]:
            for entry in range(articles.offsets[article], articles.offsets[article + 1]):
                term = seen[found] = articles.columns[entry]
                found += sums[term, 0] == 0
                sums[term, 0] += 1
                sums[term, 3] += articles.values[entry]
        for reach, around in enumerate((near, beside)):
            for entry in range(around.offsets[word], around.offsets[word + 1]):
                sums[around.columns[entry], reach + 1] = around.values[entry]
        for place in range(found):
            term = seen[place]
            # Heavy in the word's articles or close to its mentions, and seldom found without it.
            close = idf[term] * (sums[term, 1] + 4 * sums[term, 2])
            specific = np.sqrt(np.sqrt(np.sqrt(sums[term, 0] / (term_articles[term] + 2))))
            worth[place] = (8 * sums[term, 3] + close) * specific
            lengths[word] += sums[term, 3] ** 2
        left_out = found - sizes[word]
        bar = np.partition(worth[:found], left_out - 1)[left_out - 1] if left_out > 0 else -1
        ties = sizes[word] - (worth[:found] > bar).sum()
        for place in range(found):
            term = seen[place]
            ties -= worth[place] == bar
            if worth[place] > bar or (worth[place] == bar and ties >= 0):
                terms[filled], words[filled] = term, word
                for column in range(4):
                    values[filled, column] = sums[term, column]
                filled += 1
            sums[term] = 0
    return terms[:filled], words[:filled], values[:filled], np.sqrt(lengths)
