"""A corpus directory: the articles as word ids, the pool, and the vocabulary it was made for.

A layer holds the articles added since its base was written, as a corpus and pool of their own.
"""

import datetime
from collections.abc import Collection
from functools import reduce
from pathlib import Path

import numpy as np

from onoma.corpus.collection import Corpus, Pool, join_corpora, join_pools
from onoma.corpus.tables import base_of, load_table, save_table
from onoma_kws.languages.spelling import lower
from onoma_kws.runtime.arrays import Ints, Ragged, load_array, save_arrays


def save_corpus(directory: Path, corpus: Corpus, pool: Pool, vocabulary: Collection[str]) -> None:
    """Fill a directory. For atomicity, give a model's new part or an `atomic_directory`."""
    save_arrays(
        directory,
        tokens=corpus.sentences.values,
        sentence_offsets=corpus.sentences.offsets,
        first_sentence=corpus.first_sentence,
        days=corpus.days,
        arrivals=corpus.arrivals,
        sentence_hashes=np.unique(corpus.sentence_hashes),
        pool_count=pool.count,
        pool_article_count=pool.article_count,
        pool_capitalised=pool.capitalised,
        phrase_count=pool.phrase_count,
    )
    save_table(directory, "vocabulary", words=sorted(set(map(lower, vocabulary))))
    save_table(directory, "pool", words=pool.words, written=pool.written, phrases=pool.phrases)
    save_table(
        directory,
        "corpus",
        language=corpus.language,
        titles=corpus.titles,
        words=corpus.words,
        ids=corpus.ids,
        categories=corpus.categories,
    )


def layers_of(directory: Path) -> list[Path]:
    """Return the base, and then the layer if there is one."""
    return list(dict.fromkeys([base_of(directory), directory]))


def load_corpus(directory: Path) -> Corpus:
    return reduce(join_corpora, map(load_own_corpus, layers_of(directory)))


def load_pool(directory: Path) -> Pool:
    return reduce(join_pools, map(load_own_pool, layers_of(directory)))


def load_own_corpus(directory: Path) -> Corpus:
    """Return the articles of one directory, without those of its base."""
    tokens, offsets = load_array(directory, "tokens"), load_array(directory, "sentence_offsets")
    days = load_array(directory, "days")
    arrivals = np.full_like(days, datetime.date.today().toordinal())
    return Corpus(
        sentences=Ragged(tokens, offsets),
        first_sentence=load_array(directory, "first_sentence"),
        days=days,
        arrivals=load_array(directory, "arrivals") if takes_layers(directory) else arrivals,
        **load_table(directory, "corpus", "language", "titles", "words", "ids", "categories"),
    )


def load_own_pool(directory: Path) -> Pool:
    """Return the pool of `load_own_corpus`."""
    return Pool(
        **load_table(directory, "pool", "words", "written", "phrases"),
        count=load_array(directory, "pool_count"),
        article_count=load_array(directory, "pool_article_count"),
        capitalised=load_array(directory, "pool_capitalised"),
        phrase_count=load_array(directory, "phrase_count"),
    )


def load_sentence_hashes(directory: Path) -> Ints:
    """Return the sorted `sentence_hashes` of `load_own_corpus`."""
    if takes_layers(directory):
        return load_array(directory, "sentence_hashes")
    return np.unique(load_own_corpus(directory).sentence_hashes)


def load_vocabulary(directory: Path) -> list[str]:
    """Return the recogniser's words, in lower case."""
    return load_table(base_of(directory), "vocabulary", "words")["words"]


def takes_layers(directory: Path) -> bool:
    """False for a corpus of onoma 0.2 or earlier, which lacks the arrays that updates read."""
    return (directory / "arrivals.npy").exists()
