"""The articles of a corpus on a self-organising map."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from onoma.corpus.collection import Corpus
from onoma.corpus.terms import Terms, count_matrix
from onoma.corpus.tfidf import damp, entropy_weights, idf, tf_idf, unit
from onoma.focusing import som
from onoma.focusing.lm_options import FocusingOptions
from onoma_kws.runtime.arrays import Floats, Ints, Ragged, best_of, offsets_of
from onoma_kws.runtime.kernels import kernel

if TYPE_CHECKING:
    from scipy import sparse

_FEWEST_ARTICLES_A_UNIT = 4
_MOST_TRAINING_ARTICLES_A_UNIT = 16
_FEWEST_TRAINING_ARTICLES = 20_000
_BATCH_ARTICLES = 10_000
_RESTARTS = 24  # of the last best units, from which a local search climbs
_LABEL_TERMS = 4
_ENTRIES_A_TERM = 4  # of the sparse random projection
_VALUE_BITS = 8
_TOP_VALUE = 2**_VALUE_BITS - 1
_VALUES = np.square(np.arange(_TOP_VALUE + 1, dtype=np.float32) / _TOP_VALUE)  # by their codes
_UNIT_LENGTH = 32767


@dataclass(frozen=True)
class MapPosition:
    """A text's tf-idf histogram, and its similarity to each unit of the map."""

    histogram: Floats  # [term]
    similarity: Floats  # [row, column] cosines; minus infinity for a unit that was not searched


@dataclass(frozen=True, eq=False)
class DocumentMap:
    term_of_word: Ints  # [corpus word], -1 for none
    term_weight: Floats  # 1 for a term of one article, near 0 for one spread over all
    code: Ints  # [term, entry]: the random projection
    entries: Ints  # the articles' histograms as compressed rows, from `pack_entries`
    offsets: Ints
    codebook: Ints  # [row, column, dimension], from `pack_codebook`
    unit_of_article: Ints  # row * columns + column

    @property
    def shape(self) -> tuple[int, int]:
        return self.codebook.shape[0], self.codebook.shape[1]

    @cached_property
    def articles(self) -> Ragged:
        """The articles of each unit."""
        sizes = np.bincount(self.unit_of_article, minlength=self.shape[0] * self.shape[1])
        return Ragged(np.argsort(self.unit_of_article, kind="stable"), offsets_of(sizes))

    @cached_property
    def unit_entries(self) -> Ints:
        """The size of each unit's histograms: the cost of comparing a text with its articles."""
        entries = np.bincount(self.unit_of_article, np.diff(self.offsets), len(self.articles))
        return entries.astype(np.int64)

    @property
    def histograms(self) -> "sparse.csr_matrix":
        from scipy import sparse

        shape = (len(self.offsets) - 1, len(self.term_weight))
        entries = _VALUES[self.entries & _TOP_VALUE], self.entries >> _VALUE_BITS, self.offsets
        return sparse.csr_matrix(entries, shape)

    def vectors(self, histograms: "sparse.csr_matrix") -> Floats:
        """Project rows of `histograms` to [article, dimension] of length one, or zero."""
        from scipy import sparse

        code, shape = self.code.ravel(), (len(self.code), self.codebook.shape[2])
        offsets = np.arange(0, len(code) + 1, self.code.shape[1])
        projection = sparse.csr_matrix((_signs(code), code >> 1, offsets), shape)
        return unit((histograms @ projection).toarray())

    def cosines(self, articles: Ints, histogram: Floats) -> Floats:
        """Of some articles with a `MapPosition.histogram`."""
        cosines = np.empty(len(articles), np.float32)
        _multiply(self.entries, self.offsets, _VALUES, articles, histogram, cosines)
        return cosines

    def locate(
        self, words: Ints, shortcut: bool = False, previous: MapPosition | None = None
    ) -> MapPosition:
        """Search the map for a text: all of it, by the shortcut, or near an earlier place."""
        terms = self.term_of_word[words[words < len(self.term_of_word)]]
        terms, counts = np.unique(terms[terms >= 0], return_counts=True)
        histogram = np.zeros(len(self.term_weight), np.float32)
        histogram[terms] = unit(damp(counts) * self.term_weight[terms])
        code, dimensions = self.code[terms], self.codebook.shape[2]
        parts = _signs(code) * histogram[terms, None]
        vector = np.bincount(code.ravel() >> 1, parts.ravel(), dimensions).astype(np.float32)
        vector = unit(vector) / np.float32(_UNIT_LENGTH)
        starts = best_of(previous.similarity.ravel(), _RESTARTS) if previous else ()
        if not len(terms):
            similarity = np.full(self.shape, -np.inf, np.float32)
        elif len(starts):
            similarity = som.local_search(self.codebook, vector, np.asarray(starts))
        elif shortcut:
            similarity = som.shortcut_search(self.codebook, vector)
        else:
            similarity = som.full_search(self.codebook, vector)
        return MapPosition(histogram, similarity)

    def with_codebook(self, codebook: Floats | Ints) -> "DocumentMap":
        """The same articles, each in its best unit of another codebook."""
        changed = replace(self, codebook=pack_codebook(codebook))
        return replace(changed, unit_of_article=changed.best_units(self.histograms))

    def with_trained_map(self, units: int, seed: int) -> "DocumentMap":
        articles = len(self.offsets) - 1
        shape = som.map_shape(max(1, min(units, articles // _FEWEST_ARTICLES_A_UNIT)))
        most = max(_FEWEST_TRAINING_ARTICLES, _MOST_TRAINING_ARTICLES_A_UNIT * units)
        sample = np.sort(np.random.default_rng(seed).permutation(articles)[:most])
        return self.with_codebook(som.train_map(self.vectors(self.histograms[sample]), shape, seed))

    def best_units(self, histograms: "sparse.csr_matrix") -> Ints:
        """Return the unit of each row."""
        codebook = self.codebook.reshape(-1, self.codebook.shape[2]).astype(np.float32)
        units = np.empty(histograms.shape[0], np.int32)
        for first in range(0, len(units), _BATCH_ARTICLES):
            batch = slice(first, first + _BATCH_ARTICLES)
            units[batch] = som.winners(self.vectors(histograms[batch]), codebook)
        return units


def pack_entries(terms: Ints, values: Floats) -> Ints:
    """Each term with the square root of its value, from 0 to 1, in 32 bits."""
    codes = np.rint(np.sqrt(values) * _TOP_VALUE).astype(np.uint32)
    return terms.astype(np.uint32) << np.uint32(_VALUE_BITS) | codes


def pack_codebook(codebook: Floats | Ints) -> Ints:
    """The units' vectors in 16 bits, all of one length."""
    return np.rint(unit(codebook.astype(np.float32)) * _UNIT_LENGTH).astype(np.int16)


def _signs(code: Ints) -> Floats:
    return (1 - 2 * (code & 1)).astype(np.float32)


@kernel
def _multiply(
    entries: Ints, offsets: Ints, values: Floats, rows: Ints, histogram: Floats, products: Floats
) -> None:
    """Fill `products` with some rows' dot products. fastmath would make it twice as slow."""
    for index in range(len(rows)):  # a first touch of each row, so that the cache misses overlap
        start, stop = offsets[rows[index]], offsets[rows[index] + 1]
        products[index] = entries[start] + entries[(start + stop) >> 1] if start < stop else 0
    for index in range(len(rows)):
        total = np.float32(0)
        for at in range(np.uint64(offsets[rows[index]]), np.uint64(offsets[rows[index] + 1])):
            term, code = entries[at] >> np.uint32(_VALUE_BITS), entries[at] & np.uint32(_TOP_VALUE)
            total += values[code] * histogram[term]
        products[index] = total


def index_articles(corpus: Corpus, terms: Terms, options: FocusingOptions) -> DocumentMap:
    """Return the articles' histograms, all in the one unit of a map that is yet to be trained."""
    counts = count_matrix(corpus, terms.of_word, len(terms.names))
    weights = idf(counts) if options.weighting == "idf" else entropy_weights(counts)
    weights /= np.log(len(corpus.ids) + 1)
    return DocumentMap(
        term_of_word=terms.of_word,
        term_weight=weights,
        code=random_code(len(weights), options.dimensions, options.seed),
        entries=pack_entries(counts.indices, tf_idf(counts, weights).data),
        offsets=counts.indptr.astype(np.int64),
        codebook=np.zeros((1, 1, options.dimensions), np.int16),
        unit_of_article=np.zeros(len(corpus.ids), np.int32),
    )


def build_map(corpus: Corpus, terms: Terms, options: FocusingOptions) -> DocumentMap:
    return index_articles(corpus, terms, options).with_trained_map(options.units, options.seed)


def label_units(document_map: DocumentMap, names: Sequence[str]) -> list[list[str]]:
    """Return the heaviest terms of each unit's articles."""
    histograms, labels = Ragged(document_map.entries, document_map.offsets), []
    for unit_number in range(len(document_map.articles)):
        entries = histograms.take(document_map.articles[unit_number]).values
        terms, inverse = np.unique(entries >> _VALUE_BITS, return_inverse=True)
        sums = np.bincount(inverse, _VALUES[entries & _TOP_VALUE], len(terms)).astype(float)
        labels.append([names[term] for term in terms[best_of(sums, _LABEL_TERMS)]])
    return labels


def random_code(terms: int, dimensions: int, seed: int) -> Ints:
    """[term, entry]: twice a dimension, plus one where the term's sign in it is minus."""
    draws = np.random.default_rng(seed).random((terms, _ENTRIES_A_TERM))
    return (draws * 2 * dimensions).astype(np.int32)
