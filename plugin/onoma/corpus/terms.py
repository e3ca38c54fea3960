"""Documents as counts of terms: lemmas, less stop words."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from onoma.corpus.collection import Corpus, Pool
from onoma.corpus.lexical import lemma, minor_word_test, stop_words
from onoma.corpus.text_options import TermOptions
from onoma_kws.languages import load_language
from onoma_kws.runtime.arrays import Bools, Ints

if TYPE_CHECKING:
    from scipy import sparse

_BATCH_ARTICLES = 5_000


@dataclass(frozen=True)
class Terms:
    """Store `of_word` with a model: a query then needs no lemmatiser."""

    names: Sequence[str]  # by term id
    of_word: Ints  # [corpus word] int32 term id, -1 for a word that is left out


def term_names(words: Sequence[str], language: str, options: TermOptions) -> list[str | None]:
    """The term of each lower-case word, or None."""
    rules = load_language(language)
    stem = rules.stem
    is_dropped = minor_word_test(rules) if options.content_words else lambda word: False
    stopped = stop_words(language) if options.stop_words else frozenset()

    def name(word: str) -> str | None:
        term = lemma(stem(word), language) if options.lemmas else word
        return None if word in stopped or term in stopped or is_dropped(word) else term

    return [name(word) for word in words]


def find_terms(corpus: Corpus, options: TermOptions, usable: Bools | None = None) -> Terms:
    """The terms of the corpus's words, or of those marked `usable`."""
    chosen = np.arange(len(corpus.words)) if usable is None else np.flatnonzero(usable)
    names = term_names([corpus.words[word] for word in chosen], corpus.language, options)
    ids: dict[str, int] = {}
    of_word = np.full(len(corpus.words), -1, np.int32)
    of_word[chosen] = [-1 if name is None else ids.setdefault(name, len(ids)) for name in names]
    if options.min_count <= 1:
        return Terms(list(ids), of_word)
    totals = np.asarray(count_matrix(corpus, of_word, len(ids)).sum(axis=0)).ravel()
    kept = totals >= options.min_count
    renumbered = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1).astype(np.int32)
    return Terms([name for name, term in ids.items() if kept[term]], renumbered[of_word])


def pool_words(corpus: Corpus, pool: Pool, vocabulary: Collection[str]) -> Ints:
    """Return the pool word of each of the corpus's words, or -1."""
    stem, known = load_language(corpus.language).stem, frozenset(vocabulary)
    ids = dict(zip(pool.words, range(len(pool.words)), strict=True))
    return np.array([-1 if x in known else ids.get(stem(x), -1) for x in corpus.words], np.int32)


def count_matrix(corpus: Corpus, column_of_word: Ints, columns: int) -> "sparse.csr_matrix":
    """[article, column] float32 counts; words whose column is -1 are left out."""
    from scipy import sparse

    bounds = corpus.article_offsets
    blocks = [sparse.csr_matrix((0, columns), dtype=np.float32)]
    for first in range(0, len(corpus.ids), _BATCH_ARTICLES):
        own = bounds[first : first + _BATCH_ARTICLES + 1]
        column = column_of_word[corpus.sentences.values[own[0] : own[-1]]]
        row = np.repeat(np.arange(len(own) - 1, dtype=np.int32), np.diff(own))[column >= 0]
        entries = (np.ones(len(row), np.float32), (row, column[column >= 0]))
        # Going through columns sorts each row in linear time.
        blocks.append(sparse.csc_matrix(entries, shape=(len(own) - 1, columns)).tocsr())
    return sparse.vstack(blocks, format="csr")
